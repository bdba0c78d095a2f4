// Package shardtest holds the tests that each format of shard must pass.
package shardtest

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/storage"
)

// Profiles lists every profile.
var Profiles = []format.Profile{format.Balanced, format.Fast, format.Compact}

// Format is a format under test.
type Format struct {
	NewEncoder func(format.Schema, format.Profile) shard.Encoder
	Open       func(context.Context, *checksum.File, format.Schema, *cache.Budget) (shard.Reader, error)
	// Reference reads a whole shard with the format's own library.
	Reference func(t *testing.T, file []byte, schema format.Schema) *format.Batch
}

// Write returns a shard that has the rows in groups of groupRows.
func (f Format) Write(t testing.TB, rows *format.Batch, profile format.Profile, groupRows int) []byte {
	t.Helper()
	var file bytes.Buffer
	e := f.NewEncoder(rows.Schema(), profile)
	a, err := e.Begin(&file)
	must(t, err)
	for from := 0; from < rows.Len(); from += groupRows {
		b := format.NewBatch(rows.Schema())
		b.AppendRange(rows, from, min(from+groupRows, rows.Len()))
		g, err := e.Encode(b)
		must(t, err)
		must(t, a.Add(g))
		g.Release()
	}
	must(t, a.Finish())
	return file.Bytes()
}

// RoundTrip checks, for random tables, that the reference and every way of
// reading return what was written.
func (f Format) RoundTrip(t *testing.T) {
	for seed := range uint64(90) {
		rng := rand.New(rand.NewPCG(seed, 0))
		schema, rows := formattest.Schema(rng), []int{0, 1, 9, 300, 2500, 7000}[rng.IntN(6)]
		if seed < 3 {
			schema, rows = formattest.AllTypes(), 2100
		}
		profile := Profiles[seed%3]
		if diff := f.Compare(t, rng, formattest.Batch(rng, schema, rows), profile); diff != "" {
			t.Fatalf("seed %d, %s: %s", seed, profile, diff)
		}
	}
}

// Compare writes rows in up to three groups, and says how any way of reading them differs.
func (f Format) Compare(t *testing.T, rng *rand.Rand, want *format.Batch, profile format.Profile) string {
	file := f.Write(t, want, profile, 1+want.Len()/(1+rng.IntN(3)))
	if diff := formattest.Diff(want, f.Reference(t, file, want.Schema())); diff != "" {
		return "the library reads: " + diff
	}
	budget := []int64{1, 1 << 30}[rng.IntN(2)]
	r, err := f.OpenBytes(file, want.Schema(), rng.IntN(3) > 0, budget)
	must(t, err)
	return compareReads(t, rng, r, want)
}

// compareReads appends gathers and slices to one batch, as a reader does across shards.
func compareReads(t *testing.T, rng *rand.Rand, r shard.Reader, all *format.Batch) string {
	n := all.Len()
	if groups := r.Groups(); groups[len(groups)-1] != int64(n) {
		t.Fatalf("groups %v for %d rows", groups, n)
	}
	want, got := format.NewBatch(all.Schema()), format.NewBatch(all.Schema())
	for i := 0; i < 6 && n > 0; i++ {
		rows := make([]int64, 1+rng.IntN(100))
		for i := range rows {
			rows[i] = rng.Int64N(int64(n))
		}
		slices.Sort(rows)
		from := rng.IntN(n)
		to := from + rng.IntN(min(n-from, 1<<(3*i))+1)
		if i == 5 {
			from, to = 0, n
		}
		for _, row := range rows {
			want.AppendRange(all, int(row), int(row)+1)
		}
		want.AppendRange(all, from, to)
		for c := range got.Columns {
			must(t, r.Gather(t.Context(), &got.Columns[c], c, rows))
			must(t, r.Slice(t.Context(), &got.Columns[c], c, int64(from), int64(to)))
		}
	}
	return formattest.Diff(want, got)
}

// Fuzz reads mutated shards with their checksums off, as if those had been
// made to match. Any error is fine; a panic or a hang is not.
func (f Format) Fuzz(fuzz *testing.F) {
	schema := format.Schema{
		{Name: "i", Type: format.Int16}, {Name: "s", Type: format.String}, {Name: "b", Type: format.Bool},
		{Name: "l", Type: format.ListOf(format.String)}, {Name: "d", Type: format.ListOf(format.Float64)},
		{Name: "m", Type: format.MapOf(format.String, format.TensorOf(format.Int8, 2))},
	}
	for i := range 6 {
		fuzz.Add(f.Write(fuzz, formattest.Batch(rand.New(rand.NewPCG(uint64(i), 0)), schema, 24), Profiles[i%3], 16))
	}
	fuzz.Fuzz(func(t *testing.T, file []byte) {
		r, err := f.OpenBytes(file, schema, true, 1<<20)
		if err != nil {
			return
		}
		rows := min(100, r.Groups()[len(r.Groups())-1])
		for c := 0; c < len(schema) && rows > 0; c++ {
			dst := format.NewColumn(schema[c])
			if r.Gather(t.Context(), dst, c, []int64{0, rows / 2, rows - 1}) == nil && dst.Len() != 3 {
				t.Fatalf("gathered %d rows of 3", dst.Len())
			}
			dst.Reset(schema[c])
			if r.Slice(t.Context(), dst, c, 0, rows) == nil && int64(dst.Len()) != rows {
				t.Fatalf("sliced %d rows of %d", dst.Len(), rows)
			}
		}
	})
}

// ReadErrors returns what each way of reading a shard's first value fails with.
func (f Format) ReadErrors(t *testing.T, file []byte, schema format.Schema) []error {
	r, err := f.OpenBytes(file, schema, true, 1<<20)
	if err != nil {
		return []error{err}
	}
	return []error{
		r.Gather(t.Context(), format.NewColumn(schema[0]), 0, []int64{0}),
		r.Slice(t.Context(), format.NewColumn(schema[0]), 0, 0, 1),
	}
}

// OpenBytes opens a shard without checksums, as a mapped file or as a remote one.
func (f Format) OpenBytes(file []byte, schema format.Schema, mapped bool, budget int64) (shard.Reader, error) {
	var src storage.File = memoryFile(file)
	if mapped {
		src = mappedFile{file}
	}
	checked, err := checksum.Open(src, nil)
	if err != nil {
		return nil, err
	}
	return f.Open(context.Background(), checked, schema, cache.NewBudget(budget))
}

type memoryFile []byte

func (m memoryFile) Size() int64                              { return int64(len(m)) }
func (memoryFile) Prefetch(context.Context, ...storage.Range) {}
func (memoryFile) Close() error                               { return nil }

func (m memoryFile) ReadAt(_ context.Context, p []byte, off int64) error {
	_, err := io.ReadFull(bytes.NewReader(m[off:]), p)
	return err
}

type mappedFile struct{ memoryFile }

func (m mappedFile) Map() ([]byte, error) { return m.memoryFile, nil }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
