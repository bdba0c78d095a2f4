package fastjpeg

import (
	"slices"

	"github.com/sheaf/sheaf/format/picture/internal/ycbcr"
)

// allocate readies the buffers for a frame whose coded data has at most size bytes.
func (d *Decoder) allocate(size int) bool {
	if ceilDiv(d.height, 8)*ceilDiv(d.width, 8)/8 > size { // A block takes at least a bit.
		return false
	}
	n := d.columns * d.mcuSize
	if d.progressive {
		n *= d.rows
		d.nonzero = resize(d.nonzero, n)
		clear(d.nonzero)
	}
	d.blocks = resize(d.blocks, n)
	clear(d.blocks)

	m, luma := &d.samples, &d.components[0]
	m.Height, m.Width, m.ShiftY, m.ShiftX = d.height, d.width, uint(luma.down-1), uint(luma.across-1)
	for i := range d.count {
		c, p := &d.components[i], d.plane(i)
		p.Stride, p.Ring = 8*c.across*d.columns, 2*8*c.down
		p.Pix = resize(p.Pix, p.Stride*p.Ring)
	}
	return true
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// locate returns the index in d.blocks of the block of c in row y and column x,
// which is in the first MCU of its row, and the step to the same block of the next.
// Blocks lie in the order in which they are mostly read: MCU after MCU in a
// sequential file, and each component's row by row in a progressive one.
func (d *Decoder) locate(c *component, y, x int) (start, step int) {
	if d.progressive {
		return (c.first*d.rows+y*c.across)*d.columns + x, c.across
	}
	return c.first + y&(c.down-1)*c.across + x, d.mcuSize
}

// plane returns the samples of component i.
func (d *Decoder) plane(i int) *ycbcr.Plane {
	return [...]*ycbcr.Plane{&d.samples.Y, &d.samples.Cb, &d.samples.Cr}[i]
}

// finish checks that the scans have brought every bit, and writes a progressive image to dst.
func (d *Decoder) finish(dst []byte) bool {
	for i := range d.count {
		if slices.ContainsFunc(d.components[i].progress[:], func(p byte) bool { return p != 1 }) {
			return false
		}
	}
	for row := 0; d.progressive && row < d.rows; row++ {
		d.writeRow(dst, row)
	}
	return true
}

// writeRow turns the next row of MCUs into pixels. Its last row of pixels waits
// for the next call, since it may need the chroma below.
func (d *Decoder) writeRow(dst []byte, row int) {
	for i := range d.count {
		c, p := &d.components[i], d.plane(i)
		for y := row * c.down; y < (row+1)*c.down; y++ {
			for x := range c.across {
				start, step := d.locate(c, y, x)
				blocks := d.blocks[start : start+(d.columns-1)*step+1]
				inverseDCT(p.Row(8 * y)[8*x:], p.Stride, 8*c.across, blocks, step, &d.quant[c.quant].steps)
			}
		}
	}
	if d.Shift > 0 {
		d.writeSmallerRow(dst, row)
		return
	}
	mcuHeight, size := 8*d.components[0].down, d.height*d.width
	from, to := max(row*mcuHeight-1, 0), (row+1)*mcuHeight-1
	if row == d.rows-1 {
		to = d.height
	}
	for y := from; y < to; y++ {
		out := dst[y*d.width:]
		r, g, b := out[:d.width], out[size:][:d.width], out[2*size:][:d.width]
		if d.count == 3 {
			d.samples.JPEGRow(r, g, b, y)
			continue
		}
		for _, channel := range [][]byte{r, g, b} {
			copy(channel, d.samples.Y.Row(y))
		}
	}
}
