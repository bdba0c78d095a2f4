package parquetfile

import "slices"

// This file holds numbers that are packed to a width in bits, lowest bit first.

// maxPackedBits is the greatest width, at which a number still lies within a word that starts at a byte.
const maxPackedBits = 56

// appendPacked packs values that are not negative, and pads them with zeros to size bytes.
func appendPacked[T int32 | int64](dst []byte, values []T, width, size int) []byte {
	if size == 0 {
		return dst
	}
	dst = slices.Grow(dst, size+8)
	out := dst[len(dst):][:size+8]
	clear(out)
	var held uint64
	at, n := 0, 0
	for _, v := range values {
		held |= uint64(v) << (n & 7)
		le.PutUint64(out[at:], held)
		n += width
		at, held, n = at+n>>3, held>>(n&56), n&7
	}
	return dst[:len(dst)+size]
}

// unpack returns number i of those packed in data, which must hold it.
func unpack(data []byte, i, width int) uint64 {
	bit := i * width
	return load64(data[bit>>3:]) >> (bit & 7) & (1<<(width&63) - 1)
}

// load64 returns the first eight bytes of b, with zeros for any that it lacks.
func load64(b []byte) uint64 {
	if len(b) >= 8 {
		return le.Uint64(b)
	}
	var padded [8]byte
	copy(padded[:], b)
	return le.Uint64(padded[:])
}
