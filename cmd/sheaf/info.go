package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/reader/audio"
	"github.com/sheaf/sheaf/reader/images"
	"github.com/sheaf/sheaf/reader/sample"
)

func init() {
	register(command{
		name:    "info",
		args:    "DIR",
		summary: "Describe a dataset, and show how other tools open it",
		about: `It shows the kind, the size, the columns, and the line that opens the dataset in
pandas, pyarrow, Spark, polars, DuckDB and Hugging Face's datasets. It adds up
the duration of audio files, and says if the layout makes random reads slow. It
does not look inside the shards for damage: verify does.

The JSON always has kind, format, rows, bytes, shards and columns. The bytes are
those of all shards, side tables included.`,
		examples: `sheaf convert csv testdata/molecules.csv -o molecules
sheaf info molecules
sheaf info molecules --json`,
		setup: func(flags *pflag.FlagSet) action {
			asJSON := flags.Bool("json", false, "print one JSON object")
			heading(flags, "Flags")
			var shapes images.Options
			shapeFlags(flags, &shapes)
			heading(flags, "Count the images in each bucket that 'sheaf sample --area' would make")
			return func(ctx context.Context, args []string) error {
				if err := shapes.Validate(sample.Options{}); err != nil {
					return usagef("%w", err)
				}
				return info(ctx, args[0], *asJSON, shapes)
			}
		},
	})
}

// description is what info knows. Its JSON names stay for good.
type description struct {
	Kind   string            `json:"kind"`
	Format format.FileFormat `json:"format"`
	tableDescription
	Version     int                         `json:"format_version"`
	Profile     format.Profile              `json:"profile,omitempty"`
	SortKey     string                      `json:"sort_key,omitempty"`
	Classes     map[string][]string         `json:"class_names,omitempty"`
	Seconds     *float64                    `json:"duration,omitempty"`
	Buckets     []bucketDescription         `json:"buckets,omitempty"`
	Options     map[string]string           `json:"options,omitempty"`
	Side        map[string]tableDescription `json:"side_tables,omitempty"`
	Unsupported []format.UnsupportedColumn  `json:"unsupported_columns,omitempty"`
	SlowReads   string                      `json:"slow_reads,omitempty"`
	OpenWith    map[string]string           `json:"open_with"`
}

type bucketDescription struct {
	Height int   `json:"height"`
	Width  int   `json:"width"`
	Images int64 `json:"images"`
}

type tableDescription struct {
	Rows    int64         `json:"rows"`
	Bytes   int64         `json:"bytes"`
	Shards  int           `json:"shards"`
	Columns format.Schema `json:"columns"`
}

func describeTable(t format.Table) tableDescription {
	return tableDescription{t.Rows(), t.Bytes(), len(t.Shards), append(format.Schema{}, t.Schema...)}
}

// String returns the size of the table in words.
func (t tableDescription) String() string {
	return fmt.Sprintf("%s in %s, %s",
		humanize.Count(t.Rows, "row"), humanize.Count(t.Shards, "shard"), humanize.Size(t.Bytes))
}

func info(ctx context.Context, location string, asJSON bool, shapes images.Options) error {
	ds, err := openReadable(ctx, location, nil)
	if err != nil {
		return err
	}
	defer ds.Close()
	openWith, err := openingLines(ctx, location, ds.Manifest())
	if err != nil {
		return fmt.Errorf("%s: %w", ds.Location(), err)
	}
	m, location := ds.Manifest(), ds.Location()
	d := description{
		Kind: m.Kind, Format: m.Format, tableDescription: describeTable(m.Table), Version: m.Version,
		Profile: m.Profile, SortKey: m.SortKey, Options: m.Options, Side: map[string]tableDescription{},
		Unsupported: m.Unsupported, OpenWith: openWith, Classes: map[string][]string{},
	}
	for column, feature := range m.Features {
		var parsed any
		_ = json.Unmarshal(feature, &parsed) // The manifest that holds it was parsed.
		d.addClasses(column, parsed)
	}
	for name, side := range m.Side {
		d.Side[name] = describeTable(side)
		d.Bytes += side.Bytes()
	}
	if d.SlowReads, err = ds.SlowReads(ctx); err != nil {
		return err
	}
	seconds, hasSound, err := audio.TotalSeconds(ctx, ds)
	if err != nil {
		return err
	}
	if hasSound {
		d.Seconds = &seconds
	}
	if shapes.Area != (images.Shape{}) {
		buckets, err := images.Buckets(ctx, ds, shapes)
		if err != nil {
			return err
		}
		for _, b := range buckets {
			d.Buckets = append(d.Buckets, bucketDescription{b.Height, b.Width, b.Images})
		}
	}
	noticeLostShards(location, m)
	if !asJSON {
		return show(d.text(location, repackAdvice(ctx, ds)))
	}
	encoder := json.NewEncoder(textOutput())
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(d)
}

