package order

import (
	"flag"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// The properties are seeded. Pass -rapid.seed to try other cases.
func init() { _ = flag.Set("rapid.seed", "1") }

func collect(l List) []int64 {
	values := make([]int64, l.Len)
	l.Read(0, values)
	return values
}

func TestReadAgreesWithAt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Range(1, 1<<rapid.IntRange(8, 61).Draw(t, "bits")).Draw(t, "n")
		l := Range(5, 5+n).Shuffle(1).Slice(n/4, n).Shuffle(2).Cycle(n / 2)
		from := rapid.Int64Range(0, l.Len).Draw(t, "from")
		values := make([]int64, min(l.Len-from, 150))
		l.Read(from, values)
		for i, got := range values {
			if want := l.At(from + int64(i)); got != want {
				t.Fatalf("element %d is read as %d, and At gives %d", from+int64(i), got, want)
			}
		}
	})
}

func isPermutation(l List) bool {
	return slices.Equal(slices.Sorted(slices.Values(collect(l))), collect(Range(0, l.Len)))
}

// The first outputs of the reference implementation, splitmix64.c, from state 1234567.
func TestKeyIsSplitMix64(t *testing.T) {
	for i, want := range []Key{6457827717110365317, 3203168211198807973, 9817491932198370423} {
		if got := Key(1234567).At(int64(i)); got != want {
			t.Errorf("output %d is %d, want %d", i, got, want)
		}
	}
}

func TestPermutationHoldsEachNumberOnce(t *testing.T) {
	for _, n := range []int64{0, 1, 2, 3, 100, maxTable, maxTable + 1, 33 * 33, 33*33 + 1, 4096, 99_991} {
		if !isPermutation(Permutation(n, Key(n))) {
			t.Errorf("the list of %d is no permutation", n)
		}
	}
	huge := Permutation(MaxLen, 1)
	for _, i := range []int64{0, 1, MaxLen / 2, MaxLen - 1} {
		if got := huge.At(i); got < 0 || got >= MaxLen {
			t.Errorf("element %d of the longest list is %d", i, got)
		}
	}
}

// deviation returns by how many standard deviations the chi-squared of counts
// differs from what equal chances would give.
func deviation(counts []int) float64 {
	total := 0
	for _, n := range counts {
		total += n
	}
	expected, chi2, freedom := float64(total)/float64(len(counts)), 0.0, float64(len(counts)-1)
	for _, n := range counts {
		chi2 += (float64(n) - expected) * (float64(n) - expected) / expected
	}
	// The cube root of chi-squared is close to normal (Wilson and Hilferty).
	variance := 2 / (9 * freedom)
	return math.Abs(math.Cbrt(chi2/freedom)-1+variance) / math.Sqrt(variance)
}

const mostDeviation = 4.5

func TestSmallPermutationsAreEquallyLikely(t *testing.T) {
	for n, orders := int64(2), 2; n <= 6; n, orders = n+1, orders*int(n+1) {
		counts := make([]int, orders)
		for key := range Key(20_000) { // Neighbouring keys are the hardest case.
			p, rank := collect(Permutation(n, key)), 0
			for i, v := range p {
				rank *= len(p) - i
				for _, later := range p[i+1:] {
					if later < v {
						rank++
					}
				}
			}
			counts[rank]++
		}
		if d := deviation(counts); d > mostDeviation {
			t.Errorf("the orders of %d numbers are %.1f deviations from uniform", n, d)
		}
	}
}

// A Feistel network with too few rounds keeps numbers of one row or column of its
// grid related, which shows in the distance between their images.
func TestLargePermutationsAreUniformInPairs(t *testing.T) {
	const n, side = maxTable + 1, 33
	for _, pair := range [][2]int64{{0, 1}, {0, side}, {500, n - 1}} {
		places, distances := make([]int, n), make([]int, n-1)
		for key := range Key(40_000) {
			p := Permutation(n, key)
			a, b := p.At(pair[0]), p.At(pair[1])
			places[a]++
			distances[(b-a+n)%n-1]++
		}
		if place, distance := deviation(places), deviation(distances); max(place, distance) > mostDeviation {
			t.Errorf("elements %v: place and distance are %.1f and %.1f deviations from uniform", pair, place, distance)
		}
	}
}

