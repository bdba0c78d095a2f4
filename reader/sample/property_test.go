package sample_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
)

// setting is random datasets, options and a view, for one rank.
type setting struct {
	which []int // of the shared datasets
	opts  sample.Options
	view  sample.View[sample.Batch]
}

// drawSetting draws options under which each item comes exactly once.
func drawSetting(t *rapid.T) setting {
	s := setting{which: rapid.SliceOfN(rapid.IntRange(0, 3), 1, 3).Draw(t, "datasets")}
	s.opts = sample.Options{
		BatchSize: rapid.IntRange(1, 20).Draw(t, "batch size"),
		Seed:      rapid.Int64().Draw(t, "seed"),
		Epoch:     rapid.IntRange(0, 3).Draw(t, "epoch"),
		Where:     rapid.SampledFrom([]string{"", "height > 1 and colour = red"}).Draw(t, "where"),
		BucketBy:  rapid.SampledFrom([][]string{nil, nil, {"height"}, {"colour", "height"}}).Draw(t, "bucket by"),
	}
	switch rapid.IntRange(0, 5).Draw(t, "order") {
	case 1:
		s.opts.NoShuffle = true
	case 2:
		s.opts.ShardWindow = rapid.IntRange(1, 4).Draw(t, "window")
	case 3:
		s.opts.MergeBy, s.opts.Reverse = "time", rapid.Bool().Draw(t, "reverse")
	}
	if rapid.IntRange(0, 2).Draw(t, "by length") == 2 {
		s.opts.MaxTokens, s.opts.Length = rapid.IntRange(100, 900).Draw(t, "max tokens"), "name"
	}

	s.view = sample.View[sample.Batch]{Name: "test", Fill: fillNothing}
	if stride := rapid.Int64Range(0, 2).Draw(t, "rows for each that holds items"); stride > 0 {
		var holders [][]int64
		for _, d := range s.which {
			var rows, counts []int64
			for row := int64(0); row < sizes[d]; row += stride {
				rows, counts = append(rows, row), append(counts, (row+1)%5)
			}
			holders, s.view.Counts = append(holders, rows), append(s.view.Counts, counts)
		}
		if stride > 1 {
			s.view.Rows = holders
		}
	}
	return s
}

// drawAnySetting also draws the options that repeat items or leave some out.
func drawAnySetting(t *rapid.T) setting {
	s := drawSetting(t)
	o := &s.opts
	s.view.Round = rapid.IntRange(1, 4).Draw(t, "round")
	o.Ratio = rapid.SampledFrom([]float64{0, 0.3}).Draw(t, "ratio")
	o.DropShort = o.MaxTokens == 0 && rapid.Bool().Draw(t, "drop short")
	o.Replace = !o.NoShuffle && o.ShardWindow == 0 && o.MergeBy == "" && rapid.Bool().Draw(t, "replace")
	if rapid.Bool().Draw(t, "split") {
		o.Split, o.ValFraction = sample.Train, 0.2
	}
	if o.MergeBy == "" && slices.Max(s.which) < 2 && rapid.Bool().Draw(t, "weighted") {
		o.Weights = []float64{3, 0.5, 1}[:len(s.which)]
		o.EpochSize = rapid.Int64Range(0, 200).Draw(t, "epoch size")
	}
	return s
}

func (s setting) plan() (*sample.Plan[sample.Batch], error) {
	var chosen []*reader.Dataset
	for _, d := range s.which {
		chosen = append(chosen, datasets[d])
	}
	return sample.NewView(context.Background(), chosen, s.opts, s.view)
}

func (s setting) steps(t *rapid.T) []step {
	plan, err := s.plan()
	if err != nil {
		t.Fatalf("%+v: %v", s.opts, err)
	}
	steps := stepsOf(plan)
	if int64(len(steps)) != plan.Len() {
		t.Fatalf("Len is %d, and there are %d steps", plan.Len(), len(steps))
	}
	return steps
}

// ranks returns the steps of each rank.
func (s setting) ranks(t *rapid.T, world int, tail sample.Tail) (ranks [][]step) {
	for rank := range world {
		s.opts.Rank, s.opts.World, s.opts.Tail = rank, world, tail
		ranks = append(ranks, s.steps(t))
	}
	return ranks
}

// unpadded returns the batches of all ranks in order.
func unpadded(ranks [][]step) []step {
	all := slices.DeleteFunc(slices.Concat(ranks...), func(s step) bool { return s.Pad })
	slices.SortFunc(all, func(a, b step) int { return cmp.Compare(a.Number, b.Number) })
	return all
}

