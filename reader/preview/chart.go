package preview

import (
	"fmt"
	"math"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds"
)

// histogram is a row of upright bars over a labelled axis.
type histogram struct {
	Bars            []bar
	Low, Unit, High string
}

type bar struct {
	Height float64 // in percent of the tallest
	Title  string
}

const maxBins = 24

// newHistogram bins finite values, of which there is at least one. For whole
// numbers each bin spans equally many of them, or the bars would form a comb.
func newHistogram(values []float64, whole bool, label func(float64) string, noun string) *histogram {
	low, high := slices.Min(values), slices.Max(values)
	width, bins := high/maxBins-low/maxBins, maxBins // in this order it cannot overflow
	if whole {
		width = math.Ceil((high - low + 1) / maxBins)
		bins = min(maxBins, int((high-low)/width)+1)
	} else if width == 0 {
		bins = 1
	}
	counts := make([]float64, bins)
	for _, v := range values {
		bin := 0
		if whole {
			bin = int((v - low) / width)
		} else if width > 0 {
			bin = int(v/width - low/width)
		}
		counts[max(0, min(bin, bins-1))]++
	}
	return &histogram{Low: label(low), High: label(high), Bars: newBars(counts, func(i int) string {
		from, to := low+float64(i)*width, low+float64(i+1)*width
		if whole {
			to--
		}
		return span(label(from), label(min(to, high))) + ": " + humanize.Count(int(counts[i]), noun)
	})}
}

func span(from, to string) string {
	if from == to {
		return from
	}
	return from + " to " + to
}

func newBars(values []float64, title func(int) string) []bar {
	const least = 2 // so that a rare value can be seen
	bars := make([]bar, len(values))
	for i, v := range values {
		bars[i].Title = title(i)
		if v > 0 {
			bars[i].Height = max(least, math.Round(100*v/slices.Max(values)))
		}
	}
	return bars
}

// share is a level bar for the rows that have something in common.
type share struct {
	Label, Rows, Percent string
	Width                float64
}

func newShare(label string, rows, total int) share {
	return share{label, humanize.Number(rows), percent(rows, total), math.Ceil(100 * float64(rows) / float64(total))}
}

// buckets shows how the sampled rows would group into batches.
type buckets struct {
	Title, About string
	Shares       []share
}

const shapesShown = 12

// findBuckets groups by shape if there is one, else by the likeliest length.
func findBuckets(columns []summary) *buckets {
	find := func(match func(s summary) bool) *summary {
		if i := slices.IndexFunc(columns, match); i >= 0 {
			return &columns[i]
		}
		return nil
	}
	number := func(name string) *summary {
		return find(func(s summary) bool { return s.Name == name && (s.Type.IsInt() || s.Type.IsFloat()) })
	}
	height, width := number("height"), number("width")
	if height != nil && width != nil && height.Type.IsInt() && width.Type.IsInt() {
		return shapeBuckets(height.measures, width.measures)
	}
	for _, name := range []string{kinds.NumTokens.Name, kinds.Duration.Name, "length", "size"} {
		if s := number(name); s != nil {
			return lengthBuckets(s.Name, s.measures, s.Type.IsInt())
		}
	}
	if s := find(func(s summary) bool { return s.Type.IsList() }); s != nil {
		return lengthBuckets("the elements in "+s.Name, s.measures, true)
	}
	var longest *summary
	for i, s := range columns {
		if s.Type.Width() == 0 &&
			(longest == nil || mean(sortedFinite(s.measures)) > mean(sortedFinite(longest.measures))) {
			longest = &columns[i]
		}
	}
	if longest == nil {
		return nil
	}
	return lengthBuckets("the bytes in "+longest.Name, longest.measures, true)
}

func shapeBuckets(heights, widths []float64) *buckets {
	counts := map[string]int{}
	for i := range heights {
		label := "unknown"
		if isFinite(heights[i] + widths[i]) {
			label = fmt.Sprintf("%.0f × %.0f", heights[i], widths[i])
		}
		counts[label]++
	}
	if len(counts) == 0 {
		return nil
	}
	about := humanize.Count(len(counts), "shape") + ", as height × width."
	if len(counts) > shapesShown {
		about += fmt.Sprintf(" These are the commonest %d.", shapesShown)
	}
	return &buckets{"Shape buckets", about, commonest(counts, len(heights), shapesShown)}
}

// lengthBuckets groups lengths between powers of two.
func lengthBuckets(what string, lengths []float64, whole bool) *buckets {
	b := &buckets{Title: "Length buckets", About: "By " + what + "."}
	for rest := sortedFinite(lengths); len(rest) > 0; {
		label, end := "0 or less", math.SmallestNonzeroFloat64
		if rest[0] > 0 {
			_, exponent := math.Frexp(rest[0])
			end = math.Ldexp(1, exponent)
			label = formatNumber(end/2) + " to under " + formatNumber(end)
			if whole {
				label = span(formatCount(end/2), formatCount(min(end-1, rest[len(rest)-1])))
			}
		} else if rest[0] == 0 {
			label = "0"
		}
		n, _ := slices.BinarySearch(rest, end)
		b.Shares, rest = append(b.Shares, newShare(label, n, len(lengths))), rest[n:]
	}
	if len(b.Shares) == 0 {
		return nil
	}
	return b
}

// shardChart shows the sizes of the shards: a few by name, many as bars.
type shardChart struct {
	About  string
	Shares []share
	Sizes  *histogram
}

const (
	shardsNamed  = 8
	maxShardBars = 96
)

func chartShards(shards []format.Shard) shardChart {
	if len(shards) == 0 {
		return shardChart{}
	}
	sizes := make([]float64, len(shards))
	for i, s := range shards {
		sizes[i] = float64(s.Bytes)
	}
	size := func(v float64) string { return humanize.Size(int64(v)) }
	sizeRange := span(size(slices.Min(sizes)), size(slices.Max(sizes)))
	chart := shardChart{About: humanize.Count(len(shards), "shard") + " of " + sizeRange + "."}
	if len(shards) <= shardsNamed {
		for i, s := range shards {
			width := math.Ceil(100 * sizes[i] / max(1, slices.Max(sizes)))
			chart.Shares = append(chart.Shares, share{s.Name, humanize.Count(s.Rows, "row"), size(sizes[i]), width})
		}
		return chart
	}
	perBar := (len(shards) + maxShardBars - 1) / maxShardBars
	if perBar > 1 {
		chart.About += fmt.Sprintf(" A bar is the mean of %d.", perBar)
	}
	var means []float64
	for some := range slices.Chunk(sizes, perBar) {
		means = append(means, mean(some))
	}
	first, last := shards[0].Name, shards[len(shards)-1].Name
	chart.Sizes = &histogram{Low: first, High: last, Bars: newBars(means, func(i int) string {
		return shards[i*perBar].Name + ": " + size(means[i])
	})}
	return chart
}
