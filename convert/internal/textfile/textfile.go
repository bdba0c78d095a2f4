// Package textfile opens a file of text, compressed or not, as UTF-8.
//
// It never replaces bytes that it cannot decode with U+FFFD. They come out as
// invalid UTF-8, so the caller, which knows lines and records, checks the text
// with utf8.Valid and reports the place.
package textfile

import (
	"bufio"
	"errors"
	"io"
	"io/fs"

	"golang.org/x/text/transform"

	"github.com/sheaf/sheaf/convert/internal/inputfile"
	"github.com/sheaf/sheaf/internal/humanize/filekind"
)

// ByteOrderMark is U+FEFF, with which a file may start to declare its encoding.
const ByteOrderMark = "\ufeff"

// Options says how to read a file. The zero value reads UTF-8, or UTF-16 that
// has a byte order mark.
type Options struct {
	// Encoding is a name from the WHATWG Encoding Standard.
	Encoding string
	// GuessUTF16 also recognises UTF-16 by the zeros between its first letters.
	// It is for the sources that were released with this guess.
	GuessUTF16 bool
}

// Reader reads the text of a file from after any byte order mark.
type Reader struct {
	io.Reader
	// Kind is what the first bytes show the unpacked file to be, or nil. It is
	// for the caller to refuse a kind that it cannot read.
	Kind *filekind.Kind
	// Encoding is the canonical name of the encoding that was given or that the
	// first bytes show. If it is "", the bytes are passed on as they are.
	Encoding string
	// Marked says that the file starts with a byte order mark.
	Marked bool
	// Seekable says that the text is the bytes on disk: neither compressed nor transcoded.
	Seekable bool

	disk     inputfile.File
	unpacker io.Reader // or nil
}

// Open opens the regular file at path. Its errors do not name the file.
func Open(path string, opts Options) (*Reader, error) {
	disk, err := inputfile.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	r := &Reader{disk: disk}
	if err := r.start(opts); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Reader) start(opts Options) error {
	text, head, err := peek(r.disk)
	if err != nil {
		return err
	}
	if r.unpacker, err = unpack(filekind.Of(head), text, r.disk); err != nil {
		return err
	}
	if r.unpacker != nil {
		if text, head, err = peek(r.unpacker); err != nil {
			return err
		}
	}
	r.Kind = filekind.Of(head)
	if r.Encoding, err = opts.encodingOf(head); err != nil {
		return err
	}
	transcoded := r.Encoding != "" && r.Encoding != "utf-8"
	if transcoded {
		text = bufio.NewReader(transform.NewReader(text, NewDecoder(r.Encoding)))
	}
	if mark, _ := text.Peek(len(ByteOrderMark)); string(mark) == ByteOrderMark {
		r.Marked = true
		_, err = text.Discard(len(mark))
	}
	r.Reader, r.Seekable = text, r.unpacker == nil && !transcoded
	return err
}

// peek returns the first bytes of r, and a reader that still starts with them.
func peek(r io.Reader) (*bufio.Reader, []byte, error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(filekind.HeadBytes)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffered, head, err
}

// Select makes a seekable reader read the bytes [from, to) of the file.
func (r *Reader) Select(from, to int64) error {
	r.Reader = io.LimitReader(r.disk, to-from)
	_, err := r.disk.Seek(from, io.SeekStart)
	return err
}

// Position returns the offset on disk up to which the file has been read.
func (r *Reader) Position() int64 {
	at, _ := r.disk.Seek(0, io.SeekCurrent) // It only drives the progress report.
	return at
}

// Close releases the file.
func (r *Reader) Close() {
	if c, ok := r.unpacker.(io.Closer); ok {
		_ = c.Close()
	}
	_ = r.disk.Close() // It was only read.
}
