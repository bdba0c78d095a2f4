package main

import (
	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/jsonl"
	"github.com/sheaf/sheaf/format"
)

func init() {
	registerConverter(converter{
		kind:    "jsonl",
		summary: "Convert JSON Lines, or a JSON array of objects",
		about: `Each INPUT is a file, plain or compressed, a folder of them, or - for standard
input. Each key is a column, arrays are lists and objects are structs. Types come
from all rows. Values that disagree in kind keep their JSON as text.`,
		examples: `sheaf convert jsonl testdata/chats.jsonl -o chats
sheaf convert jsonl testdata/chats.jsonl -o langs --columns id,meta.lang --types id=int32`,
		setup: func(flags *pflag.FlagSet) func([]string) (convert.Source, error) {
			opts := jsonl.Options{Types: map[string]format.Type{}}
			flags.StringSliceVar(&opts.Columns, "columns", nil, "keep only the keys or paths `A,B`, in that order")
			typesVar(flags, opts.Types, &opts.DefaultType)
			checkLimit := limitVar(flags, &opts.Limit)
			flags.StringVar(&opts.Encoding, "encoding", "", "the `NAME` of the text's encoding (default UTF-8)")
			heading(flags, "Rows and columns")
			tokenized := tokenizedSource(flags, &opts.Columns)
			return func(inputs []string) (convert.Source, error) {
				if err := checkLimit(opts.Validate); err != nil {
					return nil, err
				}
				return tokenized(func() convert.Source { return jsonl.New(inputs, opts) })
			}
		},
	})
}
