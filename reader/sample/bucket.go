package sample

import (
	"cmp"
	"math"
	"slices"

	"github.com/sheaf/sheaf/reader/sample/internal/order"
)

// maxBucketed is the most rows that a plan with buckets can have.
const maxBucketed = math.MaxUint32

// buckets sorts rows by their shape, which is their values in the BucketBy
// columns, and by their length.
type buckets struct {
	of   []uint32 // the bucket of each chosen row
	list []bucket // shapes in order of appearance, and lengths ascending in each
	// maxUnits is MaxTokens in the unit of the buckets' lengths.
	maxUnits int64
}

type bucket struct {
	shape   uint32
	longest int64 // in units of LengthUnit; 0 without MaxTokens
}

// each visits a list of ids with the bucket of each. It looks buckets up a block at
// a time, so that the cache misses of a shuffled list overlap.
func (b *buckets) each(ids order.List, index *itemIndex, visit func(id int64, bucket uint32)) {
	var (
		block [256]int64
		found [len(block)]uint32
	)
	for from := int64(0); from < ids.Len; from += int64(len(block)) {
		n := min(int64(len(block)), ids.Len-from)
		ids.Read(from, block[:n])
		for i := range n {
			row, _ := index.find(block[i])
			found[i] = b.of[row]
		}
		for i := range n {
			visit(block[i], found[i])
		}
	}
}

// group sorts ids stably by bucket, and returns the span of each bucket.
func (b *buckets) group(ids order.List, index *itemIndex) (order.List, order.Spans) {
	next := make([]int64, len(b.list))
	b.each(ids, index, func(_ int64, bucket uint32) { next[bucket]++ })
	spans := order.NewSpans(len(next))
	for _, n := range next {
		spans.Add(n)
	}
	copy(next, spans)
	if index.spans == nil { // The ids are rows, of which there are at most maxBucketed.
		return place[uint32](b, ids, index, next), spans
	}
	return place[int64](b, ids, index, next), spans
}

// place stores each id at the next position of its bucket.
func place[T int64 | uint32](b *buckets, ids order.List, index *itemIndex, next []int64) order.List {
	grouped := make([]T, ids.Len)
	b.each(ids, index, func(id int64, bucket uint32) {
		grouped[next[bucket]] = T(id)
		next[bucket]++
	})
	return order.Of(grouped)
}

// cut divides grouped items into batches. The last batch of a bucket, if it is not
// full, is topped up from the following buckets of the same shape, whose rows are longer.
func (b *buckets) cut(spans order.Spans, o *Options) cuts {
	var (
		c     cuts
		start int64 // of the batch that is still open
		shape uint32
	)
	closeAt := func(end int64) {
		if !o.DropShort {
			c.add(start, end, end-start, false)
		}
		start = end
	}
	for i, bucket := range b.list {
		from, to := spans[i], spans[i+1]
		size := int64(cmp.Or(o.BatchSize, maxBatchSize))
		if o.MaxTokens > 0 {
			size = min(size, b.maxUnits/bucket.longest)
		}
		if bucket.shape != shape || from-start >= size {
			closeAt(from)
		}
		shape = bucket.shape
		full := to - (to-start)%size
		c.add(start, full, size, false)
		start = full
	}
	closeAt(spans.Total())
	return c
}

// cutInOrder divides items into batches as they come. A batch ends where the shape
// changes, or the next item does not fit.
func (b *buckets) cutInOrder(ids order.List, index *itemIndex, o *Options) (c cuts) {
	var (
		start, n int64
		open     bucket // the shape and the longest of the batch that is still open
	)
	b.each(ids, index, func(_ int64, i uint32) {
		next := b.list[i]
		longest := max(open.longest, next.longest)
		if n > 0 && (next.shape != open.shape || n == int64(cmp.Or(o.BatchSize, maxBatchSize)) ||
			longest > b.maxUnits/(n+1)) {
			c.add(start, start+n, n, false)
			start, n, longest = start+n, 0, next.longest
		}
		open, n = bucket{next.shape, longest}, n+1
	})
	c.add(start, start+n, max(n, 1), false)
	return c
}

// orderByFirstItem sorts the batches by the position of their first item in ids.
// spans is what group returned for ids.
func (b *buckets) orderByFirstItem(ids order.List, index *itemIndex, spans order.Spans, c *cuts) order.List {
	batches, next := make([]int64, 0, c.batches), slices.Clone(spans)
	b.each(ids, index, func(_ int64, bucket uint32) {
		if batch, ok := c.startingAt(next[bucket]); ok {
			batches = append(batches, batch)
		}
		next[bucket]++
	})
	return order.Of(batches)
}
