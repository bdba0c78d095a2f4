package preview

import (
	"context"
	"fmt"
	"math/bits"
	"math/rand/v2"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/reader"
)

// sample is the rows that the summaries are made from. It cuts the dataset into
// equal stretches and takes a run of neighbours from a random place in each.
// That covers sorted data evenly, and bounds the pages and shards that are read
// even if a page holds a megabyte.
type sample struct {
	rows  []int64
	runs  int
	total int64
	seed  uint64
}

const (
	minRuns, maxRuns = 16, 256
	pageBudget       = 1536     // runs times columns
	columnBudget     = 20 << 20 // bytes read from one column
	probeRows        = 8
)

func drawSample(total int64, size, columns int, seed uint64) sample {
	s := sample{total: total, seed: seed}
	if total <= int64(size) {
		s.rows = spaced(total, size)
		return s
	}
	s.runs = min(size, max(minRuns, min(maxRuns, pageBudget/max(1, columns))))
	rng := rand.New(rand.NewPCG(seed, 0))
	for run := range s.runs {
		// Stretches are cut in step with the runs, so each is as long as its run or longer.
		first, end := run*size/s.runs, (run+1)*size/s.runs
		from, to := scale(total, first, size), scale(total, end, size)
		from += rng.Int64N(to - from - int64(end-first) + 1)
		for i := range int64(end - first) {
			s.rows = append(s.rows, from+i)
		}
	}
	return s
}

// scale returns total·i/n without overflow.
func scale(total int64, i, n int) int64 {
	hi, lo := bits.Mul64(uint64(total), uint64(i))
	quotient, _ := bits.Div64(hi, lo, uint64(n))
	return int64(quotient)
}

// spaced returns n evenly spaced numbers in [0, total), or all if there are fewer.
func spaced(total int64, n int) []int64 {
	numbers := make([]int64, min(total, int64(n)))
	for i := range numbers {
		numbers[i] = scale(total, i, len(numbers))
	}
	return numbers
}

// String says how the sample was drawn.
func (s sample) String() string {
	if s.runs == 0 {
		return "From all rows."
	}
	return fmt.Sprintf("From a sample of %s of the %s: %s of neighbours, "+
		"one from a random place in each equal stretch (seed %d).",
		humanize.Number(len(s.rows)), humanize.Count(s.total, "row"), humanize.Count(s.runs, "run"), s.seed)
}

// thinned returns n of the sample's rows, evenly spaced.
func (s sample) thinned(n int) []int64 {
	rows := spaced(int64(len(s.rows)), n)
	for i, at := range rows {
		rows[i] = s.rows[at]
	}
	return rows
}

// read returns a column's values in the sample, or in fewer rows if they are large.
func (s sample) read(ctx context.Context, ds *reader.Dataset, f format.Field) (*format.Column, error) {
	view, err := ds.Select(f.Name)
	if err != nil {
		return nil, err
	}
	var b format.Batch
	// The number of rows grows in steps, each sized by the values seen so far.
	for n := probeRows; ; {
		if f.Type.Width() > 0 {
			n = len(s.rows)
		}
		if err := view.Take(ctx, s.thinned(n), &b); err != nil {
			return nil, err
		}
		fit := int(columnBudget * int64(n) / int64(1+b.Size(0, b.Len())))
		if n >= len(s.rows) || fit < 2*n && fit < len(s.rows) {
			return &b.Columns[0], nil
		}
		n = min(fit, 32*n)
	}
}
