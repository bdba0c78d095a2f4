package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// writeDirect writes p past the page cache, and returns how much of it went that
// way. The caller writes the rest as usual, which also reports any real failure.
func writeDirect(f *os.File, p []byte) int {
	// Other file systems may turn each direct write into a trip over the network.
	var fs unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &fs) != nil || fs.Type != unix.EXT4_SUPER_MAGIC && fs.Type != unix.XFS_SUPER_MAGIC {
		return 0
	}
	if _, err := unix.FcntlInt(f.Fd(), unix.F_SETFL, unix.O_DIRECT); err != nil {
		return 0
	}
	n, _ := f.Write(p)
	_, _ = unix.FcntlInt(f.Fd(), unix.F_SETFL, 0) // If this fails, so does the next write that needs it.
	return n
}
