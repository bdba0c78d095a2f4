package sample_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
)

// allRanks returns the first steps of every rank in the order of their batches, and the checkpoint after them.
func allRanks(t *rapid.T, sets []*reader.Dataset, opts sample.Options, steps int64) (all []step, end sample.Checkpoint) {
	for opts.Rank = range opts.World {
		plan := mustPlan(t, sets, opts).First(steps)
		if all = append(all, stepsOf(plan)...); plan.Len() != steps || opts.Rank > 0 && plan.End() != end {
			t.Fatalf("rank %d takes %d steps to %v, and rank 0 %d to %v", opts.Rank, plan.Len(), plan.End(), steps, end)
		}
		end = plan.End()
	}
	slices.SortFunc(all, func(a, b step) int { return int(a.Number - b.Number) })
	return all, end
}

func TestEndlessMixturesGiveEachRowOnceBeforeAnyAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		opts := sample.Options{Endless: true, BatchSize: rapid.IntRange(3, 20).Draw(t, "batch"), Seed: rapid.Int64().Draw(t, "seed")}
		bucketed := rapid.Bool().Draw(t, "buckets")
		if bucketed {
			opts.BucketBy = []string{"height"}
		}
		seen, kept := map[int][]int64{}, 0
		for range rapid.IntRange(1, 4).Draw(t, "mixtures") {
			others := rapid.SliceOfNDistinct(rapid.SampledFrom([]int{0, 1, 2, 4}), 0, 3, rapid.ID).Draw(t, "datasets")
			chosen := others
			if !slices.Contains(chosen, kept) { // A resume needs one dataset of the checkpoint's.
				chosen = append(chosen, kept)
			}
			var sets []*reader.Dataset
			var sum float64
			opts.Weights, kept = nil, chosen[0]
			for _, d := range chosen {
				weight := float64(rapid.IntRange(1, 9).Draw(t, "weight"))
				sets, opts.Weights, sum = append(sets, datasets[d]), append(opts.Weights, weight), sum+weight
			}
			opts.World = rapid.IntRange(1, 4).Draw(t, "world")
			steps, end := allRanks(t, sets, opts, rapid.Int64Range(0, 25).Draw(t, "steps"))
			counts := make([]float64, len(sets))
			for i, it := range itemsOf(steps) {
				seen[chosen[it.Dataset]] = append(seen[chosen[it.Dataset]], it.Row)
				counts[it.Dataset]++
				for d, n := range counts {
					if want := float64(i+1) * opts.Weights[d] / sum; !bucketed && math.Abs(n-want) > 2 {
						t.Fatalf("dataset %d has %v of the first %d rows, want %v", d, n, i+1, want)
					}
				}
			}
			opts.Resume = &end
		}
		for d, rows := range seen {
			for cycle := range slices.Chunk(rows, int(sizes[d])) {
				if len(slices.Compact(slices.Sorted(slices.Values(cycle)))) != len(cycle) {
					t.Fatalf("dataset %d repeats a row before it has given all: %v", d, cycle)
				}
			}
		}
	})
}

func TestEndlessResumeIsExactOnAnyWorld(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sets, opts := datasets[:3], sample.Options{Endless: true, BatchSize: 7, Weights: []float64{3, 2, 0.5}, World: 1}
		opts.Start = rapid.SampledFrom([]int64{0, 10_000_000_000}).Draw(t, "start") // Counting up to it would not end.
		want, _ := allRanks(t, sets, opts, 80)
		var got []step
		for range 2 {
			opts.World = rapid.IntRange(1, 4).Draw(t, "world")
			steps, end := allRanks(t, sets, opts, rapid.Int64Range(0, 10).Draw(t, "steps"))
			got, opts.Resume, opts.Start = append(got, steps...), &end, 0
		}
		if !slices.EqualFunc(got, want[:len(got)], sameBatch) {
			t.Fatalf("got %v, want %v", got, want[:len(got)])
		}
	})
}
