// Package merge interleaves sorted datasets, or any sorted sequences, into one
// sorted run without reading far ahead.
//
// Package convert/merged stores such a run as a dataset, and package sample
// divides it into batches for ranks.
package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/sorting"
	"github.com/sheaf/sheaf/reader"
)

// ErrUnsorted means that a source was not in the order of its keys.
var ErrUnsorted = errors.New("not sorted")

// Options says how datasets are merged.
type Options struct {
	// By is the column in whose order, that of [format.Compare], each dataset is
	// stored. It need not be among the chosen columns. The default is the first
	// dataset's sort key.
	By string
	// Reverse reads each dataset backwards, so that the largest key comes first.
	// In both directions, ties go to the earlier dataset.
	Reverse bool
}

// Run is several datasets in merged order. It is safe for concurrent use, and
// valid until one of them is closed.
type Run struct {
	datasets []*reader.Dataset // the chosen columns, then the key if it is not one of them
	schema   format.Schema
	key      int
	reverse  bool
}

// New merges datasets that have one schema. It reads no rows.
func New(datasets []*reader.Dataset, opts Options) (*Run, error) {
	if err := kinds.Match(datasets); err != nil {
		return nil, err
	}
	first := datasets[0]
	if opts.By == "" {
		if opts.By = first.Manifest().SortKey; opts.By == "" {
			return nil, option.Errorf("%s has no sort key; name the column to merge by with {By}", first.Location())
		}
	}
	views, err := kinds.SelectEach(datasets, append(first.Schema().Names(), opts.By)...)
	if err != nil {
		return nil, err
	}
	key, err := views[0].Schema().Find(opts.By)
	if err != nil {
		return nil, err
	}
	if f := views[0].Schema()[key]; f.Type.IsNested() {
		return nil, fmt.Errorf("cannot merge by column %q, which is %s: lists and structs have no order", f.Name,
			f.Type)
	}
	return &Run{datasets: views, schema: first.Schema(), key: key, reverse: opts.Reverse}, nil
}

// Len returns the number of rows.
func (r *Run) Len() (n int64) {
	for _, ds := range r.datasets {
		n += ds.Len()
	}
	return n
}

// Schema returns the columns of the batches.
func (r *Run) Schema() format.Schema { return r.schema }

// Key returns the column that orders the rows.
func (r *Run) Key() format.Field { return r.datasets[0].Schema()[r.key] }

// Reversed reports whether the largest key comes first.
func (r *Run) Reversed() bool { return r.reverse }

// Datasets returns views of the merged datasets, with the columns of Schema and the key.
func (r *Run) Datasets() []*reader.Dataset { return slices.Clone(r.datasets) }

// Batch is some merged rows, and where each came from.
type Batch struct {
	format.Batch
	Datasets []int   // positions in the list given to [New]
	Rows     []int64 // row numbers in those datasets
}

// Scan yields all rows in order. A batch is valid until the next one. The loop
// ends after the first error, which wraps [ErrUnsorted] and names the dataset and
// row if a dataset turns out not to be sorted.
func (r *Run) Scan(ctx context.Context) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		if err := r.scan(ctx, func(b *Batch) bool { return yield(b, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func (r *Run) scan(ctx context.Context, yield func(*Batch) bool) error {
	chunks, firsts := make([]*format.Batch, len(r.datasets)), make([]int64, len(r.datasets))
	var sources []func() (*chunk, error, bool)
	for _, ds := range r.datasets {
		next, stop := iter.Pull2(r.chunks(ctx, ds))
		defer stop()
		sources = append(sources, next)
	}
	refill := func(i int) ([]uint64, error) {
		c, err, _ := sources[i]()
		if err != nil {
			return nil, err
		}
		chunks[i], firsts[i] = &c.rows, c.first
		return c.prefixes, nil
	}
	b, g := new(Batch), new(sorting.Gatherer)
	for picks, err := range sorting.Merge(chunks, format.Path{Column: r.key}, r.reverse, refill) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		b.Reset(r.schema)
		g.Gather(&b.Batch, chunks, picks)
		b.Datasets, b.Rows = b.Datasets[:0], b.Rows[:0]
		for _, p := range picks {
			b.Datasets, b.Rows = append(b.Datasets, int(p.Batch)), append(b.Rows, firsts[p.Batch]+int64(p.Row))
		}
		if !yield(b) {
			break
		}
	}
	return nil
}
