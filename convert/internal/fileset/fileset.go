// Package fileset lists and reads the input files of a conversion.
//
// A source calls [List] for its files, and [Each] or [Cut] to make a job of
// them. A task returns a [*Fault] to reject its file. [OpenTable] and [Rows]
// read the tables that describe such files: sample lists and fixation tables.
package fileset

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"unicode/utf8"

	"github.com/sheaf/sheaf/convert/internal/inputfile"
	"github.com/sheaf/sheaf/internal/humanize/filekind"
)

// File is one input file.
type File struct {
	Path  string // where to open it
	Name  string // what a dataset calls it: slash-separated, relative and unique
	Shown string // what messages call it
	Size  int64
	Err   error // why it cannot be converted, without its path

	named bool // the user gave this file, and not a folder that holds it
}

// Stat describes the file at path, which rows will call name.
func Stat(path, name string) File {
	f := File{Path: path, Name: name, Shown: path}
	switch info, err := inputfile.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		f.Err = errors.New("no such file")
	case err != nil:
		f.Err = WithoutPath(err)
	case !info.Regular:
		f.Err = errors.New("not a regular file")
	case !utf8.ValidString(name):
		f.Size, f.Err = info.Size, errors.New("its name is not UTF-8; rename it")
	default:
		f.Size = info.Size
		f.Err = f.check()
	}
	return f
}

// check fails if f cannot be opened, or stands in for a file that was not downloaded.
func (f File) check() error {
	const maxPointerBytes = 1024 // by the specification of Git LFS
	file, err := inputfile.Open(f.Path)
	if err != nil {
		return WithoutPath(err)
	}
	defer file.Close()
	if f.Size < maxPointerBytes {
		var head [64]byte
		n, _ := file.Read(head[:]) // Reading the whole file reports the error.
		if filekind.Of(head[:n]) == filekind.LFSPointer {
			return filekind.LFSPointer.Mismatch("the data")
		}
	}
	return nil
}

// WithoutPath drops the path from an error, for a caller that names the file itself.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Limit bounds the size of a file that is read whole.
type Limit struct {
	Bytes int64
	Why   string // ends the message "it has 123 bytes and ..."
}

// Read appends all of f to dst. If f has an Err or is too large, the error is a [*Fault].
func (f File) Read(dst []byte, limit Limit) ([]byte, error) {
	switch {
	case f.Err != nil:
		return dst, &Fault{Reason: f.Err.Error()}
	case f.Size > limit.Bytes:
		return dst, &Fault{Reason: fmt.Sprintf("it has %d bytes and %s", f.Size, limit.Why)}
	}
	return f.ReadRange(dst, 0, f.Size)
}

// ReadRange appends bytes [offset, offset+n) of f to dst.
func (f File) ReadRange(dst []byte, offset, n int64) ([]byte, error) {
	file, err := inputfile.Open(f.Path)
	if err != nil {
		return dst, err
	}
	defer file.Close()

	// Asking for one byte more shows a file that has grown past its listed size.
	grown := slices.Grow(dst, int(n)+1)
	got, err := file.ReadAt(grown[len(dst):len(dst)+int(n)+1], offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return dst, err
	}
	if int64(got) != min(n+1, f.Size-offset) {
		return dst, fmt.Errorf("%s changed size while it was being converted; convert it when nothing writes to it",
			f.Shown)
	}
	return grown[:len(dst)+int(n)], nil
}

// Head returns the first n bytes of f: fewer if it is short, and none if it cannot be read.
func (f File) Head(n int64) []byte {
	if f.Size == 0 {
		return nil
	}
	head, _ := f.ReadRange(nil, 0, min(n, f.Size)) // Reading the whole file reports the error.
	return head
}
