package fastjpeg

import "math/bits"

// readProgressive reads MCUs [left, right) of one row of a progressive scan.
func (d *Decoder) readProgressive(row, left, right int, at uint) uint {
	s, end := &d.scan, endOf(d.stream)
	if s.first > 0 { // An AC scan is never interleaved.
		c := s.coders[0].component
		start, _ := d.locate(c, row, 0)
		blocks, nonzero := d.blocks[start+left:start+right], d.nonzero[start+left:start+right]
		return readBands(&s.band, s.coders[0].ac, blocks, nonzero, d.stream, at)
	}
	coders := s.coders
	var starts, steps [maxMCUSize]int
	for i, c := range coders {
		starts[i], steps[i] = d.locate(c.component, row*c.component.down+c.y, c.x)
	}
	if !s.interleaved {
		starts[0], _ = d.locate(coders[0].component, row, 0)
		coders, steps[0] = coders[:1], 1
	}
	for mcu := left; mcu < right; mcu++ {
		for i := range coders {
			c, dc := &coders[i], &d.blocks[starts[i]+mcu*steps[i]][0]
			if s.refines {
				*dc |= int16(peek(d.stream, at)>>63) << (s.shift & 15)
				at++
			} else {
				at = c.readDC(d.stream, at)
				*dc = c.component.lastDC << (s.shift & 15)
			}
			if at > end {
				return failed
			}
		}
	}
	return at
}

// band is the part of each block that a scan brings.
type band struct {
	first, last uint // coefficients, in zigzag order
	shift       uint // the lowest bit of them
	refines     bool // whether it is that bit alone, since earlier scans brought the higher ones
	emptyBlocks uint // how many more blocks have no symbols
}

// mask has a bit for each coefficient of the band.
func (s *band) mask() uint64 { return 2<<(s.last&63) - 1<<(s.first&63) }

// readBandsPortable reads a band of AC coefficients into each block, and marks in
// nonzero those that are not 0.
func readBandsPortable(s *band, ac *huffman, blocks []block, nonzero []uint64, stream []byte, at uint) uint {
	for i := 0; i < len(blocks) && at <= endOf(stream); i++ {
		switch {
		case s.refines:
			at = s.refine(ac, &blocks[i], &nonzero[i], stream, at)
		case s.emptyBlocks > 0:
			s.emptyBlocks--
		default:
			at = s.read(ac, &blocks[i], &nonzero[i], stream, at)
		}
	}
	return at
}

// read reads the high bits of one block's band.
func (s *band) read(ac *huffman, b *block, nonzero *uint64, stream []byte, at uint) uint {
	for k := s.first - 1; k < s.last; {
		next := peek(stream, at)
		e := ac.lookup(next)
		value := e.value(next)
		if at, k = at+uint(e.bits), k+uint(e.advance); k > s.last {
			if e.advance < endOfBlock || e.advance == longCode {
				return failed
			}
			s.emptyBlocks = uint(value)
			break
		}
		b[slots[k&63]&63] = value << (s.shift & 15)
		if value != 0 {
			*nonzero |= 1 << (k & 63)
		}
	}
	return at
}

// refine reads the next bit of one block's band. Symbols place the coefficients
// that stop being 0, and their runs count only the zeros. Each known coefficient
// that a run passes has a correction bit after the symbol. Those bits are
// gathered and applied at the end, so that no loop visits all 63 coefficients.
func (s *band) refine(ac *huffman, b *block, nonzero *uint64, stream []byte, at uint) uint {
	known, zeros, k, shift := *nonzero&s.mask(), ^*nonzero&s.mask(), s.first, s.shift&15
	var corrections uint64
	gather := func(n uint) {
		if n > 32 {
			corrections, at, n = corrections<<32|peek(stream, at)>>32, at+32, n-32
		}
		corrections, at = corrections<<(n&63)|peek(stream, at)>>1>>((63-n)&63), at+n
	}
	if s.emptyBlocks > 0 {
		s.emptyBlocks--
	} else {
		for k <= s.last {
			next := peek(stream, at)
			e := ac.lookup(next)
			value := e.value(next)
			if at += uint(e.bits); e.advance >= endOfBlock {
				if e.advance == longCode {
					return failed
				}
				s.emptyBlocks = uint(value)
				break
			}
			for range e.advance - 1 {
				zeros &= zeros - 1
			}
			if zeros == 0 || value < -1 || value > 1 {
				return failed
			}
			place := uint(bits.TrailingZeros64(zeros))
			gather(place + 1 - k - uint(e.advance))
			b[slots[place&63]&63] = value << shift
			*nonzero |= uint64(value&1) << (place & 63)
			k, zeros = place+1, zeros&(zeros-1)
		}
	}
	gather(uint(bits.OnesCount64(known >> k)))
	for corrections = bits.RotateLeft64(corrections, -bits.OnesCount64(known)); known != 0; known &= known - 1 {
		c := &b[slots[bits.TrailingZeros64(known)&63]&63]
		*c += (*c>>15 | 1) & int16(int64(corrections)>>63) << shift // away from 0
		corrections <<= 1
	}
	return at
}
