package main

import (
	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/raw"
)

func init() {
	registerConverter(converter{
		kind:    "raw",
		summary: "Store files of any size as byte streams, to sample random blocks",
		about: `An INPUT is a file, a folder, or - for standard input. A row is one chunk of a
file: name, offset and data. Bytes are never decoded or altered.`,
		examples: `sheaf convert raw testdata/text -o text
sheaf sample text --as blocks --block-size 60 --slice-size 20 --batch-size 2`,
		setup: setupConvertRaw,
	})
}

func setupConvertRaw(flags *pflag.FlagSet) func([]string) (convert.Source, error) {
	var opts raw.Options
	sizeVar(flags, &opts.ChunkSize, "chunk-size", 0, "bytes in a row; a block costs each row that it touches (default 4KiB)")
	return func(inputs []string) (convert.Source, error) {
		if flags.Changed("chunk-size") && opts.ChunkSize == 0 {
			return nil, usagef("--chunk-size must be at least one byte")
		}
		return raw.New(inputs, opts), nil
	}
}
