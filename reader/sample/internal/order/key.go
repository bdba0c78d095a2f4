// Package order builds long sequences of numbers that are computed, not stored:
// permutations, draws, mixtures and moving windows.
//
// Users are promised the same order for a seed in every release, so nothing here
// may change what it returns. It uses integer arithmetic alone and no generator
// from the standard library. docs/sampling.md states each rule.
package order

import "math/bits"

// Key stands for an endless row of random numbers, each of them a Key in turn.
type Key uint64

// At returns output i, counted from 0, of SplitMix64 started from state k.
func (k Key) At(i int64) Key {
	z := uint64(k) + (uint64(i)+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return Key(z ^ z>>31)
}

// Below scales k to a number from 0 to n-1. The chances of any two results
// differ by at most 2⁻⁶⁴.
func (k Key) Below(n int64) int64 {
	hi, _ := bits.Mul64(uint64(k), uint64(n))
	return int64(hi)
}

// scale returns (a·b + add) / c, rounded down. The result must fit.
func scale(a, b, add, c int64) int64 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	lo, carry := bits.Add64(lo, uint64(add), 0)
	quotient, _ := bits.Div64(hi+carry, lo, uint64(c))
	return int64(quotient)
}
