package merge_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/merge"
	"github.com/sheaf/sheaf/writer"
)

func store(t testing.TB, b *format.Batch) *reader.Dataset {
	dir := t.TempDir()
	w, err := writer.Create(t.Context(), dir, b.Schema(), writer.Options{Profile: format.Fast})
	if err != nil {
		t.Fatal(err)
	}
	if err := cmp.Or(w.Write(b), w.Commit()); err != nil {
		t.Fatal(err)
	}
	ds, err := reader.Open(t.Context(), dir, reader.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ds.Close() })
	return ds
}

// sortColumns sorts each scalar column on its own, so that any can be the key.
func sortColumns(b *format.Batch) *format.Batch {
	sorted := format.NewBatch(b.Schema())
	for i := range b.Columns {
		c, rows := &b.Columns[i], make([]int, b.Len())
		for row := range rows {
			rows[row] = row
		}
		if !c.Type.IsList() {
			slices.SortStableFunc(rows, func(x, y int) int { return format.Compare(c, x, c, y) })
		}
		sorted.Columns[i].AppendRows(c, rows)
	}
	return sorted
}

type origin struct {
	dataset int
	row     int64
}

// checkMerge compares a merge with a sort of all the rows.
func checkMerge(t *testing.T, batches []*format.Batch, datasets []*reader.Dataset, opts merge.Options) {
	t.Helper()
	var want []origin
	for d, b := range batches {
		for row := range int64(b.Len()) {
			want = append(want, origin{d, row})
		}
	}
	sign := 1
	if opts.Reverse {
		sign = -1
	}
	key, _ := batches[0].Schema().Find(opts.By)
	slices.SortFunc(want, func(a, b origin) int {
		byKey := format.Compare(&batches[a.dataset].Columns[key], int(a.row), &batches[b.dataset].Columns[key], int(b.row))
		return cmp.Or(sign*byKey, a.dataset-b.dataset, sign*int(a.row-b.row))
	})

	run, err := merge.New(datasets, opts)
	if err != nil || run.Len() != int64(len(want)) {
		t.Fatalf("%+v: %v", opts, err)
	}
	for b, err := range run.Scan(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		rows := format.NewBatch(run.Schema())
		for i, row := range b.Rows {
			if got := (origin{b.Datasets[i], row}); got != want[0] {
				t.Fatalf("%+v: with %d rows to go, got %v, want %v", opts, len(want), got, want[0])
			}
			for c := range rows.Columns {
				rows.Columns[c].AppendRange(batches[b.Datasets[i]].Column(rows.Columns[c].Name), int(row), int(row)+1)
			}
			want = want[1:]
		}
		if diff := formattest.Diff(rows, &b.Batch); diff != "" {
			t.Fatalf("%+v: %s", opts, diff)
		}
	}
	if len(want) > 0 {
		t.Fatalf("%+v: %d rows are missing", opts, len(want))
	}
}

func TestMergeByEachType(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var (
		batches  []*format.Batch
		datasets []*reader.Dataset
	)
	for _, rows := range []int{60, 0, 25, 1, 90} {
		b := sortColumns(formattest.Batch(rng, formattest.AllTypes(), rows))
		batches, datasets = append(batches, b), append(datasets, store(t, b))
	}
	// The same dataset twice makes a tie of every row.
	batches, datasets = append(batches, batches[0]), append(datasets, datasets[0])
	for i, f := range formattest.AllTypes() {
		if f.Type.IsList() {
			continue
		}
		for _, n := range []int{1 + i%len(datasets), len(datasets)} {
			checkMerge(t, batches[:n], datasets[:n], merge.Options{By: f.Name})
			checkMerge(t, batches[:n], datasets[:n], merge.Options{By: f.Name, Reverse: true})
		}
	}
}

// numbers returns a batch with the given keys, and a column of text.
func numbers(rows int, key func(row int) int64) *format.Batch {
	b := format.NewBatch(format.Schema{{Name: "key", Type: format.Int64}, {Name: "text", Type: format.String}})
	for row := range rows {
		format.Append(&b.Columns[0], key(row))
		b.Columns[1].AppendText(fmt.Sprint("row ", row))
	}
	return b
}

func TestMergeAcrossChunksByAColumnThatIsNotChosen(t *testing.T) {
	var (
		batches  []*format.Batch
		datasets []*reader.Dataset
	)
	for d := range 3 {
		b := numbers(9000+3000*d, func(row int) int64 { return int64(row*(3-d)/5 - 4000) })
		text, err := store(t, b).Select("text")
		if err != nil {
			t.Fatal(err)
		}
		batches, datasets = append(batches, b), append(datasets, text)
	}
	checkMerge(t, batches, datasets, merge.Options{By: "key"})
	checkMerge(t, batches, datasets, merge.Options{By: "KEY", Reverse: true})
}

