package zstd

import (
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/sheaf/sheaf/format"
)

var decoders = sync.Pool{New: func() any {
	// The options are constants, so this cannot fail.
	d, _ := zstd.NewReader(nil,
		zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderLowmem(false))
	return d
}}

const (
	// maxRatio is the most that a frame can expand: four bytes for a block of 128 KiB.
	maxRatio = 128 << 10 / 4
	// slack after the output lets the decoder copy in wide words.
	slack = 32
)

// Decompress appends to dst the content of src, which must have the given size.
func Decompress(dst, src []byte, size int64) ([]byte, error) {
	if size < 0 || size > int64(len(src))*maxRatio || size > 2*format.MaxRowBytes-1-slack {
		return dst, fmt.Errorf("%w: %d compressed bytes cannot hold %d", format.ErrCorrupt, len(src), size)
	}
	d := decoders.Get().(*zstd.Decoder)
	defer decoders.Put(d)
	start := len(dst)
	dst = slices.Grow(dst, int(size)+slack)
	out, err := d.DecodeAll(src, dst[start:start:start+int(size)+slack])
	if err != nil {
		return dst, fmt.Errorf("%w: zstd: %w", format.ErrCorrupt, err)
	}
	if int64(len(out)) != size {
		return dst, fmt.Errorf("%w: zstd gave %d bytes instead of %d", format.ErrCorrupt, len(out), size)
	}
	if len(out) > 0 && &out[0] != &dst[:start+1][start] {
		return append(dst, out...), nil
	}
	return dst[:start+len(out)], nil
}
