package delimited

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/transform"
)

// stream is the text of a file: unpacked, and in UTF-8 or Windows-1252.
type stream struct {
	io.Reader
	disk     *os.File
	zstd     *zstd.Decoder
	packed   bool
	encoding string // the one given, or shown by the first bytes, or ""
}

// openStream opens the file at the start of its text, before any byte order mark.
func (f *file) openStream() (*stream, error) {
	disk, err := os.Open(f.Path)
	if err != nil {
		return nil, f.wrap(err)
	}
	s := &stream{disk: disk, encoding: f.encoding}
	if err := s.unpack(f.anyText); err != nil {
		s.close()
		return nil, f.wrap(err)
	}
	return s, nil
}

func (s *stream) unpack(anyText bool) (err error) {
	const magicBytes = 512
	r := bufio.NewReader(s.disk)
	magic, _ := r.Peek(magicBytes) // An error comes again with the next read.
	var inner io.Reader
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		inner, err = gzip.NewReader(r)
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(magic, []byte("\x50\x2a\x4d\x18")):
		s.zstd, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		inner = s.zstd
	}
	if err != nil {
		return err
	}
	if inner != nil {
		s.packed, r = true, bufio.NewReader(inner)
		if magic, err = r.Peek(magicBytes); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	if what := otherFormat(magic, anyText); what != "" {
		return errors.New("this is " + what)
	}
	if s.encoding == "" || s.encoding == "utf-16" {
		s.encoding = wideEncoding(magic, s.encoding)
	}
	s.Reader = r
	if decoder := newDecoder(s.encoding); decoder != nil {
		s.packed, s.Reader = true, transform.NewReader(r, decoder)
	}
	return nil
}

func (s *stream) close() {
	if s.zstd != nil {
		s.zstd.Close()
	}
	_ = s.disk.Close() // It was only read.
}

// position returns how many bytes have been read from the disk.
func (s *stream) position() int64 {
	at, _ := s.disk.Seek(0, io.SeekCurrent) // It only drives the progress report.
	return at
}

// fill reads from r until buf has n bytes or r ends. Unlike [io.ReadFull], it
// tells the end of the text from that of a compressed file that was cut short.
func fill(r io.Reader, buf []byte, n int) (_ []byte, atEOF bool, err error) {
	if cap(buf) < n {
		buf = append(make([]byte, 0, n+1), buf...) // The scanner may add a line end.
	}
	for len(buf) < n && err == nil {
		var got int
		got, err = r.Read(buf[len(buf):n])
		buf = buf[:len(buf)+got]
	}
	if errors.Is(err, io.EOF) {
		return buf, true, nil
	}
	return buf, false, err
}

// wrap names the file in an error from reading it.
func (f *file) wrap(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: the compressed file is cut short; copy or download it again: %w", f.Name, err)
	}
	return fmt.Errorf("%s: %w", f.Name, err)
}

// otherFormat says what a file that is no delimited text is, and what to do with it.
func otherFormat(head []byte, anyText bool) string {
	const (
		save   = ", not delimited text; save it as CSV first"
		unpack = "; unpack it first, as only gzip and zstd are read directly"
	)
	type kind struct {
		offset      int
		magic, what string
	}
	kinds := []kind{
		{0, "PAR1\x15", "a Parquet file, not delimited text; use sheaf convert parquet"},
		{0, "ARROW1\x00", "an Arrow file, not delimited text; use sheaf convert parquet"},
		{0, "PK\x03\x04", "a zip archive or a spreadsheet (.xlsx, .ods), not delimited text; unpack it, or save it as CSV"},
		{0, "\xd0\xcf\x11\xe0", "an Excel spreadsheet (.xls)" + save},
		{0, "SQLite format 3\x00", "a SQLite database" + save},
		{0, "%PDF-", "a PDF document" + save},
		{0, "\x89PNG", "a PNG image, not delimited text; use sheaf convert images"},
		{0, "\xff\xd8\xff", "a JPEG image, not delimited text; use sheaf convert images"},
		{0, "\xfd7zXZ\x00", "an xz archive" + unpack},
		{0, "7z\xbc\xaf", "a 7z archive" + unpack},
		{4, "1AY&SY", "a bzip2 archive" + unpack},
		{257, "ustar\x00", "a tar archive" + unpack},
		{257, "ustar  \x00", "a tar archive" + unpack},
		{0, "version https://git-lfs", "a Git LFS pointer; fetch the file itself with git lfs pull"},
	}
	if !anyText {
		kinds = append(kinds, []kind{
			{0, "<!DOCTYPE ", "a web page" + save},
			{0, "<!doctype ", "a web page" + save},
			{0, "<html", "a web page" + save},
			{0, "<?xml ", "XML" + save},
			{0, `{"`, "JSON" + save},
			{0, `[{"`, "JSON" + save},
			{0, "{\n ", "JSON" + save},
			{0, "[\n ", "JSON" + save},
		}...)
	}
	for _, kind := range kinds {
		if bytes.HasPrefix(head[min(kind.offset, len(head)):], []byte(kind.magic)) {
			return kind.what
		}
	}
	return ""
}
