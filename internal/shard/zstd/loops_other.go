//go:build !amd64 || purego

package zstd

func findSequences(m *matcher, src []byte, from int) (literals, count, pending int) {
	return findSequencesPortable(m, src, from)
}

func encodeSequences(dst []byte, w *bitWriter, states *[streams]uint32, t *[streams]fseTable, sequences []sequence) {
	encodeSequencesPortable(dst, w, states, t, sequences)
}

func findInBlock(m *headMatcher, found *matchCount, from, to int) (pending int) {
	return findInBlockPortable(m, found, from, to)
}

func decodeOneStream(d *BlockDecoder, n int) {
	decodeOneStreamPortable(d, n)
}

func decodeFourStreams(d *BlockDecoder, n int) {
	decodeFourStreamsPortable(d, n)
}

func decodeSequences(d *BlockDecoder, n int) {
	decodeSequencesPortable(d, n)
}

func copyMatches(*BlockDecoder) {}
