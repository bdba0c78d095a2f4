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
sheaf convert parquet orders -o archive --profile compact`,
		setup: func(flags *pflag.FlagSet) func([]string) (convert.Source, error) {
			var opts parquet.Options
			flags.StringSliceVar(&opts.Columns, "columns", nil, "keep only the columns `A,B`, in that order")
			subsetVar(flags, &opts.Subset)
			heading(flags, "Input")
			loadTokenizer := tokenizeFlags(flags)
			return func(inputs []string) (convert.Source, error) {
				tokens, err := loadTokenizer()
				if tokens.Tokenizer == nil {
					return parquet.New(inputs, opts), err
				}
				return convert.Tokenize(parquet.New(inputs, opts), tokens), nil
			}
		},
	})
}
