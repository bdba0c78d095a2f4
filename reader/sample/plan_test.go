package sample_test

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/writer"
)

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestABillionRowsNeedNoMemoryAndNoData(t *testing.T) {
	ds := hollow(t, 100, 10_000_000)
	for _, opts := range []sample.Options{
		{}, {NoShuffle: true}, {Replace: true}, {ShardWindow: 8}, {Split: sample.Train, ValFraction: 0.1}, {Weights: []float64{1, 3}},
	} {
		opts.BatchSize, opts.Start = 256, 3_000_000
		var steps []step
		bytes := allocated(func() { steps = stepsOf(mustPlan(t, []*reader.Dataset{ds, ds}, opts).First(1)) })
		if bytes > 1<<20 || len(steps) != 1 || len(tally(steps[0].Items)) != 256 {
			t.Errorf("%+v: %d bytes for the steps %v", opts, bytes, steps)
		}
	}
}

func TestBucketedItemsNeedNoMemoryOfTheirOwn(t *testing.T) {
	view := sample.View[sample.Batch]{
		Counts: [][]int64{slices.Repeat([]int64{1e6}, int(sizes[0]))},
		Fill:   fillNothing,
	}
	bytes := allocated(func() {
		plan, err := sample.NewView(t.Context(), datasets[:1], sample.Options{BatchSize: 1, BucketBy: []string{"height"}}, view)
		if err != nil || plan.Len() != sizes[0]*1e6 {
			t.Fatal(plan, err)
		}
	})
	if bytes > 4<<20 {
		t.Errorf("the plan took %d bytes", bytes)
	}
}

// Each of the 24 orders of four rows is expected 200 times. With 23 degrees of
// freedom, chi-squared passes 57 once in 10,000 tries.
func TestShuffleIsUniformOverSeedsAndOverEpochs(t *testing.T) {
	four := []*reader.Dataset{hollow(t, 2, 2)}
	for name, options := range map[string]func(i int) sample.Options{
		"seeds":  func(i int) sample.Options { return sample.Options{Seed: int64(i)} },
		"epochs": func(i int) sample.Options { return sample.Options{Epoch: i} },
	} {
		counts, chi2 := map[[4]item]float64{}, 0.0
		for i := range 24 * 200 {
			counts[[4]item(itemsOf(stepsOf(mustPlan(t, four, options(i)))))]++
		}
		for _, n := range counts {
			chi2 += (n - 200) * (n - 200) / 200
		}
		if len(counts) != 24 || chi2 > 57 {
			t.Errorf("over %s there are %d orders, with a chi-squared of %.1f", name, len(counts), chi2)
		}
	}
}

func TestReplacementDrawsUniformly(t *testing.T) {
	opts := sample.Options{Replace: true, EpochSize: 20_000, BatchSize: 1000}
	counts, chi2 := tally(itemsOf(stepsOf(mustPlan(t, datasets[1:2], opts)))), 0.0
	for _, n := range counts {
		chi2 += float64((n-500)*(n-500)) / 500
	}
	// Even repeats, which are not draws, would give 0. These bounds are for 39 degrees of freedom.
	if len(counts) != 40 || chi2 < 14 || chi2 > 81 {
		t.Errorf("%d rows were drawn, with a chi-squared of %.1f", len(counts), chi2)
	}
}

func TestBucketsChangeEachEpoch(t *testing.T) {
	for _, opts := range []sample.Options{{BucketBy: []string{"height"}, BatchSize: 8}, {MaxTokens: 400, Length: "name"}} {
		members, shapes := map[string]int{}, [2]string{}
		for opts.Epoch = range 2 {
			for _, s := range stepsOf(mustPlan(t, datasets[4:], opts)) {
				slices.SortFunc(s.Items, func(a, b item) int { return cmp.Compare(a.Row, b.Row) })
				members[fmt.Sprint(s.Items)]++
				shapes[opts.Epoch] += fmt.Sprint(len(s.Items), recordAt(4, s.Items[0].Row).Height*int32(len(opts.BucketBy)))
			}
		}
		kept := 0
		for _, n := range members {
			kept += n - 1
		}
		if kept > len(members)/50 || shapes[0] == shapes[1] {
			t.Errorf("%+v: %d of %d batches stay the same; the order of shapes does: %v", opts, kept, len(members), shapes[0] == shapes[1])
		}
	}
}

