package reader

import (
	"cmp"
	"math/bits"
	"slices"
)

// ordering sorts the row numbers of a batch.
type ordering struct {
	rows   []int64 // ascending and distinct
	places []int   // for each row of the batch, its place in rows

	sorted  []request
	buckets []int32
}

type request struct {
	row int64
	at  int
}

// sort sets o for a batch of rows that are not negative. If they already ascend
// without repeats it says so, and leaves places valid all the same.
func (o *ordering) sort(rows []int64) (inOrder bool) {
	o.places = slices.Grow(o.places[:0], len(rows))[:len(rows)]
	inOrder = true
	for i, row := range rows {
		o.places[i], inOrder = i, inOrder && (i == 0 || rows[i-1] < row)
	}
	if inOrder {
		o.rows = append(o.rows[:0], rows...)
		return true
	}
	o.rows = o.rows[:0]
	for i, r := range o.sortRequests(rows) {
		if i == 0 || r.row != o.rows[len(o.rows)-1] {
			o.rows = append(o.rows, r.row)
		}
		o.places[r.at] = len(o.rows) - 1
	}
	return false
}

// sortRequests deals the rows into buckets by their high bits, which nearly
// sorts a shuffled batch in a fraction of the time of comparisons, and then
// mends the order within the buckets.
func (o *ordering) sortRequests(rows []int64) []request {
	low := slices.Min(rows)
	width := bits.Len(uint(len(rows)))
	shift := max(0, bits.Len64(uint64(slices.Max(rows)-low))-width)
	o.buckets = append(o.buckets[:0], make([]int32, 1<<width+1)...)
	for _, row := range rows {
		o.buckets[(row-low)>>shift+1]++
	}
	var fullest int32
	for i := range 1 << width {
		fullest = max(fullest, o.buckets[i+1])
		o.buckets[i+1] += o.buckets[i]
	}
	o.sorted = slices.Grow(o.sorted[:0], len(rows))[:len(rows)]
	sorted := o.sorted
	for i, row := range rows {
		next := &o.buckets[(row-low)>>shift]
		sorted[*next] = request{row, i}
		*next++
	}
	if fullest > 32 {
		slices.SortFunc(sorted, func(a, b request) int { return cmp.Compare(a.row, b.row) })
		return sorted
	}
	for i := 1; i < len(sorted); i++ {
		for j := i; j > 0 && sorted[j-1].row > sorted[j].row; j-- {
			sorted[j-1], sorted[j] = sorted[j], sorted[j-1]
		}
	}
	return sorted
}
