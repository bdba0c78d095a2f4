package reader

import (
	"context"
	"fmt"
	"iter"

	"github.com/sheaf/sheaf/format"
)

// TakeStructs returns the given rows as structs that the caller owns. It reads
// only the columns that T has fields for; [format.Structs] has the rules.
//
// It allocates for each row. A loop that must not should use [Dataset.Take].
func TakeStructs[T any](ctx context.Context, ds *Dataset, rows []int64) ([]T, error) {
	view, err := selectFields[T](ds)
	if err != nil {
		return nil, err
	}
	var batch format.Batch
	if err := view.Take(ctx, rows, &batch); err != nil {
		return nil, err
	}
	structs, err := format.Structs[T](&batch)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ds.Location(), err)
	}
	return structs, nil
}

// ScanStructs yields all rows in order, as [TakeStructs] would return them. An
// error ends the sequence.
func ScanStructs[T any](ctx context.Context, ds *Dataset) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := scanStructs(ctx, ds, yield); err != nil {
			var none T
			yield(none, err)
		}
	}
}

func scanStructs[T any](ctx context.Context, ds *Dataset, yield func(T, error) bool) error {
	view, err := selectFields[T](ds)
	if err != nil {
		return err
	}
	first := 0
	for batch, err := range view.Scan(ctx) {
		if err != nil {
			return err
		}
		structs, err := format.Structs[T](batch)
		if err != nil {
			return fmt.Errorf("%s: in the batch that starts at row %d: %w", ds.Location(), first, err)
		}
		for _, s := range structs {
			if !yield(s, nil) {
				return nil
			}
		}
		first += len(structs)
	}
	return nil
}

func selectFields[T any](ds *Dataset) (*Dataset, error) {
	schema, err := format.SchemaOf[T]()
	if err != nil {
		return nil, err
	}
	view, err := ds.Select(schema.Names()...)
	if err != nil {
		return nil, fmt.Errorf("%w; name a field's column in a `sheaf:\"NAME\"` tag", err)
	}
	return view, nil
}
