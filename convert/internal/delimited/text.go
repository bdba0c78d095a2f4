package delimited

import (
	"errors"
	"io"
)

// Text is a file of lines that is no table, read as tables are: through gzip,
// zstd and UTF-16 if its first bytes call for them.
type Text struct {
	io.Reader
	s *stream
}

// OpenText opens the file at path. The error does not name the file.
func OpenText(path string) (*Text, error) {
	s, err := (&file{Input: Input{Path: path}}).openStream()
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	return &Text{s, s}, nil
}

// Position returns how many bytes have been read from the disk.
func (t *Text) Position() int64 { return t.s.position() }

// Close releases the file.
func (t *Text) Close() { t.s.close() }
