package fastjpeg

import (
	"encoding/binary"

	"github.com/sheaf/sheaf/format/picture/internal/ycbcr"
)

// writeSmallerRow turns the samples of a row of MCUs into pixels, for a Shift above 0. Subsampled
// chroma is small already, so it is never stretched, and the colours of few pixels are worked out.
func (d *Decoder) writeSmallerRow(dst []byte, row int) {
	luma := &d.components[0]
	height, width := ceilDiv(d.height, 1<<d.Shift), ceilDiv(d.width, 1<<d.Shift)
	small := ycbcr.Image{Height: 8 * luma.down >> d.Shift, Width: width}
	for i, p := range []*ycbcr.Plane{&small.Y, &small.Cb, &small.Cr}[:d.count] {
		c, full := &d.components[i], d.plane(i)
		*p = ycbcr.Plane{Pix: full.Row(8 * c.down * row), Stride: full.Stride}
		rows, columns := 8*c.down, full.Stride
		for across := d.Shift - (luma.across - c.across); rows > small.Height || across > 0; across-- {
			step := min(rows/small.Height, 2)
			rows /= step
			for y := range rows {
				halve(p.Row(y), p.Row(y * step)[:columns], p.Row(y*step + step - 1)[:columns], across > 0)
			}
			if across > 0 {
				columns /= 2
			}
		}
	}
	for y := range min(small.Height, height-row*small.Height) {
		out := dst[(row*small.Height+y)*width:]
		r, g, b := out[:width], out[height*width:][:width], out[2*height*width:][:width]
		if d.count == 3 {
			small.JPEGRow(r, g, b, y)
			continue
		}
		for _, channel := range [][]byte{r, g, b} {
			copy(channel, small.Y.Row(y))
		}
	}
}

// halve writes the means of two rows to dst, which may be the first. If across is
// set, each mean covers two columns too.
func halve(dst, a, b []byte, across bool) {
	if !across {
		for x := range a {
			dst[x] = byte((int(a[x]) + int(b[x]) + x&1) >> 1)
		}
		return
	}
	// Eight columns at a time, as sums of 16 bits. Halves are rounded down and up in turn.
	const low, rounding = 0x00ff00ff00ff00ff, 0x0002000100020001
	for ; len(a) >= 8 && len(b) >= 8; dst, a, b = dst[4:], a[8:], b[8:] {
		p, q := binary.LittleEndian.Uint64(a), binary.LittleEndian.Uint64(b)
		means := (p&low + p>>8&low + q&low + q>>8&low + rounding) >> 2 & low
		means = (means | means>>8) & 0x0000ffff0000ffff
		binary.LittleEndian.PutUint32(dst, uint32(means|means>>16))
	}
	for x := range len(a) / 2 {
		dst[x] = byte((int(a[2*x]) + int(a[2*x+1]) + int(b[2*x]) + int(b[2*x+1]) + 2) >> 2)
	}
}