func (s setting) record(it item) record { return recordAt(s.which[it.Dataset], it.Row) }

// everyItem lists the items that Where leaves, without the help of a plan.
func (s setting) everyItem() (items []item) {
	for d, which := range s.which {
		for row := range sizes[which] {
			count, r := int64(1), recordAt(which, row)
			if s.view.Counts != nil {
				count = (row + 1) % 5
			}
			if s.view.Rows != nil && row%2 == 1 || s.opts.Where != "" && (r.Height <= 1 || r.Colour != "red") {
				count = 0
			}
			for place := range count {
				items = append(items, item{d, row, place})
			}
		}
	}
	return items
}

func TestEachItemComesOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSetting(t)
		got := itemsOf(unpadded(s.ranks(t, rapid.IntRange(1, 5).Draw(t, "world"), sample.Keep)))
		if want := s.everyItem(); !maps.Equal(tally(got), tally(want)) {
			t.Fatalf("got %v, want each of %v", got, want)
		}
	})
}

func TestSplitIsDisjointAndDependsOnlyOnItsSeed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSetting(t)
		s.opts.Split, s.opts.ValFraction = sample.Val, rapid.Float64Range(0.01, 0.99).Draw(t, "fraction")
		val := itemsOf(s.steps(t))

		splitSeed := s.opts.Seed
		s.opts = sample.Options{
			Split: sample.Train, ValFraction: s.opts.ValFraction, Where: s.opts.Where, SplitSeed: &splitSeed, Seed: 99, Epoch: 9,
		}
		train := itemsOf(s.steps(t))
		if !maps.Equal(tally(slices.Concat(train, val)), tally(s.everyItem())) {
			t.Fatalf("train is %v and val is %v", train, val)
		}
		for _, v := range val {
			if slices.ContainsFunc(train, func(it item) bool { return it.Dataset == v.Dataset && it.Row == v.Row }) {
				t.Fatalf("the row of %v is on both sides", v)
			}
		}
	})
}

func TestBatchesKeepToTheirBucketsAndSizes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawAnySetting(t)
		s.view.Round = 1
		type shape struct {
			height int32
			colour string
		}
		shapeOf := func(it item) (key shape) {
			if slices.Contains(s.opts.BucketBy, "height") {
				key.height = s.record(it).Height
			}
			if slices.Contains(s.opts.BucketBy, "colour") {
				key.colour = s.record(it).Colour
			}
			return key
		}
		short := map[shape]bool{}
		for _, step := range s.steps(t) {
			n, longest, key := len(step.Items), 0, shapeOf(step.Items[0])
			for _, it := range step.Items {
				if longest = max(longest, len(s.record(it).Name)); shapeOf(it) != key {
					t.Fatalf("batch %d has the shapes %v and %v", step.Number, key, shapeOf(it))
				}
			}
			if n > s.opts.BatchSize || s.opts.MaxTokens > 0 && n*longest > s.opts.MaxTokens {
				t.Fatalf("batch %d has %d items, the longest of %d", step.Number, n, longest)
			}
			if n < s.opts.BatchSize && s.opts.MaxTokens == 0 {
				if s.opts.DropShort || short[key] {
					t.Fatalf("batch %d is needlessly short", step.Number)
				}
				short[key] = true
			}
		}
	})
}

func TestRanksShareOneSequenceInEqualSteps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawAnySetting(t)
		whole, round := s.steps(t), s.view.Round
		world := rapid.IntRange(1, 9).Draw(t, "world")
		tail := rapid.SampledFrom([]sample.Tail{sample.Pad, sample.Drop}).Draw(t, "tail")
		turns := len(whole) / round / world
		if tail == sample.Pad && turns*round*world < len(whole) {
			turns++
		}
		ranks := s.ranks(t, world, tail)
		for rank, steps := range ranks {
			if len(steps) != turns*round {
				t.Fatalf("rank %d takes %d steps, want %d", rank, len(steps), turns*round)
			}
			for i, got := range steps {
				number := (i/round*world+rank)*round + i%round
				want := whole[number%len(whole)]
				if want.Number = int64(number); !sameBatch(got, want) || got.Pad != (number >= len(whole)) {
					t.Fatalf("step %d of rank %d is %+v, want %+v", i, rank, got, want)
				}
				if got.Checkpoint != ranks[0][i].Checkpoint {
					t.Fatalf("after step %d, ranks 0 and %d have the checkpoints %+v and %+v", i, rank, ranks[0][i].Checkpoint, got.Checkpoint)
				}
			}
		}
	})
}

