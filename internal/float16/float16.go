// Package float16 reads IEEE 754 half-precision numbers.
package float16

import "math"

// Widen returns the number with the given bits. Unlike Arrow's conversion, it is
// exact for subnormal numbers too.
func Widen(bits uint16) float32 {
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	var v float64
	switch {
	case exponent == 0:
		v = math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		v = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		v = math.Inf(1)
	default:
		v = math.NaN()
	}
	if bits>>15 != 0 {
		v = -v
	}
	return float32(v)
}
