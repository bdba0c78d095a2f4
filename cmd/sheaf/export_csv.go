package main

import (
	"compress/gzip"
	"context"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
)

func init() {
	registerExporter(exporter{
		about: "One CSV file, or standard output if OUT is -. " +
			"A name that ends in .tsv gets tabs, and one that ends in .gz is compressed",
		setup: setupExportCSV,
	})
}

func setupExportCSV(flags *pflag.FlagSet) exportFunc {
	var opts export.CSVOptions
	flags.StringSlice("columns", nil, "write only the columns `A,B`, in that order")
	delimiter := flags.String("delimiter", "", "the `CHAR` between cells, or 'tab' (default ,)")
	escapeFormulasVar(flags, &opts.EscapeFormulas)
	return func(ctx context.Context, ds *reader.Dataset, out string) error {
		name, compressed := strings.CutSuffix(strings.ToLower(out), ".gz")
		switch {
		case *delimiter == "tab", *delimiter == `\t`, *delimiter == "" && strings.HasSuffix(name, ".tsv"):
			opts.Delimiter = '\t'
		case len(*delimiter) == 1:
			opts.Delimiter = (*delimiter)[0]
		case *delimiter != "":
			return usagef("--delimiter: %q is not one ASCII character or 'tab'", *delimiter)
		}
		if out == "-" {
			return export.CSV(ctx, ds, textOutput(), opts)
		}
		return intoFile(ds, out, ".csv", "row", func(w io.Writer, path string) error {
			if !compressed || path != out {
				return export.CSV(ctx, ds, w, opts)
			}
			zipped := gzip.NewWriter(w)
			if err := export.CSV(ctx, ds, zipped, opts); err != nil {
				return err
			}
			return zipped.Close()
		})
	}
}
