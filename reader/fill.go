package reader

import (
	"context"
	"time"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
)

// portion is some rows of a shard: those that are listed, or else [from, to).
type portion struct {
	shard.Reader
	rows     []int64
	from, to int64
}

// read appends to dst the portion's values at a path.
func (p portion) read(ctx context.Context, dst *format.Column, path *format.Path) error {
	return path.Fill(dst, func(pruned *format.Column) error {
		if p.rows != nil {
			return p.Gather(ctx, pruned, path.Column, p.rows)
		}
		return p.Slice(ctx, pruned, path.Column, p.from, p.to)
	})
}

// roundTrip is about the least time that it takes to ask a server.
const roundTrip = time.Millisecond

// fill appends a portion to each column of dst. Once a column has had to wait for a
// server, the others are read at the same time, so that they wait together.
func (d *Dataset) fill(ctx context.Context, dst *format.Batch, p portion) error {
	var start time.Time
	flat, _ := p.Reader.(shard.FlatGatherer)
	for c := 0; c < len(d.columns); c++ {
		if d.remote {
			start = time.Now()
		}
		var err error
		if n := d.flatRun(c, len(p.rows)); flat != nil && n > 1 {
			err = flat.GatherFlat(ctx, dst.Columns[c:c+n], d.columns[c:c+n], p.rows)
			c += n - 1
		} else {
			err = p.read(ctx, &dst.Columns[c], &d.columns[c])
		}
		if err != nil {
			return err
		}
		if d.remote && c+2 < len(d.columns) && time.Since(start) > roundTrip {
			return d.fillTogether(ctx, dst.Columns[c+1:], d.columns[c+1:], p)
		}
	}
	return nil
}

// flatRun returns how many columns, from number c on, are worth gathering in one go for that many rows.
func (d *Dataset) flatRun(c, rows int) (n int) {
	const mostValues = 128
	for _, path := range d.columns[c:] {
		if rows == 0 || d.remote || (n+1)*rows > mostValues || d.table.Schema[path.Column].Type.IsNested() {
			break
		}
		n++
	}
	return n
}

func (d *Dataset) fillTogether(ctx context.Context, dst []format.Column, paths []format.Path, p portion) error {
	const helpers = 63
	return d.spread(helpers, len(paths), func(i int) error {
		return shard.Guard(func() error { return p.read(ctx, &dst[i], &paths[i]) })
	})
}
