package merged_test

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/sheaf/sheaf/convert/merged"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/stagetest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/merge"
	"github.com/sheaf/sheaf/writer"
)

var (
	schema     = format.Schema{{Name: "key", Type: format.Int64}, {Name: "map", Type: format.Int64}}
	sideSchema = format.Schema{{Name: "id", Type: format.Int64}}
)

func batch(schema format.Schema, columns ...[]int64) *format.Batch {
	b := format.NewBatch(schema)
	for i, values := range columns {
		format.Append(&b.Columns[i], values...)
	}
	return b
}

// store makes a dataset of the kind "maps" whose rows refer to a side table.
func store(t *testing.T, setting string, keys, maps []int64) *reader.Dataset {
	dir := t.TempDir()
	w, err := writer.Create(t.Context(), dir, schema, writer.Options{
		Kind: "maps", Options: map[string]string{"setting": setting}, Side: map[string]format.Schema{"maps": sideSchema},
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := cmp.Or(w.Write(batch(schema, keys, maps)), w.WriteSide("maps", batch(sideSchema, maps)), w.Commit()); err != nil {
		t.Fatal(err)
	}
	ds, err := reader.Open(t.Context(), dir, reader.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ds.Close() })
	return ds
}

func write(t *testing.T, reverse bool, datasets ...*reader.Dataset) (dir string, err error) {
	run, err := merge.New(datasets, merge.Options{By: "key", Reverse: reverse})
	if err != nil {
		t.Fatal(err)
	}
	dir = filepath.Join(t.TempDir(), "out")
	return dir, merged.Write(t.Context(), run, dir, writer.Options{})
}

func TestWrite(t *testing.T) {
	a, b := store(t, "x", []int64{1, 3}, []int64{10, 20}), store(t, "x", []int64{2, 3}, []int64{20, 30})
	otherwise := store(t, "y", []int64{2}, []int64{20})
	mapsOnly, err := a.Select("map")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		datasets []*reader.Dataset
		reverse  bool
		rows     *format.Batch
		want     string // kind, options, sort key and side table
	}{
		{[]*reader.Dataset{a, b}, false, batch(schema, []int64{1, 2, 3, 3}, []int64{10, 20, 20, 30}), `maps map[setting:x] "key" [10 20 30]`},
		{[]*reader.Dataset{a, b}, true, batch(schema, []int64{3, 3, 2, 1}, []int64{20, 30, 20, 10}), `maps map[setting:x] "" [10 20 30]`},
		{[]*reader.Dataset{a, otherwise}, false, batch(schema, []int64{1, 2, 3}, []int64{10, 20, 20}), `table map[] "key" [10 20]`},
		{[]*reader.Dataset{mapsOnly}, false, batch(schema[1:], []int64{10, 20}), `table map[] "" []`},
	} {
		dir, err := write(t, c.reverse, c.datasets...)
		if err != nil {
			t.Fatal(err)
		}
		stagetest.WantRows(t, dir, c.rows)
		m := stagetest.Manifest(t, dir)
		var ids []int64
		if len(m.Side) > 0 {
			ids = format.Values[int64](&stagetest.Rows(t, dir, "maps").Columns[0])
		}
		if got := fmt.Sprintf("%s %v %q %v", m.Kind, m.Options, m.SortKey, ids); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestAnUnsortedSourceLeavesNoDataset(t *testing.T) {
	dir, err := write(t, false, store(t, "x", []int64{2, 1}, []int64{10, 20}))
	if _, openErr := reader.Open(t.Context(), dir, reader.Options{}); !errors.Is(err, merge.ErrUnsorted) || openErr == nil {
		t.Errorf("writing gives %v, and opening %v", err, openErr)
	}
}
