package main

import (
	"compress/gzip"
	"context"
	"io"
	"iter"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
)

func init() {
	registerExporter(exporter{
		about: "One file, or standard output if OUT is -: JSON Lines if it came from JSON or tar, and else CSV. " +
			"A name that ends in .jsonl, .csv or .tsv decides, and one that ends in .gz is compressed",
		setup: setupExportTable,
	})
}

func setupExportTable(flags *pflag.FlagSet) exportFunc {
	var (
		opts  export.CSVOptions
		where string
	)
	flags.StringSlice("columns", nil, "write only the columns `A,B`, in that order")
	whereVar(flags, &where)
	delimiter := flags.String("delimiter", "", "the `CHAR` between cells, or 'tab' (default ,)")
	escapeFormulasVar(flags, &opts.EscapeFormulas)
	return func(ctx context.Context, ds *reader.Dataset, out string) error {
		name, compressed := strings.CutSuffix(strings.ToLower(out), ".gz")
		ext, m := filepath.Ext(name), ds.Manifest()
		switch {
		case *delimiter == "tab", *delimiter == `\t`, *delimiter == "" && ext == ".tsv":
			opts.Delimiter = '\t'
		case len(*delimiter) == 1:
			opts.Delimiter = (*delimiter)[0]
		case *delimiter != "":
			return usagef("--delimiter: %q is not one ASCII character or 'tab'", *delimiter)
		}
		selected, err := selectRows(ds, where)
		if err != nil {
			return err
		}
		rows := &countedRows{Rows: selected}
		write, usual := func(w io.Writer) error { return export.CSV(ctx, rows, w, opts) }, ".csv"
		fromJSON := (m.Kind == kinds.JSONL || m.Kind == kinds.Tar) && ext != ".csv" && opts == export.CSVOptions{}
		if fromJSON || ext == ".jsonl" || ext == ".ndjson" {
			write, usual = func(w io.Writer) error { return export.JSONLines(ctx, rows, w, m) }, ".jsonl"
		}
		if out == "-" {
			return write(textOutput())
		}
		return intoFile(ds, out, usual, "row", func(w io.Writer, path string) (int64, error) {
			if !compressed || path != out {
				err := write(w)
				return rows.count, err
			}
			zipped := gzip.NewWriter(w)
			if err := write(zipped); err != nil {
				return 0, err
			}
			return rows.count, zipped.Close()
		})
	}
}

// countedRows counts the rows that it yields.
type countedRows struct {
	export.Rows
	count int64
}

func (r *countedRows) Scan(ctx context.Context) iter.Seq2[*format.Batch, error] {
	return func(yield func(*format.Batch, error) bool) {
		for b, err := range r.Rows.Scan(ctx) {
			if err == nil {
				r.count += int64(b.Len())
			}
			if !yield(b, err) {
				return
			}
		}
	}
}
