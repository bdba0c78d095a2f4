package picture

import (
	"fmt"
	"image"
	"image/color"

	"github.com/sheaf/sheaf/format/picture/internal/ycbcr"
)

// planes is an RGB image, channels first.
type planes struct {
	pix           []byte
	height, width int
}

func (p planes) row(y int) (r, g, b []byte) {
	size, at := p.height*p.width, y*p.width
	return p.pix[at:][:p.width], p.pix[size+at:][:p.width], p.pix[2*size+at:][:p.width]
}

// paint gives every pixel one colour.
func (p planes) paint(c [3]byte) {
	size := p.height * p.width
	for i := range size {
		p.pix[i], p.pix[size+i], p.pix[2*size+i] = c[0], c[1], c[2]
	}
}

func (p planes) checkSize(img image.Image) error {
	if got := img.Bounds(); got != image.Rect(0, 0, p.width, p.height) {
		return fmt.Errorf("its header says %d by %d pixels and its data %d by %d",
			p.width, p.height, got.Dx(), got.Dy())
	}
	return nil
}

// fill converts img, which is of one of the types that Go's decoders return.
func (p planes) fill(img image.Image) error {
	if err := p.checkSize(img); err != nil {
		return err
	}
	switch m := img.(type) {
	case *image.Gray:
		p.pick(m.Pix, m.Stride, 1, 0)
	case *image.Gray16:
		p.pick(m.Pix, m.Stride, 2, 0)
	case *image.NRGBA:
		p.pick(m.Pix, m.Stride, 4, 1)
	case *image.NRGBA64:
		p.pick(m.Pix, m.Stride, 8, 2)
	case *image.RGBA:
		p.pick(m.Pix, m.Stride, 4, 1)
		p.unmultiply(m.Pix[3:], m.Stride, 4)
	case *image.RGBA64:
		p.pick(m.Pix, m.Stride, 8, 2)
		p.unmultiply(m.Pix[6:], m.Stride, 8)
	case *image.CMYK:
		p.fromCMYK(m.Pix, m.Stride)
	case *image.Paletted:
		p.fromPalette(m, paletteOf(m.Palette))
	case *image.YCbCr:
		p.fromRows(ycbcr.From(m).JPEGRow)
	default:
		return unsupported(fmt.Sprintf("pixels of type %T", img))
	}
	return nil
}

// fromRows calls convert to fill each row.
func (p planes) fromRows(convert func(r, g, b []byte, y int)) {
	for y := range p.height {
		r, g, b := p.row(y)
		convert(r, g, b, y)
	}
}

// pick splits interleaved pixels that are step bytes long, with their three
// channels gap bytes apart.
func (p planes) pick(pix []byte, stride, step, gap int) {
	for y := range p.height {
		r, g, b := p.row(y)
		src := pix[y*stride:]
		for x := range r {
			r[x], g[x], b[x] = src[x*step], src[x*step+gap], src[x*step+2*gap]
		}
	}
}

// unmultiply restores colours that were stored multiplied by their alpha.
func (p planes) unmultiply(alpha []byte, stride, step int) {
	for y := range p.height {
		r, g, b := p.row(y)
		src := alpha[y*stride:]
		for x := range r {
			switch a := int32(src[x*step]); a {
			case 255:
			case 0:
				r[x], g[x], b[x] = 0, 0, 0
			default:
				restore := func(v byte) byte { return byte(min(int32(v)*255/a, 255)) }
				r[x], g[x], b[x] = restore(r[x]), restore(g[x]), restore(b[x])
			}
		}
	}
}

func (p planes) fromCMYK(pix []byte, stride int) {
	for y := range p.height {
		r, g, b := p.row(y)
		src := pix[y*stride:]
		for x := range r {
			ink := src[4*x:][:4]
			r[x], g[x], b[x] = underInk(ink[0], ink[3]), underInk(ink[1], ink[3]), underInk(ink[2], ink[3])
		}
	}
}

// underInk returns the light that one coloured ink and the black leave.
func underInk(ink, black byte) byte {
	light := 255 - uint32(black)
	return byte(light - (uint32(ink)*light+127)/255)
}

// palette holds red, green and blue for every index.
type palette [256][3]byte

func paletteOf(colors color.Palette) *palette {
	table := new(palette)
	for i, c := range colors[:min(len(colors), len(table))] {
		if n, ok := c.(color.NRGBA); ok { // Its RGBA method would blend it with black.
			table[i] = [3]byte{n.R, n.G, n.B}
			continue
		}
		r, g, b, _ := c.RGBA()
		table[i] = [3]byte{byte(r >> 8), byte(g >> 8), byte(b >> 8)}
	}
	return table
}

// fromPalette fills the part of p that m covers.
func (p planes) fromPalette(m *image.Paletted, table *palette) {
	for y := m.Rect.Min.Y; y < m.Rect.Max.Y; y++ {
		r, g, b := p.row(y)
		left := m.Rect.Min.X
		for x, index := range m.Pix[m.PixOffset(left, y):][:m.Rect.Dx()] {
			c := &table[index]
			r[left+x], g[left+x], b[left+x] = c[0], c[1], c[2]
		}
	}
}

// Image returns a copy of pixels, as [Decode] lays them out, for use with Go's
// image packages.
func Image(pixels []byte, height, width int) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		r, g, b := planes{pixels, height, width}.row(y)
		for x := range r {
			img.SetRGBA(x, y, color.RGBA{r[x], g[x], b[x], 255})
		}
	}
	return img
}
