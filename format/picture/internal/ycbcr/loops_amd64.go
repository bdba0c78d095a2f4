//go:build !purego

package ycbcr

import "golang.org/x/sys/cpu"

// vector is how many samples the assembly takes at a time. It ends a row with a
// vector that overlaps the one before, so it needs at least one whole.
const vector = 32

func interpolate(dst, near, far []byte, first, second uint16) {
	if cpu.X86.HasAVX2 && len(near) > vector {
		interpolateAVX2(dst[:2*len(near)-2], near, far[:len(near)], first, second)
	} else {
		interpolatePortable(dst, near, far, first, second)
	}
}

func toRGB(r, g, b, luma, cb, cr []byte) {
	if n := len(r); cpu.X86.HasAVX2 && n >= vector {
		toRGBAVX2(r, g[:n], b[:n], luma[:n], cb[:n], cr[:n])
	} else {
		toRGBPortable(r, g, b, luma, cb, cr)
	}
}

//go:noescape
func interpolateAVX2(dst, near, far []byte, first, second uint16)

//go:noescape
func toRGBAVX2(r, g, b, luma, cb, cr []byte)