func TestLengthBucketsAreFullAndWasteLittle(t *testing.T) {
	const limit = 1000
	steps := stepsOf(mustPlan(t, datasets[4:], sample.Options{MaxTokens: limit, Length: "name"}))
	var tokens, padded int
	for _, s := range steps {
		longest := 0
		for _, it := range s.Items {
			n := len(recordAt(4, it.Row).Name)
			tokens, longest = tokens+n, max(longest, n)
		}
		padded += longest * len(s.Items)
	}
	if tokens < padded*95/100 || padded < len(steps)*limit*9/10 {
		t.Errorf("%d tokens are padded to %d, in %d batches", tokens, padded, len(steps))
	}
}

func TestEqualValuesShareABucket(t *testing.T) {
	schema := format.Schema{{Name: "x", Type: format.Float64}, {Name: "a", Type: format.String}, {Name: "b", Type: format.String}}
	b := format.NewBatch(schema)
	format.Append(&b.Columns[0], 0, math.Copysign(0, -1), math.NaN(), -math.NaN())
	b.Columns[0].AppendNull()
	for _, texts := range [][2]string{{"p", "q"}, {"pq", ""}, {"p", "q"}, {"", ""}} {
		b.Columns[1].AppendText(texts[0])
		b.Columns[2].AppendText(texts[1])
	}
	b.Columns[1].AppendNull()
	b.Columns[2].AppendText("")
	ds := store(t, b)
	for by, want := range map[string]string{"x": "[[0 1] [2 3] [4]]", "a,b": "[[0 2] [1] [3] [4]]"} {
		var got [][]int64
		for s := range mustPlan(t, ds, sample.Options{BucketBy: strings.Split(by, ","), NoShuffle: true}).Steps() {
			got = append(got, slices.Clone(s.Rows))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("by %s the batches are %v, want %s", by, got, want)
		}
	}
}

func store(t *testing.T, b *format.Batch) []*reader.Dataset {
	dir := t.TempDir()
	w, err := writer.Create(t.Context(), dir, b.Schema(), writer.Options{})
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
	return []*reader.Dataset{ds}
}

func TestWeightsGiveExactSharesAndEvenRepeats(t *testing.T) {
	for _, opts := range []sample.Options{{}, {NoShuffle: true}, {ShardWindow: 2}, {BucketBy: []string{"colour"}}} {
		opts.Weights, opts.EpochSize = []float64{0.1, 0.9, 0}, 200
		items := itemsOf(stepsOf(mustPlan(t, datasets[:3], opts)))
		var shares, firstHalf [3]int
		for i, it := range items {
			shares[it.Dataset]++
			firstHalf[it.Dataset] += 1 - i/100
		}
		if shares != [3]int{20, 180, 0} || firstHalf[0] < 4 || firstHalf[0] > 16 {
			t.Errorf("%+v: the shares are %v, and %v in the first half", opts, shares, firstHalf)
		}
		for it, n := range tally(items) {
			if it.Dataset == 0 && n != 1 || it.Dataset == 1 && n != 4 && n != 5 {
				t.Errorf("%+v: %v comes %d times", opts, it, n)
			}
		}
	}
}

func TestSharesAreOfTheDecimalAsWritten(t *testing.T) {
	hundred := []*reader.Dataset{hollow(t, 1, 100)}
	for share, want := range map[float64][2]int64{0.29: {29, 29}, 0.001: {1, 0}, 0.555: {55, 56}} {
		ratio := mustPlan(t, hundred, sample.Options{BatchSize: 1, Ratio: share})
		val := mustPlan(t, hundred, sample.Options{BatchSize: 1, Split: sample.Val, ValFraction: share})
		if got := [2]int64{ratio.Len(), val.Len()}; got != want {
			t.Errorf("%v of 100 gives %v batches and validation rows, want %v", share, got, want)
		}
	}
}

