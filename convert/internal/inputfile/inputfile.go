// Package inputfile opens the inputs of a conversion by their paths, be they on disk or on a server.
package inputfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/sheaf/sheaf/storage"
)

// File is an open input.
type File interface {
	io.ReadSeekCloser
	io.ReaderAt
}

// Info describes an input.
type Info struct {
	Size           int64
	Regular, IsDir bool
	Modified       int64 // in nanoseconds
	// Stamp, for a remote file, is what its server says to tell its content from any other.
	Stamp string
}

// remote is a file that a run has opened on a server. Reads end with the run's context.
type remote struct {
	storage.File
	ctx   context.Context
	stamp string
}

var (
	remotes sync.Map // from path to *remote
	adopted atomic.Int64
)

// Adopt returns a path under which this package finds a remote file, until [Release].
func Adopt(ctx context.Context, f storage.File, shown string) (path string, err error) {
	stamp, err := Stamp(ctx, f)
	if err != nil {
		return "", errors.Join(err, f.Close())
	}
	path = fmt.Sprintf("%s#%d", shown, adopted.Add(1))
	remotes.Store(path, &remote{f, ctx, stamp})
	return path, nil
}

// Stamp returns the version that a server gives for a file or, failing that, the file's first and last bytes.
func Stamp(ctx context.Context, f storage.File) (string, error) {
	if v, ok := f.(interface{ Version() string }); ok && v.Version() != "" {
		return v.Version(), nil
	}
	n := min(f.Size(), 4<<10)
	ends := make([]byte, 2*n)
	err := errors.Join(f.ReadAt(ctx, ends[:n], 0), f.ReadAt(ctx, ends[n:], f.Size()-n))
	return "ends " + string(ends), err
}

// Release closes the file that has a path from [Adopt]. It ignores other paths.
func Release(path string) {
	if r, ok := remotes.LoadAndDelete(path); ok {
		_ = r.(*remote).Close() // It was only read.
	}
}

// Stat describes the input at path.
func Stat(path string) (Info, error) {
	if r, ok := remotes.Load(path); ok {
		return Info{Size: r.(*remote).Size(), Regular: true, Stamp: r.(*remote).stamp}, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return Info{}, err
	}
	return Info{Size: info.Size(), Regular: info.Mode().IsRegular(), IsDir: info.IsDir(),
		Modified: info.ModTime().UnixNano()}, nil
}

// Open opens the input at path.
func Open(path string) (File, error) {
	if r, ok := remotes.Load(path); ok {
		return stream{io.NewSectionReader(&readAhead{remote: r.(*remote)}, 0, r.(*remote).Size())}, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return f, nil
}

type stream struct{ *io.SectionReader }

func (stream) Close() error { return nil }

// readAhead asks for as much again as has been read in one stretch, within a limit,
// so that several downloads run while the bytes before them are parsed.
type readAhead struct {
	*remote
	start, next, asked int64
}

func (r *readAhead) ReadAt(p []byte, off int64) (int, error) {
	const most, step = 16 << 20, 2 << 20
	if off != r.next {
		r.start, r.asked = off, off
	}
	r.next = off + int64(len(p))
	if end := r.next + min((off-r.start)/4, most); end-r.asked >= step {
		r.Prefetch(r.ctx, storage.Range{Off: max(r.asked, off), Len: end - max(r.asked, off)})
		r.asked = end
	}
	if err := r.File.ReadAt(r.ctx, p, off); err != nil {
		return 0, err
	}
	return len(p), nil
}
