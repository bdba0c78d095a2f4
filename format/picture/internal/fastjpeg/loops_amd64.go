//go:build !purego

package fastjpeg

import (
	"math/bits"

	"golang.org/x/sys/cpu"
)

// useAssembly chooses between two forms of the inner loops that give the same results.
var useAssembly = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

func readBlocks(blocks []block, coders []coder, stream []byte, at uint) uint {
	if useAssembly {
		return readBlocksBMI(blocks, coders, stream, at)
	}
	return readBlocksPortable(blocks, coders, stream, at)
}

func readBands(s *band, ac *huffman, blocks []block, nonzero []uint64, stream []byte, at uint) uint {
	switch nonzero = nonzero[:len(blocks)]; {
	case !useAssembly:
		return readBandsPortable(s, ac, blocks, nonzero, stream, at)
	case s.refines:
		return refineBandsBMI(s, ac, blocks, nonzero, stream, at)
	}
	return readBandsBMI(s, ac, blocks, nonzero, stream, at)
}

func inverseDCT(dst []byte, stride, gap int, blocks []block, step int, quant *block) {
	if useAssembly {
		_ = dst[7*stride+(len(blocks)-1)/step*gap+7]
		inverseDCTAVX2(dst, stride, gap, blocks, step, quant)
	} else {
		inverseDCTPortable(dst, stride, gap, blocks, step, quant)
	}
}

// bitPlaces lists, for each byte, the places of its bits that are 1.
//
//nolint:unused // The assembly reads it.
var bitPlaces = func() (places [256][8]byte) {
	for b := range places {
		list := places[b][:0]
		for rest := uint8(b); rest != 0; rest &= rest - 1 {
			list = append(list, byte(bits.TrailingZeros8(rest)))
		}
	}
	return places
}()

// weights is [transform] multiplied out. Each vector repeats the factors of two
// inputs that lie side by side in a block.
//
//nolint:unused // The assembly reads it.
var weights = func() (vectors [12][8][2]int16) {
	const one = 1 << fraction
	for i, pair := range [...][2]int16{
		{one, one}, {one, -one}, // sum and difference, from inputs 0 and 4
		{f0541 + f0765, f0541}, {f0541, f0541 - f1847}, // outer and inner, from 2 and 6
		// odd0 to odd3, each from 1 and 3 and from 5 and 7
		{f1175 + f1501 - f0899 - f0390, f1175}, {f1175 - f0390, f1175 - f0899},
		{f1175, f1175 + f3072 - f2562 - f1961}, {f1175 - f2562, f1175 - f1961},
		{f1175 - f0390, f1175 - f2562}, {f1175 + f2053 - f2562 - f0390, f1175},
		{f1175 - f0899, f1175 - f1961}, {f1175, f1175 + f0298 - f0899 - f1961},
	} {
		for lane := range vectors[i] {
			vectors[i][lane] = pair
		}
	}
	return vectors
}()

//go:noescape
func readBlocksBMI(blocks []block, coders []coder, stream []byte, at uint) uint

//go:noescape
func readBandsBMI(s *band, ac *huffman, blocks []block, nonzero []uint64, stream []byte, at uint) uint

//go:noescape
func refineBandsBMI(s *band, ac *huffman, blocks []block, nonzero []uint64, stream []byte, at uint) uint

//go:noescape
func inverseDCTAVX2(dst []byte, stride, gap int, blocks []block, step int, quant *block)
