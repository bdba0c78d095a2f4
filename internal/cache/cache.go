// Package cache keeps decoded parts of files within a budget of bytes.
//
// Each value has a Slot inside the structure that it belongs to, so a hit is
// one atomic load, with no key and no lock. The oldest value is dropped first:
// a shuffle favours no row, so tracking use would gain nothing.
package cache

import (
	"sync"
	"sync/atomic"
)

// Budget limits the size of all values in the slots that share it.
type Budget struct {
	mu    sync.Mutex
	free  int64
	queue []entry
}

type entry struct {
	slot interface{ drop() }
	size int64
}

// entryOverhead is about what the bookkeeping of one value takes.
const entryOverhead = 128

// NewBudget returns a budget of the given bytes.
func NewBudget(bytes int64) *Budget { return &Budget{free: bytes} }

// admit adds an entry. The newest stays even if it alone is over the budget.
func (b *Budget) admit(e entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.free -= e.size; b.free < 0 && len(b.queue) > 0; b.queue = b.queue[1:] {
		b.queue[0].slot.drop()
		b.free += b.queue[0].size
		b.queue[0] = entry{}
	}
	b.queue = append(b.queue, e)
}

// Slot holds a value until its budget needs the room. A value that was dropped
// stays valid for those who have it. The zero Slot is empty.
type Slot[T any] struct {
	value   atomic.Pointer[T]
	loading sync.Mutex
}

// Get returns the value, or nil.
func (s *Slot[T]) Get() *T { return s.value.Load() }

// Load returns the value, calling load for it and its size if the slot is empty.
// Concurrent callers share one call.
func (s *Slot[T]) Load(b *Budget, load func() (*T, int, error)) (*T, error) {
	if v := s.Get(); v != nil {
		return v, nil
	}
	s.loading.Lock()
	defer s.loading.Unlock()
	if v := s.Get(); v != nil {
		return v, nil
	}
	v, size, err := load()
	if err != nil {
		return nil, err
	}
	s.value.Store(v)
	b.admit(entry{s, int64(size) + entryOverhead})
	return v, nil
}

func (s *Slot[T]) drop() { s.value.Store(nil) }
