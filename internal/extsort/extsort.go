// Package extsort sorts rows that do not fit in memory. It stores sorted runs
// and merges them. The sort is stable, in the order of [format.Compare].
package extsort

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/storage"
)

const (
	blockBytes = 256 << 10 // the size of the blocks of a run, unless a row is larger
	chunkBytes = 256 << 10 // small batches are held together in chunks of this size
	refBytes   = 16
)

// Sorter holds rows until they are spilled as a run. It is for one goroutine.
type Sorter struct {
	store  storage.Store
	dir    string
	schema format.Schema
	memory int64

	held  rowSet
	rows  int
	bytes int64 // of memory that the held rows take
	refs  []ref
}

// New returns a sorter by the column numbered key, which stores its runs in dir
// and aims to use that much memory.
func New(store storage.Store, dir string, schema format.Schema, key int, memory int64) *Sorter {
	return &Sorter{store: store, dir: dir, schema: schema, memory: memory, held: rowSet{key: key}}
}

// Add holds a copy of the first n rows of b.
func (s *Sorter) Add(b *format.Batch, n int) {
	if n == 0 {
		return
	}
	// Small batches share a chunk. A large one gets a chunk of its exact size.
	last := len(s.held.batches) - 1
	if last < 0 || s.held.batches[last].Size(0, s.held.batches[last].Len())+b.Size(0, n) > chunkBytes {
		s.held.batches = append(s.held.batches, format.NewBatch(s.schema))
		last++
	} else {
		s.bytes -= footprint(s.held.batches[last])
	}
	s.held.batches[last].AppendRange(b, 0, n)
	s.rows += n
	s.bytes += footprint(s.held.batches[last]) + int64(n)*refBytes
}

func footprint(b *format.Batch) (bytes int64) {
	for i := range b.Columns {
		bytes += int64(shard.Footprint(&b.Columns[i]))
	}
	return bytes
}

// Len returns the number of rows held.
func (s *Sorter) Len() int { return s.rows }

// Full reports whether it is time to spill.
func (s *Sorter) Full() bool { return s.bytes >= s.memory }

// Spill stores the rows held as the run of that number, and lets them go.
func (s *Sorter) Spill(ctx context.Context, number int) (Run, error) {
	s.refs = slices.Grow(s.refs[:0], s.rows)
	for i, b := range s.held.batches {
		for row := range b.Len() {
			s.refs = append(s.refs, s.held.ref(i, row))
		}
	}
	slices.SortFunc(s.refs, s.held.compare)
	defer s.release()
	return s.writeRun(ctx, fmt.Sprintf("%s/run-%06d", s.dir, number), func(emit func(*format.Batch) error) error {
		out := newBlocker(s.schema, &s.held, emit)
		for _, r := range s.refs {
			if err := out.add(r); err != nil {
				return err
			}
		}
		return out.flush()
	})
}

// release frees the rows. Left to itself, the collector would first let the
// heap grow to twice the budget.
func (s *Sorter) release() {
	const worthCollecting = 16 << 20
	bytes := s.bytes
	s.held.batches, s.rows, s.bytes = nil, 0, 0
	if bytes >= worthCollecting {
		runtime.GC()
	}
}

// blocker gathers rows into batches of about blockBytes.
type blocker struct {
	schema format.Schema
	from   *rowSet
	emit   func(*format.Batch) error

	block   *format.Batch
	pending []ref // rows of the block that are not copied yet
	bytes   int
}

func newBlocker(schema format.Schema, from *rowSet, emit func(*format.Batch) error) *blocker {
	return &blocker{schema: schema, from: from, emit: emit, block: format.NewBatch(schema)}
}

func (b *blocker) add(r ref) error {
	b.pending = append(b.pending, r)
	if b.bytes += b.from.size(r); b.bytes >= blockBytes {
		return b.flush()
	}
	return nil
}

// copyPending must be called before a batch that rows were added from changes.
func (b *blocker) copyPending() {
	b.from.gather(b.block, b.pending)
	b.pending = b.pending[:0]
}

func (b *blocker) flush() error {
	if b.bytes == 0 {
		return nil
	}
	b.copyPending()
	err := b.emit(b.block)
	b.block.Reset(b.schema)
	b.bytes = 0
	return err
}
