//go:build !amd64 || purego

package table

func markBlocks(marks []uint64, text []byte, sep, quote byte) {
	markBlocksPortable(marks, text, sep, quote)
}