func TestNeighboursInABillionAreUnrelated(t *testing.T) {
	const n, cells = 1_000_000_000, 32
	p, counts := Permutation(n, 7), make([]int, cells*cells)
	for i := int64(0); i < 100_000; i += 2 {
		counts[p.At(i)*cells/n*cells+p.At(i+1)*cells/n]++
	}
	if d := deviation(counts); d > mostDeviation {
		t.Errorf("pairs are %.1f deviations from uniform", d)
	}
}

// ranges draws lists that together hold the numbers from 0 once.
func ranges(t *rapid.T, mostLists int) (lists []List, spans Spans) {
	spans = NewSpans(0)
	for _, n := range rapid.SliceOfN(rapid.Int64Range(0, 40), 1, mostLists).Draw(t, "lengths") {
		lists = append(lists, Range(spans.Total(), spans.Total()+n))
		spans.Add(n)
	}
	return lists, spans
}

func TestConcatAndInterleave(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lists, spans := ranges(t, 6)
		if got := collect(Concat(lists)); !slices.Equal(got, collect(Range(0, spans.Total()))) {
			t.Fatalf("Concat gives %v", got)
		}
		taken := make([]int64, len(lists))
		for i, v := range collect(Interleave(lists)) {
			which, offset := spans.Find(v)
			due := float64(i) * float64(spans.Len(which)) / float64(spans.Total())
			if offset != taken[which] || math.Abs(float64(offset)-due) > float64(len(lists)) {
				t.Fatalf("position %d has element %d of list %d, after %d of them; %.1f were due", i, offset, which, taken[which], due)
			}
			taken[which]++
		}
	})
}

func TestShareIsExactOnAverage(t *testing.T) {
	spans, sums := Spans{0, 1 << 60, 1 << 60, 3 << 60}, make([]int64, 3)
	for i := range int64(3000) {
		shares := spans.Share(10, Key(0).At(i))
		if !slices.Equal(shares, []int64{3, 0, 7}) && !slices.Equal(shares, []int64{4, 0, 6}) {
			t.Fatalf("a third and two thirds of 10 are %v", shares)
		}
		sums[0] += shares[0]
	}
	if sums[0] < 9900 || sums[0] > 10_100 {
		t.Errorf("a third of 30000 came to %d", sums[0])
	}
}

func TestWindowKeepsFewShardsOpen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shards, spans := ranges(t, 80)
		width := rapid.IntRange(1, 50).Draw(t, "width")
		l := Window(shards, width, Key(rapid.Uint64().Draw(t, "key")))
		if l.Len != spans.Total() || !isPermutation(l) {
			t.Fatalf("%v is no permutation of %d", collect(l), spans.Total())
		}
		taken, open := make([]int64, len(shards)), 0
		for i, v := range collect(l) {
			shard, _ := spans.Find(v)
			if taken[shard]++; taken[shard] == 1 {
				open++
			}
			if open > width {
				t.Fatalf("%d shards are open at position %d", open, i)
			}
			if taken[shard] == spans.Len(shard) {
				open--
			}
		}
	})
}

func TestWindowMixesItsWholeWidthFromFirstToLast(t *testing.T) {
	const size, width, run = 1000, 4, 250
	var shards []List
	for i := range int64(12) {
		shards = append(shards, Range(i*size, (i+1)*size))
	}
	for values := range slices.Chunk(collect(Window(shards, width, 1)), run) {
		seen := map[int64]bool{}
		for _, v := range values {
			seen[v/size] = true
		}
		if len(seen) < width {
			t.Fatalf("%d elements in a row come from only %d shards", run, len(seen))
		}
	}
}

func TestSetListsItsMembers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Range(0, 1500).Draw(t, "n")
		members := Permutation(n, 1).Slice(0, rapid.OneOf(rapid.Just(n), rapid.Int64Range(0, n)).Draw(t, "members"))
		set, removed := NewSet(n, members), rapid.Int64Range(0, members.Len).Draw(t, "removed")
		for _, v := range collect(members.Slice(0, removed)) {
			set.Remove(v)
		}
		want := slices.Sorted(slices.Values(collect(members.Slice(removed, members.Len))))
		if got := collect(set.List()); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		for v := range n {
			if _, has := slices.BinarySearch(want, v); set.Has(v) != has {
				t.Fatalf("Has(%d) is %v", v, !has)
			}
		}
	})
}
