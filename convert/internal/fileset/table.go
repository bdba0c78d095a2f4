package fileset

import (
	"fmt"
	"iter"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/delimited"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize/filekind"
)

// OpenTable opens files of delimited text as one table. It also returns them as a job's inputs.
// If a file is of another kind, the error gives save as the advice; see [Wanted].
func OpenTable(
	req convert.Request, names []string, d delimited.Dialect, save string,
) (*delimited.Table, []convert.Input, error) {
	files, inputs := make([]delimited.Input, len(names)), make([]convert.Input, len(names))
	for i, name := range names {
		local, err := req.Local(name)
		if err != nil {
			return nil, nil, err
		}
		files[i], inputs[i] = delimited.Input{Name: name, Path: local}, convert.Input{Path: local}
	}
	t, err := delimited.Open(files, d, req.Notice)
	if err == nil {
		return t, inputs, nil
	}
	wanted := Wanted{Name: "delimited text", Save: save, Text: true}
	for _, f := range files {
		if mismatch := wanted.Mismatch(Stat(f.Path, "").Head(filekind.HeadBytes)); mismatch != nil {
			return nil, nil, fmt.Errorf("%s: %w", f.Name, mismatch)
		}
	}
	return nil, nil, err
}

// Row is a row of a table, or a line that could not be parsed. It stays valid after the loop has moved on.
type Row struct {
	convert.RecordError // where the row is; Reason is empty unless the line is bad

	Batch *format.Batch // holds the row at Index
	Index int
}

// Rows yields the rows and the bad lines of a table, in the order of their lines.
func Rows(r *delimited.Reader) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for chunk, err := range r.All() {
			if err != nil {
				yield(Row{}, err)
				return
			}
			batch, bad := chunk.Batch.Clone(), chunk.Bad
			for i := 0; i < batch.Len() || len(bad) > 0; {
				row := Row{RecordError: convert.RecordError{File: chunk.File}}
				if len(bad) > 0 && (i == batch.Len() || bad[0].Line < chunk.Lines[i]) {
					row.Position, row.Reason, bad = bad[0].Line, bad[0].Reason, bad[1:]
				} else {
					row.Position, row.Batch, row.Index = chunk.Lines[i], batch, i
					i++
				}
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}
