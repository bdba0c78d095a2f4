package extsort

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
)

// maxFanIn is the most runs merged at once. Each is an open file.
const maxFanIn = 128

// Merge passes the rows of the runs to emit in order, in a reused batch. Equal
// rows come in the order of their runs. The runs stay in the store.
func (s *Sorter) Merge(ctx context.Context, runs []Run, emit func(*format.Batch) error) error {
	s.refs = nil
	for pass := 1; len(runs) > s.fanIn(runs); pass++ {
		var next []Run
		for group := range slices.Chunk(runs, s.fanIn(runs)) {
			merged, err := s.mergeIntoRun(ctx, group, fmt.Sprintf("%s/pass-%d-%06d", s.Dir, pass, len(next)))
			if err != nil {
				return err
			}
			next = append(next, merged)
			if pass == 1 {
				continue // These are the caller's.
			}
			for _, run := range group {
				if err := s.Store.Remove(ctx, run.Name); err != nil {
					return err
				}
			}
		}
		runs = next
	}
	return s.merge(ctx, runs, emit)
}

func (s *Sorter) mergeIntoRun(ctx context.Context, runs []Run, name string) (Run, error) {
	var block []byte
	return s.writeRun(ctx, name, func(write func([]byte) error) error {
		return s.merge(ctx, runs, func(b *format.Batch) error {
			block = encodeBlock(block, b)
			return write(block)
		})
	})
}

// fanIn returns how many of the runs the memory allows to be merged at once.
func (s *Sorter) fanIn(runs []Run) int {
	largest := int64(1)
	for _, run := range runs {
		largest = max(largest, run.Largest)
	}
	// A decoded block is larger than a stored one, and its buffers have room to spare.
	return int(min(max(s.Memory/(2*largest), 2), maxFanIn))
}

func (s *Sorter) merge(ctx context.Context, runs []Run, emit func(*format.Batch) error) error {
	blocks := newRowSet(s.Schema, s.Key)
	blocks.batches = make([]*format.Batch, len(runs))
	readers := make([]runReader, len(runs))
	var heads []ref // a heap of each run's next row
	var buf []byte
	for i, run := range runs {
		file, err := s.Store.Open(ctx, run.Name)
		if err != nil {
			return err
		}
		defer file.Close()
		readers[i], blocks.batches[i] = runReader{Run: run, file: file}, format.NewBatch(s.Schema)
		if err := readers[i].next(ctx, blocks.batches[i], &buf); err != nil {
			return err
		}
		if blocks.batches[i].Len() > 0 {
			heads = append(heads, blocks.ref(i, 0))
		}
	}
	slices.SortFunc(heads, blocks.compare)

	out, size := format.NewBatch(s.Schema), 0
	var picked []ref // rows of out that are not copied yet
	for len(heads) > 0 {
		picked, size = append(picked, heads[0]), size+heads[0].size
		run, row := int(heads[0].batch), int(heads[0].row)+1
		block := blocks.batches[run]
		if row == block.Len() || size >= blockBytes {
			blocks.gather(out, picked)
			picked = picked[:0]
		}
		if row == block.Len() {
			block.Reset(s.Schema)
			if err := readers[run].next(ctx, block, &buf); err != nil {
				return err
			}
			row = 0
		}
		if block.Len() > 0 {
			heads[0] = blocks.ref(run, row)
		} else {
			heads[0], heads = heads[len(heads)-1], heads[:len(heads)-1]
		}
		blocks.siftDown(heads)
		if size >= blockBytes || len(heads) == 0 {
			if err := cmp.Or(ctx.Err(), emit(out)); err != nil {
				return err
			}
			out.Reset(s.Schema)
			size = 0
		}
	}
	return nil
}

// siftDown restores a heap whose first element has changed.
func (s *rowSet) siftDown(heap []ref) {
	for i, child := 0, 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && s.compare(heap[child+1], heap[child]) < 0 {
			child++
		}
		if s.compare(heap[i], heap[child]) < 0 {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}
