package main

import (
	"context"
	"iter"
	"math"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/emit"
)

// aboutValues is part of the help of the commands that print rows.
const aboutValues = `Binary is base64, and dates and times are ISO 8601. In JSON, NaN and the
infinities are strings, and so is a decimal with a point and over 15 digits.
In CSV a null is an empty cell, empty text is "" and a list or a struct is JSON.`

func init() {
	register(command{
		name:    "cat",
		args:    "DIR",
		summary: "Print rows in order",
		about:   aboutValues,
		examples: `sheaf convert csv testdata/molecules.csv -o molecules
sheaf cat molecules --limit 3
sheaf cat molecules --emit arrow > molecules.arrows`,
		setup: func(flags *pflag.FlagSet) action {
			limit := flags.Int64("limit", 0, "stop after `N` rows")
			var where string
			whereVar(flags, &where)
			out := outputFlags(flags)
			return func(ctx context.Context, args []string) error {
				if *limit < 0 {
					return usagef("--limit: %d is negative; leave the flag out for all rows", *limit)
				}
				if !flags.Changed("limit") {
					*limit = math.MaxInt64
				}
				return cat(ctx, args[0], where, *limit, out)
			}
		},
	})
}

func cat(ctx context.Context, location, where string, limit int64, out *rowOutput) error {
	ds, err := openDataset(ctx, location, out.columns)
	if err != nil {
		return err
	}
	defer ds.Close()
	rows, err := selectRows(ds, where)
	if err != nil {
		return err
	}
	w, err := out.open(ds.Schema())
	if err != nil {
		return err
	}
	if limit == 0 {
		return w.Close()
	}
	return emit.All(w, firstRows(rows.Scan(ctx), limit))
}

// firstRows ends a sequence of batches after limit rows.
func firstRows(batches iter.Seq2[*format.Batch, error], limit int64) iter.Seq2[*format.Batch, error] {
	return func(yield func(*format.Batch, error) bool) {
		left := limit
		for b, err := range batches {
			if err == nil {
				b.Truncate(int(min(left, int64(b.Len()))))
				left -= int64(b.Len())
			}
			if !yield(b, err) || left == 0 {
				return
			}
		}
	}
}
