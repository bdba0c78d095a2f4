package reader_test

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/internal/testutil/shardtest"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/writer"
)

// layouts returns each format under each profile.
func layouts() (all []writer.Options) {
	for _, f := range []format.FileFormat{format.Parquet, format.Arrow} {
		for _, p := range shardtest.Profiles {
			all = append(all, writer.Options{Format: f, Profile: p})
		}
	}
	return all
}

func eachLayout(t *testing.T, test func(*testing.T, writer.Options)) {
	for _, opts := range layouts() {
		t.Run(string(opts.Format)+"-"+string(opts.Profile), func(t *testing.T) { test(t, opts) })
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeRows(t testing.TB, rows *format.Batch, opts writer.Options) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "dataset")
	w, err := writer.Create(t.Context(), dir, rows.Schema(), opts)
	check(t, err)
	defer w.Abort()
	check(t, w.Write(rows))
	check(t, w.Commit())
	return dir
}

func openRows(t testing.TB, dir string, opts reader.Options) *reader.Dataset {
	t.Helper()
	ds, err := reader.Open(t.Context(), dir, opts)
	check(t, err)
	t.Cleanup(func() { check(t, ds.Close()) })
	return ds
}

func picked(all *format.Batch, rows []int64) *format.Batch {
	b := format.NewBatch(all.Schema())
	for _, row := range rows {
		b.AppendRange(all, int(row), int(row)+1)
	}
	return b
}

func drawRows(rng *rand.Rand, n, limit int) []int64 {
	rows := make([]int64, n)
	for i := range rows {
		if rows[i] = rng.Int64N(int64(limit)); n%3 == 0 && i > 0 { // crowd all but one
			rows[i] %= 40
		}
	}
	return rows
}

func scanAll(ctx context.Context, ds *reader.Dataset) (*format.Batch, error) {
	all := format.NewBatch(ds.Schema())
	for b, err := range ds.Scan(ctx) {
		if err != nil {
			return nil, err
		}
		all.AppendRange(b, 0, b.Len())
	}
	return all, nil
}

func TestEveryWayOfReadingReturnsWhatWasWritten(t *testing.T) {
	for seed := range uint64(48) {
		rng := rand.New(rand.NewPCG(seed, 0))
		all := formattest.Batch(rng, formattest.Schema(rng), 1+rng.IntN(3000))
		opts := layouts()[seed%6]
		opts.ShardSize, opts.Workers = int64(1+all.Size(0, all.Len())/(1+rng.IntN(5))), 1+rng.IntN(4)
		dir := writeRows(t, all, opts)
		readOpts := reader.Options{Workers: 1 + rng.IntN(4), CacheSize: rng.Int64N(2) - 1}
		if rng.IntN(4) == 0 {
			readOpts.Store = storagetest.NewFaulty(storage.Dir(dir), storagetest.Fault{}) // not mapped
		}
		ds, got := openRows(t, dir, readOpts), new(format.Batch)
		same := func(how string, want *format.Batch, err error) {
			t.Helper()
			check(t, err)
			if diff := formattest.Diff(want, got); diff != "" {
				t.Fatalf("seed %d, %s: %s", seed, how, diff)
			}
		}
		for _, n := range []int{256, 0, 1, 2, 99, 1000} {
			rows := drawRows(rng, n, all.Len())
			same("Take", picked(all, rows), ds.Take(t.Context(), rows, got))
		}
		from := rng.IntN(all.Len())
		to := from + rng.IntN(all.Len()-from+1)
		want := format.NewBatch(all.Schema())
		want.AppendRange(all, from, to)
		same("Slice", want, ds.Slice(t.Context(), int64(from), int64(to), got))
		var err error
		got, err = scanAll(t.Context(), ds)
		same("Scan", all, err)
		check(t, ds.Verify(t.Context()))
	}
}

