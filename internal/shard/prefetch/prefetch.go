// Package prefetch asks the processor for memory ahead of its use.
package prefetch

import (
	"unsafe"

	"github.com/sheaf/sheaf/storage"
)

// Lines starts to load the cache lines of the n bytes at p, and does not wait for
// them. It never faults, wherever they end.
func Lines[T any](p *T, n int64) { lines(unsafe.Pointer(p), n) }

// Ranges is [Lines] for up to most bytes of each range that starts within data.
//
// A prefetch occupies the processor until its address is translated, and only those
// that are a few instructions apart wait together. So ask for many ranges in one call.
func Ranges(data []byte, rs []storage.Range, most int64) { ranges(data, rs, most) }
