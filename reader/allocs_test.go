//go:build !race

package reader_test

import (
	"math/rand/v2"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/writer"
)

// The race detector makes pools drop their contents, so it would count more.
func TestReadingAllocatesNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	all := formattest.Batch(rng, formattest.AllTypes(), 1500)
	eachLayout(t, func(t *testing.T, opts writer.Options) {
		ds := openRows(t, writeRows(t, all, opts), reader.Options{Workers: 1})
		rows, b := drawRows(rng, 64, all.Len()), new(format.Batch)
		allocs := testing.AllocsPerRun(20, func() {
			check(t, ds.Take(t.Context(), rows, b))
			check(t, ds.Row(t.Context(), rows[1], b))
		})
		if allocs > 0 {
			t.Errorf("%v allocations for a batch and a row", allocs)
		}
	})
}
