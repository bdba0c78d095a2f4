// Package extsort sorts rows that do not fit in memory. It stores sorted runs
// and merges them. The sort is stable, in the order of [format.Compare].
package extsort

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/parallel"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/storage"
)

const (
	blockBytes = 256 << 10 // the size of the blocks of a run, unless a row is larger
	chunkBytes = 256 << 10 // small batches are held together in chunks of this size
	refBytes   = 24
)

// Options describes a sort. All its fields must be set.
type Options struct {
	Store   storage.Store
	Dir     string // where the runs go
	Schema  format.Schema
	Key     int   // the column to sort by
	Memory  int64 // the bytes to stay within
	Workers int
}

// Sorter holds rows until they are spilled as a run. It is for one goroutine.
type Sorter struct {
	Options

	held  rowSet
	rows  int
	bytes int64 // of memory that the held rows take
	refs  []ref
}

// New returns a sorter that holds no rows.
func New(opts Options) *Sorter { return &Sorter{Options: opts, held: newRowSet(opts.Schema, opts.Key)} }

// Add keeps a copy of the first n rows of b.
func (s *Sorter) Add(b *format.Batch, n int) {
	if n == 0 {
		return
	}
	// Small batches share a chunk. A large one gets a chunk of its exact size.
	last := len(s.held.batches) - 1
	if last < 0 || s.held.batches[last].Size(0, s.held.batches[last].Len())+b.Size(0, n) > chunkBytes {
		s.held.batches = append(s.held.batches, format.NewBatch(s.Schema))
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
func (s *Sorter) Full() bool { return s.bytes >= s.Memory }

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

	// Blocks are made on all workers, in reused buffers.
	type block struct {
		rows format.Batch
		data []byte
	}
	var spare sync.Pool
	build := func(_ context.Context, refs []ref) (*block, error) {
		b, ok := spare.Get().(*block)
		if !ok {
			b = new(block)
		}
		b.rows.Reset(s.Schema)
		s.held.gather(&b.rows, refs)
		b.data = encodeBlock(b.data, &b.rows)
		return b, nil
	}
	return s.writeRun(ctx, fmt.Sprintf("%s/run-%06d", s.Dir, number), func(write func([]byte) error) error {
		for b, err := range parallel.Map(ctx, s.blocks, parallel.Options{Workers: s.Workers}, build) {
			if err == nil {
				err = write(b.data)
			}
			if err != nil {
				return err
			}
			spare.Put(b)
		}
		return nil
	})
}

// blocks cuts the sorted rows into blocks.
func (s *Sorter) blocks(yield func([]ref, error) bool) {
	start, size := 0, 0
	for i, r := range s.refs {
		if size += r.size; size >= blockBytes || i == len(s.refs)-1 {
			if !yield(s.refs[start:i+1], nil) {
				return
			}
			start, size = i+1, 0
		}
	}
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
