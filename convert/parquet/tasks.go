package parquet

import (
	"context"
	"errors"
	"path"
	"strings"
	"sync"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/storage"
)

// addTasks gives the job its inputs, and a task for each piece of each file.
func addTasks(job *convert.Job, tables []*table, skipErrors bool) {
	for _, t := range tables {
		for _, e := range t.files {
			in := convert.Input{Path: localPath(e)}
			if strings.Contains(e.Name, "=") {
				in.Name = path.Dir(e.Name)
			}
			job.Inputs, job.Bytes = append(job.Inputs, in), job.Bytes+e.Bytes
		}
	}
	const cacheBytes = 16 << 20 // for the pages that neighbouring tasks share
	files := &openFiles{cache: foreign.NewCache(cache.NewBudget(cacheBytes)), open: map[*foreign.Entry]*openFile{}}
	job.Close = files.close
	job.Tasks = func(yield func(convert.Task, error) bool) {
		for _, t := range tables {
			for _, e := range t.files {
				if err := t.skipped[e]; err != nil {
					reject := func(_ context.Context, out *convert.Output) error { return out.Reject(e.Label, 0, reason(err)) }
					if !yield(convert.Task{Bytes: e.Bytes, Run: reject}, nil) {
						return
					}
				}
				position := func(row int64) int64 { return int64(float64(row) / float64(e.Rows) * float64(e.Bytes)) }
				for i := 1; i < len(e.Cuts); i++ {
					p := piece{files, t, e, e.Cuts[i-1], e.Cuts[i], skipErrors && t.side == ""}
					if !yield(convert.Task{Bytes: position(p.to) - position(p.from), Run: p.run}, nil) {
						return
					}
				}
			}
		}
	}
}

// reason returns an error's text without the file's name, which Guard puts first.
func reason(err error) string { return errors.Unwrap(err).Error() }

// A piece is the rows from up to to of a file.
type piece struct {
	files      *openFiles
	table      *table
	entry      *foreign.Entry
	from, to   int64
	skipErrors bool
}

func (p piece) run(ctx context.Context, out *convert.Output) error {
	dst := out.Rows
	if p.table.side != "" {
		dst = out.Side(p.table.side)
	}
	f := p.files.acquire(p.entry)
	defer p.files.release(f)
	read := func(from, to int64) error {
		before := dst.Len()
		err := p.entry.Guard(func() error { return f.read(ctx, p, dst, from, to) })
		if err != nil {
			dst.Truncate(before)
		}
		return err
	}
	err := read(p.from, p.to)
	if !p.skipErrors || !isBadInput(err) {
		return err
	}
	for row := p.from; row < p.to; row++ {
		if err = read(row, row+1); isBadInput(err) {
			err = out.Reject(p.entry.Label, row+1, reason(err))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// openFiles lets the tasks of a file share it. It keeps the files that tasks are
// using, and the one that was used last.
type openFiles struct {
	cache *foreign.Cache

	mu   sync.Mutex
	open map[*foreign.Entry]*openFile
	last *openFile // counts as a user
}

type openFile struct {
	entry *foreign.Entry
	users int

	opening sync.Mutex
	src     *checksum.Shard
	reader  *foreign.Reader
}

func (o *openFiles) acquire(e *foreign.Entry) *openFile {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.open[e] == nil {
		o.open[e] = &openFile{entry: e}
	}
	o.open[e].users++
	return o.open[e]
}

// release makes f the file that was used last, in place of the one before.
func (o *openFiles) release(f *openFile) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if f, o.last = o.last, f; f == nil {
		return
	}
	if f.users--; f.users == 0 {
		delete(o.open, f.entry)
		if f.src != nil {
			_ = f.src.Close() // Nothing was written, so nothing is lost.
		}
	}
}

func (o *openFiles) close() error {
	o.release(nil)
	return nil
}

func (f *openFile) read(ctx context.Context, p piece, dst *format.Batch, from, to int64) error {
	if err := f.open(ctx, p); err != nil {
		return err
	}
	for i := range dst.Columns {
		if err := f.reader.Slice(ctx, &dst.Columns[i], i, from, to); err != nil {
			return err
		}
	}
	return nil
}

// unmapped hides that files can be mapped. A Parquet page is read once, and in a
// mapping it would go on counting toward the memory of the process.
type unmapped struct{ storage.Store }

func (u unmapped) Open(ctx context.Context, name string) (storage.File, error) {
	f, err := u.Store.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return struct{ storage.File }{f}, nil
}

func (f *openFile) open(ctx context.Context, p piece) (err error) {
	f.opening.Lock()
	defer f.opening.Unlock()
	if f.reader != nil {
		return nil
	}
	if f.src == nil {
		store := f.entry.Store
		if f.entry.Format == format.Parquet && f.entry.Sums == nil { // Unmapped, each read would check a whole coarse block.
			store = unmapped{store}
		}
		if f.src, err = checksum.OpenShard(ctx, store, &f.entry.Shard, false); err != nil {
			return err
		}
	}
	file, err := foreign.Open(ctx, f.src, p.files.cache)
	if err != nil {
		return err
	}
	if file.Rows() != f.entry.Rows {
		return errors.New("the file has changed during the conversion")
	}
	f.reader, err = file.Reader(f.entry.Name, p.table.schema)
	return err
}
