package reader

import (
	"context"
	"fmt"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/catalog"
	"github.com/sheaf/sheaf/internal/shard/foreign"
)

// SlowReads says why random reads of the dataset are slow, as in `a row of column
// "text" costs a page of about 1.0 MiB`, or returns "" if its layout suits them.
// Of files that another tool wrote, it looks at the largest.
func (d *Dataset) SlowReads(ctx context.Context) (why string, err error) {
	why, _, err = d.slowPages(ctx)
	return why, err
}

// SlowShuffle is like [Dataset.SlowReads], but also returns "" if the large pages fit
// well within the cache, so that a shuffled epoch decodes each only once.
func (d *Dataset) SlowShuffle(ctx context.Context) (why string, err error) {
	why, bytes, err := d.slowPages(ctx)
	if bytes < float64(d.cacheSize/2) { // The estimate is rough, and pages are not all that the cache holds.
		return "", err
	}
	return why, err
}

// slowPages returns what SlowReads does, and about the decoded size of the large pages.
func (d *Dataset) slowPages(ctx context.Context) (why string, bytes float64, err error) {
	if d.pair != nil {
		for _, side := range d.pair.sides {
			if side != nil && why == "" && err == nil {
				why, bytes, err = side.slowPages(ctx)
			}
		}
		return why, bytes, err
	}
	if d.table.Profile == format.Compact {
		const usualRatio = 3
		return "the compact profile has large pages", usualRatio * float64(d.table.Bytes()), nil
	}
	if !catalog.IsIndex(d.table.Manifest) {
		return "", 0, nil
	}
	shards, largest := d.table.Shards, 0
	for i := range shards {
		if shards[i].Bytes > shards[largest].Bytes {
			largest = i
		}
	}
	if err := d.begin(ctx); err != nil {
		return "", 0, err
	}
	defer d.end()
	var columns []int
	for _, p := range d.columns {
		columns = append(columns, p.Column)
	}
	var slow foreign.SlowPages
	err = d.withShard(ctx, d.table, largest, func(r shard.Reader) (err error) {
		slow, err = r.(*foreign.Reader).SlowPages(ctx, columns)
		return err
	})
	if err != nil || slow.Column == "" {
		return "", 0, err
	}
	why = fmt.Sprintf("a row of column %q costs a page of about %s", slow.Column, humanize.Size(slow.PageBytes))
	return why, slow.RowBytes * float64(d.Len()), nil
}
