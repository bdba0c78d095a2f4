// Package storage is the small interface between Sheaf and the place where a
// dataset lives.
//
// Local folders are built in. A program links another kind of location by
// importing its subpackage, so one that reads local files links no cloud SDK.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/sheaf/sheaf/internal/humanize"
)

// Store is a folder of files that are written once, whole. It is safe for
// concurrent use.
//
// Names are slash-separated and relative to the folder. Errors about a missing
// file wrap [io/fs.ErrNotExist].
type Store interface {
	// Open opens a file for reading.
	Open(ctx context.Context, name string) (File, error)
	// List returns the files at any depth below dir, which is "." for the whole
	// store, in name order. A folder that does not exist has none.
	List(ctx context.Context, dir string) ([]Entry, error)

	// Create starts a file, and any folders above it.
	Create(ctx context.Context, name string) (Upload, error)
	// Move gives files new names, replacing any files that have them. Each new
	// name shows the whole file or what it showed before, and all are durable
	// when Move returns.
	Move(ctx context.Context, moves ...Move) error
	// Remove deletes a file, and the folders below the store's own that this
	// leaves empty. A missing file is no error.
	Remove(ctx context.Context, name string) error
	// Lock takes the named lock, or fails at once with [ErrLocked]. The lock of a
	// process that died is free again.
	Lock(ctx context.Context, name string) (unlock func() error, err error)
}

// ErrLocked means that another writer holds a lock.
var ErrLocked = errors.New("another writer is at work")

// Entry is a file in a listing.
type Entry struct {
	Name string
	Size int64
}

// Move is a change of name.
type Move struct{ From, To string }

// File is an open file. It is safe for concurrent use, except for Close.
type File interface {
	// Size returns the length of the file.
	Size() int64
	// ReadAt fills p with the bytes at off, or fails.
	ReadAt(ctx context.Context, p []byte, off int64) error
	// Prefetch says that the ranges will be read soon, so that the file can
	// fetch them together. A failure is left for ReadAt to report.
	Prefetch(ctx context.Context, ranges ...Range)
	Close() error
}

// Range is a run of bytes in a file.
type Range struct{ Off, Len int64 }

// Mapper is a [File] that can be mapped into memory.
type Mapper interface {
	// Map returns the whole file, valid until Close. A mapped File holds no
	// descriptor. Reading the bytes faults if the file has shrunk. After an error,
	// ReadAt still works.
	Map() ([]byte, error)
}

// Upload is a file being written.
type Upload interface {
	io.Writer
	// Commit makes the file durable and then visible under its name, in one
	// step, replacing any file of that name.
	Commit() error
	// Abort discards the file. After Commit it does nothing.
	Abort()
}

// Opener returns the store at a URL.
type Opener func(ctx context.Context, url string) (Store, error)

var openers sync.Map // by scheme

// Register makes [Open] use open for the URLs of a scheme, such as "s3".
func Register(scheme string, open Opener) { openers.Store(scheme, open) }

// Open returns the store at a location: a local folder, which need not exist
// yet, or a URL of a registered scheme.
func Open(ctx context.Context, location string) (Store, error) {
	scheme, _, isURL := strings.Cut(location, "://")
	if !isURL {
		return Dir(location), nil
	}
	open, ok := openers.Load(strings.ToLower(scheme))
	if !ok {
		return nil, fmt.Errorf("%s: no storage for %s:// locations; use a folder, s3:// or http(s)://, "+
			"and in Go import that subpackage of storage", humanize.Location(location), scheme)
	}
	return open.(Opener)(ctx, location)
}

// ReadFile returns the whole of a file, which may hold at most limit bytes.
func ReadFile(ctx context.Context, s Store, name string, limit int64) ([]byte, error) {
	f, err := s.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if f.Size() > limit {
		return nil, fmt.Errorf("%s has %d bytes and the limit is %d", name, f.Size(), limit)
	}
	data := make([]byte, f.Size())
	if err := f.ReadAt(ctx, data, 0); err != nil {
		return nil, err
	}
	return data, nil
}

// WriteFile creates or replaces a file in one durable step.
func WriteFile(ctx context.Context, s Store, name string, data []byte) error {
	u, err := s.Create(ctx, name)
	if err != nil {
		return err
	}
	defer u.Abort()
	if _, err := u.Write(data); err != nil {
		return err
	}
	return u.Commit()
}
