package extsort

import (
	"context"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/storage"
)

// Groups collects rows whose first column, an int32 from 0, numbers their group. After
// [Groups.Finish] any number of goroutines may read groups, in any order.
type Groups struct {
	sorter *Sorter
	runs   []Run

	all    Run
	file   storage.File
	starts []int64 // in the file, of each group up to the last that has rows
}

// NewGroups returns an empty collection. It ignores the options' Key.
func NewGroups(opts Options) *Groups {
	opts.Key = format.Path{Field: opts.Schema[0]}
	return &Groups{sorter: New(opts)}
}

// Add keeps a copy of b.
func (g *Groups) Add(ctx context.Context, b *format.Batch) error {
	if g.sorter.Add(b, b.Len()); !g.sorter.Full() {
		return nil
	}
	return g.spill(ctx)
}

func (g *Groups) spill(ctx context.Context) error {
	run, err := g.sorter.Spill(ctx, len(g.runs))
	g.runs = append(g.runs, run)
	return err
}

// Finish merges the rows into one run, no block of which holds two groups.
func (g *Groups) Finish(ctx context.Context) (err error) {
	s := g.sorter
	if err := g.spill(ctx); err != nil {
		return err
	}
	var (
		part    format.Batch
		block   []byte
		written int64
	)
	g.all, err = s.writeRun(ctx, s.Dir+"/groups", func(write func([]byte) error) error {
		return s.Merge(ctx, g.runs, func(b *format.Batch) error {
			groups := format.Values[int32](&b.Columns[0])
			for from, to := 0, 0; from < len(groups); from = to {
				for to < len(groups) && groups[to] == groups[from] {
					to++
				}
				for len(g.starts) <= int(groups[from]) {
					g.starts = append(g.starts, written)
				}
				part.Reset(s.Schema)
				part.AppendRange(b, from, to)
				block = encodeBlock(block, &part)
				if err := write(block); err != nil {
					return err
				}
				written += int64(len(block))
			}
			return nil
		})
	})
	for i := 0; err == nil && i < len(g.runs); i++ {
		err = s.Store.Remove(ctx, g.runs[i].Name)
	}
	if g.starts = append(g.starts, written); err == nil {
		g.file, err = s.Store.Open(ctx, g.all.Name)
	}
	return err
}

// Has reports whether a group has rows.
func (g *Groups) Has(group int) bool {
	return group+1 < len(g.starts) && g.starts[group] < g.starts[group+1]
}

// Read returns the rows of a group, in the order in which they were added.
func (g *Groups) Read(ctx context.Context, group int) (*format.Batch, error) {
	rows := format.NewBatch(g.sorter.Schema)
	if !g.Has(group) {
		return rows, nil
	}
	var block format.Batch
	var buf []byte
	for r := (runReader{g.all, g.file, g.starts[group]}); r.offset < g.starts[group+1]; {
		block.Reset(g.sorter.Schema)
		if err := r.next(ctx, &block, &buf); err != nil {
			return nil, err
		}
		rows.AppendRange(&block, 0, block.Len())
	}
	return rows, nil
}

// Close closes the file, which stays in the store.
func (g *Groups) Close() error {
	if g.file == nil {
		return nil
	}
	return g.file.Close()
}
