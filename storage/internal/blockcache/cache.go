// Package blockcache keeps blocks of remote files on disk, where processes share
// them, or in memory when the disk cannot serve.
//
// No operation fails: whatever goes wrong, the block is simply not there.
package blockcache

import (
	"container/list"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"sync/atomic"
)

// BlockSize is the size of every block of a file but the last.
const BlockSize = 64 << 10

// Cache stores blocks of files. It and its entries are safe for concurrent use.
type Cache struct {
	disk *disk // nil if there is none
}

// New returns the cache that takes at most limit bytes below dir. With no
// folder or no limit it uses memory alone.
func New(dir string, limit int64) *Cache {
	if dir == "" || limit <= 0 {
		return &Cache{}
	}
	return &Cache{disk: &disk{dir: filepath.Join(dir, "blocks-v2"), limit: limit}}
}

// Capacity returns about how many bytes the cache can hold.
func (c *Cache) Capacity() int64 {
	if c.disk == nil {
		return MemorySize
	}
	return max(c.disk.limit, MemorySize)
}

// Entry holds the blocks of one file.
type Entry struct {
	disk    *disk
	path    string
	size    int64
	seed    uint32 // of its checksums
	mirror  atomic.Pointer[mirror]
	touched atomic.Int64            // when the entry was last marked as used, in Unix seconds
	held    map[int64]*list.Element // blocks in memory, under its lock
}

// Open returns the entry of a file of the given size. Its id must change whenever the file does.
func (c *Cache) Open(id string, size int64) *Entry {
	sum := sha256.Sum256([]byte(id))
	e := &Entry{disk: c.disk, size: size, seed: le.Uint32(sum[keySize:]), held: map[int64]*list.Element{}}
	if c.disk != nil {
		e.path = filepath.Join(c.disk.dir, hex.EncodeToString(sum[:keySize]))
	}
	return e
}

// Has reports whether a block seems to be there. Only Read can be sure.
func (e *Entry) Has(block int64) bool {
	return memory.get(e, block) != nil || e.disk != nil && e.onDisk(block)
}

// Read fills p from a block, starting at off within it, and reports whether it could.
func (e *Entry) Read(block int64, off int, p []byte) bool {
	if data := memory.get(e, block); data != nil {
		return copy(p, data[off:]) == len(p)
	}
	return e.disk != nil && e.readDisk(block, off, p)
}

// Put stores data, a run of blocks that starts with first.
func (e *Entry) Put(first int64, data []byte) {
	// A small disk cache could drop a block between its prefetch and its use.
	if e.disk == nil || !e.putDisk(first, data) || e.disk.limit < MemorySize {
		memory.put(e, first, data)
	}
}

// Forget drops a block.
func (e *Entry) Forget(block int64) {
	memory.forget(e, block)
	if e.disk != nil {
		e.forgetDisk(block)
	}
}

// Close frees the entry's memory. Its blocks on disk stay.
func (e *Entry) Close() {
	if m := e.mirror.Swap(nil); m != nil {
		m.close(e)
	}
	memory.release(e)
}
