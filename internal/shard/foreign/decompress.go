package foreign

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	zstdstream "github.com/klauspost/compress/zstd"
	pq "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/zstd"
)

// A codec decompresses src, which is said to hold size bytes, into dst's memory.
// It allocates size bytes at once only if src could well hold that many.
type codec func(dst, src []byte, size int) ([]byte, error)

var parquetCodecs = map[pq.CompressionCodec]codec{
	pq.Uncompressed: nil,
	pq.Snappy:       unsnappy,
	pq.Gzip:         ungzip,
	pq.Brotli:       unbrotli,
	pq.Lz4:          unlz4Hadoop,
	pq.Zstd:         unzstd,
	pq.Lz4Raw:       unlz4Block,
}

var errSize = errors.New("they do not have the stated size")

func (c codec) decompress(dst, src []byte, size int) ([]byte, error) {
	if size == 0 {
		return dst[:0], nil
	}
	out, err := c(dst[:0], src, size)
	if err == nil && len(out) != size {
		err = errSize
	}
	if err != nil && !errors.Is(err, format.ErrCorrupt) {
		err = corrupt("compressed bytes cannot be read: %v", err)
	}
	return out, err
}

// plausible reports whether src expands to size at no more than the given ratio.
func plausible(src []byte, size, ratio int) bool { return size/ratio <= len(src) }

func unsnappy(dst, src []byte, size int) ([]byte, error) {
	if n, err := snappy.DecodedLen(src); err != nil || n != size || !plausible(src, size, 32) {
		return nil, errSize
	}
	return snappy.Decode(resize(dst, size), src)
}

func unlz4Block(dst, src []byte, size int) ([]byte, error) {
	if !plausible(src, size, 256) {
		return nil, errSize
	}
	dst = resize(dst, size)
	n, err := lz4.UncompressBlock(src, dst)
	return dst[:n], err
}

// unlz4Hadoop reads Parquet's first LZ4 codec. Hadoop writes blocks, each of which is
// its uncompressed size and then chunks that add up to it. A chunk is its compressed
// size and an LZ4 block. Other writers put one bare LZ4 block under the same name.
func unlz4Hadoop(dst, src []byte, size int) ([]byte, error) {
	if !plausible(src, size, 256) {
		return nil, errSize
	}
	dst = resize(dst, size)
	in, out, left := src, dst, 0 // left is what the current block still lacks
	for len(in) >= 4 {
		n := int64(binary.BigEndian.Uint32(in))
		if left == 0 && n <= int64(len(out)) {
			in, left = in[4:], int(n)
			continue
		}
		if left == 0 || n > int64(len(in)-4) {
			break
		}
		plain, err := lz4.UncompressBlock(in[4:4+n], out[:left])
		if err != nil {
			break
		}
		in, out, left = in[4+n:], out[plain:], left-plain
	}
	if len(in) == 0 && len(out) == 0 {
		return dst, nil
	}
	return unlz4Block(dst, src, size)
}

func unlz4Frame(dst, src []byte, size int) ([]byte, error) {
	return drain(dst, lz4.NewReader(bytes.NewReader(src)), size)
}

func unbrotli(dst, src []byte, size int) ([]byte, error) {
	return drain(dst, brotli.NewReader(bytes.NewReader(src)), size)
}

func ungzip(dst, src []byte, size int) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return nil, err
	}
	return drain(dst, r, size)
}

func unzstd(dst, src []byte, size int) ([]byte, error) {
	if size <= 2<<20 || plausible(src, size, 64) {
		return zstd.Decompress(dst, src, int64(size))
	}
	r, err := zstdstream.NewReader(bytes.NewReader(src), zstdstream.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return drain(dst, r, size)
}

// drain reads r to its end, or to just past size, growing dst as bytes arrive.
func drain(dst []byte, r io.Reader, size int) ([]byte, error) {
	for len(dst) <= size {
		if len(dst) == cap(dst) {
			dst = slices.Grow(dst, 1+min(size-len(dst), max(len(dst), 2<<20)))
		}
		n, err := r.Read(dst[len(dst):cap(dst)])
		dst = dst[:len(dst)+n]
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// resize returns n elements, of any value, in the memory of s if that is enough.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
