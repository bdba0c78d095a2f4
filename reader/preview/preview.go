// Package preview shows a dataset on one HTML page: sample rows drawn as what
// they are, a summary of each column, the shape or length buckets, and the shards.
//
// The page needs nothing else, runs no script and can fetch nothing, so it is
// safe to open whatever the dataset holds.
package preview

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/reader"
)

// Defaults of [Options].
const (
	DefaultRows   = 12
	DefaultSample = 4096
)

// Limits that keep a page small and quick to make.
const (
	maxRows    = 1000
	maxSample  = 1 << 24
	maxColumns = 200
)

// Options configures [Write]. The zero value works.
type Options struct {
	// Title heads the page. The default is "Dataset".
	Title string
	// Rows is the number of rows to draw, up to 1,000. They are evenly spaced.
	// The default is [DefaultRows].
	Rows int
	// Sample is the number of rows that the summaries are made from. A column of
	// large values uses fewer, and says so. The default is [DefaultSample].
	Sample int
	// Seed picks the sample.
	Seed int64
}

// Write writes the page. It reads a bounded part of the dataset, however large
// that is, and gives the same page for the same dataset and options. It writes
// nothing unless all of that part could be read.
func Write(ctx context.Context, ds *reader.Dataset, w io.Writer, opts Options) error {
	if opts.Rows < 0 || opts.Rows > maxRows {
		return fmt.Errorf("a preview draws 1 to %s, not %d", humanize.Count(maxRows, "row"), opts.Rows)
	}
	if opts.Sample < 0 || opts.Sample > maxSample {
		return fmt.Errorf("a preview samples 1 to %s, not %d", humanize.Count(maxSample, "row"), opts.Sample)
	}
	p, err := newPage(ctx, ds, opts)
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if err := pageTemplate.Execute(&html, p); err != nil {
		return err
	}
	_, err = html.WriteTo(w)
	return err
}

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS template.CSS

	pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return pageCSS },
		"line":  humanize.Line,
	}).Parse(pageHTML))
)

// page is what the template draws.
type page struct {
	Title    string
	Tags     []string
	Totals   []fact
	Rows     gallery
	Sample   string
	Columns  []summary
	Unshown  format.Schema // the columns past maxColumns
	Buckets  *buckets
	Shards   shardChart
	Settings []fact
}

// fact is a value and its label.
type fact struct{ Label, Value string }

func newPage(ctx context.Context, ds *reader.Dataset, opts Options) (_ *page, err error) {
	m, schema := ds.Manifest(), ds.Schema()
	size := m.Bytes()
	for _, side := range m.Side {
		size += side.Bytes()
	}
	p := &page{
		Title: cmp.Or(opts.Title, "Dataset"),
		Tags: slices.DeleteFunc([]string{m.Kind, string(m.Format), string(m.Profile)},
			func(s string) bool { return s == "" }),
		Totals: []fact{
			{"rows", humanize.Number(ds.Len())}, {"columns", humanize.Number(len(schema))},
			{"shards", humanize.Number(len(m.Shards))}, {"size", humanize.Size(size)},
		},
		Shards:   chartShards(m.Shards),
		Settings: settings(m),
	}
	if m.SortKey != "" {
		p.Tags = append(p.Tags, "sorted by "+m.SortKey)
	}
	if schema = withoutStructs(schema, ""); len(schema) > maxColumns {
		schema, p.Unshown = schema[:maxColumns], schema[maxColumns:]
	}
	if ds, err = ds.Select(schema.Names()...); err != nil {
		return nil, err
	}

	s := drawSample(ds.Len(), cmp.Or(opts.Sample, DefaultSample), len(schema), uint64(opts.Seed))
	p.Sample = s.String()
	for _, f := range schema {
		values, err := s.read(ctx, ds, f)
		if err != nil {
			return nil, err
		}
		p.Columns = append(p.Columns, summarize(values, len(s.rows)))
	}
	p.Buckets = findBuckets(p.Columns)
	p.Rows, err = drawRows(ctx, ds, cmp.Or(opts.Rows, DefaultRows))
	return p, err
}

// withoutStructs replaces each struct by the paths to its fields. It leaves out a path
// that a column of the same name hides.
func withoutStructs(schema format.Schema, prefix string) (flat format.Schema) {
	for _, f := range schema {
		if !f.Type.IsStruct() {
			flat = append(flat, format.Field{Name: prefix + f.Name, Type: f.Type})
			continue
		}
		for _, path := range withoutStructs(f.Type.Fields(), prefix+f.Name+".") {
			if !slices.Contains(schema.Names(), path.Name[len(prefix):]) && !slices.Contains(flat.Names(), path.Name) {
				flat = append(flat, path)
			}
		}
	}
	return flat
}

func settings(m *format.Manifest) []fact {
	var facts []fact
	for _, name := range slices.Sorted(maps.Keys(m.Side)) {
		side := m.Side[name]
		size := humanize.Count(side.Rows(), "row") + ", " + humanize.Size(side.Bytes())
		facts = append(facts, fact{"side table " + name, size})
	}
	for _, name := range slices.Sorted(maps.Keys(m.Options)) {
		facts = append(facts, fact{name, excerpt([]byte(m.Options[name]), cellRunes)})
	}
	for _, c := range m.Unsupported {
		facts = append(facts, fact{"left out: " + c.Name, c.Reason})
	}
	return append(facts, fact{"format version", fmt.Sprint(m.Version)})
}
