//go:build !purego

package zstd

import "golang.org/x/sys/cpu"

// useAssembly chooses between two forms of the inner loops that give the same bytes.
var useAssembly = cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasAVX2

func findSequences(m *matcher, src []byte, from int) (literals, count, pending int) {
	if useAssembly {
		return findSequencesBMI(m, src, from, &literalCodes, &matchCodes)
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

//go:noescape
func findSequencesBMI(
	m *matcher, src []byte, from int, literalCodes, matchCodes *[128]lengthCode,
) (literals, count, pending int)

//go:noescape
func encodeSequencesBMI(dst []byte, w *bitWriter, states *[streams]uint32, t *[streams]fseTable, sequences []sequence)
