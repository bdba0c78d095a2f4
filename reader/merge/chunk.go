package merge

import (
	"context"
	"fmt"
	"iter"
	"math"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/parallel"
	"github.com/sheaf/sheaf/internal/sorting"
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
	prefixes []uint64 // of their keys
}

// chunks yields a dataset in the order of the merge, and then empty chunks for ever.
// It reads one chunk ahead, and a chunk is valid until the next one.
func (r *Run) chunks(ctx context.Context, ds *reader.Dataset) iter.Seq2[*chunk, error] {
	target := int64(min(max(chunkBudget/len(r.datasets), minChunkBytes), maxChunkBytes))
	// Rows may be far larger than they are stored, so the first chunk is a small one.
	want := target / 16 / (ds.Manifest().Bytes()/max(1, ds.Len()) + 16)
	cr := &chunkReader{run: r, ds: ds, target: target, want: want}
	return parallel.Map(ctx, parallel.Range(math.MaxInt), parallel.Options{Workers: 1, Items: 1}, cr.read)
}

// chunkReader reads the chunks of one dataset in turn and checks their order.
type chunkReader struct {
	run    *Run
	ds     *reader.Dataset
	chunks [2]chunk      // One is merged while the other is read.
	target int64         // bytes in a chunk
	want   int64         // rows in the next chunk
	done   int64         // rows read
	edge   format.Column // the key of the row read last
}

// read returns the next chunk.
func (cr *chunkReader) read(ctx context.Context, turn int) (*chunk, error) {
	c, n := &cr.chunks[turn%2], min(max(cr.want, 1), cr.ds.Len()-cr.done)
	if c.first, c.prefixes = cr.done, c.prefixes[:0]; cr.run.reverse {
		c.first = cr.ds.Len() - cr.done - n
	}
	if err := cr.ds.Slice(ctx, c.first, c.first+n, &c.rows); err != nil || n == 0 {
		return c, err
	}
	cr.done += n
	cr.want = min(16*n, cr.target/(int64(c.rows.Size(0, int(n)))/n+8))
	keys := &c.rows.Columns[cr.run.key]
	c.prefixes = sorting.AppendPrefixes(c.prefixes, keys)
	return c, cr.check(c, keys)
}

// check finds whether the keys of a chunk ascend, among themselves and from the chunk before.
func (cr *chunkReader) check(c *chunk, keys *format.Column) error {
	last, reverse := keys.Len()-1, cr.run.reverse
	if cr.edge.Len() > 0 {
		if reverse && format.Compare(keys, last, &cr.edge, 0) > 0 {
			return cr.unsorted(c.first+int64(last)+1, keys.Value(last), cr.edge.Value(0))
		}
		if !reverse && format.Compare(&cr.edge, 0, keys, 0) > 0 {
			return cr.unsorted(c.first, cr.edge.Value(0), keys.Value(0))
		}
	}
	for i := range last {
		if c.prefixes[i] >= c.prefixes[i+1] && format.Compare(keys, i, keys, i+1) > 0 {
			return cr.unsorted(c.first+int64(i)+1, keys.Value(i), keys.Value(i+1))
		}
	}
	if reverse {
		last = 0
	}
	cr.edge.Reset(keys.Field)
	cr.edge.AppendRange(keys, last, last+1)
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
