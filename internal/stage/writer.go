package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"sort"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/parallel"
	"github.com/sheaf/sheaf/internal/shard"
)

// DefaultShardSize is the uncompressed size at which a shard ends.
const DefaultShardSize = 256 << 20

// groupsInFlight bounds the bytes of the row groups that wait or are being encoded.
const groupsInFlight = 128 << 20

// Sizes are the numeric options of a [Writer]. Zero means the default.
type Sizes struct {
	ShardSize int64
	Workers   int
}

// Resolve checks the sizes and fills in the defaults.
func (s Sizes) Resolve() (Sizes, error) {
	if s.ShardSize < 0 {
		return s, fmt.Errorf("the shard size is %d and cannot be negative", s.ShardSize)
	}
	if s.Workers < 0 {
		return s, fmt.Errorf("the number of workers is %d and cannot be negative", s.Workers)
	}
	return Sizes{cmp.Or(s.ShardSize, DefaultShardSize), cmp.Or(s.Workers, runtime.GOMAXPROCS(0))}, nil
}

// Writer cuts rows into row groups and shards, encodes the groups in parallel
// and stages the shards. The cuts depend on the rows alone, not on the batches
// that bring them. It is for one goroutine.
type Writer struct {
	folder *Folder
	draft  *format.Manifest
	sizes  Sizes
	tables map[string]*table

	ctx    context.Context
	cancel context.CancelCauseFunc
	steps  chan step
	done   chan struct{} // closed when no step is running and none will
}

// table is one table being written.
type table struct {
	name       string
	schema     format.Schema
	encoder    shard.Encoder
	groupLimit int64
	spare      chan *format.Batch // groups that have been encoded

	// The caller's goroutine owns these.
	group      *format.Batch
	groupBytes int64
	shardBytes int64 // the group's included

	// The goroutine that stores owns these.
	file   *shardFile
	shards []format.Shard
}

// step is one thing to do to the staged files. Steps are done in order.
type step struct {
	table *table
	rows  *format.Batch // a row group to encode into group
	group shard.Group
	count int // of rows
	bytes int64
	call  func() error // what to do, if there are no rows
}

func (s step) Weight() int64 { return s.bytes }

// NewWriter starts to add shards to the tables of draft, in f.Dir. The sizes
// must be resolved. The writer owns draft until Close or Abort.
func (f *Folder) NewWriter(ctx context.Context, draft *format.Manifest, sizes Sizes) *Writer {
	w := &Writer{folder: f, draft: draft, sizes: sizes, tables: map[string]*table{}, steps: make(chan step),
		done: make(chan struct{})}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	for name, t := range Tables(draft) {
		w.tables[name] = &table{
			name: name, schema: t.Schema, shards: t.Shards, encoder: newEncoder(draft, name),
			groupLimit: int64(shard.GroupBytes(t.Schema)), group: format.NewBatch(t.Schema),
			spare: make(chan *format.Batch, sizes.Workers+2),
		}
	}
	go w.run()
	return w
}

// Write adds a copy of rows [from, to) of b, which must be valid, to a table.
// If atCut is not nil it is called each time that a shard has been ended, with
// the first row that is not in it.
func (w *Writer) Write(name string, b *format.Batch, from, to int, atCut func(row int) error) error {
	t := w.tables[name]
	for from < to {
		shardRoom := w.sizes.ShardSize - t.shardBytes
		n := rowsThatFit(b, from, to, min(t.groupLimit-t.groupBytes, shardRoom))
		if n == 0 {
			next := int64(b.Size(from, from+1))
			switch {
			case next > format.MaxRowBytes:
				return fmt.Errorf("a row has %d bytes and the limit is %d; split its largest value over several rows",
					next, format.MaxRowBytes)
			case next > shardRoom && t.shardBytes > 0:
				if err := w.EndShard(name); err != nil {
					return err
				}
				if atCut != nil {
					if err := atCut(from); err != nil {
						return err
					}
				}
				continue
			case t.groupBytes > 0:
				if err := w.endGroup(t); err != nil {
					return err
				}
				continue
			}
			n = 1 // The row is larger than a group.
		}
		t.group.AppendRange(b, from, from+n)
		size := int64(b.Size(from, from+n))
		if full := min(t.groupLimit, w.sizes.ShardSize); t.groupBytes < full/16 && t.groupBytes+size >= full/16 {
			for i := range t.group.Columns {
				reserve(&t.group.Columns[i], float64(full)/float64(t.groupBytes+size))
			}
		}
		t.groupBytes += size
		t.shardBytes += size
		from += n
	}
	return context.Cause(w.ctx)
}