func TestBlobsOf20MB(t *testing.T) {
	all := format.NewBatch(format.Schema{{Name: "blob", Type: format.Binary}})
	for _, blob := range [][]byte{{1}, storagetest.Noise(1, 20<<20), nil, make([]byte, 20<<20)} {
		all.Columns[0].AppendBytes(blob)
	}
	eachLayout(t, func(t *testing.T, opts writer.Options) {
		ds, rows := openRows(t, writeRows(t, all, opts), reader.Options{}), []int64{3, 0, 1, 2}
		var got format.Batch
		check(t, ds.Take(t.Context(), rows, &got))
		if diff := formattest.Diff(picked(all, rows), &got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestViewsChooseColumns(t *testing.T) {
	all := formattest.Batch(rand.New(rand.NewPCG(1, 0)), formattest.AllTypes(), 20)
	ds := openRows(t, writeRows(t, all, writer.Options{}), reader.Options{Columns: []string{"C7", "c1"}})
	other, err := ds.Select("c20")
	check(t, err)
	for view, columns := range map[*reader.Dataset][]format.Column{ds: {all.Columns[7], all.Columns[1]}, other: {all.Columns[20]}} {
		got, err := scanAll(t.Context(), view)
		check(t, err)
		if diff := formattest.Diff(&format.Batch{Columns: columns}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestMisuseIsAnError(t *testing.T) {
	dir := writeRows(t, formattest.Batch(rand.New(rand.NewPCG(1, 0)), formattest.AllTypes()[:2], 5), writer.Options{})
	ctx, ds, b := t.Context(), openRows(t, dir, reader.Options{}), new(format.Batch)
	second := func(_ *reader.Dataset, err error) error { return err }
	for want, err := range map[string]error{
		"row 5 is out of range: the dataset has 5 rows, numbered 0 to 4": ds.Row(ctx, 5, b),
		"row -1 is out of range":          ds.Take(ctx, []int64{0, -1}, b),
		"rows 3 up to 2 are out of range": ds.Slice(ctx, 3, 2, b),
		"is nil":                          ds.Row(ctx, 0, nil),
		`the columns are "c0", "c1"`:      second(ds.Select("c9")),
		"chosen twice":                    second(ds.Select("c0", "C0")),
		"no side table":                   second(ds.Side("maps")),
		"cannot be negative":              second(reader.Open(ctx, dir, reader.Options{Workers: -1})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
	for _, location := range []string{t.TempDir(), filepath.Join(dir, "missing")} {
		if _, err := reader.Open(ctx, location, reader.Options{}); !errors.Is(err, format.ErrNotDataset) {
			t.Errorf("%s: %v", location, err)
		}
	}
}

// With no room in the cache, shards are closed while other goroutines read them.
func TestReadsRaceWithEvictionAndClose(t *testing.T) {
	all := formattest.Batch(rand.New(rand.NewPCG(1, 0)), formattest.AllTypes()[3:9], 1000)
	eachLayout(t, func(t *testing.T, opts writer.Options) {
		opts.ShardSize = 16 << 10
		ds := openRows(t, writeRows(t, all, opts), reader.Options{CacheSize: 1, Workers: 8})
		var readers sync.WaitGroup
		for seed := range uint64(4) {
			readers.Go(func() {
				rng, got := rand.New(rand.NewPCG(seed, 0)), new(format.Batch)
				for i := 0; ; i++ {
					if i == 20 {
						_ = ds.Close()
					}
					rows := drawRows(rng, 20, all.Len())
					if err := ds.Take(t.Context(), rows, got); err != nil {
						if !errors.Is(err, fs.ErrClosed) {
							t.Error(err)
						}
						return
					}
					if diff := formattest.Diff(picked(all, rows), got); diff != "" || i >= 20 {
						t.Errorf("read %d: %s", i, diff)
						return
					}
				}
			})
		}
		readers.Wait()
	})
}

func TestASideTableDescribesItself(t *testing.T) {
	rows := format.NewBatch(format.Schema{{Name: "n", Type: format.Int64}})
	maps := format.NewBatch(format.Schema{{Name: "id", Type: format.String}})
	format.Append[int64](&rows.Columns[0], 1, 2, 3)
	maps.Columns[0].AppendText("a")
	dir := t.TempDir()
	w, err := writer.Create(t.Context(), dir, rows.Schema(), writer.Options{
		Kind: "atlas", SortKey: "n", Side: map[string]format.Schema{"maps": maps.Schema()},
	})
	check(t, err)
	check(t, errors.Join(w.Write(rows), w.WriteSide("maps", maps), w.Commit()))
	ds := openRows(t, dir, reader.Options{})
	side, err := ds.Side("maps")
	check(t, err)
	side, err = side.Select("id")
	check(t, err)
	if m := side.Manifest(); !m.Schema.Equal(maps.Schema()) || m.Rows() != 1 || m.SortKey != "" || m.Kind != "table" {
		t.Errorf("the side table has the manifest %+v", m)
	}
	if m := ds.Manifest(); side.ID() == ds.ID() || m.Rows() != 3 || m.Kind != "atlas" {
		t.Errorf("the main table has the ID %s beside %s, and the manifest %+v", ds.ID(), side.ID(), m)
	}
	check(t, side.Verify(t.Context()))
}
