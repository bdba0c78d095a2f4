package picture

import "image"

// Go's image.YCbCr repeats each chroma sample and assumes JPEG's full range.
// The C libraries that other tools use interpolate, and WebP has video range,
// so both conversions are done here with those libraries' arithmetic.

// JPEG's conversion is a sum of one word for each of luma, Cb and Cr. From its low
// end a word has 16 bits each for green's fraction, green, red and blue. The
// colours are raised by laneZero, so that none borrows from its neighbour.
const (
	eachLane = 1<<16 | 1<<32 | 1<<48
	laneZero = 0x200
)

var cbWords, crWords = func() (cb, cr [256]uint64) {
	const half = 1 << 15
	for i := range cb {
		c := int64(i - 128)
		cb[i] = uint64((116130*c+half)>>16<<48 - 22554*c + half + laneZero*eachLane)
		cr[i] = uint64((91881*c+half)>>16<<32 - 46802*c)
	}
	return cb, cr
}()

// fromJFIF converts the pixels of a JPEG file.
func (p planes) fromJFIF(m *image.YCbCr) {
	up := newUpsampler(m, true)
	for y := range p.height {
		r, g, b := p.row(y)
		up.row(b, m.Cb, y)
		up.row(r, m.Cr, y)
		jfifRow(r, g, b, m.Y[y*m.YStride:])
	}
}

// jfifRow replaces Cr in r, and Cb in b, by the colours.
func jfifRow(r, g, b, luma []byte) {
	g, b, luma = g[:len(r)], b[:len(r)], luma[:len(r)]
	for x := range r {
		w := uint64(luma[x])*eachLane + cbWords[b[x]] + crWords[r[x]]
		if w&(0xff00*eachLane) == laneZero*eachLane {
			g[x], r[x], b[x] = byte(w>>16), byte(w>>32), byte(w>>48)
		} else {
			g[x], r[x], b[x] = clamp(int32(uint16(w>>16))-laneZero), clamp(int32(uint16(w>>32))-laneZero), clamp(int32(w>>48)-laneZero)
		}
	}
}

// fromVideo converts the pixels of a lossy WebP file: BT.601, with black at 16
// and white at 235.
func (p planes) fromVideo(m *image.YCbCr) {
	up := newUpsampler(m, false)
	for y := range p.height {
		r, g, b := p.row(y)
		up.row(b, m.Cb, y)
		up.row(r, m.Cr, y)
		luma := m.Y[y*m.YStride:][:len(r)]
		for x := range r {
			l, cb, cr := int32(luma[x])*19077>>8, int32(b[x]), int32(r[x])
			r[x] = clamp((l + cr*26149>>8 - 14234) >> 6)
			g[x] = clamp((l - cb*6419>>8 - cr*13320>>8 + 8708) >> 6)
			b[x] = clamp((l + cb*33050>>8 - 17685) >> 6)
		}
	}
}

// upsampler stretches chroma to full size. Along an axis that was halved, a
// pixel is 3/4 of the nearest sample and 1/4 of the next nearest.
type upsampler struct {
	down, across  int // pixels for each sample
	height, width int // in samples
	stride        int
	smooth        bool
	// Sums are in sixteenths. These are added before rounding down, at even
	// and odd positions; JPEG alternates so as to favour neither direction.
	round [2]uint32
}

func newUpsampler(m *image.YCbCr, isJPEG bool) upsampler {
	u := upsampler{down: 1, across: 1, stride: m.CStride, round: [2]uint32{4, 8}}
	switch m.SubsampleRatio {
	case image.YCbCrSubsampleRatio444:
	case image.YCbCrSubsampleRatio440:
		u.down = 2
	case image.YCbCrSubsampleRatio422:
		u.across = 2
	case image.YCbCrSubsampleRatio420:
		u.down, u.across, u.round = 2, 2, [2]uint32{8, 7}
	case image.YCbCrSubsampleRatio411:
		u.across = 4
	case image.YCbCrSubsampleRatio410:
		u.down, u.across = 2, 4
	}
	u.height, u.width = (m.Rect.Dy()+u.down-1)/u.down, (m.Rect.Dx()+u.across-1)/u.across
	u.smooth = u.across == 1 && u.down == 2 || u.across == 2 && u.width > 2
	if !isJPEG {
		u.smooth, u.round = true, [2]uint32{8, 8}
	}
	return u
}

// row fills dst with the chroma of row y of the image.
func (u *upsampler) row(dst, chroma []byte, y int) {
	near := chroma[y/u.down*u.stride:][:u.width]
	far := near
	if u.down == 2 {
		far = chroma[min(max(y/2-1+2*(y%2), 0), u.height-1)*u.stride:][:len(near)]
	}
	switch {
	case u.down == 1 && u.across == 1:
		copy(dst, near)
	case !u.smooth:
		for x := range dst {
			dst[x] = near[x/u.across]
		}
	case u.across == 1:
		for x := range near {
			dst[x] = byte((12*uint32(near[x]) + 4*uint32(far[x]) + u.round[y%2]) >> 4)
		}
	default:
		widen(dst, near, far, u.round[0], u.round[1])
	}
}

// widen blends two rows of samples, and stretches the result to twice the width.
func widen(dst, near, far []byte, even, odd uint32) {
	far = far[:len(near)]
	left := 3*uint32(near[0]) + uint32(far[0])
	dst[0] = byte((4*left + even) >> 4)
	for x := 1; x < len(near); x++ {
		right := 3*uint32(near[x]) + uint32(far[x])
		dst[2*x-1], dst[2*x] = byte((3*left+right+odd)>>4), byte((left+3*right+even)>>4)
		left = right
	}
	if len(dst)%2 == 0 {
		dst[len(dst)-1] = byte((4*left + odd) >> 4)
	}
}
