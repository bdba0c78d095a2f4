// Package prefetch asks the processor for memory ahead of its use.
package prefetch

import "unsafe"

// Lines starts to load the cache lines of the n bytes at p, and does not wait for
// them. It never faults, wherever they end.
func Lines[T any](p *T, n int64) { lines(unsafe.Pointer(p), n) }
