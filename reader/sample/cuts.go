package sample

import "sort"

// cuts divides a list into batches. It holds runs of batches of one size, so it is
// small however many batches there are.
type cuts struct {
	runs    []run
	batches int64
}

// run is the positions [from, to), cut into batches of one size. The last may be short.
type run struct{ firstBatch, from, to, size int64 }

// add cuts the positions [from, to), which come after all earlier ones.
func (c *cuts) add(from, to, size int64, dropShort bool) {
	if dropShort {
		to -= (to - from) % size
	}
	if from < to {
		c.runs = append(c.runs, run{c.batches, from, to, size})
		c.batches += (to - from + size - 1) / size
	}
}

// bounds returns the positions that a batch spans.
func (c *cuts) bounds(batch int64) (from, to int64) {
	r := c.runs[sort.Search(len(c.runs), func(i int) bool { return c.runs[i].firstBatch > batch })-1]
	from = r.from + (batch-r.firstBatch)*r.size
	return from, min(from+r.size, r.to)
}

// startingAt returns the batch that starts at a position, if one does.
func (c *cuts) startingAt(position int64) (batch int64, ok bool) {
	i := sort.Search(len(c.runs), func(i int) bool { return c.runs[i].to > position })
	if i == len(c.runs) || position < c.runs[i].from {
		return 0, false
	}
	r := c.runs[i]
	return r.firstBatch + (position-r.from)/r.size, (position-r.from)%r.size == 0
}