func rowsThatFit(b *format.Batch, from, to int, room int64) int {
	if int64(b.Size(from, to)) <= room {
		return to - from
	}
	return sort.Search(to-from, func(n int) bool { return int64(b.Size(from, from+n+1)) > room })
}

// reserve makes room for a column to grow by a factor. Growing by appends alone
// would leave several times its size as garbage, and so double the peak memory.
func reserve(c *format.Column, factor float64) {
	c.Data, c.Offsets = reserveSlice(c.Data, factor), reserveSlice(c.Offsets, factor)
	if c.Elems != nil {
		reserve(c.Elems, factor)
	}
}

func reserveSlice[T any](s []T, factor float64) []T {
	if need := int(float64(len(s)) * factor); need > cap(s) {
		return append(make([]T, 0, need+need/8), s...)
	}
	return s
}

func (w *Writer) endGroup(t *table) error {
	if t.groupBytes == 0 {
		return nil
	}
	if err := w.send(step{table: t, rows: t.group, count: t.group.Len(), bytes: t.groupBytes}); err != nil {
		return err
	}
	select {
	case t.group = <-t.spare:
		t.group.Reset(t.schema)
	default:
		t.group = format.NewBatch(t.schema)
	}
	t.groupBytes = 0
	return nil
}

// EndShard ends the shard that a table is in the middle of, if any.
func (w *Writer) EndShard(name string) error {
	t := w.tables[name]
	if t.shardBytes == 0 {
		return nil
	}
	if err := w.endGroup(t); err != nil {
		return err
	}
	t.shardBytes = 0
	return w.send(step{call: func() error {
		s, err := t.file.finish(w.ctx)
		if err == nil {
			t.file, t.shards = nil, append(t.shards, s)
			SetShards(w.draft, t.name, t.shards)
		}
		return err
	}})
}

// Checkpoint ends the shards of all tables. When they are durable, and before
// any later row is stored, it calls then on another goroutine, which may read
// the draft. An error from then fails the writer.
func (w *Writer) Checkpoint(then func() error) error {
	if err := w.endShards(); err != nil {
		return err
	}
	return w.send(step{call: then})
}

func (w *Writer) endShards() error {
	for name := range w.tables {
		if err := w.EndShard(name); err != nil {
			return err
		}
	}
	return nil
}

// Close ends all shards and waits until they are durable and listed in the draft.
func (w *Writer) Close() error {
	defer w.Abort()
	if err := w.endShards(); err != nil {
		return err
	}
	close(w.steps)
	<-w.done
	return context.Cause(w.ctx)
}

// Abort stops the writer and drops the shards that it has not finished.
func (w *Writer) Abort() {
	w.cancel(errors.New("the writer is closed"))
	<-w.done
}

func (w *Writer) send(s step) error {
	if w.ctx.Err() == nil {
		select {
		case w.steps <- s:
			return nil
		case <-w.ctx.Done():
		}
	}
	return context.Cause(w.ctx)
}

// run encodes the steps in parallel and stores them in order.
func (w *Writer) run() {
	defer close(w.done)
	steps := func(yield func(step, error) bool) {
		for {
			select {
			case s, ok := <-w.steps:
				if !ok || !yield(s, nil) {
					return
				}
			case <-w.ctx.Done():
				return
			}
		}
	}
	opts := parallel.Options{Workers: w.sizes.Workers, Items: w.sizes.Workers + 1, Bytes: groupsInFlight}
	for s, err := range parallel.Map(w.ctx, steps, opts, encode) {
		if err == nil {
			err = w.store(s)
		}
		if err != nil {
			w.cancel(err)
			break
		}
	}
	for _, t := range w.tables {
		if t.file != nil {
			t.file.upload.Abort()
		}
	}
}

func encode(_ context.Context, s step) (_ step, err error) {
	if s.rows == nil {
		return s, nil
	}
	s.group, err = s.table.encoder.Encode(s.rows)
	select {
	case s.table.spare <- s.rows:
	default:
	}
	s.rows = nil
	return s, err
}

func (w *Writer) store(s step) (err error) {
	if s.call != nil {
		return s.call()
	}
	defer s.group.Release()
	t := s.table
	if t.file == nil {
		name := path.Join(w.folder.Dir, shardName(t.name, len(t.shards), w.draft.Format))
		if t.file, err = createShard(w.ctx, w.folder.Store, name, t.encoder); err != nil {
			return err
		}
	}
	return t.file.add(s.group, s.count)
}
