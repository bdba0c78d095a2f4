package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/exportdir"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/reader"
)

// exporter gives one kind of dataset back in its source form. Each registers
// itself from its own file.
type exporter struct {
	// kind is the manifest's kind. The exporter of kind "" takes all the others.
	kind string
	// about says in one line what OUT becomes.
	about string
	// setup defines the exporter's flags, which are refused for other kinds.
	setup func(flags *pflag.FlagSet) exportFunc
}

type exportFunc func(ctx context.Context, ds *reader.Dataset, out string) error

var exporters = map[string]exporter{}

func registerExporter(e exporter) { exporters[e.kind] = e }

func init() {
	register(command{
		name:    "export",
		args:    "DIR -o OUT",
		summary: "Write a dataset back in its source form",
		about:   "Nothing is overwritten, and nothing is written outside OUT.",
		topics:  exportTopics,
		examples: `sheaf convert csv testdata/molecules.csv -o molecules
sheaf export molecules -o molecules.csv
sheaf export molecules -o for-excel.csv --escape-formulas`,
		setup: setupExport,
	})
}

func (e exporter) label() string {
	if e.kind == "" {
		return "table"
	}
	return e.kind
}

func sortedExporters() []exporter {
	var sorted []exporter
	for _, kind := range slices.Sorted(maps.Keys(exporters)) {
		sorted = append(sorted, exporters[kind])
	}
	return sorted
}

func exportTopics() (string, []topic) {
	var topics []topic
	for _, e := range sortedExporters() {
		topics = append(topics, topic{e.label(), e.about})
	}
	return "What each kind of dataset becomes", topics
}

func setupExport(flags *pflag.FlagSet) action {
	out := flags.StringP("output", "o", "", "the file or folder `OUT` to write")
	heading(flags, "Flags")
	exportByKind, ownerOfFlag := map[string]exportFunc{}, map[string]exporter{}
	for _, e := range sortedExporters() {
		own := newFlagSet()
		exportByKind[e.kind] = e.setup(own)
		own.VisitAll(func(f *pflag.Flag) {
			flags.AddFlag(f)
			ownerOfFlag[f.Name] = e
		})
		heading(flags, "Flags for "+e.label()+" datasets")
	}
	return func(ctx context.Context, args []string) error {
		columns, _ := flags.GetStringSlice("columns") // a flag of the exporter of tables
		ds, err := openDataset(ctx, args[0], columns)
		if err != nil {
			return err
		}
		defer ds.Close()
		chosen := exporters[ds.Manifest().Kind].kind
		for _, name := range slices.Sorted(maps.Keys(ownerOfFlag)) {
			if owner := ownerOfFlag[name]; flags.Changed(name) && owner.kind != chosen {
				return usagef("--%s is for %s datasets, and %s is of the kind %s",
					name, owner.label(), ds.Location(), ds.Manifest().Kind)
			}
		}
		if err := refuseOutputInside(args[0], *out); err != nil {
			return err
		}
		return exportByKind[chosen](ctx, ds, *out)
	}
}

// refuseOutputInside keeps a file out of a dataset's folder, where pandas and
// Spark would take it for a shard.
func refuseOutputInside(location, out string) error {
	if strings.Contains(out, "://") {
		return fmt.Errorf("%s: the output must be a local path", humanize.Location(out))
	}
	dataset, err := os.Stat(location)
	if err != nil || out == "-" {
		return nil // The dataset is remote, or no file is written.
	}
	path, err := filepath.Abs(out)
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, dataset) {
			return fmt.Errorf("%s is inside the dataset %s, where other tools would take it for a shard; "+
				"choose another output", out, location)
		}
	}
	return err
}

// intoFile writes the one file of an export, and reports the count that write returns under the given noun.
// If out is a folder, the file is put in it under the dataset's name and the extension.
func intoFile(
	ds *reader.Dataset, out, extension, noun string, write func(w io.Writer, path string) (int64, error),
) error {
	if info, err := os.Stat(out); err == nil && info.IsDir() || os.IsPathSeparator(out[len(out)-1]) {
		out = filepath.Join(out, datasetName(ds.Location())+extension)
	}
	var count int64
	err := exportdir.Write(out, func(w io.Writer) (err error) {
		count, err = write(w, out)
		return err
	})
	if err == nil {
		notice("wrote %s to %s", humanize.Count(count, noun), out)
	}
	return err
}

// datasetName returns the last element of a location, also if that is ".".
func datasetName(location string) string {
	if abs, err := filepath.Abs(location); err == nil {
		location = abs
	}
	return filepath.Base(location)
}
