package merge

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/parallel"
	"github.com/sheaf/sheaf/reader"
)

// The datasets share a budget for the chunks that are being merged. Each has one
// more in the reading.
const (
	chunkBudget   = 64 << 20
	minChunkBytes = 64 << 10
	maxChunkBytes = 4 << 20
)

// chunk is consecutive rows of one dataset.
type chunk struct {
	rows     format.Batch
	first    int64    // the row number of the first of rows
	prefixes []uint64 // of the keys, in the order of the merge
	reverse  bool
}

// index returns where the row that is merged i-th lies in rows.
func (c *chunk) index(i int) int {
	if c.reverse {
		return len(c.prefixes) - 1 - i
	}
	return i
}

// chunks yields a dataset in the order of the merge, reading one chunk ahead. A
// chunk is valid until the next one.
func (r *Run) chunks(ctx context.Context, ds *reader.Dataset) iter.Seq2[*chunk, error] {
	return func(yield func(*chunk, error) bool) {
		source := newChunkReader(r, ds)
		turns := func(yield func(struct{}, error) bool) {
			for yield(struct{}{}, nil) { //nolint:revive // The reader says when it is done.
			}
		}
		for c, err := range parallel.Map(ctx, turns, parallel.Options{Workers: 1, Items: 1}, source.read) {
			if c == nil && err == nil || !yield(c, err) {
				return
			}
			source.free.Put(c)
		}
	}
}

// chunkReader reads the chunks of one dataset in turn and checks their order.
type chunkReader struct {
	run    *Run
	ds     *reader.Dataset
	free   sync.Pool
	target int64         // bytes in a chunk
	want   int64         // rows in the next chunk
	done   int64         // rows read
	edge   format.Column // the key of the row read last
}

func newChunkReader(r *Run, ds *reader.Dataset) *chunkReader {
	target := int64(min(max(chunkBudget/len(r.datasets), minChunkBytes), maxChunkBytes))
	// Rows may be far larger than they are stored, so the first chunk is a small one.
	want := target / 16 / (ds.Manifest().Bytes()/max(1, ds.Len()) + 16)
	newChunk := func() any { return new(chunk) }
	return &chunkReader{run: r, ds: ds, target: target, want: want, free: sync.Pool{New: newChunk}}
}

// read returns the next chunk, or nil after the last.
func (cr *chunkReader) read(ctx context.Context, _ struct{}) (*chunk, error) {
	n := min(max(cr.want, 1), cr.ds.Len()-cr.done)
	if n == 0 {
		return nil, nil //nolint:nilnil // See above.
	}
	c := cr.free.Get().(*chunk)
	if c.first, c.reverse = cr.done, cr.run.reverse; c.reverse {
		c.first = cr.ds.Len() - cr.done - n
	}
	if err := cr.ds.Slice(ctx, c.first, c.first+n, &c.rows); err != nil {
		return nil, err
	}
	cr.done += n
	cr.want = min(16*n, cr.target/(int64(c.rows.Size(0, int(n)))/n+8))

	keys := &c.rows.Columns[cr.run.key]
	c.prefixes = appendPrefixes(c.prefixes[:0], keys)
	if err := cr.check(c, keys); err != nil {
		return nil, err
	}
	if c.reverse {
		slices.Reverse(c.prefixes)
		for i, p := range c.prefixes {
			c.prefixes[i] = ^p
		}
	}
	return c, nil
}

// check finds whether the keys ascend, within the chunk and from its neighbour.
func (cr *chunkReader) check(c *chunk, keys *format.Column) error {
	last := len(c.prefixes) - 1
	if cr.edge.Len() > 0 {
		if c.reverse && format.Compare(keys, last, &cr.edge, 0) > 0 {
			return cr.unsorted(c.first+int64(last)+1, keys.Value(last), cr.edge.Value(0))
		}
		if !c.reverse && format.Compare(&cr.edge, 0, keys, 0) > 0 {
			return cr.unsorted(c.first, cr.edge.Value(0), keys.Value(0))
		}
	}
	for i := range last {
		if c.prefixes[i] >= c.prefixes[i+1] && format.Compare(keys, i, keys, i+1) > 0 {
			return cr.unsorted(c.first+int64(i)+1, keys.Value(i), keys.Value(i+1))
		}
	}
	cr.edge.Reset(keys.Field)
	cr.edge.AppendRange(keys, c.index(last), c.index(last)+1)
	return nil
}

func (cr *chunkReader) unsorted(row int64, before, value any) error {
	name := cr.run.Key().Name
	return option.Errorf("%s: %w by %q: row %d has %s, after %s; convert it again with {SortBy %q}",
		cr.ds.Location(), ErrUnsorted, name, row, show(value), show(before), name)
}

func show(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string, []byte:
		return fmt.Sprintf("%.60q", value)
	}
	return fmt.Sprint(value)
}

// appendPrefixes adds a number for each key. Of two keys with different numbers,
// the one with the smaller number comes first by [format.Compare].
func appendPrefixes(dst []uint64, c *format.Column) []uint64 {
	const sign = 1 << 63
	for i := range c.Len() {
		var prefix uint64
		switch t := c.Type; {
		case c.IsNull(i), t.IsFloat() && math.IsNaN(c.Float(i)):
			prefix = math.MaxUint64
		case t.IsFloat():
			if prefix = math.Float64bits(c.Float(i)); prefix > sign {
				prefix = ^prefix
			} else {
				prefix |= sign // which also makes -0 equal to 0
			}
		case t == format.String || t == format.Binary:
			var head [8]byte
			copy(head[:], c.Bytes(i))
			prefix = binary.BigEndian.Uint64(head[:])
		case t.IsDecimal():
			if v := format.Values[format.Int128](c)[i]; v == format.Int128Of(int64(v.Lo)) {
				prefix = v.Lo ^ sign
			} else if v.Hi >= 0 {
				prefix = math.MaxUint64
			}
		default:
			prefix = uint64(c.Int(i)) ^ sign
		}
		dst = append(dst, prefix)
	}
	return dst
}
