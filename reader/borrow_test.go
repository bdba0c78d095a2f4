package reader_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/writer"
)

var fastParquet = writer.Options{Format: format.Parquet, Profile: format.Fast}

// blobRows returns a column of n binaries that are shorter than limit, whose last row is null if withNull.
func blobRows(n, limit int, withNull bool) *format.Batch {
	rng, b := rand.New(rand.NewPCG(1, 2)), format.NewBatch(format.Schema{{Name: "blob", Type: format.Binary}})
	for i := range n {
		b.Columns[0].AppendBytes(storagetest.Noise(uint64(i), rng.IntN(limit)))
	}
	if withNull {
		b.Columns[0].AppendNull()
	}
	return b
}

// borrow returns copies of the values that Borrow lends.
func borrow(t *testing.T, ds *reader.Dataset, rows ...int64) (got [][]byte, err error) {
	t.Helper()
	err = ds.Borrow(t.Context(), rows, func(first int, values [][]byte) {
		if first != len(got) {
			t.Errorf("values from %d follow %d others", first, len(got))
		}
		for _, value := range values {
			got = append(got, bytes.Clone(value))
		}
	})
	return got, err
}

func TestBorrowGivesTheValuesThatWereWritten(t *testing.T) {
	eachLayout(t, func(t *testing.T, opts writer.Options) {
		rng := rand.New(rand.NewPCG(3, 4))
		// Many values share a block, or each has one, or each has a page.
		for n, limit := range map[int]int{3000: 20, 100: 5000, 8: 200_000} {
			all := blobRows(n, limit, true)
			opts.ShardSize = int64(n * limit / 6)
			ds := openRows(t, writeRows(t, all, opts), reader.Options{})
			for _, count := range []int{0, 1, 30, 2 * n} {
				rows := make([]int64, count)
				for i := range rows {
					rows[i] = rng.Int64N(ds.Len())
				}
				slices.Sort(rows)
				got, err := borrow(t, ds, rows...)
				check(t, err)
				same := func(value []byte, row int64) bool { return bytes.Equal(value, all.Columns[0].Bytes(int(row))) }
				if !slices.EqualFunc(got, rows, same) {
					t.Fatalf("%d of %d rows differ from those written", count, n)
				}
			}
		}
	})
}

func TestBorrowDoesNotCopyFromFastParquet(t *testing.T) {
	ds := openRows(t, writeRows(t, blobRows(50, 5000, false), fastParquet), reader.Options{})
	check(t, ds.Borrow(t.Context(), []int64{7, 7}, func(_ int, values [][]byte) {
		if &values[0][0] != &values[1][0] {
			t.Error("one row was lent from two places")
		}
	}))
}

func TestBorrowRefusesWhatItCannotLend(t *testing.T) {
	ds := openRows(t, writeRows(t, sweepRows(2), fastParquet), reader.Options{})
	for name, tt := range map[string]struct {
		columns []string
		rows    []int64
	}{
		"two columns":     {[]string{"s", "blob"}, []int64{0}},
		"numbers":         {[]string{"n"}, []int64{0}},
		"descending rows": {[]string{"blob"}, []int64{1, 0}},
		"a negative row":  {[]string{"blob"}, []int64{-1, 0}},
		"past the end":    {[]string{"blob"}, []int64{0, ds.Len()}},
	} {
		view, err := ds.Select(tt.columns...)
		check(t, err)
		if got, err := borrow(t, view, tt.rows...); err == nil || len(got) > 0 {
			t.Errorf("%s: %d values and error %v", name, len(got), err)
		}
	}
}

func TestBorrowedBytesAreChecked(t *testing.T) {
	all := blobRows(50, 5000, false)
	dir := writeRows(t, all, fastParquet)
	ds := openRows(t, dir, reader.Options{})
	path := filepath.Join(dir, ds.Manifest().Shards[0].Name)
	data, err := os.ReadFile(path)
	check(t, err)
	value := all.Columns[0].Bytes(25)
	data[bytes.Index(data, value)+len(value)-1] ^= 1
	check(t, os.WriteFile(path, data, 0o666))
	if got, err := borrow(t, ds, 25); !errors.Is(err, format.ErrCorrupt) || len(got) > 0 {
		t.Errorf("%d values and error %v", len(got), err)
	}
}

func TestAFaultInBorrowedBytesIsAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a mapped file shrink")
	}
	dir := writeRows(t, blobRows(50, 5000, false), fastParquet)
	ds := openRows(t, dir, reader.Options{})
	err := ds.Borrow(t.Context(), []int64{25}, func(_ int, values [][]byte) {
		check(t, os.Truncate(filepath.Join(dir, ds.Manifest().Shards[0].Name), 0))
		t.Errorf("read %x from an empty file", bytes.Clone(values[0]))
	})
	if !errors.Is(err, format.ErrCorrupt) {
		t.Errorf("got %v", err)
	}
}
