//go:build amd64 || arm64

package prefetch

import (
	"unsafe"

	"github.com/sheaf/sheaf/storage"
)

//go:noescape
func lines(p unsafe.Pointer, n int64)

//go:noescape
func ranges(data []byte, rs []storage.Range, most int64)
