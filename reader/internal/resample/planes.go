package resample

import (
	"encoding/binary"

	"github.com/sheaf/sheaf/reader/internal/tensor"
)

// Rows are blended eight pixels at a time, in the halves of 64-bit words. Columns
// are blended in the same way, between two transpositions.

var le = binary.LittleEndian

// Buffers is the memory that [Crop.Planes] reuses.
type Buffers struct {
	down, across filter
	a, b         []byte
}

// Planes fills the three planes of dst from those of src, whose sides are factor times
// shorter than the crop says, rounded up.
func (c *Crop) Planes(dst, src []byte, factor int, buf *Buffers) {
	down, across := &buf.down, &buf.across
	down.reset(c.Y, factor)
	across.reset(c.X, factor)
	height, width, columns, stride := c.Y.Size, c.X.Size, across.to-across.from, (c.X.From+factor-1)/factor
	buf.a, buf.b = tensor.Resize(buf.a, height*max(columns, width)), tensor.Resize(buf.b, height*columns)
	for plane := range 3 {
		window := src[plane*len(src)/3+down.from*stride+across.from:]
		for y, first := range down.first {
			blend(buf.a[y*columns:][:columns], window[first*stride:], stride, down.fixed[down.ends[y]:down.ends[y+1]])
		}
		transpose(buf.b, buf.a, height, columns)
		for x, first := range across.first {
			at := x
			if c.Mirror {
				at = width - 1 - x
			}
			blend(buf.a[at*height:][:height], buf.b[first*height:], height,
				across.fixed[across.ends[x]:across.ends[x+1]])
		}
		transpose(dst[plane*height*width:], buf.a, width, height)
	}
}

// blend fills dst with the weighted sum of the rows of src. The weights add up to 256.
func blend(dst, src []byte, stride int, weights []uint64) {
	const low, half = 0x00ff00ff00ff00ff, 0x0080008000800080
	if len(dst) < 16 {
		for x := range dst {
			sum := uint64(128)
			for j, weight := range weights {
				sum += weight * uint64(src[j*stride+x])
			}
			dst[x] = byte(sum >> 8)
		}
		return
	}
	for next := 0; next < len(dst); next += 16 {
		x := min(next, len(dst)-16) // The last pixels overlap those before.
		var a, b, c, d uint64 = half, half, half, half
		at := x
		for _, weight := range weights {
			pixels := (*[16]byte)(src[at : at+16])
			p, q := le.Uint64(pixels[:8]), le.Uint64(pixels[8:])
			a, b, c, d = a+p&low*weight, b+p>>8&low*weight, c+q&low*weight, d+q>>8&low*weight
			at += stride
		}
		out := (*[16]byte)(dst[x : x+16])
		le.PutUint64(out[:8], a>>8&low|b&^low)
		le.PutUint64(out[8:], c>>8&low|d&^low)
	}
}

// transpose writes the columns of src as the rows of dst.
func transpose(dst, src []byte, rows, columns int) {
	if rows < 8 || columns < 8 {
		for i, p := range src[:rows*columns] {
			dst[i%columns*rows+i/columns] = p
		}
		return
	}
	for nextY := 0; nextY < rows; nextY += 8 {
		for nextX := 0; nextX < columns; nextX += 8 {
			y, x := min(nextY, rows-8), min(nextX, columns-8)
			transposeBlock(dst[x*rows+y:], src[y*columns+x:], rows, columns)
		}
	}
}

// transposeBlock transposes 8×8 pixels by swapping squares of 1, 2 and 4.
func transposeBlock(dst, src []byte, dstStride, srcStride int) {
	swap := func(p, q uint64, shift uint, mask uint64) (uint64, uint64) {
		differ := (p>>shift ^ q) & mask
		return p ^ differ<<shift, q ^ differ
	}
	load := func(row int) uint64 { return le.Uint64(src[row*srcStride : row*srcStride+8]) }
	store := func(row int, v uint64) { le.PutUint64(dst[row*dstStride:row*dstStride+8], v) }
	const ones, twos, fours = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff
	a, b := swap(load(0), load(1), 8, ones)
	c, d := swap(load(2), load(3), 8, ones)
	e, f := swap(load(4), load(5), 8, ones)
	g, h := swap(load(6), load(7), 8, ones)
	a, c = swap(a, c, 16, twos)
	b, d = swap(b, d, 16, twos)
	e, g = swap(e, g, 16, twos)
	f, h = swap(f, h, 16, twos)
	a, e = swap(a, e, 32, fours)
	b, f = swap(b, f, 32, fours)
	c, g = swap(c, g, 32, fours)
	d, h = swap(d, h, 32, fours)
	store(0, a)
	store(1, b)
	store(2, c)
	store(3, d)
	store(4, e)
	store(5, f)
	store(6, g)
	store(7, h)
}
