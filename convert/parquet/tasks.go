package parquet

import (
	"context"
	"errors"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/storage"
)

// addTasks gives the job its inputs, and a task for each piece of each file.
func addTasks(ctx context.Context, req convert.Request, job *convert.Job, tables []*table) error {
	share := new(convert.Span)
	for _, t := range tables {
		for _, e := range t.files {
			in, err := identify(ctx, e)
			if err != nil {
				return err
			}
			if strings.Contains(e.Name, "=") {
				in.Name = path.Dir(e.Name)
			}
			job.Inputs, share.Total = append(job.Inputs, in), share.Total+e.Bytes
		}
	}
	share.From, share.To = req.Part.Share(share.Total)
	job.Span, job.Bytes = share, share.To-share.From
	const cacheBytes = 16 << 20 // for the pages that neighbouring tasks share
	pages := foreign.NewCache(cache.NewBudget(cacheBytes))
	pool := shard.NewPool(2) // Tasks start in order, so only the latest files need stay open.
	job.Close = func() error {
		if with := tables[0].with; with != nil {
			return errors.Join(with.Close(), pool.Close())
		}
		return pool.Close()
	}
	job.Tasks = func(yield func(convert.Task, error) bool) {
		left := *share // counted from the start of the next file
		for _, t := range tables {
			var first int64
			for _, e := range t.files {
				f := &file{Entry: e, table: t, first: first, pool: pool, pages: pages, skipErrors: req.SkipErrors &&
					t.side == ""}
				if first += e.Rows; !f.tasks(ctx, left, yield) {
					return
				}
				left.From, left.To = left.From-e.Bytes, left.To-e.Bytes
			}
		}
	}
	return nil
}

// file is what the tasks of one input file share.
type file struct {
	*foreign.Entry
	table      *table
	first      int64 // the number of its first row in the table
	pool       *shard.Pool
	slot       shard.Slot
	pages      *foreign.Cache
	skipErrors bool
}

// tasks yields those that start within a share of the file's bytes.
func (f *file) tasks(ctx context.Context, share convert.Span, yield func(convert.Task, error) bool) bool {
	mine := func(position int64) bool { // An empty file goes with the byte before it.
		position = min(position, f.Bytes-1)
		return share.From <= position && position < share.To || position < 0 && share.From == 0 && f.first == 0
	}
	if err := f.table.skipped[f.Entry]; err != nil {
		reject := func(_ context.Context, out *convert.Output) error { return out.Reject(f.Label, 0, reason(err)) }
		return !mine(0) || yield(convert.Task{Bytes: f.Bytes, Run: reject}, nil)
	}
	use := func(ctx context.Context, read func(shard.Reader) error) error {
		return f.pool.Use(&f.slot,
			func(h *shard.Handle) error { return f.Guard(func() error { return f.open(ctx, h) }) }, read)
	}
	position := func(row int64) int64 { return int64(float64(row) / float64(f.Rows) * float64(f.Bytes)) }
	columns := slices.Concat(f.table.columns, f.table.filtered)
	for i := 1; i < len(f.Cuts); i++ {
		if !mine(position(f.Cuts[i-1])) {
			continue
		}
		var pieces iter.Seq2[int64, int64]
		err := use(ctx, func(r shard.Reader) error {
			pieces = foreign.Pieces(ctx, r, columns, f.Cuts[i-1], f.Cuts[i])
			return nil
		})
		if err != nil {
			yield(convert.Task{}, err)
			return false
		}
		for from, to := range pieces {
			task := convert.Task{Bytes: position(to) - position(from), Run: func(ctx context.Context,
				out *convert.Output) error {
				return use(ctx, func(r shard.Reader) error { return f.copyRows(ctx, r, out, from, to) })
			}}
			if to-from < f.Cuts[i]-f.Cuts[i-1] {
				// It counts as read ahead, which is less than the memory.
				task.Memory = func() int64 { return 8 * foreign.PieceBytes }
			}
			if !yield(task, nil) {
				return false
			}
		}
	}
	return true
}

// reason returns an error's text without the file's name, which Guard puts first.
func reason(err error) string { return errors.Unwrap(err).Error() }

// copyRows adds rows [from, to) to out. If bad rows are to be skipped and there is
// one, it reads the rows again one by one.
func (f *file) copyRows(ctx context.Context, r shard.Reader, out *convert.Output, from, to int64) error {
	dst := out.Rows
	if f.table.side != "" {
		dst = out.Side(f.table.side)
	}
	read := func(from, to int64) error {
		before := dst.Len()
		err := f.Guard(func() error { return f.table.appendRows(ctx, dst, piece{r, f.first, from, to}) })
		if err != nil {
			dst.Truncate(before)
		}
		return err
	}
	err := read(from, to)
	if !f.skipErrors || !isBadInput(err) {
		return err
	}
	for row := from; row < to; row++ {
		if err = read(row, row+1); isBadInput(err) {
			err = out.Reject(f.Label, row+1, reason(err))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unmapped is a store whose files cannot be mapped. A Parquet page is read once,
// and in a mapping it would go on counting toward the memory of the process.
type unmapped struct{ storage.Store }

func (u unmapped) Open(ctx context.Context, name string) (storage.File, error) {
	f, err := u.Store.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return struct{ storage.File }{f}, nil
}

func (f *file) open(ctx context.Context, h *shard.Handle) error {
	store := f.Store
	// An indexed file stays mapped, or each read would check a whole large block again.
	if f.Format == format.Parquet && f.Sums == nil {
		store = unmapped{store}
	}
	src, err := checksum.OpenShard(ctx, store, &f.Shard, false)
	if err != nil {
		return err
	}
	h.File, h.Bytes = src, 1
	h.Reader, err = foreign.OpenReader(ctx, src, &f.Shard, f.table.layout.Schema, f.pages)
	return err
}
