package zstd

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/prefetch"
)

// Tables are what a [BlockDecoder] decodes with. They never change, and so are
// safe for concurrent use.
type Tables struct {
	huffman []huffmanEntry
	states  []fseState // of the three streams in turn
	first   [streams]uint16
	logs    [streams]uint8

	description Description
}

// fseState is a state of an FSE decoding table. It stands for base plus the next
// extraBits of the stream, and the next state is next plus stateBits more.
type fseState struct {
	stateBits, extraBits uint8
	next                 uint16 // counts from the first state of all three tables
	base                 uint32
}

var errTables = fmt.Errorf("%w: zstd: a description of tables is malformed", format.ErrCorrupt)

// NewTables builds the tables of a description, which it copies.
func NewTables(d Description) (*Tables, error) {
	t := &Tables{description: Description{bytes.Clone(d.Huffman), bytes.Clone(d.FSE)}}
	if len(d.Huffman) > 0 {
		if t.huffman = parseHuffman(d.Huffman); t.huffman == nil {
			return nil, errTables
		}
	}
	if len(d.FSE) == 0 {
		return t, nil
	}
	var shares [streams][maxCodes]int
	rest, total := d.FSE, 0
	for i := range shares {
		var ok bool
		if t.logs[i], rest, ok = cutShares(rest, &shares[i], i); !ok {
			return nil, errTables
		}
		t.first[i], total = uint16(total), total+1<<t.logs[i]
	}
	if len(rest) > 0 {
		return nil, errTables
	}
	t.states = make([]fseState, total)
	for i := range shares {
		t.fill(i, &shares[i])
	}
	return t, nil
}

// Footprint returns about the bytes of memory that the tables hold.
func (t *Tables) Footprint() int {
	return 128 + 2*len(t.huffman) + 8*len(t.states) + t.description.size()
}

// Hint starts to bring the tables into the processor's cache.
func (t *Tables) Hint() {
	if len(t.states) > 0 {
		prefetch.Lines(&t.states[0], int64(8*len(t.states)))
	}
	if len(t.huffman) > 0 {
		prefetch.Lines(&t.huffman[0], int64(2*len(t.huffman)))
	}
}

// cutShares undoes appendShares. It accepts only the codes of addressable frames.
func cutShares(data []byte, shares *[maxCodes]int, stream int) (log uint8, rest []byte, ok bool) {
	at := 0
	peek := func(n int) int {
		var word [4]byte
		copy(word[:], data[min(at/8, len(data)):])
		return int(le.Uint32(word[:])) >> (at % 8) & (1<<n - 1)
	}
	log, at = uint8(peek(4)+minLog), 4
	largest := 1<<log + 1 // of the values that can still come
	for code := 0; largest > 1; code++ {
		width := bits.Len(uint(largest))
		value, spare := peek(width), 1<<width-1-largest
		switch low := peek(width - 1); {
		case low < spare:
			value, width = low, width-1
		case value >= 1<<(width-1):
			value -= spare
		}
		if code > lastCodes[stream] || value == 0 || value > 1 && code < firstCodes[stream] {
			return 0, nil, false
		}
		shares[code], largest, at = value-1, largest-(value-1), at+width
		for zeros := 3; value == 1 && zeros == 3; at += 2 {
			zeros = peek(2)
			code += zeros
		}
	}
	if at > 8*len(data) || int(log) > maxLogs[stream] {
		return 0, nil, false
	}
	return log, data[(at+7)/8:], true
}

// fill sets the states of one stream.
func (t *Tables) fill(stream int, shares *[maxCodes]int) {
	log := int(t.logs[stream])
	owners := spreadCodes(shares[:], log)
	for i, code := range owners[:1<<log] {
		rank := shares[code] // A code's states are ranked from its share upwards.
		shares[code]++
		stateBits := log + 1 - bits.Len(uint(rank))
		s := codeRanges[stream][code]
		s.stateBits, s.next = uint8(stateBits), t.first[stream]+uint16(rank<<stateBits-1<<log)
		t.states[int(t.first[stream])+i] = s
	}
}

// codeRanges has the base and the extra bits of each code.
var codeRanges = func() (ranges [streams][maxCodes]fseState) {
	for stream, table := range map[int]*[128]lengthCode{literalLengths: &literalCodes, matchLengths: &matchCodes} {
		for n := 0; n < 1<<16; {
			c := codeOf(table, n)
			ranges[stream][c.code] = fseState{extraBits: c.bits, base: uint32(n)}
			n += 1 << c.bits
		}
	}
	for code := range maxCodes {
		ranges[matchLengths][code].base += 3
	}
	for code := firstCodes[offsets]; code <= lastCodes[offsets]; code++ {
		ranges[offsets][code] = fseState{extraBits: uint8(code), base: 1<<code - 3}
	}
	return ranges
}()
