// Package noiseset writes datasets whose rows do not compress and can each be
// checked alone, for tests that count or disturb the bytes on their way.
package noiseset

import (
	"bytes"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/writer"
)

// RowSize is the number of bytes of noise in a row.
const RowSize = 1000

type row struct {
	Number int64
	Noise  []byte
}

func noise(number int64) []byte { return storagetest.Noise(uint64(number), RowSize) }

// Write writes n rows, which it numbers from first.
func Write(t testing.TB, location string, first, n int64, opts writer.Options) {
	t.Helper()
	rows := make([]row, n)
	for i := range n {
		rows[i] = row{first + i, noise(first + i)}
	}
	if err := writer.WriteStructs(t.Context(), location, rows, opts); err != nil {
		t.Fatal(err)
	}
}

// Check fails the test unless b holds the rows with these numbers.
func Check(t testing.TB, b *format.Batch, numbers ...int64) {
	t.Helper()
	rows, err := format.Structs[row](b)
	if err != nil || len(rows) != len(numbers) {
		t.Fatalf("got %d rows, %v; want %d", len(rows), err, len(numbers))
	}
	for i, r := range rows {
		if r.Number != numbers[i] || !bytes.Equal(r.Noise, noise(r.Number)) {
			t.Fatalf("got row %d, %.8x; want row %d, %.8x", r.Number, r.Noise, numbers[i], noise(numbers[i]))
		}
	}
}

// Epoch shuffles the dataset at a location, checks that its n rows each come
// once, and returns its size.
func Epoch(t testing.TB, location string, n int64, opts sample.Options) int64 {
	t.Helper()
	ds := Open(t, location)
	plan, err := sample.Shuffled(ds, opts)
	if err != nil {
		t.Fatal(err)
	}
	seen, count := map[int64]bool{}, int64(0)
	for b, err := range plan.Load(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		Check(t, &b.Batch, b.Rows...)
		for _, number := range b.Rows {
			seen[number] = true
			count++
		}
	}
	if count != n || int64(len(seen)) != n {
		t.Fatalf("got %d rows, %d of them distinct; want %d", count, len(seen), n)
	}
	return ds.Manifest().Bytes()
}

// Open opens a dataset until the test ends.
func Open(t testing.TB, location string) *reader.Dataset {
	t.Helper()
	ds, err := reader.Open(t.Context(), location, reader.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ds.Close() })
	return ds
}
