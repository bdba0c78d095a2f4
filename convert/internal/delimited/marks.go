package delimited

import (
	"encoding/binary"
	"slices"
)

// findMarks returns one bit for each byte of text, set if the byte is a line
// end, sep or quote. It reuses the memory of marks.
func findMarks(marks []uint64, text []byte, sep, quote byte) []uint64 {
	whole := len(text) / 64
	marks = slices.Grow(marks[:0], whole+1)[:whole+1]
	markBlocks(marks[:whole], text, sep, quote)
	var tail [64]byte
	n := copy(tail[:], text[whole*64:])
	markBlocks(marks[whole:], tail[:], sep, quote)
	marks[whole] &= 1<<n - 1
	return marks
}

// markBlocksPortable fills marks from 64 bytes of text each, eight at a time.
func markBlocksPortable(marks []uint64, text []byte, sep, quote byte) {
	const (
		ones   = 0x0101010101010101
		low7   = 0x7f * ones
		gather = 0x0102040810204080 // moves bit 0 of each byte into the top byte
	)
	// differs sets the top bit of each byte of word that is not b.
	differs := func(word uint64, b byte) uint64 {
		x := word ^ uint64(b)*ones
		return x&low7 + low7 | x
	}
	for i := range marks {
		block := text[i*64:][:64]
		var mark uint64
		for j := 0; j < 64; j += 8 {
			w := binary.LittleEndian.Uint64(block[j:])
			hits := ^(differs(w, sep) & differs(w, quote) & differs(w, '\n') & differs(w, '\r')) >> 7 & ones
			mark |= hits * gather >> 56 << j
		}
		marks[i] = mark
	}
}
