package reader

import (
	"context"
	"fmt"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/foreign"
)

// SlowReads says why random reads of the dataset are slow, as in `a row of column
// "text" costs a page of about 1.0 MiB`, or returns "" if its layout suits them.
// Of files that another tool wrote, it looks at the largest.
func (d *Dataset) SlowReads(ctx context.Context) (why string, err error) {
	if d.table.Profile == format.Compact {
		return "the compact profile has large pages", nil
	}
	shards, largest := d.table.Shards, 0
	if len(shards) == 0 {
		return "", nil
	}
	for i := range shards {
		if shards[i].Bytes > shards[largest].Bytes {
			largest = i
		}
	}
	if !shards[largest].Adopted {
		return "", nil
	}
	if err := d.begin(ctx); err != nil {
		return "", err
	}
	defer d.end()
	err = d.withShard(ctx, d.table, largest, func(r shard.Reader) error {
		column, bytes, err := r.(*foreign.Reader).SlowPages(ctx)
		if column != "" {
			why = fmt.Sprintf("a row of column %q costs a page of about %s", column, humanize.Size(bytes))
		}
		return err
	})
	return why, err
}