// addClasses records the names of each ClassLabel in one of Hugging Face's features.
func (d *description) addClasses(path string, feature any) {
	if list, ok := feature.([]any); ok && len(list) == 1 {
		d.addClasses(path, list[0])
	}
	members, _ := feature.(map[string]any)
	switch members["_type"].(type) {
	case string:
		names, _ := members["names"].([]any)
		for _, name := range names {
			d.Classes[path] = append(d.Classes[path], fmt.Sprint(name))
		}
		d.addClasses(path, members["feature"])
	default: // a struct
		for name, field := range members {
			d.addClasses(path+"."+name, field)
		}
	}
}

// noticeLostShards warns if a local folder lacks a shard of its manifest, as after
// an unfinished copy.
func noticeLostShards(location string, m *format.Manifest) {
	if folder, err := os.Stat(location); err != nil || !folder.IsDir() {
		return
	}
	for _, s := range m.Shards {
		if file, err := os.Stat(filepath.Join(location, s.Name)); err != nil || file.Size() != s.Bytes {
			notice("%s: %s is missing or has the wrong size; 'sheaf verify' lists all damage", location, s.Name)
			return
		}
	}
}

// clockTime prints seconds as hours, minutes and seconds.
func clockTime(seconds float64) string {
	ms := int64(math.Round(seconds * 1000))
	return fmt.Sprintf("%d:%02d:%02d.%03d", ms/3_600_000, ms/60_000%60, ms/1000%60, ms%1000)
}

func (d description) text(location, repack string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	entry := func(label, value string) {
		if value != "" {
			fmt.Fprintf(w, "  %s\t%s\n", humanize.Line(label), humanize.Line(value))
		}
	}
	fmt.Fprintln(w, humanize.Line(location))
	entry("kind", d.Kind)
	entry("format", string(d.Format))
	entry("profile", string(d.Profile))
	entry("rows", humanize.Number(d.Rows))
	entry("size", humanize.Size(d.Bytes))
	entry("shards", humanize.Number(d.Shards))
	entry("sorted by", d.SortKey)
	if d.Seconds != nil {
		entry("duration", clockTime(*d.Seconds)+" (hours:minutes:seconds)")
	}
	for _, name := range slices.Sorted(maps.Keys(d.Side)) {
		entry("side table", name+": "+d.Side[name].String())
	}

	fmt.Fprintln(w, "\nColumns")
	for _, f := range d.Columns {
		entry(f.Name, f.Type.String())
	}
	for _, c := range d.Unsupported {
		entry(c.Name, "cannot be read: it "+c.Reason)
	}
	if len(d.Classes) > 0 {
		fmt.Fprintln(w, "\nClasses, numbered from 0")
	}
	for _, column := range slices.Sorted(maps.Keys(d.Classes)) {
		const most = 20
		names := d.Classes[column]
		if len(names) > most {
			names = append(names[:most:most], fmt.Sprintf("and %d more, which --json lists", len(names)-most))
		}
		entry(column, strings.Join(names, ", "))
	}
	if len(d.Buckets) > 0 {
		fmt.Fprintln(w, "\nBuckets, height by width")
	}
	for _, b := range d.Buckets {
		entry(fmt.Sprintf("%dx%d", b.Height, b.Width), humanize.Count(b.Images, "image"))
	}
	if len(d.Options) > 0 {
		fmt.Fprintln(w, "\nConverted with")
		for _, name := range slices.Sorted(maps.Keys(d.Options)) {
			entry(name, d.Options[name])
		}
	}
	fmt.Fprintln(w, "\nOpen it in Python")
	for _, tool := range otherTools {
		entry(tool, d.OpenWith[strings.ToLower(tool)])
	}
	if d.SlowReads != "" {
		fmt.Fprintf(w, "\nRandom reads are slow: %s.\n%s\n", humanize.Line(d.SlowReads), humanize.Line(repack))
	}
	w.Flush()
	return text.String()
}
