//go:build !purego

package zstd

import "golang.org/x/sys/cpu"

// useAssembly chooses between two forms of the inner loops that give the same bytes.
var useAssembly = cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasAVX2

func findSequences(m *matcher, src []byte, from int) (literals, count, pending int) {
	if useAssembly {
		return findSequencesBMI(m, src, from)
	}
	return findSequencesPortable(m, src, from)
}

func encodeSequences(dst []byte, w *bitWriter, states *[streams]uint32, t *[streams]fseTable, sequences []sequence) {
	if useAssembly {
		encodeSequencesBMI(dst, w, states, t, sequences)
	} else {
		encodeSequencesPortable(dst, w, states, t, sequences)
	}
}

func findInBlock(m *headMatcher, found *matchCount, from, to int) (pending int) {
	if useAssembly {
		return findInBlockAVX2(m, found, from, to)
	}
	return findInBlockPortable(m, found, from, to)
}

func decodeOneStream(d *BlockDecoder, n int) {
	if useAssembly {
		decodeOneStreamBMI(d, n)
	} else {
		decodeOneStreamPortable(d, n)
	}
}

func decodeFourStreams(d *BlockDecoder, n int) {
	if useAssembly {
		decodeFourStreamsBMI(d, n)
	} else {
		decodeFourStreamsPortable(d, n)
	}
}

func decodeSequences(d *BlockDecoder, n int) {
	if useAssembly {
		decodeSequencesBMI(d, n)
	} else {
		decodeSequencesPortable(d, n)
	}
}

// copyMatches executes the easy sequences that come next. Any others are left to its caller.
func copyMatches(d *BlockDecoder) {
	if useAssembly {
		copyMatchesAVX2(d)
	}
}

//go:noescape
func findSequencesBMI(m *matcher, src []byte, from int) (literals, count, pending int)

//go:noescape
func encodeSequencesBMI(dst []byte, w *bitWriter, states *[streams]uint32, t *[streams]fseTable, sequences []sequence)

//go:noescape
func findInBlockAVX2(m *headMatcher, found *matchCount, from, to int) (pending int)

//go:noescape
func decodeOneStreamBMI(d *BlockDecoder, n int)

//go:noescape
func decodeFourStreamsBMI(d *BlockDecoder, n int)

//go:noescape
func decodeSequencesBMI(d *BlockDecoder, n int)

//go:noescape
func copyMatchesAVX2(d *BlockDecoder)
