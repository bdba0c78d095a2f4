package main

import (
	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/files"
	"github.com/sheaf/sheaf/format"
)

func init() {
	registerConverter(converter{
		kind:    "files",
		args:    "[INPUT...]",
		summary: "Store whole files, one a row, from folders or from a sample list",
		about: `An INPUT is a file or a folder. A row has name, size and data, and WAV, FLAC,
MP3 and Ogg files get their duration in seconds. With --list, a table names the
files and its other columns come along. Its paths start from its own folder, or
from the one INPUT.`,
		examples: `sheaf convert files testdata/speech -o everything
sheaf convert files --list testdata/speech/low.csv --path-column wav_filename --sort-by duration -o low`,
		setup: setupConvertFiles,
	})
}

func setupConvertFiles(flags *pflag.FlagSet) func([]string) (convert.Source, error) {
	opts := files.Options{List: true}
	lists := flags.StringArray("list", nil, "store the files that the table `LIST.csv` names; may be repeated")
	listFlags := newFlagSet()
	listFlags.StringVar(&opts.PathColumn, "path-column", "", "the list's column `COL` of paths (default the first)")
	opts.Types = map[string]format.Type{}
	typesVar(listFlags, opts.Types, &opts.DefaultType)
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
			return nil, usagef("with --list, the only INPUT is the folder that its paths start from; " +
				"repeat --list for more lists")
		case len(inputs) == 1:
			opts.Root = inputs[0]
		}
		return files.New(*lists, opts), nil
	}
}
