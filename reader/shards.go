package reader

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/arrowfile"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/internal/shard/parquetfile"
	"github.com/sheaf/sheaf/storage"
)

// table is a table of the manifest, with a slot for each of its shards.
type table struct {
	format.Table
	starts []int64 // the first row of each shard, then the number of rows
	slots  []slot
}

func newTable(from format.Table) *table {
	t := &table{Table: from, starts: make([]int64, len(from.Shards)+1), slots: make([]slot, len(from.Shards))}
	for i := range from.Shards {
		t.starts[i+1] = t.starts[i] + from.Shards[i].Rows
	}
	return t
}

// slot holds a shard while it is open.
type slot struct {
	shard   atomic.Pointer[openShard]
	opening sync.Mutex
}

// openShard is closed when its slot and all its users have released it.
type openShard struct {
	shard.Reader
	file  *checksum.Shard
	bytes int64 // about the memory that it holds
	users atomic.Int32
}

func (o *openShard) acquire() bool {
	for {
		if n := o.users.Load(); n == 0 || o.users.CompareAndSwap(n, n+1) {
			return n != 0
		}
	}
}

func (o *openShard) release() error {
	if o.users.Add(-1) > 0 {
		return nil
	}
	return o.file.Close()
}

// withShard calls read with shard i of a table. Its error names the shard.
func (s *source) withShard(ctx context.Context, t *table, i int, read func(shard.Reader) error) (err error) {
	defer s.guard(&t.Shards[i], debug.SetPanicOnFault(true), &err)
	slot := &t.slots[i]
	o := slot.shard.Load()
	if o == nil || !o.acquire() {
		if o, err = s.fill(ctx, t, i); err != nil {
			return err
		}
	}
	defer o.release() //nolint:errcheck // The values are right whether or not the file closes.
	return read(o.Reader)
}

// guard is deferred around all use of a shard. It turns the fault from a mapped
// file that has shrunk, or any panic from decoding, into an error, and says in
// each error where it arose.
func (s *source) guard(entry *format.Shard, panickedOnFault bool, err *error) {
	debug.SetPanicOnFault(panickedOnFault)
	switch p := recover(); p.(type) {
	case nil:
	case interface{ Addr() uintptr }:
		*err = shard.Corruptf("the file was cut or became unreadable while it was open")
	default:
		*err = shard.Corruptf("decoding it failed: %v", p)
	}
	if *err == nil {
		return
	}
	advice := ""
	switch {
	case !errors.Is(*err, format.ErrCorrupt):
	case !entry.Adopted:
		advice = "; restore it from a copy, or convert the source again with --overwrite"
	case entry.Checksum != "":
		advice = "; restore it from a copy, or if it was rewritten on purpose run sheaf index again"
	default:
		advice = "; restore it from a copy"
	}
	*err = fmt.Errorf("%s: shard %s: %w%s", s.location, entry.Name, *err, advice)
}

// fill opens the shard of an empty slot, and acquires it.
func (s *source) fill(ctx context.Context, t *table, i int) (*openShard, error) {
	slot := &t.slots[i]
	slot.opening.Lock()
	defer slot.opening.Unlock()
	if o := slot.shard.Load(); o != nil && o.acquire() {
		return o, nil
	}
	file, err := s.openFile(ctx, &t.Shards[i], false)
	if err != nil {
		return nil, err
	}
	o := &openShard{file: file}
	o.users.Store(1)
	defer o.release() //nolint:errcheck // It closes the file only after another error.
	if o.Reader, err = s.openReader(ctx, file.File, t, &t.Shards[i]); err != nil {
		return nil, err
	}
	const fixedBytes, chunkBytes = 2 << 10, 96
	o.bytes = fixedBytes + chunkBytes*int64(len(o.Groups())*len(t.Schema)) + file.Footprint()
	o.users.Add(2) // for the slot and the caller
	slot.shard.Store(o)
	s.shards.add(slot)
	return o, nil
}

// openFile opens the bytes of a shard. One that is gone or different is damaged
// only if the manifest still lists it.
func (s *source) openFile(ctx context.Context, entry *format.Shard, fresh bool) (*checksum.Shard, error) {
	file, err := checksum.OpenShard(ctx, s.store, entry, fresh)
	if errors.Is(err, format.ErrCorrupt) && s.isReplaced(ctx) {
		return nil, fmt.Errorf("%w: the dataset was replaced after it was opened; open it again", storage.ErrChanged)
	}
	return file, err
}

// isReplaced reports whether the folder has a manifest that does not continue
// the one that was opened.
func (s *source) isReplaced(ctx context.Context) bool {
	now, err := readManifest(ctx, s.store)
	if err != nil {
		return false
	}
	// An append only adds shards, though it drops the shard of an empty dataset.
	old := s.manifest.Shards
	return len(now.Shards) < len(old) || !slices.EqualFunc(old, now.Shards[:len(old)], func(a, b format.Shard) bool {
		return a.Name == b.Name && a.Checksum == b.Checksum
	})
}

func (s *source) openReader(ctx context.Context, f *checksum.File, t *table, entry *format.Shard) (r shard.Reader, err error) {
	switch {
	case entry.Adopted:
		r, err = s.openAdopted(ctx, f, t, entry)
	case s.manifest.Format == format.Arrow:
		r, err = arrowfile.Open(ctx, f, t.Schema, s.budget)
	default:
		r, err = parquetfile.Open(ctx, f, t.Schema, s.budget)
	}
	if err != nil {
		return nil, err
	}
	if groups := r.Groups(); groups[len(groups)-1] != entry.Rows {
		return nil, shard.Corruptf("it has %d rows but the manifest says %d", groups[len(groups)-1], entry.Rows)
	}
	return r, nil
}

// A mapped shard holds no file descriptor, but up to two of the 65,530 mappings
// that Linux allows a process. So this limit is on all datasets together.
const maxOpenShards = 20_000

var allOpenShards atomic.Int64

// openShards bounds a dataset's open shards, by closing the oldest.
type openShards struct {
	mu    sync.Mutex
	slots []*slot
	free  int64 // bytes
}

func (q *openShards) add(s *slot) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.slots, q.free = append(q.slots, s), q.free-s.shard.Load().bytes
	allOpenShards.Add(1)
	for len(q.slots) > 1 && (q.free < 0 || allOpenShards.Load() > maxOpenShards) {
		_ = q.closeOldest() // Nothing was written, so nothing is lost.
	}
}

func (q *openShards) closeOldest() error {
	o := q.slots[0].shard.Swap(nil)
	q.slots, q.free = q.slots[1:], q.free+o.bytes
	allOpenShards.Add(-1)
	return o.release()
}

func (q *openShards) closeAll() (err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.slots) > 0 {
		err = errors.Join(err, q.closeOldest())
	}
	return err
}
