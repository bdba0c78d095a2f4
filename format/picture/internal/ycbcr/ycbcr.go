// Package ycbcr turns luma and subsampled chroma into rows of red, green and blue.
//
// Go's image.YCbCr repeats each chroma sample and assumes JPEG's full range.
// libjpeg and libwebp interpolate, and WebP has video range, so both conversions
// are done here with those libraries' arithmetic.
package ycbcr

import (
	"image"
	"slices"
)

// Plane is the samples of one channel, row by row.
type Plane struct {
	Pix    []byte
	Stride int
	// Ring, unless it is 0, is a power of two: Pix holds that many rows, and
	// later rows take the places of earlier ones.
	Ring int
}

// Row returns the samples from the start of row y on.
func (p *Plane) Row(y int) []byte { return p.Pix[y&(p.Ring-1)*p.Stride:] }

// Image is a YCbCr image. It is not safe for concurrent use.
type Image struct {
	Y, Cb, Cr     Plane
	Height, Width int
	// A chroma sample covers 1<<ShiftY rows and 1<<ShiftX columns. ShiftY is 0 or 1.
	ShiftY, ShiftX uint

	scratch []byte // a row each of Cb and Cr at full size
}

// From returns an Image that shares the samples of m.
func From(m *image.YCbCr) *Image {
	shift := map[image.YCbCrSubsampleRatio][2]uint{
		image.YCbCrSubsampleRatio440: {1, 0},
		image.YCbCrSubsampleRatio422: {0, 1},
		image.YCbCrSubsampleRatio420: {1, 1},
		image.YCbCrSubsampleRatio411: {0, 2},
		image.YCbCrSubsampleRatio410: {1, 2},
	}[m.SubsampleRatio]
	return &Image{
		Y: Plane{m.Y, m.YStride, 0}, Cb: Plane{m.Cb, m.CStride, 0}, Cr: Plane{m.Cr, m.CStride, 0},
		Height: m.Rect.Dy(), Width: m.Rect.Dx(), ShiftY: shift[0], ShiftX: shift[1],
	}
}

// JPEGRow converts row y of a JPEG image into r, g and b, of Width bytes each.
// If ShiftY is 1, it also reads the chroma of rows y-1 and y+1.
func (m *Image) JPEGRow(r, g, b []byte, y int) {
	// libjpeg alternates its rounding so as to favour neither direction, and
	// interpolates only along axes that were halved.
	f := filter{smooth: m.ShiftX == 0 || m.ShiftX == 1 && m.Width > 4, round: [2]uint16{4, 8}}
	if m.ShiftX == 1 && m.ShiftY == 1 {
		f.round = [2]uint16{8, 7}
	}
	cb, cr := m.chroma(y, f)
	toRGB(r[:m.Width], g[:m.Width], b[:m.Width], m.Y.Row(y)[:m.Width], cb, cr)
}

// VideoRow is like JPEGRow for a lossy WebP image: BT.601, with black at 16 and
// white at 235.
func (m *Image) VideoRow(r, g, b []byte, y int) {
	cbs, crs := m.chroma(y, filter{smooth: true, round: [2]uint16{8, 8}})
	for x, luma := range m.Y.Row(y)[:m.Width] {
		l, cb, cr := int32(luma)*19077>>8, int32(cbs[x]), int32(crs[x])
		r[x] = clamp((l + cr*26149>>8 - 14234) >> 6)
		g[x] = clamp((l - cb*6419>>8 - cr*13320>>8 + 8708) >> 6)
		b[x] = clamp((l + cb*33050>>8 - 17685) >> 6)
	}
}

func clamp(v int32) byte { return byte(min(max(v, 0), 255)) }

// filter says how chroma is stretched to full size.
type filter struct {
	// If smooth, a pixel along an axis that was halved is 3/4 of the nearest
	// sample and 1/4 of the next nearest. Otherwise samples are repeated.
	smooth bool
	// Sums are in sixteenths. These are added before rounding down, at even and odd positions.
	round [2]uint16
}

// chroma returns Cb and Cr for each pixel of row y, valid until the next call.
func (m *Image) chroma(y int, f filter) (cb, cr []byte) {
	if m.ShiftY == 0 && m.ShiftX == 0 {
		return m.Cb.Row(y)[:m.Width], m.Cr.Row(y)[:m.Width]
	}
	m.scratch = slices.Grow(m.scratch[:0], 2*m.Width)
	cb, cr = m.scratch[:m.Width], m.scratch[m.Width:2*m.Width]
	m.upsample(cb, &m.Cb, y, f)
	m.upsample(cr, &m.Cr, y, f)
	return cb, cr
}

// upsample fills dst with one chroma channel of row y.
func (m *Image) upsample(dst []byte, chroma *Plane, y int, f filter) {
	last := (m.Width - 1) >> m.ShiftX
	near := chroma.Row(y >> m.ShiftY)[:last+1]
	far := chroma.Row(min(max(y-1+2*(y&1), 0), m.Height-1) >> 1)
	if m.ShiftY == 0 {
		far = near
	}
	blend := func(x int, round uint16) byte { return byte((12*uint16(near[x]) + 4*uint16(far[x]) + round) >> 4) }
	switch {
	case !f.smooth:
		for x := range dst {
			dst[x] = near[x>>m.ShiftX]
		}
	case m.ShiftX == 0:
		for x := range dst {
			dst[x] = blend(x, f.round[y&1])
		}
	default:
		dst[0] = blend(0, f.round[0])
		interpolate(dst[1:1+2*last], near, far[:last+1], f.round[1], f.round[0])
		if len(dst)%2 == 0 {
			dst[len(dst)-1] = blend(last, f.round[1])
		}
	}
}
