package sound

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// How a frame of two channels may store them, beside left and right.
const leftSide, sideRight, midSide = 8, 9, 10

// decodeFLAC decodes frames from the given byte on, until dst is full.
func decodeFLAC(dst []float32, file []byte, at int, info streamInfo) error {
	var block []int64
	scale := 1 / float32(int64(1)<<(info.depth-1))
	for len(dst) > 0 {
		f, ok := parseFLACFrame(file[at:])
		n := int(f.samples)
		if ok = ok && n*info.channels <= len(dst); ok {
			block = slices.Grow(block[:0], n*info.channels)[:n*info.channels]
			f.size, ok = decodeFLACFrame(block, file[at:], f, info)
		}
		if !ok {
			return damagef(at, "the FLAC file is damaged: a frame is missing or does not decode")
		}
		for c := range info.channels {
			for i, v := range block[c*n:][:n] {
				dst[i*info.channels+c] = float32(v) * scale
			}
		}
		dst, at = dst[len(block):], at+f.size
	}
	return nil
}

// decodeFLACFrame fills block with one channel after another, and returns the size of the frame.
func decodeFLACFrame(block []int64, data []byte, f flacFrame, info streamInfo) (size int, ok bool) {
	layout, depth := int(data[3]>>4), [8]int{info.depth, 8, 12, 0, 16, 20, 24, 32}[data[3]>>1&7]
	channels := layout + 1
	if layout >= leftSide {
		channels = 2
	}
	if layout > midSide || channels != info.channels || depth != info.depth {
		return 0, false
	}
	r, n := bitReader{data, 8 * f.size}, int(f.samples)
	for c := range channels {
		depth := depth
		if layout == sideRight && c == 0 || (layout == leftSide || layout == midSide) && c == 1 {
			depth++
		}
		if !r.subframe(block[c*n:][:n], depth) {
			return 0, false
		}
	}
	for i := 0; layout >= leftSide && i < n; i++ {
		switch a, b := block[i], block[n+i]; layout {
		case leftSide:
			block[n+i] = a - b
		case sideRight:
			block[i] = a + b
		default:
			mid := a<<1 | b&1
			block[i], block[n+i] = (mid+b)>>1, (mid-b)>>1
		}
	}
	size = (r.at+7)/8 + 2
	var crc uint16
	for _, b := range data[:min(size, len(data))] {
		crc = frameCRC.update(crc, b)
	}
	return size, size <= len(data) && crc == 0
}

// bitReader reads bits, the highest first. Past the end they are ones.
type bitReader struct {
	data []byte
	at   int // in bits
}

// peek returns the next 57 bits or more, at the top of a word.
func (r *bitReader) peek() uint64 {
	if i := r.at >> 3; i+8 <= len(r.data) {
		return binary.BigEndian.Uint64(r.data[i:]) << (r.at & 7)
	}
	word := [8]byte{255, 255, 255, 255, 255, 255, 255, 255}
	copy(word[:], r.data[min(r.at>>3, len(r.data)):])
	return binary.BigEndian.Uint64(word[:]) << (r.at & 7)
}

func (r *bitReader) unsigned(n int) int {
	v := r.peek() >> (64 - n)
	r.at += n
	return int(v)
}

func (r *bitReader) signed(dst []int64, n int) {
	if n == 0 {
		clear(dst)
		return
	}
	for i := range dst {
		dst[i], r.at = int64(r.peek())>>(64-n), r.at+n
	}
}

// unary counts the zeros before a one.
func (r *bitReader) unary() (n int) {
	for ; ; n, r.at = n+56, r.at+56 {
		if zeros := bits.LeadingZeros64(r.peek()); zeros < 56 {
			r.at += zeros + 1
			return n + zeros
		}
	}
}

// fixedPredictors has the coefficients for each order, that of the oldest sample first.
var fixedPredictors = [][]int64{{}, {1}, {-1, 2}, {1, -3, 3}, {-1, 4, -6, 4}}

// subframe reads one channel of a frame.
func (r *bitReader) subframe(dst []int64, depth int) bool {
	kind, wasted := r.unsigned(7), 0
	if r.unsigned(1) == 1 {
		wasted = r.unary() + 1
	}
	switch depth -= wasted; {
	case depth < 1:
		return false
	case kind == 0: // constant
		r.signed(dst[:1], depth)
		for i := range dst {
			dst[i] = dst[0]
		}
	case kind == 1: // verbatim
		r.signed(dst, depth)
	case kind >= 8 && kind <= 12 && kind-8 <= len(dst):
		if r.signed(dst[:kind-8], depth); !r.predicted(dst, fixedPredictors[kind-8], 0) {
			return false
		}
	case kind >= 32 && kind < 64 && kind-31 <= len(dst):
		var room [32]int64
		coefficients := room[:kind-31]
		r.signed(dst[:len(coefficients)], depth)
		precision := r.unsigned(4) + 1
		shift := r.unsigned(5)
		r.signed(coefficients, precision)
		if slices.Reverse(coefficients); precision > 15 || shift > 15 || !r.predicted(dst, coefficients, shift) {
			return false
		}
	default:
		return false
	}
	for i := 0; wasted > 0 && i < len(dst); i++ {
		dst[i] <<= wasted
	}
	return true
}

// predicted reads the samples that follow the first few, as Rice-coded differences from a prediction.
func (r *bitReader) predicted(dst, coefficients []int64, shift int) bool {
	method, order := r.unsigned(2), len(coefficients)
	partitions := 1 << r.unsigned(4)
	size := len(dst) / partitions
	if method > 1 || size*partitions != len(dst) || size < order {
		return false
	}
	for p := range partitions {
		part, k := dst[max(p*size, order):(p+1)*size], r.unsigned(4+method)
		if k == 1<<(4+method)-1 { // The values are plain.
			r.signed(part, r.unsigned(5))
			continue
		}
		for i := range part {
			folded := r.unary() << k
			folded |= r.unsigned(k)
			part[i] = int64(folded>>1 ^ -(folded & 1))
		}
	}
	for i := order; i < len(dst); i++ {
		var sum int64
		for j, earlier := range dst[i-order : i] {
			sum += coefficients[j] * earlier
		}
		dst[i] += sum >> shift
	}
	return true
}
