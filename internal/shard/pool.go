package shard

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"
)

// Pool keeps shards open between reads, and closes the oldest when their footers
// take too much memory. The newest always stays. It is safe for concurrent use.
type Pool struct {
	mu    sync.Mutex
	slots []*Slot // oldest first
	free  int64   // bytes
}

// NewPool returns a pool whose shards hold up to about the given bytes.
func NewPool(bytes int64) *Pool { return &Pool{free: bytes} }

// Slot holds one shard while it is open. The zero Slot is empty.
type Slot struct {
	handle  atomic.Pointer[Handle]
	opening sync.Mutex
}

// Handle is an open shard. It is closed when its slot and all reads have released it.
type Handle struct {
	File   io.Closer
	Reader Reader
	Bytes  int64 // about the memory that it holds

	users atomic.Int32
}

// acquire adds a user, unless h is nil or closed.
func (h *Handle) acquire() bool {
	for h != nil {
		if n := h.users.Load(); n == 0 || h.users.CompareAndSwap(n, n+1) {
			return n != 0
		}
	}
	return false
}

func (h *Handle) release() error {
	if h.users.Add(-1) > 0 || h.File == nil {
		return nil
	}
	return h.File.Close()
}

// Use calls read with the shard of a slot. If the slot is empty it first calls open
// to fill in a Handle, whose File is closed if open fails. Both run under [Guard].
func (p *Pool) Use(slot *Slot, open func(*Handle) error, read func(Reader) error) error {
	return Guard(func() (err error) {
		h := slot.handle.Load()
		if !h.acquire() {
			if h, err = p.fill(slot, open); err != nil {
				return err
			}
		}
		defer h.release() //nolint:errcheck // The values are right whether or not the file closes.
		return read(h.Reader)
	})
}

// A mapped shard holds no file descriptor, but up to two of the 65,530 mappings
// that Linux allows a process. So this limit is on all pools together.
const maxOpenShards = 20_000

var openShards atomic.Int64

// fill opens the shard of an empty slot, and acquires it.
func (p *Pool) fill(slot *Slot, open func(*Handle) error) (*Handle, error) {
	slot.opening.Lock()
	defer slot.opening.Unlock()
	if h := slot.handle.Load(); h.acquire() {
		return h, nil
	}
	h := new(Handle)
	h.users.Store(1)
	defer h.release() //nolint:errcheck // It closes the file only after another error.
	if err := open(h); err != nil {
		return nil, err
	}
	h.users.Add(2) // for the slot and the caller
	slot.handle.Store(h)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.slots, p.free = append(p.slots, slot), p.free-h.Bytes
	openShards.Add(1)
	for len(p.slots) > 1 && (p.free < 0 || openShards.Load() > maxOpenShards) {
		_ = p.closeOldest() // Nothing was written, so nothing is lost.
	}
	return h, nil
}

func (p *Pool) closeOldest() error {
	h := p.slots[0].handle.Swap(nil)
	p.slots, p.free = p.slots[1:], p.free+h.Bytes
	openShards.Add(-1)
	return h.release()
}

// Close releases all the shards.
func (p *Pool) Close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.slots) > 0 {
		err = errors.Join(err, p.closeOldest())
	}
	return err
}
