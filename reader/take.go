package reader

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
)

// Row replaces the contents of dst with one row. Rows count from 0.
func (d *Dataset) Row(ctx context.Context, row int64, dst *format.Batch) error {
	return d.Take(ctx, []int64{row}, dst)
}

// Take replaces the contents of dst with the given rows, which may come in any
// order and may repeat. The values are copies, so they stay valid until dst is
// reused; once dst is large enough, nothing is allocated for a row. After an error
// dst is empty.
func (d *Dataset) Take(ctx context.Context, rows []int64, dst *format.Batch) error {
	if dst == nil {
		return errNilBatch
	}
	dst.Reset(d.schema)
	for _, row := range rows {
		if row < 0 || row >= d.Len() {
			return d.outOfRange(fmt.Sprint("row ", row, " is"))
		}
	}
	if d.pair != nil {
		take := func(side *Dataset, dst *format.Batch) error { return side.Take(ctx, rows, dst) }
		return d.pair.read(dst, take, func(i int) int64 { return rows[i] })
	}
	if err := d.begin(ctx); err != nil {
		return err
	}
	defer d.end()
	t := takes.Get().(*take)
	defer takes.Put(t)
	err := t.run(ctx, d, rows, dst)
	if err != nil {
		dst.Reset(d.schema)
	}
	return err
}

func (d *Dataset) outOfRange(subject string) error {
	if d.Len() == 0 {
		return fmt.Errorf("%s: %s out of range: the dataset has no rows", d.location, subject)
	}
	return fmt.Errorf("%s: %s out of range: the dataset has %d rows, numbered 0 to %d",
		d.location, subject, d.Len(), d.Len()-1)
}

// take is the working memory of one Take. Rows are read in ascending order, so
// that those of a page share one decode, and are then put in the caller's order.
type take struct {
	ordering
	parts []format.Batch // the rows that are read, in equal runs
}

var takes = sync.Pool{New: func() any { return new(take) }}

func (t *take) run(ctx context.Context, d *Dataset, rows []int64, dst *format.Batch) error {
	inOrder := t.sort(rows)
	n := len(t.rows)
	if n <= 1 && inOrder {
		return d.gather(ctx, t.rows, dst)
	}
	helpers, size := d.share(n)
	parts := (n + size - 1) / size
	t.parts = slices.Grow(t.parts[:0], parts)[:parts]
	if parts == 1 && inOrder {
		return d.timedGather(ctx, t.rows, dst)
	}
	if parts == 1 {
		t.parts[0].Reset(d.schema)
		err := d.timedGather(ctx, t.rows, &t.parts[0])
		if err == nil {
			dst.AppendRows(&t.parts[0], t.places)
		}
		return err
	}
	err := d.spread(helpers, parts, func(i int) error {
		t.parts[i].Reset(d.schema)
		return d.timedGather(ctx, t.rows[i*size:min(n, (i+1)*size)], &t.parts[i])
	})
	if err != nil {
		return err
	}
	for c := range dst.Columns {
		t.merge(&dst.Columns[c], c, size)
	}
	return nil
}

// merge appends column c of the parts, which have size rows each, to dst in the caller's order.
func (t *take) merge(dst *format.Column, c, size int) {
	const shortValue = 256 // Copying these twice, in runs, is quicker than once, one by one.
	all := &t.parts[0].Columns[c]
	if all.Size(0, size) > size*shortValue {
		for _, place := range t.places {
			dst.AppendRange(&t.parts[place/size].Columns[c], place%size, place%size+1)
		}
		return
	}
	for _, part := range t.parts[1:] {
		all.AppendRange(&part.Columns[c], 0, part.Columns[c].Len())
	}
	dst.AppendRows(all, t.places)
}

// Waking another core takes tens of microseconds, so a batch is shared only if it
// takes longer than worthSharing, in parts that take at least shortestPart.
const (
	worthSharing   = 150 * time.Microsecond
	shortestPart   = 40 * time.Microsecond
	partsPerWorker = 4
)

// share returns how many idle workers should help with n rows, and in parts of
// how many rows.
func (d *Dataset) share(n int) (helpers, size int) {
	helpers = d.idle()
	rowTime := time.Duration(d.rowNanos.Load())
	if rowTime == 0 { // The first read has shards to open.
		rowTime = shortestPart
	}
	total := time.Duration(n) * rowTime
	// The cache answers, so more workers than cores gain nothing.
	if d.remote && d.rowNanos.Load() != 0 && rowTime < shortestPart {
		helpers = min(helpers, max(0, runtime.GOMAXPROCS(0)-int(d.busy.Load())))
	}
	if helpers == 0 || total < worthSharing {
		return 0, n
	}
	parts := min(int(total/shortestPart), partsPerWorker*(helpers+1))
	return helpers, (n + parts - 1) / parts
}

// timedGather is gather, and updates the estimate of a row's time.
func (d *Dataset) timedGather(ctx context.Context, rows []int64, dst *format.Batch) error {
	start, n := time.Now(), int64(len(rows))
	err := d.gather(ctx, rows, dst)
	nanos := int64(time.Since(start))/n + 1
	if old := d.rowNanos.Load(); old != 0 && nanos > old {
		nanos = old + min(old, nanos-old)/4 + 1 // One slow read may be an accident.
	}
	d.rowNanos.Store(nanos)
	return err
}

// gather appends ascending rows to dst. It overwrites rows.
func (d *Dataset) gather(ctx context.Context, rows []int64, dst *format.Batch) error {
	starts := d.table.starts
	for i := 0; len(rows) > 0; {
		i = shard.GroupOf(starts, rows[0], i)
		n := 0
		for ; n < len(rows) && rows[n] < starts[i+1]; n++ {
			rows[n] -= starts[i]
		}
		err := d.withShard(ctx, d.table, i, func(r shard.Reader) error {
			return d.fill(ctx, dst, portion{Reader: r, rows: rows[:n]})
		})
		if err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}
