package main

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert/files"
	"github.com/sheaf/sheaf/convert/midi"
	"github.com/sheaf/sheaf/convert/raw"
	"github.com/sheaf/sheaf/internal/exportdir"
	"github.com/sheaf/sheaf/internal/printable"
	"github.com/sheaf/sheaf/reader"
)

func init() {
	registerExporter(exporter{
		kind:  "raw",
		about: "A folder of the files, byte for byte",
		setup: func(*pflag.FlagSet) exportFunc { return intoFolder(raw.Export) },
	})
	registerExporter(exporter{
		kind:  "files",
		about: "A folder of the files, byte for byte, with " + files.ListName + " if they came from a list",
		setup: func(*pflag.FlagSet) exportFunc { return intoFolder(files.Export) },
	})
	registerExporter(exporter{
		kind:  "midi",
		about: "One file of MIDI text, or standard output if OUT is -. With --midi, a folder of .mid files",
		setup: setupExportMIDI,
	})
}

// intoFolder adds the command's checks and report to an export of many files.
func intoFolder(export exportFunc) exportFunc {
	return func(ctx context.Context, ds *reader.Dataset, out string) error {
		if out == "-" {
			return usagef("this export is a folder of files, so -o cannot be standard output")
		}
		if err := export(ctx, ds, out); err != nil {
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
			return intoFolder(midi.ExportFiles)(ctx, ds, out)
		}
		if out == "-" {
			return midi.ExportText(ctx, ds, stdout)
		}
		if info, err := os.Stat(out); err == nil && info.IsDir() || os.IsPathSeparator(out[len(out)-1]) {
			out = filepath.Join(out, datasetName(ds.Location())+".txt")
		}
		err := exportdir.Write(out, func(w io.Writer) error { return midi.ExportText(ctx, ds, w) })
		if err == nil {
			notice("wrote %s to %s", printable.Count(ds.Len(), "piece"), out)
		}
		return err
	}
}