func TestKeptListsTheChosenRows(t *testing.T) {
	for _, where := range []string{"", "logp < 2"} {
		plan := mustPlan(t, datasets[:2], sample.Options{Where: where, Split: sample.Val, ValFraction: 0.5})
		var want []int64
		for _, it := range itemsOf(stepsOf(plan)) {
			if it.Dataset == 1 {
				want = append(want, it.Row)
			}
		}
		if slices.Sort(want); len(want) == 0 || !slices.Equal(plan.Kept(1), want) {
			t.Errorf("Kept gives %v, want %v", plan.Kept(1), want)
		}
	}
}

func TestMergedOrder(t *testing.T) {
	for _, sign := range []int64{1, -1} {
		got := itemsOf(stepsOf(mustPlan(t, datasets[:4], sample.Options{MergeBy: "time", Reverse: sign < 0})))
		if !slices.IsSortedFunc(got, func(a, b item) int {
			byTime := cmp.Compare(sign*recordAt(a.Dataset, a.Row).Time, sign*recordAt(b.Dataset, b.Row).Time)
			return cmp.Or(byTime, cmp.Compare(a.Dataset, b.Dataset), cmp.Compare(sign*a.Row, sign*b.Row))
		}) {
			t.Errorf("in direction %d the order is %v", sign, got)
		}
	}
}

// An LRU cache of one shard more than the window must fetch each shard once.
func TestShardWindowFetchesEachShardOnce(t *testing.T) {
	const window = 3
	var (
		ends []int64
		end  int64
	)
	for _, s := range datasets[4].Manifest().Shards {
		end += s.Rows
		ends = append(ends, end)
	}
	fetches := func(opts sample.Options) (n int) {
		var cache []int
		for _, it := range itemsOf(stepsOf(mustPlan(t, datasets[4:], opts))) {
			shard, _ := slices.BinarySearch(ends, it.Row+1)
			if i := slices.Index(cache, shard); i >= 0 {
				cache = slices.Delete(cache, i, i+1)
			} else {
				n++
			}
			cache = append(cache[max(0, len(cache)-window):], shard)
		}
		return n
	}
	plain := fetches(sample.Options{ShardWindow: window})
	bucketed := fetches(sample.Options{ShardWindow: window, BatchSize: 4, BucketBy: []string{"height"}})
	if global := fetches(sample.Options{}); plain != len(ends) || bucketed != len(ends) || global < 20*len(ends) {
		t.Errorf("%d shards take %d fetches, %d with buckets and %d with no window", len(ends), plain, bucketed, global)
	}
}

