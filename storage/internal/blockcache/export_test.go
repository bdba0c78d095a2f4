package blockcache

import "testing"

// LimitMemory stands in for a dataset that is much larger than [MemorySize].
func LimitMemory(t *testing.T, limit int) {
	memory.limit = limit
	t.Cleanup(func() { memory.limit = MemorySize })
}
