// Package merge interleaves sorted datasets, or any sorted sequences, into one
// sorted run without reading far ahead.
//
// Package convert/merged stores such a run as a dataset, and package sample deals
// it to ranks in batches.
package merge

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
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
	if f := views[0].Schema()[key]; f.Type.IsList() {
		return nil, fmt.Errorf("cannot merge by column %q, which is %s: lists have no order", f.Name, f.Type)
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

// A batch is cut at this many rows, so that its columns stay in the processor's cache.
const batchRows = 4096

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
	cursors := make([]cursor, len(r.datasets))
	t := newTournament(len(cursors), func(a, b int) int { return r.compare(&cursors[a], &cursors[b]) })
	refill := func(i int) error {
		c := &cursors[i]
		chunk, err, ok := c.next()
		if !ok || err != nil {
			t.end(i)
			return err
		}
		c.chunk, c.used, c.at, t.keys[i] = chunk, 0, 0, chunk.prefixes[0]
		return nil
	}
	for i, ds := range r.datasets {
		next, stop := iter.Pull2(r.chunks(ctx, ds))
		defer stop()
		cursors[i].next = next
		if err := refill(i); err != nil {
			return err
		}
	}

	var g gatherer
	for i := t.start(); !t.ended[i]; i = t.next() {
		c := &cursors[i]
		g.batch.Datasets = append(g.batch.Datasets, i)
		c.at++
		spent := c.at == len(c.prefixes)
		if spent || len(g.batch.Datasets) == batchRows {
			if err := ctx.Err(); err != nil || !yield(g.gather(r.schema, cursors)) {
				return err
			}
			g.batch.Datasets = g.batch.Datasets[:0]
		}
		if !spent {
			t.keys[i] = c.prefixes[c.at]
		} else if err := refill(i); err != nil {
			return err
		}
	}
	return nil
}

// cursor is the place that a scan has reached in one dataset. It counts the rows
// of a chunk in the order of the merge.
type cursor struct {
	*chunk
	next func() (*chunk, error, bool)
	used int // rows already in a batch
	at   int // rows already merged
}

// compare orders the next rows of two cursors whose prefixes are equal.
func (r *Run) compare(a, b *cursor) int {
	order := format.Compare(&a.rows.Columns[r.key], a.index(a.at), &b.rows.Columns[r.key], b.index(b.at))
	if r.reverse {
		return -order
	}
	return order
}

// gatherer makes batches, reusing its memory.
type gatherer struct {
	batch  Batch
	joined format.Column // the values that each cursor gives to the batch, end to end
	picks  []int         // for each row of the batch, its place in joined
	shifts []int         // for each cursor, from an index in its chunk to a place in joined
	ranges [][2]int      // for each cursor, the indexes in its chunk that it gives
}

// gather fills the batch with the rows that are merged but not yet used.
func (g *gatherer) gather(schema format.Schema, cursors []cursor) *Batch {
	g.shifts, g.ranges = g.shifts[:0], g.ranges[:0]
	joined := 0
	for i := range cursors {
		var from, to int
		if c := &cursors[i]; c.used < c.at {
			first, last := c.index(c.used), c.index(c.at-1)
			from, to = min(first, last), max(first, last)+1
		}
		g.shifts, g.ranges = append(g.shifts, joined-from), append(g.ranges, [2]int{from, to})
		joined += to - from
	}

	b := &g.batch
	b.Rows, g.picks = b.Rows[:0], g.picks[:0]
	for _, i := range b.Datasets {
		c := &cursors[i]
		index := c.index(c.used)
		c.used++
		b.Rows, g.picks = append(b.Rows, c.first+int64(index)), append(g.picks, index+g.shifts[i])
	}

	b.Reset(schema)
	for column, field := range schema {
		g.joined.Reset(field)
		for i, r := range g.ranges {
			if r[0] < r[1] {
				g.joined.AppendRange(&cursors[i].rows.Columns[column], r[0], r[1])
			}
		}
		b.Columns[column].AppendRows(&g.joined, g.picks)
	}
	return b
}
