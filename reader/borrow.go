package reader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
)

// Borrow is [Dataset.Take] without the copy, for ascending rows of a dataset whose one
// chosen column is a string or a binary. It calls use, in order, with the values of
// rows[first:first+len(values)]; a null is empty. use must not change them, and
// they are valid only on its goroutine and until it returns.
//
// The values lie in the mapped file if that is a local Parquet shard of the profile
// Fast. Others are copied, as Take would.
func (d *Dataset) Borrow(ctx context.Context, rows []int64, use func(first int, values [][]byte)) error {
	switch {
	case len(d.schema) != 1 || d.schema[0].Type != format.String && d.schema[0].Type != format.Binary:
		return fmt.Errorf("%s: Borrow needs one string or binary column, not (%s)", d.location, d.schema)
	case !slices.IsSorted(rows):
		return errors.New("the rows to borrow must ascend")
	}
	l := loans.Get().(*loan)
	defer loans.Put(l)
	l.values = slices.Grow(l.values[:0], len(rows))[:len(rows)]
	defer clear(l.values)
	lent, err := l.inPlace(ctx, d, rows, use)
	if err != nil || lent == len(rows) {
		return err
	}
	if err := d.Take(ctx, rows[lent:], &l.copies); err != nil {
		return err
	}
	for i := range rows[lent:] {
		l.values[i] = l.copies.Columns[0].Bytes(i)
	}
	use(lent, l.values[:len(rows)-lent])
	return nil
}

// loan is the working memory of one Borrow.
type loan struct {
	rows   []int64 // of one shard, counted from its start
	values [][]byte
	copies format.Batch
}

var loans = sync.Pool{New: func() any { return new(loan) }}

// inPlace lends rows shard by shard until one cannot, and returns how many it lent.
func (l *loan) inPlace(ctx context.Context, d *Dataset, rows []int64, use func(int, [][]byte)) (lent int, err error) {
	nested := d.table.Schema[d.columns[0].Column].Type.IsNested()
	if nested || d.pair != nil || d.Manifest().Profile != format.Fast || len(rows) == 0 || rows[0] < 0 ||
		rows[len(rows)-1] >= d.Len() {
		return 0, nil
	}
	if err := d.begin(ctx); err != nil {
		return 0, err
	}
	defer d.end()
	starts := d.table.starts
	for i, ok := 0, true; ok && err == nil && lent < len(rows); {
		i, l.rows = shard.GroupOf(starts, rows[lent], i), l.rows[:0]
		for j := lent; j < len(rows) && rows[j] < starts[i+1]; j++ {
			l.rows = append(l.rows, rows[j]-starts[i])
		}
		err = d.withShard(ctx, d.table, i, func(r shard.Reader) (err error) {
			var lender shard.Lender
			values := l.values[:len(l.rows)]
			if lender, ok = r.(shard.Lender); ok {
				ok, err = lender.Borrow(ctx, values, d.schema[0], d.columns[0].Column, l.rows)
			}
			if ok {
				use(lent, values)
				lent += len(values)
			}
			return err
		})
	}
	return lent, err
}