// Rows this large are read a few at a time, so some faults lie between two reads.
func TestAnUnsortedRowIsNamedWhereverItIs(t *testing.T) {
	const rows = 8
	for bad := 1; bad < rows; bad++ {
		b := format.NewBatch(format.Schema{{Name: "key", Type: format.Int64}, {Name: "blob", Type: format.Binary}})
		for row := range rows {
			format.Append(&b.Columns[0], int64((row+rows-bad)%rows))
			b.Columns[1].AppendBytes(make([]byte, 100_000))
		}
		ds := store(t, b)
		for _, reverse := range []bool{false, true} {
			run, err := merge.New([]*reader.Dataset{ds}, merge.Options{By: "key", Reverse: reverse})
			if err != nil {
				t.Fatal(err)
			}
			for _, err = range run.Scan(t.Context()) { //nolint:revive // The last error counts.
			}
			want := fmt.Sprintf(`%s: not sorted by "key": row %d has 0, after 7`, ds.Location(), bad)
			if !errors.Is(err, merge.ErrUnsorted) || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("reverse %v: got %v, want %s", reverse, err, want)
			}
		}
	}
}

func TestScanIsLazyAndLeavesNothingRunning(t *testing.T) {
	const rows = 100_000
	late := store(t, numbers(rows, func(row int) int64 { return int64(row % (rows - 1)) }))
	synctest.Test(t, func(t *testing.T) {
		run, err := merge.New([]*reader.Dataset{late, late}, merge.Options{By: "key"})
		if err != nil {
			t.Fatal(err)
		}
		for _, err := range run.Scan(t.Context()) {
			if err != nil {
				t.Errorf("the fault in the last row is found at once: %v", err)
			}
			break
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		for _, err = range run.Scan(ctx) {
			cancel()
		}
		if !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled scan ends with %v", err)
		}
	})
}

func TestNewRefuses(t *testing.T) {
	one := func(name string, kind format.Type) *reader.Dataset {
		return store(t, format.NewBatch(format.Schema{{Name: name, Type: kind}}))
	}
	ints, floats, lists := one("a", format.Int64), one("a", format.Float64), one("b", format.ListOf(format.Int64))
	for want, c := range map[string]struct {
		by       string
		datasets []*reader.Dataset
	}{
		"a dataset is missing":                  {"a", nil},
		"has no sort key":                       {"", []*reader.Dataset{ints}},
		`no column "size"; the columns are "a"`: {"size", []*reader.Dataset{ints}},
		`column "a" is int64 in`:                {"a", []*reader.Dataset{ints, floats}},
		"name the columns that they share":      {"a", []*reader.Dataset{ints, lists}},
		"have no order":                         {"b", []*reader.Dataset{lists}},
	} {
		if _, err := merge.New(c.datasets, merge.Options{By: c.by}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func sequence[T any](values ...T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, v := range values {
			if !yield(v, nil) {
				return
			}
		}
	}
}

func TestSortedEqualsAStableSort(t *testing.T) {
	type value struct{ key, source int }
	rng := rand.New(rand.NewPCG(2, 2))
	for sources := range 20 {
		var (
			want, got []value
			inputs    []iter.Seq2[value, error]
		)
		for source := range sources {
			start, key := len(want), -3
			for range rng.IntN(12) {
				key += rng.IntN(3)
				want = append(want, value{key, source})
			}
			inputs = append(inputs, sequence(slices.Clone(want[start:])...))
		}
		slices.SortStableFunc(want, func(a, b value) int { return a.key - b.key })
		for v, err := range merge.Sorted(func(v value) int { return v.key }, inputs...) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, v)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestSortedEndsAtTheFirstErrorAndStopsItsSources(t *testing.T) {
	stopped := 0
	endless := func(yield func(int, error) bool) {
		for i := 0; yield(i, nil); i += 2 { //nolint:revive // It only counts.
		}
		stopped++
	}
	broken := func(yield func(int, error) bool) { _ = yield(1, nil) && yield(0, errors.New("broken")) }
	for want, other := range map[string]iter.Seq2[int, error]{
		"0 1 broken": broken,
		"0 1 2 3 sequence 1 is not sorted: value 2 has the key 2, after 3": sequence(1, 3, 2, 9),
	} {
		var got []string
		for v, err := range merge.Sorted(func(v int) int { return v }, endless, other) {
			if got = append(got, fmt.Sprint(v)); err != nil {
				got[len(got)-1] = err.Error()
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	if stopped != 2 {
		t.Errorf("the endless source was stopped %d times of 2", stopped)
	}
}
