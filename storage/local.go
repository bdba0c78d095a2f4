package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"syscall"
)

// localFile reads through a descriptor until it is mapped, then from the mapping.
type localFile struct {
	path string
	size int64
	file *os.File
	data []byte
}

func openLocal(path string) (File, error) {
	f, err := openOnce(path)
	if errors.Is(err, syscall.ESTALE) { // The failure made NFS forget the file that had this name before.
		return openOnce(path)
	}
	return f, err
}

func openOnce(path string) (File, error) {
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
	} else if errors.Is(err, syscall.ESTALE) {
		return fmt.Errorf("%s: %w: another machine has replaced or removed it; open the dataset again", f.path,
			ErrChanged)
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
