package zstd

import (
	"math/bits"
	"slices"
)

// The three streams of codes, in the order of their tables in a block.
const (
	literalLengths = iota
	offsets
	matchLengths
	streams
)

// sequence is a run of literals and then a match. Each of its three numbers is a
// code, which names a range, and extra bits, which pick from the range.
type sequence struct {
	extra     uint64
	codes     [streams]uint8
	extraBits uint8
}

// lengthCode stands for a length.
type lengthCode struct {
	extra      uint16
	code, bits uint8
}

// Longer lengths than these tables hold have a code for each power of two.
var (
	literalCodes = lengthCodes(16, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6)
	matchCodes   = lengthCodes(32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5)
)

// lengthCodes lays out some codes with no extra bits, and then codes with these.
func lengthCodes(exact int, extraBits ...uint8) (table [128]lengthCode) {
	base := 0
	for code, bits := range append(make([]uint8, exact), extraBits...) {
		for i := range 1 << bits {
			table[base+i] = lengthCode{uint16(i), uint8(code), bits}
		}
		base += 1 << bits
	}
	return table
}

// set codes a sequence. The offset is the distance plus 3, or 1 for the last one again.
func (s *sequence) set(run, length, offset int) {
	literal, match := codeOf(&literalCodes, run), codeOf(&matchCodes, length-3)
	offsetBits := uint8(bits.Len32(uint32(offset)|1) - 1)
	s.codes = [streams]uint8{literal.code, offsetBits, match.code}
	offsetExtra := uint64(offset) ^ 1<<(offsetBits&63)
	s.extra = uint64(literal.extra) | (uint64(match.extra)|offsetExtra<<(match.bits&63))<<(literal.bits&63)
	s.extraBits = literal.bits + match.bits + offsetBits
}

// count adds the sequence's codes to counts.
func (s *sequence) count(counts *[streams][maxCodes]uint32) {
	counts[literalLengths][s.codes[literalLengths]%maxCodes]++
	counts[offsets][s.codes[offsets]%maxCodes]++
	counts[matchLengths][s.codes[matchLengths]%maxCodes]++
}

// codeOf returns the code of any length below blockSize.
func codeOf(table *[128]lengthCode, n int) lengthCode {
	if uint(n) < 128 {
		return table[n]
	}
	log := uint8(bits.Len(uint(n)) - 1)
	return lengthCode{uint16(n - 1<<log), table[127].code + log - 6, log}
}

// maxLogs is the format's limit on the size of each stream's table.
var maxLogs = [streams]int{literalLengths: 9, offsets: 8, matchLengths: 9}

// appendSequences appends a block's section of sequences, whose codes c has counted.
func (c *Compressor) appendSequences(dst []byte, sequences []sequence) []byte {
	if dst = appendSequenceCount(dst, len(sequences)); len(sequences) == 0 {
		return dst
	}
	modes := len(dst)
	dst = append(dst, 0)
	for i := range c.tables {
		var mode byte
		dst, mode = c.tables[i].build(dst, &c.counts[i], len(sequences), maxLogs[i])
		dst[modes] |= mode << (6 - 2*i)
	}
	return appendBitstream(dst, &c.tables, sequences)
}

func appendSequenceCount(dst []byte, n int) []byte {
	switch {
	case n < 128:
		return append(dst, byte(n))
	case n < 0x7f00:
		return append(dst, byte(n>>8|128), byte(n))
	}
	return le.AppendUint16(append(dst, 255), uint16(n-0x7f00))
}

// appendBitstream codes the sequences from last to first, since it is read backwards.
func appendBitstream(dst []byte, t *[streams]fseTable, sequences []sequence) []byte {
	const mostBytes = (9 + 8 + 9 + 16 + 16 + windowLog + 7) / 8 // for one sequence
	dst = slices.Grow(dst, (len(sequences)+2)*mostBytes)
	w := bitWriter{at: len(dst)}
	dst = dst[:cap(dst)]

	last := &sequences[len(sequences)-1]
	var states [streams]uint32
	for i := range states {
		states[i] = t[i].firstState(last.codes[i])
	}
	w = w.add(last.extra, uint(last.extraBits)).flush(dst)
	encodeSequences(dst, &w, &states, t, sequences[:len(sequences)-1])
	for _, i := range [...]int{matchLengths, offsets, literalLengths} {
		w = w.addLow(states[i], t[i].log)
	}
	return w.add(1, 1).finish(dst)
}

// encodeSequencesPortable carries on from a flushed writer and the states, and updates both.
func encodeSequencesPortable(
	dst []byte, writer *bitWriter, states *[streams]uint32, t *[streams]fseTable, sequences []sequence,
) {
	w, literal, offset, match := *writer, states[literalLengths], states[offsets], states[matchLengths]
	for i := len(sequences) - 1; i >= 0; i-- {
		s := &sequences[i]
		w, offset = t[offsets].encode(w, offset, s.codes[offsets])
		w, match = t[matchLengths].encode(w, match, s.codes[matchLengths])
		w, literal = t[literalLengths].encode(w, literal, s.codes[literalLengths])
		if s.extraBits > mostExtraBits {
			w = w.flush(dst)
		}
		w = w.add(s.extra, uint(s.extraBits)).flush(dst)
	}
	*writer, states[literalLengths], states[offsets], states[matchLengths] = w, literal, offset, match
}

// mostExtraBits is how many bits a flushed writer has room for beside those of three states.
const mostExtraBits = 63 - 7 - (9 + 8 + 9)

// bitWriter writes bits, lowest first, into a buffer with eight bytes to spare.
// It is passed by value, which keeps it in registers. It holds up to 63 bits
// between flushes, and up to 7 after one.
type bitWriter struct {
	held uint64
	n    uint
	at   int
}

// add adds v, which has at most n bits.
func (w bitWriter) add(v uint64, n uint) bitWriter {
	return bitWriter{w.held | v<<(w.n&63), w.n + n, w.at}
}

// addLow adds the low n bits of v.
func (w bitWriter) addLow(v uint32, n uint) bitWriter { return w.add(uint64(v&(1<<(n&31)-1)), n) }

func (w bitWriter) flush(buf []byte) bitWriter {
	le.PutUint64(buf[w.at:w.at+8:w.at+8], w.held)
	return bitWriter{w.held >> (w.n & 56), w.n & 7, w.at + int(w.n>>3)}
}

// finish pads the bits to a whole byte and returns buf up to there.
func (w bitWriter) finish(buf []byte) []byte {
	le.PutUint64(buf[w.at:], w.held)
	return buf[:w.at+int(w.n+7)/8]
}
