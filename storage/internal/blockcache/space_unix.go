//go:build unix

package blockcache

import (
	"io/fs"
	"syscall"
)

// spaceOf returns what a file takes on disk, without its holes.
func spaceOf(info fs.FileInfo) int64 { return max(info.Sys().(*syscall.Stat_t).Blocks*512, pageSize) }
