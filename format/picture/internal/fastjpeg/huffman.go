package fastjpeg

import (
	"encoding/binary"
	"slices"
)

// A JPEG symbol has, in its high four bits, the run of zeros before a coefficient
// and, in its low four, the size of the value that follows the symbol's code. The
// value's first bit is its sign. Tables are indexed by the code and that bit, so
// one lookup and one addition decode a coefficient, with no branch on its size.

// entry says what a code and the first bit after it stand for.
type entry struct {
	bits    uint8 // in the code and its value
	advance uint8 // from the last coefficient to this one, in zigzag order; or endOfBlock or more
	bias    int16 // what to add to the code and its value, read as one number, to get the value
}

// Values of entry.advance that lead past the end of any block.
const (
	// endOfBlock has the value 0. In a progressive scan, endOfBlock+n is followed by
	// n bits, and its value is the number of further blocks that have no symbols.
	endOfBlock = 64
	longCode   = 255 // The code is not in huffman.short.
)

// value returns the value of the entry that bits starts with.
func (e entry) value(bits uint64) int16 { return int16(bits>>(-e.bits&63)) + e.bias }

// The number of bits that index each table.
const (
	shortBits = 10
	longBits  = 17
)

// huffman is the decoding tables of a canonical Huffman code.
type huffman struct {
	short [1 << shortBits]entry
	// long has the codes of shortBits or more, which are the highest, from index firstLong on.
	long      []entry
	firstLong uint64
	defined   bool
}

// build fills the tables from the number of codes of each length, and their symbols.
func (h *huffman) build(counts, symbols []byte, isDC bool) bool {
	if len(symbols) > 256 || isDC && len(symbols) > 0 && slices.Max(symbols) > 15 {
		return false
	}
	short, long, code := h.short[:0], h.long[:0], 0
	for length := 1; length <= 16; length++ {
		n := int(counts[length-1])
		if code+n > 1<<length {
			return false
		}
		for _, symbol := range symbols[:n] {
			if length < shortBits {
				short = appendCode(short, 1<<(shortBits-length), code, length, symbol)
			} else {
				long = appendCode(long, 1<<(longBits-length), code, length, symbol)
			}
			code++
		}
		code, symbols = code<<1, symbols[n:]
	}
	for i := len(short); i < len(h.short); i++ {
		h.short[i] = entry{advance: longCode}
	}
	h.long, h.firstLong, h.defined = long, uint64(len(short))<<(longBits-shortBits), true
	return true
}

// appendCode appends the n entries that start with a code. In the first half of them the next bit is 0.
func appendCode(table []entry, n, code, length int, symbol byte) []entry {
	run, size := int(symbol>>4), int(symbol&15)
	advance, offsets := run+1, [2]int{1 - 1<<size, 0}
	if size == 0 && run < 15 { // A run of 15 with no value is sixteen zeros.
		advance, size, offsets = endOfBlock+run, run, [2]int{1<<run - 1, 1<<run - 1}
	}
	for _, offset := range offsets {
		e := entry{uint8(length + size), uint8(advance), int16(offset - code<<size)}
		for range n / 2 {
			table = append(table, e)
		}
	}
	return table
}

// lookup returns the entry that bits starts with. If there is none, its advance is longCode.
func (h *huffman) lookup(bits uint64) entry {
	e := h.short[bits>>(64-shortBits)]
	if e.advance == longCode {
		if i := bits>>(64-longBits) - h.firstLong; i < uint64(len(h.long)) {
			return h.long[i]
		}
	}
	return e
}

// peek returns at least 57 bits of a stream from a position in bits, highest first.
func peek(stream []byte, at uint) uint64 {
	return binary.BigEndian.Uint64(stream[at>>3:at>>3+8]) << (at & 7)
}
