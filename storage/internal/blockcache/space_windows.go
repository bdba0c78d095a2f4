package blockcache

import "io/fs"

// spaceOf returns what a file takes on disk. Windows fills holes unless it is told not to.
func spaceOf(info fs.FileInfo) int64 { return allocated(info.Size()) }
