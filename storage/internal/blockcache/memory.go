package blockcache

import (
	"bytes"
	"container/list"
	"slices"
	"sync"
)

// MemorySize is the most that all caches of a process together keep in memory.
const MemorySize = 256 << 20

var memory = lru{limit: MemorySize}

// lru holds blocks in memory and drops those unused for longest.
type lru struct {
	mu          sync.Mutex
	limit, size int
	order       list.List // of *heldBlock, last used first
}

type heldBlock struct {
	entry *Entry
	block int64
	data  []byte // never changed
}

func (m *lru) get(e *Entry, block int64) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	el := e.held[block]
	if el == nil {
		return nil
	}
	m.order.MoveToFront(el)
	return el.Value.(*heldBlock).data
}

func (m *lru) put(e *Entry, block int64, run []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for data := range slices.Chunk(run, BlockSize) {
		m.remove(e.held[block])
		e.held[block] = m.order.PushFront(&heldBlock{e, block, bytes.Clone(data)})
		m.size += len(data)
		block++
	}
	for m.size > m.limit {
		m.remove(m.order.Back())
	}
}

func (m *lru) forget(e *Entry, block int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(e.held[block])
}

func (m *lru) release(e *Entry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, el := range e.held {
		m.remove(el)
	}
}

func (m *lru) remove(el *list.Element) {
	if el != nil {
		b := m.order.Remove(el).(*heldBlock)
		delete(b.entry.held, b.block)
		m.size -= len(b.data)
	}
}
