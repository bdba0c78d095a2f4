package ycbcr

// interpolatePortable blends two rows of samples, and writes to dst the two
// pixels that lie between each sample and the next, rounded by first and second.
func interpolatePortable(dst, near, far []byte, first, second uint16) {
	far = far[:len(near)]
	left := 3*uint16(near[0]) + uint16(far[0])
	for x := 1; x < len(near); x++ {
		right := 3*uint16(near[x]) + uint16(far[x])
		dst[2*x-2], dst[2*x-1] = byte((3*left+right+first)>>4), byte((left+3*right+second)>>4)
		left = right
	}
}

// toRGBPortable works on all three colours at once, as a sum of one word for each
// of luma, Cb and Cr. From its low end a word has 16 bits each for green's
// fraction, green, red and blue. The colours are raised by laneZero, so that none
// borrows from its neighbour.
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

// toRGBPortable converts a row of JPEG's samples. All six slices are of one length.
func toRGBPortable(r, g, b, luma, cb, cr []byte) {
	g, b, luma, cb, cr = g[:len(r)], b[:len(r)], luma[:len(r)], cb[:len(r)], cr[:len(r)]
	for x := range r {
		w := uint64(luma[x])*eachLane + cbWords[cb[x]] + crWords[cr[x]]
		if w&(0xff00*eachLane) == laneZero*eachLane {
			g[x], r[x], b[x] = byte(w>>16), byte(w>>32), byte(w>>48)
		} else {
			g[x], r[x], b[x] = clampLane(w>>16), clampLane(w>>32), clampLane(w>>48)
		}
	}
}

func clampLane(w uint64) byte { return clamp(int32(uint16(w)) - laneZero) }
