//go:build unix

package storage

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func mapFile(f *os.File, size int) ([]byte, error) {
	data, err := unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
	if err == nil {
		// Without this, a cold read of one row pulls in the megabytes around it.
		// Long reads ask for their bytes through Prefetch.
		_ = unix.Madvise(data, unix.MADV_RANDOM)
	}
	return data, err
}

func unmapFile(data []byte) error { return unix.Munmap(data) }

// willNeed starts reading data from disk. Linux cuts each request to the
// device's read-ahead size, so a long range is asked for in pieces.
func willNeed(data []byte) {
	const piece = 128 << 10
	for ; len(data) > 0; data = data[min(piece, len(data)):] {
		_ = unix.Madvise(data[:min(piece, len(data))], unix.MADV_WILLNEED)
	}
}

func syncFolder(folder string) error {
	f, err := os.Open(folder)
	if err != nil {
		return err
	}
	if err = f.Sync(); errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOTSUP) {
		err = nil // Some network file systems cannot sync a folder.
	}
	return errors.Join(err, f.Close())
}
