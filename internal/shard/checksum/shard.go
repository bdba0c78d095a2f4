package checksum

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/storage"
)

// Shard is an open shard of a dataset, with its table.
type Shard struct {
	*File
	files []storage.File
}

// OpenShard opens a shard and checks its size and its table against the
// manifest's entry. An entry without a checksum opens unchecked. If fresh is
// set, the table does not come from a cache.
//
// The caller guards against the faults of a mapped file.
func OpenShard(ctx context.Context, store storage.Store, entry *format.Shard, fresh bool) (_ *Shard, err error) {
	s := new(Shard)
	opened := false
	defer func() { // This also runs on a fault.
		if !opened {
			_ = s.Close()
		}
	}()
	src, err := s.open(ctx, store, entry.Name, "the file")
	if err != nil {
		return nil, err
	}
	if src.Size() != entry.Bytes {
		return nil, fmt.Errorf("%w: it has %d bytes but the manifest says %d",
			format.ErrCorrupt, src.Size(), entry.Bytes)
	}
	table := entry.Sums // The manifest's own checksum covers it.
	if table == nil && entry.Checksum != "" {
		if table, err = s.readTable(ctx, store, entry, fresh); err != nil {
			return nil, err
		}
	}
	if s.File, err = Open(src, table); err != nil {
		return nil, err
	}
	opened = true
	return s, nil
}

func (s *Shard) open(ctx context.Context, store storage.Store, name, what string) (storage.File, error) {
	f, err := store.Open(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s is missing", format.ErrCorrupt, what)
	} else if err != nil {
		return nil, err
	}
	s.files = append(s.files, f)
	return f, nil
}

// smallTable is the size up to which a table is read, to save a mapping.
const smallTable = 4 << 10

func (s *Shard) readTable(ctx context.Context, store storage.Store, entry *format.Shard, fresh bool) ([]byte, error) {
	var table []byte
	name := Name(entry.Name)
	f, err := s.open(ctx, store, name, name)
	if err != nil {
		return nil, err
	}
	errMismatch := func() error { return fmt.Errorf("%w: %s does not match the manifest", format.ErrCorrupt, name) }
	check := func() error {
		if Digest(table) != entry.Checksum {
			return errMismatch()
		}
		return nil
	}
	whole := storage.Range{Len: f.Size()}
	if whole.Len > entry.Bytes+8 {
		return nil, errMismatch()
	}
	if mapper, ok := f.(storage.Mapper); ok && whole.Len > smallTable {
		if table, err = mapper.Map(); err == nil {
			f.Prefetch(ctx, whole)
			return table, check()
		}
	}
	if cached, ok := f.(storage.Cached); ok && fresh {
		cached.Forget(whole)
	}
	table = make([]byte, whole.Len)
	err = readChecked(ctx, f, table, 0, check)
	s.files = s.files[:len(s.files)-1]
	return table, errors.Join(err, f.Close())
}

// Close releases the shard. Bytes that it gave out are no longer valid.
func (s *Shard) Close() (err error) {
	for _, f := range s.files {
		err = errors.Join(err, f.Close())
	}
	s.files = nil
	return err
}

// Footprint returns about the bytes of memory that the shard holds, mappings aside.
func (s *Shard) Footprint() int64 {
	n := 4 * len(s.checked)
	if len(s.files) == 1 {
		n += len(s.sums)
	}
	return int64(n)
}
