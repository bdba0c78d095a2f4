package zstd

import (
	"math/bits"
	"slices"

	"github.com/klauspost/compress/fse"
	"github.com/klauspost/compress/huff0"
)

// This file holds the Huffman code that the blocks of addressable frames share.
// Package huff0 builds and describes it, but is too slow to start on each block.

const (
	maxHuffmanLog = 11
	// fourStreamLiterals is the number of literals from which they are split into
	// four streams. That takes about eight bytes, and they decode three times as fast.
	fourStreamLiterals = 96
)

// describeHuffman appends the description of a code for the bytes that were
// counted. It appends nothing if they have no useful code.
func describeHuffman(dst []byte, h *huff0.Scratch, counts *[256]uint32) []byte {
	used := 0
	for _, n := range counts {
		used += int(min(n, 1))
	}
	// A reader must bring the table into the processor's cache for each row.
	h.TableLog = uint8(min(maxHuffmanLog, max(8, bits.Len(uint(used))+3)))
	if h.BuildCTable(counts) != nil {
		return dst
	}
	if described, err := h.AppendTable(dst); err == nil {
		return described
	}
	return dst
}

// huffmanEntry is what the next bits of a stream decode to.
type huffmanEntry struct{ bits, symbol uint8 }

// parseHuffman returns the decoding table of a description, or nil if it is malformed.
func parseHuffman(description []byte) []huffmanEntry {
	weights := parseWeights(description)
	var starts [maxHuffmanLog + 2]int // of each weight's entries
	total := 0
	for _, w := range weights {
		if w > maxHuffmanLog {
			return nil
		}
		total += 1 << w >> 1
	}
	log := bits.Len(uint(total))
	rest := uint(1<<log - total) // The last weight is implied: it fills the table.
	if total == 0 || log > maxHuffmanLog || len(weights) > 255 || bits.OnesCount(rest) != 1 {
		return nil
	}
	weights = append(weights, uint8(bits.Len(rest)))
	for _, w := range weights {
		starts[w+1] += 1 << w >> 1
	}
	for w := range maxHuffmanLog {
		starts[w+1] += starts[w]
	}
	table := make([]huffmanEntry, 1<<log)
	for symbol, w := range weights {
		for range 1 << w >> 1 {
			table[starts[w]] = huffmanEntry{uint8(log+1) - w, uint8(symbol)}
			starts[w]++
		}
	}
	return table
}

// parseWeights returns the weights that a description lists, as nibbles or FSE-coded.
func parseWeights(description []byte) (weights []byte) {
	if len(description) < 2 {
		return nil
	}
	header, rest := int(description[0]), description[1:]
	if n := header - 127; n > 0 && len(rest) == (n+1)/2 {
		for _, b := range rest {
			weights = append(weights, b>>4, b&15)
		}
		return weights[:n]
	}
	if header > 127 || header != len(rest) {
		return nil
	}
	weights, _ = fse.Decompress(rest, &fse.Scratch{DecompressLimit: 255}) // It is nil after an error.
	return weights
}

// huffmanCode has each byte's code above bit 16 and its length in the low byte,
// with hasCode set. It is zero for a byte that has none.
type huffmanCode [256]uint32

const hasCode = 1 << 8

// set derives the code from its decoding table.
func (h *huffmanCode) set(table []huffmanEntry) {
	clear(h[:])
	for at := 0; at < len(table); at += len(table) >> table[at].bits {
		e := table[at]
		h[e.symbol] = uint32(at<<e.bits/len(table))<<16 | hasCode | uint32(e.bits)
	}
}

// appendStreams appends the literals as one stream or four, and reports whether
// each had a code.
func (h *huffmanCode) appendStreams(dst, literals []byte) (_ []byte, ok bool) {
	if len(literals) < fourStreamLiterals {
		return h.appendStream(dst, literals)
	}
	sizes, quarter := len(dst), (len(literals)+3)/4
	dst = append(dst, 0, 0, 0, 0, 0, 0)
	for i := range 3 {
		start := len(dst)
		if dst, ok = h.appendStream(dst, literals[i*quarter:][:quarter]); !ok {
			return dst, false
		}
		le.PutUint16(dst[sizes+2*i:], uint16(len(dst)-start))
	}
	return h.appendStream(dst, literals[3*quarter:])
}

// appendStream codes the literals from last to first, since they are read backwards.
func (h *huffmanCode) appendStream(dst, literals []byte) ([]byte, bool) {
	dst = slices.Grow(dst, len(literals)*maxHuffmanLog/8+16)
	w, all := bitWriter{at: len(dst)}, uint32(hasCode)
	dst = dst[:cap(dst)]
	for n := len(literals); n >= 4; n -= 4 {
		four := (*[4]byte)(literals[n-4:])
		a, b, c, d := h[four[3]], h[four[2]], h[four[1]], h[four[0]]
		all &= a & b & c & d
		// Joining the codes in pairs shortens the chain of dependent shifts.
		low, high := a>>16|b>>16<<(a&31), c>>16|d>>16<<(c&31)
		w = w.add(uint64(low)|uint64(high)<<((a+b)&63), uint(uint8(a+b+c+d))).flush(dst)
	}
	for _, literal := range slices.Backward(literals[:len(literals)%4]) {
		all &= h[literal]
		w = w.add(uint64(h[literal]>>16), uint(uint8(h[literal])))
	}
	return w.add(1, 1).finish(dst), all != 0
}
