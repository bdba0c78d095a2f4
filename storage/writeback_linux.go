package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback is a hint. It does not wait, so any failure is left for Sync to report.
func startWriteback(f *os.File, off, n int64) {
	_ = unix.SyncFileRange(int(f.Fd()), off, n, unix.SYNC_FILE_RANGE_WRITE)
}
