package textfile

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/sheaf/sheaf/convert/internal/inputfile"
	"github.com/sheaf/sheaf/internal/humanize/filekind"
)

// unpack returns the content of a compressed file, or nil for any other kind.
// r reads disk from its start.
func unpack(kind *filekind.Kind, r *bufio.Reader, disk inputfile.File) (io.Reader, error) {
	switch kind {
	case filekind.Gzip:
		z := &gzipMembers{packed: r}
		return z, z.next()
	case filekind.Zstd:
		z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return z.IOReadCloser(), nil
	case filekind.Bzip2:
		return bzip2.NewReader(r), nil
	case filekind.XZ:
		return openXZ(r)
	case filekind.Zip:
		return openOnlyFile(disk)
	}
	return nil, nil
}

// gzipMembers reads the members of a gzip file in turn. Unlike [gzip.Reader], it
// skips the zeros with which tape and block devices pad them.
type gzipMembers struct {
	packed *bufio.Reader
	member gzip.Reader
}

// next starts the next member, or returns io.EOF.
func (g *gzipMembers) next() error {
	for {
		if b, err := g.packed.ReadByte(); err != nil {
			return err
		} else if b != 0 {
			break
		}
	}
	_ = g.packed.UnreadByte() // A byte was just read.
	err := g.member.Reset(g.packed)
	g.member.Multistream(false)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	for {
		n, err := g.member.Read(p)
		if errors.Is(err, io.EOF) {
			err = g.next()
		}
		if n > 0 || err != nil || len(p) == 0 {
			return n, err
		}
	}
}

// wholeXZ reads an xz file and checks that it ends in a footer. [xz.Reader] alone
// takes a file that is cut between two blocks for a whole one.
type wholeXZ struct {
	text *xz.Reader
	last []byte // the last two bytes of the file so far, padding aside
}

func openXZ(packed io.Reader) (io.Reader, error) {
	x := new(wholeXZ)
	var err error
	x.text, err = xz.NewReader(bufio.NewReader(io.TeeReader(packed, x)))
	return x, err
}

// Write is given the bytes of the file as they are read.
func (x *wholeXZ) Write(p []byte) (int, error) {
	x.last = append(x.last, bytes.TrimRight(p, "\x00")...)
	x.last = append(x.last[:0], x.last[max(0, len(x.last)-2):]...)
	return len(p), nil
}

func (x *wholeXZ) Read(p []byte) (int, error) {
	n, err := x.text.Read(p)
	if errors.Is(err, io.EOF) && string(x.last) != "YZ" {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// openOnlyFile opens the one file of a zip archive. Folders, and the hidden files
// that macOS adds, do not count.
func openOnlyFile(disk inputfile.File) (io.Reader, error) {
	size, err := disk.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(seekingReader{disk}, size)
	if errors.Is(err, zip.ErrFormat) {
		return nil, errors.New("this zip archive or spreadsheet is cut short or damaged; copy or download it again")
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // Nothing is written under its names.
		return nil, err
	}
	var files []*zip.File
	for _, f := range archive.File {
		name := path.Base(f.Name)
		if f.Mode()&fs.ModeDir == 0 && !strings.HasPrefix(name, "._") && name != ".DS_Store" {
			files = append(files, f)
		}
	}
	const encrypted = 1
	switch {
	case len(files) != 1:
		return nil, fmt.Errorf("this is a zip archive of %d files, and only one of a single file is read directly; %s",
			len(files), filekind.Zip.Advice)
	case files[0].Flags&encrypted != 0:
		return nil, errors.New("this zip archive is encrypted; unpack it first")
	}
	r, err := files[0].Open()
	if err != nil {
		return nil, fmt.Errorf("%w; unpack it first", err)
	}
	return r, nil
}

// seekingReader moves the file's offset as it reads, for [Reader.Position].
type seekingReader struct{ inputfile.File }

func (s seekingReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.File.ReadAt(p, offset)
	_, _ = s.Seek(offset+int64(n), io.SeekStart) // It only drives the progress report.
	return n, err
}
