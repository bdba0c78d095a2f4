package reader

import (
	"context"
	"fmt"
	"iter"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/parallel"
	"github.com/sheaf/sheaf/internal/shard"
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
			return d.sliceShard(ctx, r, from-starts[i], min(to, starts[i+1])-starts[i], dst)
		})
		if err != nil {
			dst.Reset(d.schema)
			return err
		}
	}
	return nil
}

func (d *Dataset) sliceShard(ctx context.Context, r shard.Reader, from, to int64, dst *format.Batch) error {
	return d.fill(dst, func(dst *format.Column, column int) error { return r.Slice(ctx, dst, column, from, to) })
}

const (
	// scanBytes is the most stored bytes in a batch of a scan. Only row groups
	// from other tools are larger, and they are cut.
	scanBytes = 40 << 20
	// maxScanWorkers bounds a scan's memory. No consumer keeps up with more.
	maxScanWorkers = 8
)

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
			groups, err := d.groups(ctx, i)
			if err != nil {
				yield(rowRange{}, err)
				return
			}
			for rows := range cutGroups(groups, &d.table.Shards[i]) {
				if !yield(rowRange{start + rows.from, start + rows.to}, nil) {
					return
				}
			}
		}
	}
}

func (d *Dataset) groups(ctx context.Context, i int) (groups []int64, err error) {
	if err := d.begin(ctx); err != nil {
		return nil, err
	}
	defer d.end()
	err = d.withShard(ctx, d.table, i, func(r shard.Reader) error {
		groups = r.Groups()
		return nil
	})
	return groups, err
}

// cutGroups yields the rows of each of a shard's groups, in pieces if they are large.
func cutGroups(groups []int64, entry *format.Shard) iter.Seq[rowRange] {
	const maxRows = 1 << 20 // Repeated values take next to no stored bytes.
	step := entry.Rows
	if entry.Adopted {
		step = min(maxRows, 1+int64(float64(entry.Rows)*scanBytes/float64(entry.Bytes+1)))
	}
	return func(yield func(rowRange) bool) {
		for g, end := range groups[1:] {
			for from := groups[g]; from < end; from += step {
				if !yield(rowRange{from, min(from+step, end)}) {
					return
				}
			}
		}
	}
}
