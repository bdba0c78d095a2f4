//go:build !amd64 && !arm64

package prefetch

import (
	"unsafe"

	"github.com/sheaf/sheaf/storage"
)

func lines(unsafe.Pointer, int64) {}

func ranges([]byte, []storage.Range, int64) {}
