package textfile

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/sheaf/sheaf/internal/humanize/filekind"
)

// unpack returns the content of a compressed file, or nil for any other kind.
func unpack(kind *filekind.Kind, r *bufio.Reader) (io.Reader, error) {
	switch kind {
	case filekind.Gzip:
		z, err := gzip.NewReader(r)
		if err != nil {
			return nil, err
		}
		return z, nil
	case filekind.Zstd:
		z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return z.IOReadCloser(), nil
	}
	return nil, nil
}
