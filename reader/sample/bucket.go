package sample

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/order"
)

// maxBucketed is the most rows that a plan with buckets can have.
const maxBucketed = math.MaxUint32

// lengthBits is how many leading bits the lengths in a bucket share. They then
// differ by under 1 in 32, which wastes little and lets batches change each epoch
// even if no two lengths are equal.
const lengthBits = 6

// buckets sorts rows by their shape, which is their values in the BucketBy
// columns, and by their length.
type buckets struct {
	of   []uint32 // the bucket of each chosen row
	list []bucket // shapes in order of appearance, and lengths ascending in each
}

type bucket struct {
	shape   uint32
	longest int64 // 0 without MaxTokens
}

func (s *source) readBuckets(ctx context.Context, sets []order.Set, maxLength int64) (*buckets, error) {
	if s.rowSpans.Total() > maxBucketed {
		return nil, fmt.Errorf("there are %d rows and the limit with buckets is %d", s.rowSpans.Total(), maxBucketed)
	}
	o := &s.opts
	columns := slices.Clone(o.BucketBy)
	if o.Length != "" {
		columns = append(columns, o.Length)
	}
	f := newBucketFinder(s.rowSpans.Total())
	err := s.scan(ctx, columns, func(d int, first int64, b *format.Batch) error {
		f.shapeColumns = f.shapeColumns[:0]
		for _, name := range o.BucketBy {
			f.shapeColumns = append(f.shapeColumns, b.Column(name))
		}
		lengths := b.Column(o.Length)
		for i := range b.Len() {
			row := first + int64(i)
			if sets != nil && !sets[d].Has(row) {
				continue
			}
			var length int64
			if o.Length != "" {
				var err error
				if length, err = checkedLength(lengths, i, maxLength, int64(o.MaxTokens)); err != nil {
					return fmt.Errorf("%s: row %d: %w", s.datasets[d].Location(), row, err)
				}
			}
			f.of[s.rowSpans[d]+row] = f.find(i, length)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return f.sorted(), nil
}

// checkedLength returns the length of a row, cut to maxLength if that is positive.
// It is at least 1.
func checkedLength(c *format.Column, i int, maxLength, maxTokens int64) (int64, error) {
	var length int64
	switch t := c.Type; {
	case t.Width() == 0:
		length = int64(c.Offsets[i+1] - c.Offsets[i])
	case t.IsInt() && c.Int(i) >= 0:
		length = c.Int(i)
	case t.IsFloat() && c.Float(i) >= 0 && c.Float(i) < order.MaxLen:
		length = int64(math.Ceil(c.Float(i)))
	case t.IsInt() || t.IsFloat():
		return 0, fmt.Errorf("column %q holds %v, which is not a length; leave such rows out with --where", c.Name, c.Value(i))
	default:
		return 0, fmt.Errorf("column %q is %s; --length needs integers, floats, strings, binaries or lists", c.Name, t)
	}
	if maxLength > 0 {
		length = min(length, maxLength)
	}
	if length > maxTokens {
		return 0, fmt.Errorf("its length by column %q is %d, more than --max-tokens %d; raise that, or leave long rows out with --where",
			c.Name, length, maxTokens)
	}
	return max(length, 1), nil
}

// bucketFinder numbers buckets as they appear.
type bucketFinder struct {
	buckets
	shapeColumns []*format.Column
	key          []byte
	shapes       map[string]uint32
	byClass      map[uint64]uint32 // by shape and class of length
}

func newBucketFinder(rows int64) *bucketFinder {
	return &bucketFinder{buckets: buckets{of: make([]uint32, rows)}, shapes: map[string]uint32{}, byClass: map[uint64]uint32{}}
}

// find returns the bucket of a row of shapeColumns. Its length is 0 if lengths
// do not matter.
func (f *bucketFinder) find(row int, length int64) uint32 {
	f.key = f.key[:0]
	for _, c := range f.shapeColumns {
		f.key = appendKey(f.key, c, row)
	}
	shape, known := f.shapes[string(f.key)]
	if !known {
		shape = uint32(len(f.shapes))
		f.shapes[string(f.key)] = shape
	}
	b := shape
	if length > 0 {
		shift := max(0, bits.Len64(uint64(length))-lengthBits)
		class := uint64(shape)<<32 | uint64(shift)<<lengthBits | uint64(length>>shift)
		if b, known = f.byClass[class]; !known {
			b = uint32(len(f.list))
			f.byClass[class] = b
		}
	}
	if !known {
		f.list = append(f.list, bucket{shape: shape})
	}
	f.list[b].longest = max(f.list[b].longest, length)
	return b
}

// appendKey adds bytes that are the same for values that [format.Compare] calls equal.
func appendKey(key []byte, c *format.Column, i int) []byte {
	if c.IsNull(i) {
		return append(key, 0)
	}
	switch width := c.Type.Width(); {
	case width == 0:
		return append(binary.AppendUvarint(key, uint64(len(c.Bytes(i)))+1), c.Bytes(i)...)
	case c.Type.IsFloat() && math.IsNaN(c.Float(i)):
		return append(key, 2)
	case c.Type.IsFloat() && c.Float(i) == 0:
		return append(key, 3)
	default:
		return append(append(key, 1), c.Data[i*width:(i+1)*width]...)
	}
}

// sorted renumbers the buckets in their final order.
func (f *bucketFinder) sorted() *buckets {
	byOrder := func(a, b bucket) int { return cmp.Or(cmp.Compare(a.shape, b.shape), cmp.Compare(a.longest, b.longest)) }
	b := &buckets{of: f.of, list: f.list}
	if slices.IsSortedFunc(f.list, byOrder) {
		return b
	}
	b.list = slices.SortedFunc(slices.Values(f.list), byOrder)
	renumbered := make([]uint32, len(f.list))
	for old, bucket := range f.list {
		i, _ := slices.BinarySearchFunc(b.list, bucket, byOrder)
		renumbered[old] = uint32(i)
	}
	for row, old := range b.of {
		b.of[row] = renumbered[old]
	}
	return b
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
		for i := range n {
			block[i] = ids.At(from + i)
		}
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
	grouped := make([]int64, ids.Len)
	b.each(ids, index, func(id int64, bucket uint32) {
		grouped[next[bucket]] = id
		next[bucket]++
	})
	return order.Of(grouped), spans
}

// cut divides grouped items into batches. A batch that its bucket leaves short
// goes on into the longer buckets of its shape for as long as there is room.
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
			size = min(size, int64(o.MaxTokens)/bucket.longest)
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

// asTheyBegin orders the batches by where their first items are in ids, from which
// group made the spans.
func (b *buckets) asTheyBegin(ids order.List, index *itemIndex, spans order.Spans, c *cuts) order.List {
	batches, next := make([]int64, 0, c.batches), slices.Clone(spans)
	b.each(ids, index, func(_ int64, bucket uint32) {
		if batch, ok := c.startingAt(next[bucket]); ok {
			batches = append(batches, batch)
		}
		next[bucket]++
	})
	return order.Of(batches)
}
