package shardtest

import (
	"math/rand/v2"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/dremel"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
)

// NestedRoundTrip is like RoundTrip for random nested schemas. It also reads each
// leaf without the others.
func (f Format) NestedRoundTrip(t *testing.T) {
	for seed := range uint64(120) {
		rng := rand.New(rand.NewPCG(seed, 1))
		schema, rows := formattest.NestedSchema(rng), []int{0, 1, 9, 100, 300, 2500}[rng.IntN(6)]
		want, profile := formattest.Batch(rng, schema, rows), Profiles[seed%3]
		file := f.Write(t, want, profile, 1+rows/(1+rng.IntN(3)))
		if diff := formattest.Diff(want, f.Reference(t, file, schema)); diff != "" {
			t.Fatalf("seed %d, %s: the library reads: %s", seed, profile, diff)
		}
		r, err := f.OpenBytes(file, schema, rng.IntN(3) > 0, []int64{1, 1 << 30}[rng.IntN(2)])
		must(t, err)
		if diff := compareReads(t, rng, r, want); diff != "" {
			t.Fatalf("seed %d, %s: %s", seed, profile, diff)
		}
		for c := range want.Columns {
			for _, leaf := range dremel.Leaves(schema[c].Type) {
				branch := &format.Batch{Columns: []format.Column{*leaf.Branch(&want.Columns[c])}}
				got := format.NewBatch(branch.Schema())
				must(t, r.Slice(t.Context(), &got.Columns[0], c, 0, int64(rows)))
				if diff := formattest.Diff(branch, got); diff != "" {
					t.Fatalf("seed %d, %s: one leaf: %s", seed, profile, diff)
				}
			}
		}
	}
}
