package windows

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/midi"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader"
)

// cache keeps the notes of one dataset. Decoding a piece's pages costs many
// times what tokenizing it does, and its neighbours come almost free, so pieces
// are read in runs. Nothing is evicted once the budget is spent: pieces are drawn
// uniformly, so eviction could not raise the hit rate.
type cache struct {
	notes   *reader.Dataset
	runRows int64
	runs    sync.Map      // of *run, by number
	budget  *atomic.Int64 // bytes left, shared by the caches of a plan
}

// run is some consecutive pieces.
type run struct {
	mu    sync.Mutex
	notes []midi.Note
	ends  []int // of each piece in notes, after a 0; nil until it is read
}

// runBytes is about how much of the shards one run covers.
const runBytes = 64 << 10

func newCache(notes *reader.Dataset, budget *atomic.Int64) *cache {
	rowBytes := notes.Manifest().Bytes()/max(1, notes.Len()) + 1
	return &cache{notes: notes, runRows: min(max(1, runBytes/rowBytes), 256), budget: budget}
}

// piece returns the notes of a row, which must not be changed, and whether the
// cache has room for them. rows is memory to read into.
func (c *cache) piece(ctx context.Context, row int64, rows *format.Batch) (notes []midi.Note, ok bool, err error) {
	number, i := row/c.runRows, row%c.runRows
	entry, ok := c.runs.Load(number)
	if !ok {
		if c.budget.Load() <= 0 {
			return nil, false, nil
		}
		entry, _ = c.runs.LoadOrStore(number, new(run))
	}
	r := entry.(*run)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ends == nil {
		if err := c.read(ctx, r, row-i, rows); err != nil {
			return nil, false, err
		}
	}
	return r.notes[r.ends[i]:r.ends[i+1]], true, nil
}

func (c *cache) read(ctx context.Context, r *run, first int64, rows *format.Batch) (err error) {
	if err := c.notes.Slice(ctx, first, min(first+c.runRows, c.notes.Len()), rows); err != nil {
		return err
	}
	notes, ends := make([]midi.Note, 0, rows.Columns[0].Elems.Len()), make([]int, 1, rows.Len()+1)
	for i := range rows.Len() {
		if notes, err = kinds.Piece(notes, rows, i); err != nil {
			return kinds.AtRow(c.notes, first+int64(i), err)
		}
		ends = append(ends, len(notes))
	}
	r.notes, r.ends = notes, ends
	c.budget.Add(-8 * int64(len(notes)+len(ends)))
	return nil
}
