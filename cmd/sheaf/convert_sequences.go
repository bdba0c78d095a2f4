package main

import (
	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/csv"
	"github.com/sheaf/sheaf/convert/files"
	"github.com/sheaf/sheaf/convert/midi"
	"github.com/sheaf/sheaf/convert/raw"
	"github.com/sheaf/sheaf/format"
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
	registerConverter(converter{
		kind:    "files",
		args:    "[INPUT...]",
		summary: "Store whole files, one a row, from folders or from a sample list",
		about: `An INPUT is a file or a folder. A row has name, size and data, and WAV files get
their duration in seconds. With --list, a table names the files and its other
columns come along. Its paths start from its own folder, or from the one INPUT.`,
		examples: `sheaf convert files testdata/speech -o everything
sheaf convert files --list testdata/speech/low.csv --path-column wav_filename --sort-by duration -o low`,
		setup: setupConvertFiles,
	})
	registerConverter(converter{
		kind:    "midi",
		summary: "Store MIDI text or .mid files as pieces, to sample windows of tokens",
		about: `An INPUT is MIDI text (one note a line, PPVVSSSSEEEE), a .mid file, a folder, or
- for standard input. A folder gives its .mid files, or else its .txt files.`,
		examples: `sheaf convert midi testdata/midi/tunes.txt -o tunes
sheaf convert midi testdata/midi/round.mid --long truncate -o round
sheaf sample tunes --as windows --context 16 --windows 2 --time-shift 0.5`,
		setup: setupConvertMIDI,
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

func setupConvertMIDI(flags *pflag.FlagSet) func([]string) (convert.Source, error) {
	var long string
	choiceVar(flags, &long, "long", "split", "cut a .mid file into pieces of 3,072 ticks, or keep only the first", "split", "truncate")
	return func(inputs []string) (convert.Source, error) {
		return midi.New(inputs, midi.Options{Truncate: long == "truncate"}), nil
	}
}

func setupConvertFiles(flags *pflag.FlagSet) func([]string) (convert.Source, error) {
	opts := files.Options{List: true}
	lists := flags.StringArray("list", nil, "store the files that the table `LIST.csv` names; may be repeated")
	listFlags := newFlagSet()
	listFlags.StringVar(&opts.PathColumn, "path-column", "", "the list's column `COL` of paths (default the first)")
	types := csv.Options{Types: map[string]format.Type{}}
	listFlags.Func("types", "give the list's columns types, as `NAME=TYPE,...`; a TYPE alone is for all others",
		func(value string) error { return parseTypes(&types, value) })
	dialectFlags(listFlags, &opts.Dialect)
	listFlags.VisitAll(flags.AddFlag)
	return func(inputs []string) (source convert.Source, err error) {
		switch {
		case len(*lists) == 0 && len(inputs) == 0:
			return nil, usagef("give the files or folders to store, or --list LIST.csv")
		case len(*lists) == 0:
			listFlags.VisitAll(func(f *pflag.Flag) {
				if f.Changed {
					err = usagef("--%s needs --list", f.Name)
				}
			})
			return files.New(inputs, files.Options{}), err
		case len(inputs) > 1:
			return nil, usagef("with --list, the only INPUT is the folder that its paths start from; repeat --list for more lists")
		case len(inputs) == 1:
			opts.Root = inputs[0]
		}
		opts.Types, opts.DefaultType = types.Types, types.DefaultType
		return files.New(*lists, opts), nil
	}
}
