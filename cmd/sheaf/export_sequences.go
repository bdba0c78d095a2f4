package main

import (
	"context"
	"io"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
)

func init() {
	registerExporter(exporter{
		kind:  kinds.Raw,
		about: "A folder of the files, byte for byte",
		setup: func(*pflag.FlagSet) exportFunc { return intoFolder(export.Raw) },
	})
	registerExporter(exporter{
		kind:  kinds.Files,
		about: "A folder of the files, byte for byte, with " + kinds.ListName + " if they came from a list",
		setup: func(*pflag.FlagSet) exportFunc { return intoFolder(export.Files) },
	})
	registerExporter(exporter{
		kind:  kinds.MIDI,
		about: "One file of MIDI text, or standard output if OUT is -. With --midi, a folder of .mid files",
		setup: setupExportMIDI,
	})
}

// intoFolder adds the command's checks and report to an export of many files.
func intoFolder(write exportFunc) exportFunc {
	return func(ctx context.Context, ds *reader.Dataset, out string) error {
		if out == "-" {
			return usagef("this export is a folder of files, so -o cannot be standard output")
		}
		if err := write(ctx, ds, out); err != nil {
			return err
		}
		notice("wrote the files to %s", out)
		return nil
	}
}

func setupExportMIDI(flags *pflag.FlagSet) exportFunc {
	asFiles := flags.Bool("midi", false, "write one .mid file a piece, in place of text")
	return func(ctx context.Context, ds *reader.Dataset, out string) error {
		if *asFiles {
			return intoFolder(export.MIDIFiles)(ctx, ds, out)
		}
		if out == "-" {
			return export.MIDIText(ctx, ds, stdout)
		}
		return intoFile(ds, out, ".txt", "piece", func(w io.Writer, _ string) (int64, error) {
			return ds.Len(), export.MIDIText(ctx, ds, w)
		})
	}
}
