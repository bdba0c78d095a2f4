package main

import (
	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/tar"
	"github.com/sheaf/sheaf/format"
)

func init() {
	registerConverter(converter{
		kind:    "tar",
		summary: "Convert WebDataset's tar archives",
		about: `Each INPUT is a tar, plain or compressed, a folder of them, a range such as
train-{000..099}.tar, or - for standard input. Consecutive members whose names
agree up to the first dot are one row. The column key holds that much, and each
extension is a column: txt is text, cls an integer, json is parsed, and the
others are binary.`,
		examples: `sheaf convert tar testdata/samples.tar -o samples`,
		setup: func(flags *pflag.FlagSet) func([]string) (convert.Source, error) {
			opts := tar.Options{Types: map[string]format.Type{}}
			flags.StringSliceVar(&opts.Columns, "columns", nil, "keep only the extensions `A,B`, in that order")
			typesVar(flags, opts.Types, nil)
			checkLimit := limitVar(flags, &opts.Limit)
			heading(flags, "Rows and columns")
			tokenized := tokenizedSource(flags, &opts.Columns)
			return func(inputs []string) (convert.Source, error) {
				if err := checkLimit(opts.Validate); err != nil {
					return nil, err
				}
				return tokenized(func() convert.Source { return tar.New(inputs, opts) })
			}
		},
	})
}
