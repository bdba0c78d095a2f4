package convert_test

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sheaf/sheaf/storage"
)

// bucket is a store in memory, in which thousands of runs take no time to sync.
type bucket struct {
	mu    sync.Mutex
	files map[string]string
}

func newBucket(files map[string]string) *bucket {
	b := &bucket{files: map[string]string{}}
	maps.Copy(b.files, files)
	return b
}

func (b *bucket) Open(_ context.Context, name string) (storage.File, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	data, ok := b.files[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return object(data), nil
}

func (b *bucket) List(_ context.Context, dir string) (entries []storage.Entry, _ error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		if dir == "." || strings.HasPrefix(name, dir+"/") {
			entries = append(entries, storage.Entry{Name: name, Size: int64(len(b.files[name]))})
		}
	}
	return entries, nil
}

func (b *bucket) Create(_ context.Context, name string) (storage.Upload, error) {
	return &upload{bucket: b, name: name}, nil
}

func (b *bucket) Move(ctx context.Context, moves ...storage.Move) error {
	return copying{b}.Move(ctx, moves...)
}

func (b *bucket) Remove(_ context.Context, name string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.files, name)
	return nil
}

func (b *bucket) Lock(context.Context, string) (func() error, error) {
	return func() error { return nil }, nil
}

type object string

func (o object) Size() int64                                { return int64(len(o)) }
func (o object) Prefetch(context.Context, ...storage.Range) {}
func (o object) Close() error                               { return nil }

func (o object) ReadAt(_ context.Context, p []byte, off int64) error {
	if off > o.Size() || copy(p, o[off:]) < len(p) {
		return io.ErrUnexpectedEOF
	}
	return nil
}

type upload struct {
	bytes.Buffer
	bucket *bucket
	name   string
}

func (u *upload) Abort() {}

func (u *upload) Commit() error {
	u.bucket.mu.Lock()
	defer u.bucket.mu.Unlock()
	u.bucket.files[u.name] = u.String()
	return nil
}

// copying moves files as an object store does: in no order, by a copy and a
// removal that can each fail.
type copying struct{ storage.Store }

func (c copying) Move(ctx context.Context, moves ...storage.Move) error {
	for _, m := range slices.Backward(moves) {
		data, err := storage.ReadFile(ctx, c.Store, m.From, 1<<20)
		if err == nil {
			err = storage.WriteFile(ctx, c.Store, m.To, data)
		}
		if err == nil {
			err = c.Remove(ctx, m.From)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
