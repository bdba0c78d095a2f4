package foreign

import (
	"encoding/binary"
	"math"
	"slices"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/memory"
)

// parquet-go has decoders for these encodings, but they allocate for any count
// that the bytes state, and take missing bytes for zeros. These stop at the count
// that the page should hold, and fail if its bytes end first.

var errShortPage = corrupt("a page ends before its values do")

// oldDictionary marks both a dictionary and the pages that use it.
const oldDictionary = pq.PlainDictionary //nolint:staticcheck // It is deprecated, but Spark still writes it.

func isIndexed(e pq.Encoding) bool { return e == oldDictionary || e == pq.RLEDictionary }

// decodeValues decodes n values into d.dense.
func (d *decoder) decodeValues(l *leaf, encoding pq.Encoding, src []byte, n int) (err error) {
	dst := &d.dense
	dst.Reset(format.Field{Type: l.raw})
	switch {
	case n == 0:
	case isIndexed(encoding):
		if len(src) == 0 {
			return errShortPage
		}
		dst.Reset(format.Field{Type: format.Int32})
		d.small, err = decodeHybrid(d.small, src[1:], int(src[0]), n)
		format.Append(dst, d.small...)
	case encoding == pq.Plain:
		return decodePlain(dst, src, l.width, n)
	case encoding == pq.RLE && l.raw == format.Bool:
		dst.Data, _, err = decodePrefixed(dst.Data, src, encoding, 1, n)
	case encoding == pq.DeltaBinaryPacked && l.raw.IsInt():
		if d.numbers, _, err = decodeDeltas(d.numbers, src, n); l.raw == format.Int64 {
			format.Append(dst, d.numbers...)
			break
		}
		for _, v := range d.numbers {
			format.Append(dst, int32(v))
		}
	case (encoding == pq.DeltaLengthByteArray || encoding == pq.DeltaByteArray) && l.raw == format.Binary:
		return d.decodeDeltaBytes(src, encoding == pq.DeltaByteArray, l.width, n)
	case encoding == pq.ByteStreamSplit && l.width > 0:
		if int64(len(src)) != int64(n)*int64(l.width) {
			return errShortPage
		}
		d.joined = resize(d.joined, len(src))
		for stream := range l.width {
			for i, b := range src[stream*n:][:n] {
				d.joined[i*l.width+stream] = b
			}
		}
		appendPacked(dst, d.joined, l.width)
	default:
		return unsupported("%s values in the encoding %s; write the file with another", l.physical, encoding)
	}
	return err
}

func decodePlain(dst *format.Column, src []byte, width, n int) error {
	switch {
	case dst.Type == format.Bool:
		if (n+7)/8 > len(src) {
			return errShortPage
		}
		appendBits(dst, src, 0, n)
	case width > 0:
		if n > len(src)/width {
			return errShortPage
		}
		appendPacked(dst, src[:n*width], width)
	default:
		if n > len(src)/4 {
			return errShortPage
		}
		data, offsets := slices.Grow(dst.Data, len(src)), slices.Grow(dst.Offsets, n)
		for range n {
			if len(src) < 4 || int64(binary.LittleEndian.Uint32(src)) > int64(len(src)-4) {
				return errShortPage
			}
			end := 4 + binary.LittleEndian.Uint32(src)
			data, src = append(data, src[4:end]...), src[end:]
			offsets = append(offsets, len(data))
		}
		dst.Data, dst.Offsets = data, offsets
	}
	return nil
}

// decodeDeltaBytes decodes byte arrays whose lengths come first. If prefixed, each
// begins with some bytes of the one before. If width is not 0, all are that long.
func (d *decoder) decodeDeltaBytes(src []byte, prefixed bool, width, n int) (err error) {
	if prefixed {
		if d.numbers, src, err = decodeDeltas(d.numbers, src, n); err != nil {
			return err
		}
	}
	if d.lengths, src, err = decodeDeltas(d.lengths, src, n); err != nil {
		return err
	}
	total := int64(len(src))
	for i := 0; prefixed && i < n; i++ {
		total += max(0, int64(int32(d.numbers[i])))
	}
	if total > math.MaxInt32 || memory.Afford(3*total) != nil {
		return unsupported("a page comes to %s; write the file with smaller pages, or another encoding",
			humanize.Size(total))
	}
	dst := &d.dense
	var previous []byte
	for i := range n {
		prefix, length := 0, int(int32(d.lengths[i]))
		if prefixed {
			prefix = int(int32(d.numbers[i]))
		}
		fits := 0 <= prefix && prefix <= len(previous) && 0 <= length && length <= len(src)
		if !fits || width > 0 && prefix+length != width {
			return errShortPage
		}
		dst.Data = append(append(dst.Data, previous[:prefix]...), src[:length]...)
		dst.EndRow()
		previous, src = dst.Bytes(i), src[length:]
	}
	return nil
}

