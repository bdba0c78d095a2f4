//go:build !amd64 || purego

package delimited

func markBlocks(marks []uint64, text []byte, sep, quote byte) {
	markBlocksPortable(marks, text, sep, quote)
}
