package blockcache

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sheaf/sheaf/storage"
)

// On disk an entry is one sparse file named after its key. It starts with a checksum for each
// page, which also covers where the page belongs, and goes on with the pages at their places.
// The checksum alone decides what counts as there, so readers take no lock and writers do not sync.
const (
	keySize      = 16
	pageSize     = 4 << 10
	sumSize      = 4
	blockPages   = BlockSize / pageSize
	blockSumSize = blockPages * sumSize
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	buffers    = sync.Pool{New: func() any { return new([BlockSize + blockSumSize]byte) }}
)

type disk struct {
	dir   string
	limit int64

	mu     sync.Mutex // taken before the lock on the folder
	paused time.Time  // until when writing is not worth trying
}

// pagesAt returns where the pages start in the entry's file.
func (e *Entry) pagesAt() int64 { return allocated((e.size/BlockSize + 1) * blockSumSize) }

// pageSum is never 0, which a hole reads as.
func (e *Entry) pageSum(page int64, data []byte) uint32 {
	return max(crc32.Update(e.seed+uint32(page), castagnoli, data), 1)
}

// withFile calls use with the entry's file.
func (e *Entry) withFile(flag int, use func(*os.File) error) error {
	if m := e.mirror.Load(); m != nil {
		return use(m.file)
	}
	// Without O_NONBLOCK, Go makes four more system calls to set and unset it.
	f, err := os.OpenFile(e.path, flag|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(use(f), f.Close())
}

func (e *Entry) onDisk(block int64) bool {
	e.touch()
	var sum [sumSize]byte
	err := e.withFile(os.O_RDONLY, func(f *os.File) error {
		_, err := f.ReadAt(sum[:], block*blockSumSize)
		return err
	})
	return err == nil && le.Uint32(sum[:]) != 0
}

func (e *Entry) readDisk(block int64, off int, p []byte) bool {
	buf := buffers.Get().(*[BlockSize + blockSumSize]byte)
	defer buffers.Put(buf)
	first, pages := block*blockPages+int64(off/pageSize), int64((off+len(p)+pageSize-1)/pageSize-off/pageSize)
	sums, data := buf[BlockSize:][:pages*sumSize], buf[:min(pages*pageSize, e.size-first*pageSize)]
	err := e.withFile(os.O_RDONLY, func(f *os.File) error {
		_, err := f.ReadAt(sums, first*sumSize)
		if err == nil && le.Uint32(sums) != 0 {
			_, err = f.ReadAt(data, e.pagesAt()+first*pageSize)
		}
		return err
	})
	if err != nil || !e.match(first, sums, data) {
		return false
	}
	e.touch()
	return copy(p, data[off%pageSize:]) == len(p)
}

// match reports whether the pages from first on have their checksums.
func (e *Entry) match(first int64, sums, data []byte) bool {
	for page := range slices.Chunk(data, pageSize) {
		if sum := le.Uint32(sums); sum == 0 || sum != e.pageSum(first, page) {
			return false
		}
		first, sums = first+1, sums[sumSize:]
	}
	return true
}

func (e *Entry) putDisk(block int64, run []byte) bool {
	var sums []byte
	for page := range slices.Chunk(run, pageSize) {
		sums = le.AppendUint32(sums, e.pageSum(block*blockPages+int64(len(sums)/sumSize), page))
	}
	return e.disk.withSpace(allocated(int64(len(run)))+allocated(int64(len(sums)))+pageSize, func() error {
		return e.withFile(os.O_RDWR|os.O_CREATE, func(f *os.File) error {
			_, err := f.WriteAt(run, e.pagesAt()+block*BlockSize)
			if err == nil {
				_, err = f.WriteAt(sums, block*blockSumSize)
			}
			return err
		})
	})
}

// forgetDisk clears a block's checksums. Its bytes stay, since another process may have checked and mapped them.
func (e *Entry) forgetDisk(block int64) {
	_ = e.withFile(os.O_RDWR, func(f *os.File) error { // A block that stays fails its reader's check again.
		_, err := f.WriteAt(make([]byte, blockSumSize), block*blockSumSize)
		return err
	})
}

// touch marks an entry as used, at most once a second.
func (e *Entry) touch() {
	now := time.Now()
	if last := e.touched.Load(); last != now.Unix() && e.touched.CompareAndSwap(last, now.Unix()) {
		_ = os.Chtimes(e.path, now, now) // It may have been evicted.
	}
}

// mirror is an entry's file, held open and mapped. If it is evicted, its space is freed only
// when it is closed, so all mirrors of a process together stay within the cache's limit.
type mirror struct {
	file    *os.File
	mapping storage.File
	data    []byte
}

// maxMirrors leaves file descriptors for others.
const maxMirrors = 2000

var mirrors, mirroredBytes atomic.Int64

// Mirror returns the entry's bytes in memory, or nil if it cannot. Only those for
// which Holds has been true are the file's. It is called at most once, before other methods.
func (e *Entry) Mirror() []byte {
	if e.disk == nil || e.size == 0 || e.disk.limit < MemorySize {
		return nil
	}
	m := new(mirror)
	fits := mirroredBytes.Add(e.size) <= e.disk.limit/4*3
	if mirrors.Add(1) > maxMirrors || !fits || m.open(e) != nil {
		m.close(e)
		return nil
	}
	e.mirror.Store(m)
	e.touch()
	return m.data[e.pagesAt():][:e.size]
}

func (m *mirror) open(e *Entry) (err error) {
	if err := os.MkdirAll(e.disk.dir, 0o700); err != nil {
		return err
	}
	if m.file, err = os.OpenFile(e.path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	held, err := m.file.Stat()
	if size := e.pagesAt() + e.size; err == nil && held.Size() != size {
		err = m.file.Truncate(size)
	}
	if err != nil {
		return err
	}
	if m.mapping, err = storage.Dir(e.disk.dir).Open(context.Background(), held.Name()); err != nil {
		return err
	}
	if named, err := os.Stat(e.path); err != nil || !os.SameFile(held, named) {
		return errors.New("the entry was evicted while it was opened")
	}
	m.data, err = m.mapping.(storage.Mapper).Map()
	return err
}

func (m *mirror) close(e *Entry) {
	if m.mapping != nil {
		_ = m.mapping.Close() // Whatever was written has its checksums.
	}
	_ = m.file.Close()
	mirrors.Add(-1)
	mirroredBytes.Add(-e.size)
}

// Holds reports whether the mirror has a range. Unless check is set, it is for the
// caller to prove that the bytes are undamaged.
func (e *Entry) Holds(r storage.Range, check bool) bool {
	data, first, end := e.mirror.Load().data, r.Off/pageSize, (r.Off+r.Len+pageSize-1)/pageSize
	if check {
		return e.match(first, data[first*sumSize:], data[e.pagesAt():][first*pageSize:min(end*pageSize, e.size)])
	}
	for page := first; page < end; page++ {
		if le.Uint32(data[page*sumSize:]) == 0 {
			return false
		}
	}
	return true
}

// Expect asks the disk for ranges of the mirror.
func (e *Entry) Expect(ctx context.Context, ranges ...storage.Range) {
	for _, r := range ranges {
		e.mirror.Load().mapping.Prefetch(ctx, storage.Range{Off: e.pagesAt() + r.Off, Len: r.Len})
	}
}
