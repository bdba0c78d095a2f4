package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// localFile reads through a descriptor until it is mapped, then from the mapping.
type localFile struct {
	path string
	size int64
	file *os.File
	data []byte
}

func openLocal(path string) (File, error) {
	info, err := os.Stat(path) // before Open, which would wait on a named pipe
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if info, err = f.Stat(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &localFile{path: path, size: info.Size(), file: f}, nil
}

func (f *localFile) Size() int64 { return f.size }

func (f *localFile) ReadAt(_ context.Context, p []byte, off int64) error {
	if off < 0 || int64(len(p)) > f.size-off {
		return fmt.Errorf("reading %s: %w", f.path, io.ErrUnexpectedEOF)
	}
	if f.file == nil {
		copy(p, f.data[off:])
		return nil
	}
	_, err := f.file.ReadAt(p, off)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("reading %s: %w", f.path, io.ErrUnexpectedEOF)
	}
	return err
}

func (f *localFile) Prefetch(_ context.Context, ranges ...Range) {
	for _, r := range ranges {
		start := max(r.Off, 0) &^ int64(os.Getpagesize()-1)
		if end := min(r.Off+r.Len, int64(len(f.data))); start < end {
			willNeed(f.data[start:end])
		}
	}
}

func (f *localFile) Map() ([]byte, error) {
	if f.file == nil || f.size == 0 {
		return f.data, nil
	}
	if f.size > math.MaxInt {
		return nil, fmt.Errorf("%s is too large to map on this machine", f.path)
	}
	data, err := mapFile(f.file, int(f.size))
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", f.path, err)
	}
	err = f.file.Close()
	f.file, f.data = nil, data
	return data, err
}

func (f *localFile) Close() (err error) {
	if f.file != nil {
		err = f.file.Close()
	} else if f.data != nil {
		err = unmapFile(f.data)
	}
	*f = localFile{path: f.path}
	return err
}

// localUpload writes a temporary file and renames it into place.
type localUpload struct {
	path  string
	file  *os.File
	piece []byte // written but not yet stored
	err   error  // the first failure to store
	done  bool
}

func createLocal(path string) (Upload, error) {
	temp := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%016x.tmp", filepath.Base(path), rand.Uint64()))
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &localUpload{path: path, file: f}, nil
}

// pieceBytes is the size of a huge page. A file that is written in aligned pieces
// of that size can be cached and mapped in such pages, which spares random reads
// most of their address translations.
const pieceBytes = 2 << 20

func (u *localUpload) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		rest := p[n:]
		if len(u.piece) == 0 && len(rest) >= pieceBytes {
			rest = rest[:len(rest)/pieceBytes*pieceBytes]
			err = u.store(rest)
		} else {
			rest = rest[:min(len(rest), pieceBytes-len(u.piece))]
			if u.piece = append(u.piece, rest...); len(u.piece) == pieceBytes {
				err, u.piece = u.store(u.piece), u.piece[:0]
			}
		}
		n += len(rest)
	}
	return n, err
}

func (u *localUpload) store(p []byte) error {
	if u.err == nil {
		_, u.err = u.file.Write(p)
	}
	return u.err
}

func (u *localUpload) Commit() error {
	defer u.Abort()
	if err := errors.Join(u.store(u.piece), u.file.Sync(), u.file.Close()); err != nil {
		return err
	}
	if err := os.Rename(u.file.Name(), u.path); err != nil {
		return err
	}
	u.done = true
	return syncFolder(filepath.Dir(u.path))
}

func (u *localUpload) Abort() {
	if !u.done {
		u.done = true
		_ = u.file.Close()
		_ = os.Remove(u.file.Name())
	}
}
