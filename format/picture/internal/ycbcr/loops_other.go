//go:build !amd64 || purego

package ycbcr

func interpolate(dst, near, far []byte, first, second uint16) {
	interpolatePortable(dst, near, far, first, second)
}

func toRGB(r, g, b, luma, cb, cr []byte) { toRGBPortable(r, g, b, luma, cb, cr) }
