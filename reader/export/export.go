// Package export writes a dataset back out. [CSV], [JSON] and [Arrow] take any
// [Rows]; to leave columns out, pass a view from [reader.Dataset.Select].
// [Raw], [Files], [Images], [MIDIText] and [MIDIFiles] give back the source form
// of the datasets that one converter makes.
//
// In CSV and JSON a float has the fewest digits that read back as the same
// number, binary is base64, and dates and times are ISO 8601.
package export

import (
	"context"
	"io"
	"iter"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/internal/exportdir"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader"
)

// Rows is a sequence of batches that all have one schema. A [reader.Dataset] is
// one, and so is the table of a plan, from sample.Plan.Table.
type Rows interface {
	Schema() format.Schema
	// Scan yields the batches. Each need only be valid until the next.
	Scan(ctx context.Context) iter.Seq2[*format.Batch, error]
}

// CSVOptions configures [CSV]. The zero value writes commas.
type CSVOptions struct {
	// Delimiter separates the cells.
	Delimiter byte
	// EscapeFormulas puts an apostrophe before each text cell that a spreadsheet
	// would run as a formula. That changes the text, so it is for people's eyes.
	EscapeFormulas bool
}

// CSV writes a header and the rows as RFC 4180 does, with line feeds. A null is
// an empty cell, empty text is "" and a list is JSON. A row of nothing but
// nulls has "" in one cell, since readers skip blank lines.
func CSV(ctx context.Context, rows Rows, w io.Writer, opts CSVOptions) error {
	return write(ctx, rows, w, emit.Options{
		Format: emit.CSV, Delimiter: opts.Delimiter, EscapeFormulas: opts.EscapeFormulas,
	})
}

// JSON writes one object a line. NaN and the infinities are strings. So is a
// decimal with a point and more than 15 digits, which most readers would round.
func JSON(ctx context.Context, rows Rows, w io.Writer) error {
	return write(ctx, rows, w, emit.Options{Format: emit.JSON})
}

// JSONLines is like [JSON], but gives back what package convert/jsonl read into the dataset
// that has the manifest m: maps are objects, values that were kept as text are JSON again, and
// NaN and the infinities are bare, as Python writes them. A key that was missing is null.
func JSONLines(ctx context.Context, rows Rows, w io.Writer, m *format.Manifest) error {
	return write(ctx, rows, w, emit.Options{Format: emit.JSON, AsSource: true, JSONText: kinds.JSONPaths(m)})
}

// Arrow writes an Arrow IPC stream.
func Arrow(ctx context.Context, rows Rows, w io.Writer) error {
	return write(ctx, rows, w, emit.Options{Format: emit.Arrow})
}

func write(ctx context.Context, rows Rows, w io.Writer, opts emit.Options) error {
	out, err := emit.NewWriter(w, rows.Schema(), opts)
	if err != nil {
		return err
	}
	return emit.All(out, rows.Scan(ctx))
}

// writeTable writes a CSV file into dir. fill adds to dst, which is empty and has
// the schema, the rows that stand for a batch of ds.
func writeTable(
	ctx context.Context, ds *reader.Dataset, dir *exportdir.Dir, name string, schema format.Schema,
	fill func(dst, src *format.Batch) error,
) error {
	file, err := dir.Create(name)
	if err != nil {
		return err
	}
	defer file.Abort()
	w, err := emit.NewWriter(file, schema, emit.Options{Format: emit.CSV})
	if err != nil {
		return err
	}
	var rows format.Batch
	for b, err := range ds.Scan(ctx) {
		if err != nil {
			return err
		}
		rows.Reset(schema)
		if err := fill(&rows, b); err != nil {
			return err
		}
		if err := w.Write(&rows); err != nil {
			return err
		}
	}
	if err := w.Close(); err != nil {
		return err
	}
	return file.Commit()
}
