//go:build !amd64 || purego

package zstd

func findSequences(m *matcher, src []byte, from int) (literals, count, pending int) {
	return findSequencesPortable(m, src, from)
}

func encodeSequences(dst []byte, w *bitWriter, states *[streams]uint32, t *[streams]fseTable, sequences []sequence) {
	encodeSequencesPortable(dst, w, states, t, sequences)
}
