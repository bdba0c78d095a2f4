// Package measure times reads and sums up the values that they give. It must also
// build against the last release, as must package workload.
package measure

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sheaf/sheaf/bench/workload"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
)

// These are as in the scripts of bench/peers.
const (
	WarmTime    = time.Second
	checkedRows = 1024
)

// Takes is a run of random reads.
type Takes struct {
	Rows           []int64
	Batch, Callers int // each caller reads a share of the batches
}

// Warm reads other rows, in batches of the same size, for WarmTime.
func (t Takes) Warm(ctx context.Context, ds *reader.Dataset) (err error) {
	for start, seed := time.Now(), uint64(3); err == nil && time.Since(start) < WarmTime; seed++ {
		err = t.read(ctx, ds, workload.Rows(16*t.Batch, ds.Len(), seed))
	}
	return err
}

// Time reads the rows and returns the seconds that each took.
func (t Takes) Time(ctx context.Context, ds *reader.Dataset) (float64, error) {
	var group errgroup.Group
	start := time.Now()
	for share := range slices.Chunk(t.Rows, len(t.Rows)/t.Callers) {
		group.Go(func() error { return t.read(ctx, ds, share) })
	}
	err := group.Wait()
	return time.Since(start).Seconds() / float64(len(t.Rows)), err
}

// Digest returns the [Digest] of the first rows.
func (t Takes) Digest(ctx context.Context, ds *reader.Dataset) (string, error) {
	var b format.Batch
	err := ds.Take(ctx, t.Rows[:min(checkedRows, len(t.Rows))], &b)
	return Digest(&b), err
}

func (t Takes) read(ctx context.Context, ds *reader.Dataset, rows []int64) error {
	var b format.Batch
	for batch := range slices.Chunk(rows, t.Batch) {
		if err := ds.Take(ctx, batch, &b); err != nil {
			return err
		}
	}
	return nil
}
