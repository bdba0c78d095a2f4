package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/csv"
	"github.com/sheaf/sheaf/format"
)

func init() {
	registerConverter(converter{
		kind:    "csv",
		summary: "Convert tables separated by commas, semicolons, tabs or pipes",
		about: `Each INPUT is a file, plain or compressed (gzip, zstd, bzip2, xz, zip), or - for
standard input. Columns of several files are matched by name. The separator,
escapes, encoding and types are found from the data; each guess is reported, and
a flag overrides it.`,
		examples: `sheaf convert csv testdata/molecules.csv -o molecules
# Two columns of the first 20 rows, with a value for missing cells
sheaf convert csv testdata/molecules.csv -o small --columns 'name,Log P' --limit 20 --fill 'Log P=3.16'
# Add the columns input_ids and num_tokens
sheaf convert csv testdata/molecules.csv -o names --tokenize name --tokenizer testdata/tokenizer/tiny.model`,
		setup: setupConvertCSV,
	})
}

func setupConvertCSV(flags *pflag.FlagSet) func([]string) (convert.Source, error) {
	opts := csv.Options{Types: map[string]format.Type{}, Fill: map[string]string{}}
	flags.StringSliceVar(&opts.Columns, "columns", nil, "keep only the columns `A,B`, in that order")
	typesVar(flags, opts.Types, &opts.DefaultType)
	flags.Func("fill", "`NAME=VALUE` puts VALUE in the column's null and empty cells; repeat it for more columns",
		func(value string) error { return parseFill(opts.Fill, value) })
	checkLimit := limitVar(flags, &opts.Limit)
	heading(flags, "Rows and columns")
	loadTokenizer := tokenizeFlags(flags)
	dialectFlags(flags, &opts.Dialect)

	return func(inputs []string) (convert.Source, error) {
		tokens, err := loadTokenizer()
		if err != nil {
			return nil, err
		}
		opts.Tokenize, opts.Tokenizer, opts.TokenizerName = tokens.Column, tokens.Tokenizer, tokens.TokenizerName
		return csv.New(inputs, opts), checkLimit(opts.Validate)
	}
}

// parseFill reads "a=1", or "a=1,b=2". A comma that no name follows is part of the value.
func parseFill(fill map[string]string, list string) error {
	var name string
	for i, entry := range strings.Split(list, ",") {
		if key, value, ok := strings.Cut(entry, "="); ok {
			name, fill[key] = key, value
		} else if i == 0 {
			return fmt.Errorf("%q is not NAME=VALUE", list)
		} else {
			fill[name] += "," + entry
		}
	}
	return nil
}