func TestResumeAtAnyBatchOnAnyWorld(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawAnySetting(t)
		whole := s.steps(t)
		var got []step
		world := 0
		for range 3 { // Stop twice, so that a resumed run is itself resumed.
			other := rapid.IntRange(1, 5).Draw(t, "world")
			if c := s.opts.Resume; c != nil && c.World != 0 && other != world {
				refused := s
				refused.opts.World = other
				if _, err := refused.plan(); !errors.Is(err, sample.ErrCheckpoint) {
					t.Fatalf("another world in the middle of a round gives %v", err)
				}
			} else {
				world = other
			}
			ranks := s.ranks(t, world, sample.Pad)
			if all := unpadded(append(ranks, got)); !slices.EqualFunc(all, whole, sameBatch) {
				t.Fatalf("got %v, want %v", all, whole)
			}
			if len(ranks[0]) == 0 {
				return
			}
			taken := rapid.IntRange(1, len(ranks[0])).Draw(t, "steps before stopping")
			for _, steps := range ranks {
				got = append(got, steps[:taken]...)
			}
			s.resumeFrom(t, ranks[world-1][taken-1].Checkpoint)
		}
	})
}

// resumeFrom continues through JSON, or between rounds perhaps by the numbers alone.
func (s *setting) resumeFrom(t *rapid.T, c sample.Checkpoint) {
	s.opts.Resume, s.opts.Epoch, s.opts.Start = nil, c.Epoch, c.Batch
	if c.World == 0 && rapid.Bool().Draw(t, "by --start") {
		return
	}
	s.opts.Epoch, s.opts.Start = 0, 0
	data, err := json.Marshal(c)
	if err := errors.Join(err, json.Unmarshal(data, &s.opts.Resume)); err != nil {
		t.Fatal(err)
	}
}

func TestLoadFollowsTheSteps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawAnySetting(t)
		s.opts.Workers, s.opts.World, s.opts.Rank = rapid.IntRange(1, 4).Draw(t, "workers"), 3, 2
		plan, err := s.plan()
		if err != nil {
			t.Fatal(err)
		}
		var got []step
		for b, err := range plan.Load(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, copyStep(&b.Step))
		}
		if want := stepsOf(plan); !slices.EqualFunc(got, want, sameBatch) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestDerivedPlans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawAnySetting(t)
		s.opts.World, s.opts.Rank, s.opts.Start = 3, 1, rapid.Int64Range(0, 9).Draw(t, "start")
		plan, err := s.plan()
		if err != nil {
			t.Fatal(err)
		}
		whole := stepsOf(plan)
		n := rapid.IntRange(0, len(whole)+1).Draw(t, "first")
		first, want, end := plan.First(int64(n)), whole[:min(n, len(whole))], plan.Start()
		if len(want) > 0 {
			end = want[len(want)-1].Checkpoint
		}
		if first.End() != end {
			t.Fatalf("End is %+v, want %+v", first.End(), end)
		}
		parts := make([][]step, rapid.IntRange(1, 4).Draw(t, "parts"))
		for i := range parts {
			part, err := first.Part(i, len(parts))
			if err != nil {
				t.Fatal(err)
			}
			parts[i] = stepsOf(part)
		}
		if got := len(slices.Concat(parts...)); got != len(want) {
			t.Fatalf("the parts have %d steps, want %d", got, len(want))
		}
		for i := range want {
			if got := parts[i%len(parts)][i/len(parts)]; !sameBatch(got, want[i]) {
				t.Fatalf("step %d of the parts is %+v, want %+v", i, got, want[i])
			}
		}

		if same, _ := plan.Epoch(s.opts.Epoch); same.Start() != plan.Start() {
			t.Fatalf("the plan's own epoch starts at %+v, not %+v", same.Start(), plan.Start())
		}
		s.opts.Epoch, s.opts.Start = s.opts.Epoch+1, 0
		if next, err := plan.Epoch(s.opts.Epoch); err != nil || !slices.EqualFunc(stepsOf(next), s.steps(t), sameBatch) {
			t.Fatalf("the next epoch differs from a new plan for it (%v)", err)
		}
	})
}