func TestBadOptions(t *testing.T) {
	names, err := datasets[1].Select("name")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		want     string
		opts     sample.Options
		datasets []*reader.Dataset
	}{
		{want: "BatchSize cannot be -1", opts: sample.Options{BatchSize: -1}},
		{want: "Rank=2 is outside World=2", opts: sample.Options{Rank: 2, World: 2}},
		{want: "Rank=-1 is outside World=1", opts: sample.Options{Rank: -1}},
		{want: "and the limit is 65536", opts: sample.Options{Workers: math.MaxInt}},
		{want: "use pad, drop or keep", opts: sample.Options{Tail: "wrap"}},
		{want: "Ratio is NaN", opts: sample.Options{Ratio: math.NaN()}},
		{want: "Ratio is 2", opts: sample.Options{Ratio: 2}},
		{want: "go together", opts: sample.Options{MaxTokens: 5}},
		{want: "NoShuffle and Replace are different orders", opts: sample.Options{NoShuffle: true, Replace: true}},
		{want: "Reverse needs MergeBy", opts: sample.Options{Reverse: true}},
		{want: "needs a ValFraction", opts: sample.Options{Split: sample.Val}},
		{want: "need Split", opts: sample.Options{ValFraction: 0.5}},
		{want: "one weight for each dataset", opts: sample.Options{Weights: []float64{1, 2}}},
		{want: "Weights has -1", opts: sample.Options{Weights: []float64{-1}}},
		{want: "Weights are all 0", opts: sample.Options{Weights: []float64{0}}},
		{want: `BucketBy: no column "hight" (did you mean "height"?); the columns are "id", "time"`, opts: sample.Options{BucketBy: []string{"hight"}}},
		{want: `Length: no column "size"`, opts: sample.Options{MaxTokens: 5, Length: "size"}},
		{want: `Where: no column "size"`, opts: sample.Options{Where: "size > 1"}},
		{want: `row 1: its length by column "name" is 31, more than MaxTokens=30`, opts: sample.Options{MaxTokens: 30, Length: "name"}},
		{want: `not sorted by "height": row 3 has 2, after 4`, opts: sample.Options{MergeBy: "height"}},
		{want: "nothing to sample, yet its weight is 2", opts: sample.Options{Weights: []float64{1, 2}}, datasets: datasets[2:4]},
		{want: "an epoch cannot have 5 items", opts: sample.Options{EpochSize: 5, Replace: true}, datasets: datasets[3:4]},
		{want: "the schemas do not match", datasets: []*reader.Dataset{datasets[0], names}},
		{want: "a dataset is missing", datasets: []*reader.Dataset{nil}},
	} {
		if c.datasets == nil {
			c.datasets = datasets[:1]
		}
		if _, err := sample.New(t.Context(), c.datasets, c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

func TestLongRowsMayBeCutOrLeftOut(t *testing.T) {
	opts := sample.Options{MaxTokens: 30, Length: "name"}
	view := sample.View[sample.Batch]{MaxLength: 15, Fill: fillNothing}
	if plan, err := sample.NewView(t.Context(), datasets[:1], opts, view); err != nil || plan.Len() > sizes[0]/2+1 {
		t.Errorf("rows cut to 15 do not go in pairs: %v", err)
	}
	opts.Where = "name <= " + strings.Repeat("x", 30)
	if mustPlan(t, datasets[:1], opts).Len() == 0 {
		t.Error("the short rows give no batches")
	}
}

func TestLengthUnit(t *testing.T) {
	type clip struct {
		Double float64
		Single float32
	}
	dir := t.TempDir()
	if err := writer.WriteStructs(t.Context(), dir, slices.Repeat([]clip{{0.07, 0.07}}, 300), writer.Options{}); err != nil {
		t.Fatal(err)
	}
	ds, err := reader.Open(t.Context(), dir, reader.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer ds.Close()
	// Seven seconds hold 7 clips that count as a second, 70 that count as 0.1, and 100 of 0.07.
	for unit, want := range map[float64]int{0: 7, 1: 7, 2: 3, 0.1: 70, 0.01: 100, 0.001: 100} {
		for _, column := range []string{"Double", "Single"} {
			opts := sample.Options{MaxTokens: 7, Length: column, LengthUnit: unit, NoShuffle: true}
			plan, err := sample.New(t.Context(), []*reader.Dataset{ds}, opts)
			if err != nil {
				t.Fatal(err)
			}
			if got := len(slices.Collect(plan.First(1).Steps())[0].Rows); got != want {
				t.Errorf("%s in units of %v: %d clips in a batch, want %d", column, unit, got, want)
			}
			opts.Resume, opts.LengthUnit = new(plan.Start()), 0
			if _, err = sample.New(t.Context(), []*reader.Dataset{ds}, opts); (err == nil) != (want == 7) {
				t.Errorf("resuming from a unit of %v with the default: %v", unit, err)
			}
		}
	}
	for unit, want := range map[float64]string{7.5: "is 7.5, more than MaxTokens=7", -1: "above 0", 1e-30: "too small"} {
		_, err := sample.Shuffled(ds, sample.Options{MaxTokens: 7, Length: "Double", LengthUnit: unit})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a unit of %v: %v; want %q", unit, err, want)
		}
	}
}
