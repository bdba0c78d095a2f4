// Package exportdir creates files under an output folder. Whatever names a
// dataset holds, it writes nothing outside that folder and replaces nothing.
package exportdir

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Dir is an output folder. It is safe for concurrent use.
type Dir struct{ root *os.Root }

// Open opens the folder at path, creating it if need be.
func Open(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	return &Dir{root}, nil
}

// Close releases the folder.
func (d *Dir) Close() error { return d.root.Close() }

// WriteFile creates a file that holds data.
func (d *Dir) WriteFile(name string, data []byte) error {
	f, err := d.Create(name)
	if err != nil {
		return err
	}
	return f.fill(func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Create starts a file, and the folders above it. The name is slash-separated
// and must stay inside d. If the file exists, the error wraps [fs.ErrExist].
func (d *Dir) Create(name string) (*File, error) {
	local := filepath.FromSlash(name)
	if !filepath.IsLocal(local) || filepath.Clean(local) == "." || strings.ContainsRune(name, 0) {
		return nil, fmt.Errorf("the name %q is not that of a file inside %s", name, d.root.Name())
	}
	local = filepath.Clean(local)
	path := filepath.Join(d.root.Name(), local)
	if err := d.root.MkdirAll(filepath.Dir(local), 0o777); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f, err := d.root.OpenFile(local, createFlags, 0o666)
	return newFile(f, err, path, func() error { return d.root.Remove(local) })
}

// Write creates the one file at path, and the folders above it, with what write
// writes. If that fails, no file is left. A pipe, a device or an empty file may
// be there already, since none has anything to lose.
func Write(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	flags, remove := createFlags, func() error { return os.Remove(path) }
	if info, err := os.Stat(path); err == nil && holdsNothing(info) {
		flags, remove = os.O_WRONLY, func() error { return os.Truncate(path, 0) }
	}
	osFile, err := os.OpenFile(path, flags, 0o666)
	f, err := newFile(osFile, err, path, remove)
	if err != nil {
		return err
	}
	return f.fill(write)
}

func holdsNothing(info fs.FileInfo) bool {
	return info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0 || info.Mode().IsRegular() && info.Size() == 0
}

const createFlags = os.O_WRONLY | os.O_CREATE | os.O_EXCL

// File is a buffered file being written. It remembers its first failure, so
// "defer f.Abort()" is always safe and Commit cannot succeed after an error.
type File struct {
	out    *bufio.Writer
	file   *os.File
	remove func() error // nil once the file is committed or removed
}

func newFile(f *os.File, err error, path string, remove func() error) (*File, error) {
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s: %w; nothing is overwritten, so remove it or choose another output", path, fs.ErrExist)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	return &File{out: bufio.NewWriter(f), file: f, remove: remove}, nil
}

// Write adds p to the file.
func (f *File) Write(p []byte) (int, error) { return f.out.Write(p) }

// Commit closes the file and keeps it. If that fails, the file is removed.
func (f *File) Commit() error {
	defer f.Abort()
	if err := errors.Join(f.out.Flush(), f.file.Close()); err != nil {
		return err
	}
	f.remove = nil
	return nil
}

// Abort removes the file, so that a part is not taken for the whole. After
// Commit it does nothing.
func (f *File) Abort() {
	if f.remove != nil {
		_ = f.file.Close() // The caller has a better error to report than these.
		_ = f.remove()
		f.remove = nil
	}
}

func (f *File) fill(write func(io.Writer) error) error {
	defer f.Abort()
	if err := write(f); err != nil {
		return err
	}
	return f.Commit()
}
