// Package export writes the rows of a dataset as CSV, JSON lines or an Arrow
// stream. To leave columns out, pass a view from [reader.Dataset.Select].
//
// In both text forms a float has the fewest digits that read back as the same
// number, binary is base64, and dates and times are ISO 8601.
package export

import (
	"context"
	"io"

	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/reader"
)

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
func CSV(ctx context.Context, w io.Writer, ds *reader.Dataset, opts CSVOptions) error {
	return write(ctx, w, ds, emit.Options{Format: emit.CSV, Delimiter: opts.Delimiter, EscapeFormulas: opts.EscapeFormulas})
}

// JSON writes one object a line. NaN and the infinities are strings. So is a
// decimal with a point and more than 15 digits, which most readers would round.
func JSON(ctx context.Context, w io.Writer, ds *reader.Dataset) error {
	return write(ctx, w, ds, emit.Options{Format: emit.JSON})
}

// Arrow writes an Arrow IPC stream.
func Arrow(ctx context.Context, w io.Writer, ds *reader.Dataset) error {
	return write(ctx, w, ds, emit.Options{Format: emit.Arrow})
}

func write(ctx context.Context, w io.Writer, ds *reader.Dataset, opts emit.Options) error {
	out, err := emit.NewWriter(w, ds.Schema(), opts)
	if err != nil {
		return err
	}
	return emit.All(out, ds.Scan(ctx))
}
