package fastjpeg

import (
	"bytes"
	"slices"
)

// scan is one pass over the blocks of some components.
type scan struct {
	coders []coder // for each block that it takes from an MCU
	// Unless it is interleaved, a scan has one component, whose blocks it takes
	// row by row. Each then counts as an MCU.
	interleaved   bool
	rows, columns int // of its MCUs

	band
}

// coder is what it takes to read one block of an MCU.
type coder struct {
	dc, ac    *huffman
	component *component
	y, x      int // the block's place among its component's in the MCU
}

// readScanHeader sets up d.scan. A sequential scan must have all of the image.
func (d *Decoder) readScanHeader(body []byte) bool {
	if len(body) < 6 || len(body) != 4+2*int(body[0]) {
		return false
	}
	n, tail, s := int(body[0]), body[len(body)-3:], &d.scan
	above := tail[2] >> 4 // the lowest bit that earlier scans have brought
	*s = scan{
		coders: s.coders[:0], interleaved: n > 1, rows: d.rows, columns: d.columns,
		band: band{first: uint(tail[0]), last: uint(tail[1]), shift: uint(tail[2] & 15), refines: above > 0},
	}
	valid := n == d.count && string(tail) == "\x00\x3f\x00"
	if d.progressive {
		valid = (s.first == 0 && s.last == 0 || 0 < s.first && s.first <= s.last && s.last < 64 && n == 1) &&
			s.shift <= 13 && (!s.refines || s.shift == uint(above)-1)
	}
	if !valid {
		return false
	}
	selectors := body[1 : len(body)-3]
	for i := 0; i < d.count && len(selectors) > 0; i++ {
		if c := &d.components[i]; c.id == selectors[0] {
			if !d.addComponent(c, selectors[1]) {
				return false
			}
			selectors = selectors[2:]
		}
	}
	if !s.interleaved && body[1] == d.components[0].id { // Luma blocks that only pad an MCU are left out.
		s.rows, s.columns = ceilDiv(d.height, 8), ceilDiv(d.width, 8)
	}
	return len(selectors) == 0
}

// addComponent adds c to the scan. It checks that the scan brings the next bits of
// each coefficient, which also bounds the number of scans.
func (d *Decoder) addComponent(c *component, tables byte) bool {
	s, dc, ac := &d.scan, &d.tables[0][tables>>4&3], &d.tables[1][tables&3]
	if tables&^0x33 != 0 || !d.quant[c.quant].defined || s.first == 0 && !s.refines && !dc.defined ||
		s.last > 0 && !ac.defined || s.first > 0 && c.progress[0] == 0 {
		return false
	}
	for k := s.first; k <= s.last; k++ {
		if s.refines && uint(c.progress[k]) != s.shift+2 || !s.refines && c.progress[k] != 0 {
			return false
		}
		c.progress[k] = byte(s.shift + 1)
	}
	for i := range c.down * c.across {
		s.coders = append(s.coders, coder{dc, ac, c, i / c.across, i % c.across})
	}
	return true
}

// readScan decodes the coded data of d.scan, and returns the file from the marker
// after it. A sequential scan goes to dst as it is read.
func (d *Decoder) readScan(dst, data []byte) (rest []byte, ok bool) {
	s := &d.scan
	total, interval := s.rows*s.columns, d.interval
	if interval == 0 {
		interval = total
	}
	for from := 0; from < total; from += interval {
		if from > 0 {
			if data[1] != byte(markerRestart+(from/interval-1)%8) {
				return nil, false
			}
			data = data[2:]
		}
		if data = d.unstuff(data); data == nil || !d.readInterval(dst, from, min(from+interval, total)) {
			return nil, false
		}
	}
	return data, true
}

// slack is the zeros that follow a stream, so that its end need only be checked
// between blocks. A block reads at most 64 codes of 16 bits, with 16 more each,
// and loads run ahead by up to 16 bytes.
const slack = 64*4 + 32

// unstuff copies data to d.stream, without the 0 that follows each 0xff, as far
// as a marker. It returns data from that marker on, or nil if there is none.
func (d *Decoder) unstuff(data []byte) (rest []byte) {
	d.stream = d.stream[:0]
	for {
		i := bytes.IndexByte(data, 0xff)
		if i < 0 || i+1 == len(data) {
			return nil
		}
		if data[i+1] != 0 {
			var zeros [slack]byte
			d.stream = append(append(d.stream, data[:i]...), zeros[:]...)
			return data[i:]
		}
		d.stream, data = append(d.stream, data[:i+1]...), data[i+2:]
	}
}

// endOf returns the number of bits in a stream, without its slack.
func endOf(stream []byte) uint { return 8 * uint(len(stream)-slack) }

// failed is a position beyond the end of any stream. Functions that read blocks
// take a position in bits that is not beyond the end. They return the position
// after the blocks, which is beyond the end if the data is short or has a flaw.
const failed = ^uint(0)

// readInterval decodes the scan's MCUs [from, to), which must use up d.stream.
func (d *Decoder) readInterval(dst []byte, from, to int) bool {
	s, at, end := &d.scan, uint(0), endOf(d.stream)
	for i := range d.components {
		d.components[i].lastDC = 0
	}
	for row := from / s.columns; row*s.columns < to; row++ {
		left, right := max(from-row*s.columns, 0), min(to-row*s.columns, s.columns)
		if d.progressive {
			at = d.readProgressive(row, left, right, at)
		} else {
			at = readBlocks(d.blocks[left*d.mcuSize:right*d.mcuSize], s.coders, d.stream, at)
		}
		if at > end {
			return false
		}
		if !d.progressive && right == s.columns {
			d.writeRow(dst, row)
		}
	}
	return end-at < 8 && s.emptyBlocks == 0
}

// readBlocksPortable reads whole MCUs of a sequential scan.
func readBlocksPortable(blocks []block, coders []coder, stream []byte, at uint) uint {
	clear(blocks)
	for mcu := range slices.Chunk(blocks, len(coders)) {
		for i := range mcu {
			if at = coders[i].readBlock(&mcu[i], stream, at); at > endOf(stream) {
				return failed
			}
		}
	}
	return at
}

// readDC reads the difference of a block's first coefficient from the last block's.
func (c *coder) readDC(stream []byte, at uint) uint {
	bits := peek(stream, at)
	e := c.dc.lookup(bits)
	if e.advance == longCode {
		return failed
	}
	c.component.lastDC += e.value(bits)
	return at + uint(e.bits)
}

func (c *coder) readBlock(b *block, stream []byte, at uint) uint {
	if at = c.readDC(stream, at); at == failed {
		return failed
	}
	b[0] = c.component.lastDC
	for k, ac := uint(0), c.ac; k < 63; {
		bits := peek(stream, at)
		e := ac.lookup(bits)
		if at, k = at+uint(e.bits), k+uint(e.advance); k > 63 {
			if e.advance == endOfBlock {
				break
			}
			return failed
		}
		b[slots[k]&63] = e.value(bits)
	}
	return at
}
