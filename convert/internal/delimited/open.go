package delimited

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/sheaf/sheaf/convert/internal/textfile"
)

// openText opens the file at the start of its text.
func (f *file) openText() (*textfile.Reader, error) {
	r, err := textfile.Open(f.Path, textfile.Options{Encoding: f.encoding, GuessUTF16: true})
	if err != nil {
		return nil, f.wrap(err)
	}
	return r, nil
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

// OpenText opens a file of lines that is no table. The error does not name the file.
func OpenText(path string) (*textfile.Reader, error) {
	r, err := textfile.Open(path, textfile.Options{GuessUTF16: true})
	if err == nil && r.Kind != nil {
		r.Close()
		return nil, r.Kind.Mismatch("lines of text")
	}
	return r, err
}
