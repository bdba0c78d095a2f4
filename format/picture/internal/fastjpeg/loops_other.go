//go:build !amd64 || purego

package fastjpeg

func readBlocks(blocks []block, coders []coder, stream []byte, at uint) uint {
	return readBlocksPortable(blocks, coders, stream, at)
}

func readBands(s *band, ac *huffman, blocks []block, nonzero []uint64, stream []byte, at uint) uint {
	return readBandsPortable(s, ac, blocks, nonzero, stream, at)
}

func inverseDCT(dst []byte, stride, gap int, blocks []block, step int, quant *block) {
	inverseDCTPortable(dst, stride, gap, blocks, step, quant)
}
