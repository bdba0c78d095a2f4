package extsort

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/sorting"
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
	blocks, readers := make([]*format.Batch, len(runs)), make([]runReader, len(runs))
	for i, run := range runs {
		file, err := s.Store.Open(ctx, run.Name)
		if err != nil {
			return err
		}
		defer file.Close()
		readers[i], blocks[i] = runReader{Run: run, file: file}, new(format.Batch)
	}
	var buf []byte
	prefixes := make([][]uint64, len(runs))
	refill := func(run int) ([]uint64, error) {
		blocks[run].Reset(s.Schema)
		if err := readers[run].next(ctx, blocks[run], &buf); err != nil {
			return nil, err
		}
		prefixes[run] = sorting.AppendPrefixes(prefixes[run][:0], s.Key.In(blocks[run]))
		return prefixes[run], nil
	}
	var g sorting.Gatherer
	out, size := format.NewBatch(s.Schema), 0
	for picks, err := range sorting.Merge(blocks, s.Key, false, refill) {
		if err != nil {
			return err
		}
		from := 0 // the first pick that is not in out
		for i, p := range picks {
			if size += rowBytes(blocks[p.Batch], int(p.Row)); size >= blockBytes {
				g.Gather(out, blocks, picks[from:i+1])
				if err := cmp.Or(ctx.Err(), emit(out)); err != nil {
					return err
				}
				out.Reset(s.Schema)
				from, size = i+1, 0
			}
		}
		g.Gather(out, blocks, picks[from:])
	}
	if out.Len() == 0 {
		return nil
	}
	return cmp.Or(ctx.Err(), emit(out))
}
