package reader

import (
	"context"
	"fmt"
	"iter"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/parallel"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/foreign"
)

// Slice replaces the contents of dst with rows [from, to), as [Dataset.Take]
// would but faster.
func (d *Dataset) Slice(ctx context.Context, from, to int64, dst *format.Batch) error {
	if dst == nil {
		return errNilBatch
	}
	dst.Reset(d.schema)
	if from < 0 || to < from || to > d.Len() {
		return d.outOfRange(fmt.Sprintf("rows %d up to %d are", from, to))
	}
	if d.pair != nil {
		slice := func(side *Dataset, dst *format.Batch) error { return side.Slice(ctx, from, to, dst) }
		return d.pair.read(dst, slice, func(i int) int64 { return from + int64(i) })
	}
	if err := d.begin(ctx); err != nil {
		return err
	}
	defer d.end()
	starts := d.table.starts
	for i := 0; from < to; from = starts[i+1] {
		i = shard.GroupOf(starts, from, i)
		err := d.withShard(ctx, d.table, i, func(r shard.Reader) error {
			return d.fill(ctx, dst, portion{Reader: r, from: from - starts[i], to: min(to, starts[i+1]) - starts[i]})
		})
		if err != nil {
			dst.Reset(d.schema)
			return err
		}
	}
	return nil
}

// maxScanWorkers bounds a scan's memory. No consumer keeps up with more.
const maxScanWorkers = 8

type rowRange struct{ from, to int64 }

// Scan yields all rows in order, a row group at a time, decoding ahead on all
// cores. Each batch is valid until the next is yielded. An error ends the sequence.
func (d *Dataset) Scan(ctx context.Context) iter.Seq2[*format.Batch, error] {
	return func(yield func(*format.Batch, error) bool) {
		workers := min(d.workers, maxScanWorkers)
		opts := parallel.Options{Workers: workers, Items: workers + 1}
		free := make(chan *format.Batch, opts.Items+1)
		read := func(ctx context.Context, rows rowRange) (b *format.Batch, err error) {
			select {
			case b = <-free:
			default:
				b = new(format.Batch)
			}
			return b, d.Slice(ctx, rows.from, rows.to, b)
		}
		for b, err := range parallel.Map(ctx, d.scanRanges(ctx), opts, read) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(b, nil) {
				return
			}
			select {
			case free <- b:
			default:
			}
		}
	}
}

func (d *Dataset) scanRanges(ctx context.Context) iter.Seq2[rowRange, error] {
	return func(yield func(rowRange, error) bool) {
		for i, start := range d.table.starts[:len(d.table.Shards)] {
			var groups []int64
			err := d.inspect(ctx, i, func(r shard.Reader) { groups = r.Groups() })
			for g := 1; err == nil && g < len(groups); g++ {
				var pieces iter.Seq2[int64, int64]
				err = d.inspect(ctx, i, func(r shard.Reader) {
					pieces = foreign.Pieces(ctx, r, d.columns, groups[g-1], groups[g])
				})
				if err != nil {
					break
				}
				for from, to := range pieces {
					if !yield(rowRange{start + from, start + to}, nil) {
						return
					}
				}
			}
			if err != nil {
				yield(rowRange{}, err)
				return
			}
		}
	}
}

// inspect calls look with shard i.
func (d *Dataset) inspect(ctx context.Context, i int, look func(shard.Reader)) error {
	if err := d.begin(ctx); err != nil {
		return err
	}
	defer d.end()
	return d.withShard(ctx, d.table, i, func(r shard.Reader) error {
		look(r)
		return nil
	})
}
