//go:build !purego

package delimited

import "golang.org/x/sys/cpu"

func markBlocks(marks []uint64, text []byte, sep, quote byte) {
	if cpu.X86.HasAVX2 {
		markBlocksAVX2(marks, text[:64*len(marks)], sep, quote)
	} else {
		markBlocksPortable(marks, text, sep, quote)
	}
}

//go:noescape
func markBlocksAVX2(marks []uint64, text []byte, sep, quote byte)
