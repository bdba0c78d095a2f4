package main

import (
	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/parquet"
)

func init() {
	registerConverter(converter{
		kind:    "parquet",
		summary: "Repack Parquet or Arrow files for fast random reads",
		about: `Each INPUT is a file or a folder that another tool wrote, or a dataset, which
keeps its kind and its side tables. Columns are matched by name, and the keys of
key=value folders become columns. Timestamps that have nanoseconds become text.`,
		examples: `sheaf convert parquet testdata/orders -o orders
# The same rows, as small as they get.
sheaf convert parquet orders -o archive --profile compact
# A saved selection.
sheaf convert parquet orders -o first --where 'id in (1, 2, 3)'`,
		setup: func(flags *pflag.FlagSet) func([]string) (convert.Source, error) {
			var opts parquet.Options
			flags.StringSliceVar(&opts.Columns, "columns", nil, "keep only the columns `A,B`, in that order")
			whereVar(flags, &opts.Where)
			subsetVar(flags, &opts.Subset)
			withVar(flags, &opts.With)
			flags.StringVar(&opts.Like, "like", "",
				"take the kind and side tables from `DIR`, of which INPUT is an edited copy")
			heading(flags, "Input")
			tokenized := tokenizedSource(flags, &opts.Columns)
			return func(inputs []string) (convert.Source, error) {
				return tokenized(func() convert.Source { return parquet.New(inputs, opts) })
			}
		},
	})
}
