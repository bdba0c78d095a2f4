package fastjpeg

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// readScan decodes the entropy-coded data, which must run up to the end marker.
func (d *Decoder) readScan(data []byte) bool {
	luma := &d.components[0]
	rows, columns := (d.height+8*luma.down-1)/(8*luma.down), (d.width+8*luma.across-1)/(8*luma.across)
	units, interval := rows*columns, d.interval
	if interval == 0 {
		interval = units
	}
	if units == 0 || units > 4*len(data) { // A block takes at least two bits.
		return false
	}
	for i := range d.components {
		c := &d.components[i]
		c.stride = 8 * c.across * columns
		size := c.stride * 8 * c.down * rows
		c.samples = slices.Grow(c.samples[:0], size)[:size]
	}
	for from := 0; from < units; from += interval {
		marker, to := byte(markerRestart+from/interval%8), min(from+interval, units)
		if to == units {
			marker = markerEnd
		}
		var ok bool
		if data, ok = d.unstuff(data, marker); !ok || !d.readUnits(from, to, columns) {
			return false
		}
	}
	return true
}

// unstuff copies data to d.stream, without the 0 that follows each 0xff, as far
// as a marker. It returns what follows, and whether it is the expected one.
func (d *Decoder) unstuff(data []byte, marker byte) (rest []byte, ok bool) {
	d.stream = d.stream[:0]
	for {
		i := bytes.IndexByte(data, 0xff)
		if i < 0 || i+1 == len(data) {
			return nil, false
		}
		if data[i+1] != 0 {
			d.stream = append(d.stream, data[:i]...)
			return data[i+2:], data[i+1] == marker
		}
		d.stream, data = append(d.stream, data[:i+1]...), data[i+2:]
	}
}

// slack is how far one block can read: 64 codes of 16 bits with 15 more each, and a load.
const slack = 64*4 + 8

// readUnits decodes one interval, which must use up d.stream.
func (d *Decoder) readUnits(from, to, columns int) bool {
	at, end := uint(0), 8*uint(len(d.stream))
	d.stream = append(d.stream, make([]byte, slack)...)
	for i := range d.components {
		d.components[i].last = 0
	}
	for unit := from; unit < to; unit++ {
		row, column := unit/columns, unit%columns
		for i := range d.components {
			c := &d.components[i]
			for y := row * c.down; y < (row+1)*c.down; y++ {
				for x := column * c.across; x < (column+1)*c.across; x++ {
					var b block
					if at = c.readBlock(&b, d.stream, at); at > end {
						return false
					}
					b.inverse(c.samples[8*(y*c.stride+x):], c.stride)
				}
			}
		}
	}
	return end-at < 8
}

// failed is a position beyond the end of any stream.
const failed = ^uint(0)

// zigzag maps the order of the stream to that of a block.
var zigzag = [64]uint8{
	0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5,
	12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6, 7, 14, 21, 28,
	35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51,
	58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
}

// peek returns at least 57 bits of the stream from a position, highest first.
func peek(stream []byte, at uint) uint64 { return binary.BigEndian.Uint64(stream[at>>3:]) << (at & 7) }

// readBlock reads the coefficients at a position in bits, and returns the position after them.
func (c *component) readBlock(b *block, stream []byte, at uint) uint {
	bits, steps, ac := peek(stream, at), &c.quant.steps, c.ac
	e := c.dc.short[bits>>(64-shortBits)]
	if e.bits() == 0 {
		e = c.dc.decode(bits)
	}
	if e.bits() == 0 || e.run() != 0 {
		return failed
	}
	at, c.last = at+e.bits(), c.last+e.value()
	b[0] = c.last * steps[0]
	for k := uint(1); k < 64; k++ {
		bits := peek(stream, at)
		e := ac.short[bits>>(64-shortBits)]
		if e.bits() == 0 {
			if e = ac.decode(bits); e.bits() == 0 {
				return failed
			}
		}
		at, k = at+e.bits(), k+e.run()
		if e.value() == 0 && e.run() != 15 { // 15 is a run of sixteen zeros, and 0 ends the block.
			if e.run() != 0 {
				return failed
			}
			break
		}
		if k > 63 {
			return failed
		}
		b[zigzag[k]&63] = e.value() * steps[k]
	}
	return at
}

// entry is a decoded code: the zeros before a coefficient, its value, and the
// bits that both take. It is 0 if there is no such code.
type entry int32

func (e entry) bits() uint   { return uint(e & 0xff) }
func (e entry) run() uint    { return uint(e >> 8 & 0xff) }
func (e entry) value() int32 { return int32(e >> 16) }

// shortBits is how many bits are looked up at once.
const shortBits = 10

// huffman is a canonical Huffman code. Each symbol is a run in its high four
// bits, and in its low four the size of the value that follows its code.
type huffman struct {
	defined bool
	short   [1 << shortBits]entry  // for a code and its value that fit in shortBits
	codes   [1 << shortBits]uint16 // length and symbol of a code that does by itself
	// For each length, the first code that is longer, and what to add to a code to find its symbol.
	limit, offset [17]int
	symbols       []byte
}

func (h *huffman) build(counts, symbols []byte) bool {
	h.defined, h.symbols = true, append(h.symbols[:0], symbols...)
	clear(h.codes[:])
	code, next := 0, 0
	for length := 1; length <= 16; length++ {
		n := int(counts[length-1])
		if code+n > 1<<length {
			return false
		}
		h.limit[length], h.offset[length] = code+n, next-code
		if free := shortBits - length; free >= 0 {
			for i := code << free; i < (code+n)<<free; i++ {
				h.codes[i] = uint16(length)<<8 | uint16(symbols[next-code+i>>free])
			}
		}
		code, next = (code+n)<<1, next+n
	}
	for i := range h.short {
		if h.short[i] = h.decode(uint64(i) << (64 - shortBits)); h.short[i].bits() > shortBits {
			h.short[i] = 0
		}
	}
	return true
}

// decode reads a code of any length, and its value, from the top of bits.
func (h *huffman) decode(bits uint64) entry {
	found := h.codes[bits>>(64-shortBits)]
	length, symbol := uint(found>>8), byte(found)
	if length == 0 {
		for length = shortBits + 1; int(bits>>(64-length)) >= h.limit[length]; length++ {
			if length == 16 {
				return 0
			}
		}
		symbol = h.symbols[int(bits>>(64-length))+h.offset[length]]
	}
	size := uint(symbol & 15)
	value := int32(bits << length >> (64 - size))
	if value<<1 < 1<<size { // A leading 0 marks a negative value.
		value -= 1<<size - 1
	}
	return entry(value<<16 | int32(symbol>>4)<<8 | int32(length+size))
}
