package extsort

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/storage"
)

// check sorts rows by their first column, in batches of step rows, and compares
// the result with that of a plain stable sort. It returns the number of runs.
func check(t *testing.T, rows *format.Batch, step int, memory int64) int {
	t.Helper()
	schema, store := rows.Schema(), storage.Dir(t.TempDir())
	s := New(Options{Store: store, Dir: "sort", Schema: schema, Key: format.Path{Field: schema[0]}, Memory: memory, Workers: 3})
	var runs []Run
	for from := 0; from < rows.Len(); from += step {
		b := format.NewBatch(schema)
		b.AppendRange(rows, from, min(from+step+1, rows.Len()))
		s.Add(b, min(step, b.Len()))
		if s.Full() || from+step >= rows.Len() {
			run, err := s.Spill(t.Context(), len(runs))
			if err != nil {
				t.Fatal(err)
			}
			runs = append(runs, run)
		}
	}
	got := format.NewBatch(schema)
	if err := s.Merge(t.Context(), runs, func(b *format.Batch) error {
		got.AppendRange(b, 0, b.Len())
		return b.Validate()
	}); err != nil {
		t.Fatal(err)
	}

	order := make([]int, rows.Len())
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return format.Compare(&rows.Columns[0], i, &rows.Columns[0], j) })
	want := format.NewBatch(schema)
	want.AppendRows(rows, order)
	if diff := formattest.Diff(want, got); diff != "" {
		t.Errorf("%s: %s", schema, diff)
	}
	return len(runs)
}

func TestEveryKeyType(t *testing.T) {
	for i, key := range formattest.Types() {
		if key.IsList() {
			continue
		}
		rng := rand.New(rand.NewPCG(uint64(i), 0))
		schema := append(format.Schema{{Name: "key", Type: key}}, formattest.AllTypes()...)
		check(t, formattest.Batch(rng, schema, 150), 1+rng.IntN(40), 30_000<<(i%3))
	}
}

func TestManyBlocksAndPasses(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	rows := format.NewBatch(format.Schema{{Name: "key", Type: format.Int16}, {Name: "blob", Type: format.Binary}})
	for i := range 600 {
		format.Append(&rows.Columns[0], int16(rng.IntN(20)))
		rows.Columns[1].AppendBytes(slices.Repeat([]byte{byte(i), byte(i >> 8)}, rng.IntN(5000)))
	}
	if runs := check(t, rows, 7, 2*blockBytes); runs < 5 {
		t.Errorf("%d runs do not take three passes", runs)
	}
}

func TestKeysThatPrefixesCannotTellApart(t *testing.T) {
	keys := func(key format.Type, fill func(*format.Column)) {
		rows := format.NewBatch(format.Schema{{Name: "key", Type: key}})
		for range 2 {
			rows.Columns[0].AppendNull()
			fill(&rows.Columns[0])
		}
		check(t, rows, 5, 1)
	}
	keys(format.Int64, func(c *format.Column) { format.Append[int64](c, math.MaxInt64, -1, math.MinInt64, 0) })
	keys(format.Float64, func(c *format.Column) {
		format.Append(c, math.NaN(), math.Inf(1), 0, math.Copysign(0, -1), -math.NaN(), math.Inf(-1), -1e-320)
	})
	keys(format.Binary, func(c *format.Column) {
		for _, text := range []string{"a\x00", "a", "", "samestartB", "samestartA", "\xff\xff\xff\xff\xff\xff\xff\xff"} {
			c.AppendText(text)
		}
	})
	keys(format.Decimal(38, 0), func(c *format.Column) {
		format.Append(c, format.Int128{Hi: 2}, format.Int128{Lo: 1 << 63}, format.Int128Of(math.MaxInt64),
			format.Int128Of(math.MinInt64), format.Int128{Hi: -1}, format.Int128{Hi: -2}, format.Int128Of(-1))
	})
}

func FuzzBlock(f *testing.F) {
	schema := format.Schema{
		{Name: "n", Type: format.Int32}, {Name: "s", Type: format.String}, {Name: "l", Type: format.ListOf(format.String)},
	}
	for seed := range uint64(3) {
		f.Add(encodeBlock(nil, formattest.Batch(rand.New(rand.NewPCG(seed, 0)), schema, 3))[headerBytes:])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		b, again := format.NewBatch(schema), format.NewBatch(schema)
		if !decodeBody(b, body) {
			return
		}
		if !decodeBody(again, encodeBlock(nil, b.Clone())[headerBytes:]) || formattest.Diff(b, again) != "" {
			t.Error("a block that was accepted does not survive a round trip")
		}
	})
}
