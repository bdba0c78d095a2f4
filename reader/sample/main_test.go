package sample_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/writer"
)

// The tests share datasets of these sizes, whose rows are made by record.
var (
	sizes     = []int64{97, 40, 1, 0, 1500}
	datasets  []*reader.Dataset
	molecules string // the location of the last one, for the examples
)

type record struct {
	ID     int64   `sheaf:"id"`
	Time   int64   `sheaf:"time"` // ascends, with ties
	Height int32   `sheaf:"height"`
	Colour string  `sheaf:"colour"`
	Name   string  `sheaf:"name"`
	LogP   float64 `sheaf:"logp"`
}

func recordAt(dataset int, row int64) record {
	return record{
		ID:     int64(dataset)*10_000 + row,
		Time:   row * int64(dataset+1) / 3,
		Height: int32(row * row % 7),
		Colour: []string{"red", "green"}[row/5%2],
		Name:   strings.Repeat("x", int(row*row*31%101)),
		LogP:   float64(row%10) / 2,
	}
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // Pass -rapid.seed to try other cases.
	dir, err := os.MkdirTemp("", "sample")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	for d, n := range sizes {
		ds, err := create(filepath.Join(dir, fmt.Sprint(d)), d, n)
		if err != nil {
			log.Fatal(err)
		}
		defer ds.Close()
		datasets = append(datasets, ds)
	}
	molecules = datasets[4].Location()
	m.Run()
}

func create(dir string, dataset int, rows int64) (*reader.Dataset, error) {
	records := make([]record, rows)
	for row := range rows {
		records[row] = recordAt(dataset, row)
	}
	ctx := context.Background()
	if err := writer.WriteStructs(ctx, dir, records, writer.Options{ShardSize: max(rows*12, 1)}); err != nil {
		return nil, err
	}
	return reader.Open(ctx, dir, reader.Options{})
}

// hollow returns a dataset that has a manifest and no files, so that any read fails.
func hollow(t *testing.T, shards int, rowsEach int64) *reader.Dataset {
	m := format.Manifest{Version: 1, Kind: "table", Format: format.Parquet}
	m.Schema = format.Schema{{Name: "id", Type: format.Int64}}
	for i := range shards {
		m.Shards = append(m.Shards, format.Shard{Name: fmt.Sprint(i), Rows: rowsEach, Bytes: 100, Checksum: "0"})
	}
	dir := t.TempDir()
	data, err := m.Encode()
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, format.ManifestName), data, 0o666)); err != nil {
		t.Fatal(err)
	}
	ds, err := reader.Open(t.Context(), dir, reader.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return ds
}

// fataler is a *testing.T or a *rapid.T.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func mustPlan(t fataler, datasets []*reader.Dataset, opts sample.Options) *sample.Plan[sample.Batch] {
	t.Helper()
	plan, err := sample.New(context.Background(), datasets, opts)
	if err != nil {
		t.Fatalf("%+v: %v", opts, err)
	}
	return plan
}

// item names an item of a plan.
type item struct {
	Dataset    int
	Row, Place int64
}

// step is a copy of all that a sample.Step says.
type step struct {
	Number     int64
	Items      []item
	Slice      int
	Pad        bool
	Random     uint64
	Checkpoint sample.Checkpoint
}

func copyStep(s *sample.Step) step {
	c := step{Number: s.Number, Slice: s.Slice, Pad: s.Pad, Random: s.Rand(len(s.Rows) - 1).Uint64(), Checkpoint: s.Checkpoint}
	for i, row := range s.Rows {
		c.Items = append(c.Items, item{Dataset: s.Datasets[i], Row: row})
		if len(s.Items) > 0 {
			c.Items[i].Place = s.Items[i]
		}
	}
	return c
}

// sameBatch ignores what depends on the number of ranks.
func sameBatch(a, b step) bool {
	return a.Number == b.Number && a.Slice == b.Slice && a.Random == b.Random && slices.Equal(a.Items, b.Items)
}

func stepsOf[B any](plan *sample.Plan[B]) (steps []step) {
	for s := range plan.Steps() {
		steps = append(steps, copyStep(s))
	}
	return steps
}

func itemsOf(steps []step) (items []item) {
	for _, s := range steps {
		items = append(items, s.Items...)
	}
	return items
}

func tally(items []item) map[item]int {
	counts := map[item]int{}
	for _, it := range items {
		counts[it]++
	}
	return counts
}

func fillNothing(context.Context, *sample.Batch) error { return nil }
