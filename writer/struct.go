package writer

import (
	"context"
	"fmt"

	"github.com/sheaf/sheaf/format"
)

// structsPerBatch bounds the copy that WriteStructs makes of its rows.
const structsPerBatch = 256

// WriteStructs writes rows to the dataset at location and commits it. The
// columns are those that [format.SchemaOf] gives for T.
//
// To write more rows than fit in memory, use [Create] and fill each batch with
// [format.AppendStructs].
func WriteStructs[T any](ctx context.Context, location string, rows []T, opts Options) error {
	schema, err := format.SchemaOf[T]()
	if err != nil {
		return err
	}
	w, err := Create(ctx, location, schema, opts)
	if err != nil {
		return err
	}
	defer w.Abort()

	var batch format.Batch
	for first := 0; first < len(rows); first += structsPerBatch {
		batch.Reset(schema)
		if err := format.AppendStructs(&batch, rows[first:min(first+structsPerBatch, len(rows))]); err != nil {
			return fmt.Errorf("%s: in the batch that starts at row %d: %w", location, first, err)
		}
		if err := w.Write(&batch); err != nil {
			return err
		}
	}
	return w.Commit()
}