// decodeHybrid decodes n numbers from runs of repeats and of packed bits.
func decodeHybrid[T byte | int32](dst []T, src []byte, width, n int) ([]T, error) {
	if width > 32 {
		return nil, corrupt("a page has numbers of %d bits", width)
	}
	for dst = dst[:0]; len(dst) < n; {
		header, used := binary.Uvarint(src)
		if used <= 0 || header > math.MaxUint32 {
			return nil, errShortPage
		}
		src = src[used:]
		length, size := int64(header>>1), int64(width+7)/8
		packed := header&1 == 1
		if packed {
			length *= 8
		}
		length = min(length, int64(n-len(dst)))
		if packed { // Some writers do not pad the last run.
			size = (length*int64(width) + 7) / 8
		}
		if size > int64(len(src)) {
			return nil, errShortPage
		}
		dst = slices.Grow(dst, int(length))[:len(dst)+int(length)]
		run := dst[len(dst)-int(length):]
		if packed {
			unpack(run, src, width)
		} else {
			value := word(src[:size], 0)
			if value>>width != 0 {
				return nil, corrupt("a page has a number that is wider than its %d bits", width)
			}
			for i := range run {
				run[i] = T(value)
			}
		}
		src = src[size:]
	}
	return dst, nil
}

// decodeHighBitFirst decodes n levels in the deprecated encoding BIT_PACKED.
func decodeHighBitFirst(dst, src []byte, width, n int) (levels, rest []byte, err error) {
	size := (int64(n)*int64(width) + 7) / 8
	if size > int64(len(src)) {
		return nil, nil, errShortPage
	}
	dst = resize(dst, n)
	clear(dst)
	for i := range n * width {
		dst[i/width] = dst[i/width]<<1 | src[i/8]>>(7-i%8)&1
	}
	return dst, src[size:], nil
}

// decodeDeltas decodes n numbers in the encoding DELTA_BINARY_PACKED, and returns
// what follows them. Sums wrap, so the low bits are right for narrower types too.
func decodeDeltas(dst []int64, src []byte, n int) (numbers []int64, rest []byte, err error) {
	ok := true
	unsigned := func() uint64 {
		v, used := binary.Uvarint(src)
		src, ok = src[max(used, 0):], ok && used > 0
		return v
	}
	signed := func() int64 { v := unsigned(); return int64(v>>1) ^ -int64(v&1) }

	block, parts, total, last := unsigned(), unsigned(), unsigned(), signed()
	if !ok || total != uint64(n) || block == 0 || block > 1<<20 || parts == 0 || parts > block || block%(8*parts) != 0 {
		return nil, nil, corrupt("a page's deltas have a header that makes no sense")
	}
	partSize := int(block / parts)
	for dst = append(dst[:0], last); len(dst) < n; {
		least := signed()
		if !ok || uint64(len(src)) < parts {
			return nil, nil, errShortPage
		}
		widths := src[:parts]
		for src = src[parts:]; len(widths) > 0 && len(dst) < n; widths = widths[1:] {
			width, length := int(widths[0]), min(partSize, n-len(dst))
			if width > 64 || (length*width+7)/8 > len(src) {
				return nil, nil, errShortPage
			}
			dst = slices.Grow(dst, length)[:len(dst)+length]
			run := dst[len(dst)-length:]
			unpack(run, src, width)
			for i, delta := range run {
				last += least + delta
				run[i] = last
			}
			src = src[min(len(src), partSize*width/8):]
		}
	}
	return dst, src, nil
}

// unpack fills dst with numbers of width bits, lowest bit first. src must hold them all.
func unpack[T byte | int32 | int64](dst []T, src []byte, width int) {
	mask := uint64(1)<<width - 1
	for i := range dst {
		at, shift := i*width>>3, i*width&7
		v := word(src, at) >> shift
		if shift+width > 64 {
			v |= uint64(src[at+8]) << (64 - shift)
		}
		dst[i] = T(v & mask)
	}
}

// word returns the little-endian number in the eight bytes at i, or in those that there are.
func word(b []byte, i int) uint64 {
	if len(b)-i >= 8 {
		return binary.LittleEndian.Uint64(b[i:])
	}
	var padded [8]byte
	copy(padded[:], b[i:])
	return binary.LittleEndian.Uint64(padded[:])
}
