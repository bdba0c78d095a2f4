package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/reader"
)

func init() {
	register(command{
		name:    "get",
		args:    "DIR ROW...",
		summary: "Print rows by number",
		about:   "Rows count from 0. They are printed in the order given, and may repeat.\n\n" + aboutValues,
		examples: `sheaf convert csv testdata/molecules.csv -o molecules
sheaf get molecules 7
sheaf get molecules 7 0 3 --emit csv`,
		setup: func(flags *pflag.FlagSet) action {
			out := outputFlags(flags)
			return func(ctx context.Context, args []string) error { return get(ctx, args[0], args[1:], out) }
		},
	})
}

// rowsPerTake bounds the memory that a long list of large rows needs.
const rowsPerTake = 256

func get(ctx context.Context, location string, numbers []string, out *rowOutput) error {
	rows := make([]int64, len(numbers))
	for i, number := range numbers {
		var err error
		// A number too large to parse is clamped, and so is out of range below.
		if rows[i], err = strconv.ParseInt(number, 10, 64); errors.Is(err, strconv.ErrSyntax) {
			return usagef("%q is not a row number; give whole numbers from 0, with spaces between them", number)
		}
	}
	ds, err := openDataset(ctx, location, out.columns)
	if err != nil {
		return err
	}
	defer ds.Close()
	for i, row := range rows { // before any is printed
		if row < 0 || row >= ds.Len() {
			return fmt.Errorf("%s: row %s is out of range: %s", location, numbers[i], rowRange(ds))
		}
	}

	w, err := out.open(ds.Schema())
	if err != nil {
		return err
	}
	return writeRows(ctx, w, ds, rows, new(format.Batch))
}

// writeRows writes the numbered rows of ds, and closes w.
func writeRows(ctx context.Context, w emit.Writer, ds *reader.Dataset, rows []int64, batch *format.Batch) error {
	for some := range slices.Chunk(rows, rowsPerTake) {
		if err := ds.Take(ctx, some, batch); err != nil {
			return err
		}
		if err := w.Write(batch); err != nil {
			return err
		}
	}
	return w.Close()
}

func rowRange(ds *reader.Dataset) string {
	if ds.Len() == 0 {
		return "the dataset has no rows"
	}
	return fmt.Sprintf("the dataset has %s, numbered 0 to %d", humanize.Count(ds.Len(), "row"), ds.Len()-1)
}
