// Package extsort sorts rows that do not fit in memory. It stores sorted runs
// and merges them. The sort is stable, in the order of [format.Compare].
package extsort

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/parallel"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/sorting"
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
	Key     format.Path // what to sort by
	Memory  int64       // the bytes to stay within
	Workers int
}

// Sorter holds rows until they are spilled as a run. It is for one goroutine.
type Sorter struct {
	Options

	held  []*format.Batch
	rows  int
	bytes int64 // of memory that the held rows take
	refs  []ref
}

// ref points at a held row.
type ref struct {
	prefix uint64 // of its key
	sorting.Pick
	size int
}

// rowBytes returns what a row adds to a block that is being merged: its values and its prefix.
func rowBytes(b *format.Batch, row int) int { return b.Size(row, row+1) + 8 }

// New returns a sorter that holds no rows.
func New(opts Options) *Sorter { return &Sorter{Options: opts} }

// Add keeps a copy of the first n rows of b.
func (s *Sorter) Add(b *format.Batch, n int) {
	if n == 0 {
		return
	}
	// Small batches share a chunk. A large one gets a chunk of its exact size.
	last := len(s.held) - 1
	if last < 0 || s.held[last].Size(0, s.held[last].Len())+b.Size(0, n) > chunkBytes {
		s.held = append(s.held, format.NewBatch(s.Schema))
		last++
	} else {
		s.bytes -= footprint(s.held[last])
	}
	s.held[last].AppendRange(b, 0, n)
	s.rows += n
	s.bytes += footprint(s.held[last]) + int64(n)*refBytes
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
	var prefixes []uint64
	for i, b := range s.held {
		prefixes = sorting.AppendPrefixes(prefixes[:0], s.Key.In(b))
		for row, prefix := range prefixes {
			s.refs = append(s.refs, ref{prefix, sorting.Pick{Batch: int32(i), Row: int32(row)}, rowBytes(b, row)})
		}
	}
	slices.SortFunc(s.refs, s.compare)
	defer s.release()

	// Blocks are made on all workers, in reused buffers.
	type block struct {
		sorting.Gatherer
		rows format.Batch
		data []byte
	}
	var spare sync.Pool
	build := func(_ context.Context, picks []sorting.Pick) (*block, error) {
		b, ok := spare.Get().(*block)
		if !ok {
			b = new(block)
		}
		b.rows.Reset(s.Schema)
		b.Gather(&b.rows, s.held, picks)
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

// compare orders rows by key, and equal ones by their place, so the sort is stable.
func (s *Sorter) compare(a, b ref) int {
	if a.prefix != b.prefix {
		return cmp.Compare(a.prefix, b.prefix)
	}
	if !sorting.IsWholeKey(s.Key.Type, a.prefix) {
		x, y := s.Key.In(s.held[a.Batch]), s.Key.In(s.held[b.Batch])
		if c := format.Compare(x, int(a.Row), y, int(b.Row)); c != 0 {
			return c
		}
	}
	return int(cmp.Or(a.Batch-b.Batch, a.Row-b.Row))
}

// blocks cuts the sorted rows into blocks.
func (s *Sorter) blocks(yield func([]sorting.Pick, error) bool) {
	var picks []sorting.Pick
	size := 0
	for i, r := range s.refs {
		picks, size = append(picks, r.Pick), size+r.size
		if size >= blockBytes || i == len(s.refs)-1 {
			if !yield(picks, nil) {
				return
			}
			picks, size = make([]sorting.Pick, 0, len(picks)), 0
		}
	}
}

// release frees the rows. Left to itself, the collector would first let the
// heap grow to twice the budget.
func (s *Sorter) release() {
	const worthCollecting = 16 << 20
	bytes := s.bytes
	s.held, s.rows, s.bytes = nil, 0, 0
	if bytes >= worthCollecting {
		runtime.GC()
	}
}
