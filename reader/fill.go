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
	if flat, ok := p.Reader.(shard.FlatGatherer); ok && len(p.rows) > 0 && !d.remote {
		return d.fillInRuns(ctx, dst, p, flat)
	}
	var start time.Time
	for c := range d.columns {
		if d.remote {
			start = time.Now()
		}
		if err := p.read(ctx, &dst.Columns[c], &d.columns[c]); err != nil {
			return err
		}
		if d.remote && c+2 < len(d.columns) && time.Since(start) > roundTrip {
			return d.fillTogether(ctx, dst.Columns[c+1:], d.columns[c+1:], p)
		}
	}
	return nil
}

// fillInRuns gathers neighbouring flat columns in one go, as far as the rows are few.
func (d *Dataset) fillInRuns(ctx context.Context, dst *format.Batch, p portion, flat shard.FlatGatherer) (err error) {
	const mostValues = 128
	for c, end := 0, 0; err == nil && c < len(d.columns); c = end {
		limit := min(c+mostValues/len(p.rows), len(d.columns))
		for end < limit && !d.table.Schema[d.columns[end].Column].Type.IsNested() {
			end++
		}
		if end > c {
			err = flat.GatherFlat(ctx, dst.Columns[c:end], d.columns[c:end], p.rows)
		} else {
			end, err = c+1, p.read(ctx, &dst.Columns[c], &d.columns[c])
		}
	}
	return err
}

func (d *Dataset) fillTogether(ctx context.Context, dst []format.Column, paths []format.Path, p portion) error {
	const helpers = 63
	return d.spread(helpers, len(paths), func(i int) error {
		return shard.Guard(func() error { return p.read(ctx, &dst[i], &paths[i]) })
	})
}
