package blockcache

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// On disk an entry is a folder named after its key, with a file for each block.
// A block is a series of pages, each after a checksum that also covers where the
// page belongs. That checksum alone decides what counts as there, so readers take
// no lock and writers do not sync.
const (
	keySize    = 16
	pageSize   = 4 << 10
	sumSize    = 4
	recordSize = sumSize + pageSize
	storedSize = BlockSize / pageSize * recordSize
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	buffers    = sync.Pool{New: func() any { return new([storedSize]byte) }}
)

type disk struct {
	dir   string
	limit int64

	mu     sync.Mutex // taken before the lock on the folder
	paused time.Time  // until when writing is not worth trying
}

func (e *Entry) path(block int64) string { return e.folder + "/" + strconv.FormatInt(block, 10) }

func pageSum(e *Entry, block int64, page int, data []byte) uint32 {
	place := binary.LittleEndian.AppendUint64([]byte(e.key), uint64(block)*BlockSize+uint64(page)*pageSize)
	return crc32.Update(crc32.Checksum(place, castagnoli), castagnoli, data)
}

func (e *Entry) onDisk(block int64) bool {
	e.touch()
	if !e.seen.has(block) {
		if _, err := os.Stat(e.path(block)); err != nil {
			return false
		}
		e.seen.add(block)
	}
	return true
}

func (e *Entry) readDisk(block int64, off int, p []byte) bool {
	// Without the flag, Go makes four more system calls to set and unset it.
	f, err := os.OpenFile(e.path(block), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		if e.seen.has(block) { // The entry has been evicted.
			e.seen.clear()
		}
		return false
	}
	defer f.Close()
	e.touch()
	buf := buffers.Get().(*[storedSize]byte)
	defer buffers.Put(buf)

	page, end := off/pageSize, (off+len(p)+pageSize-1)/pageSize
	n, _ := f.ReadAt(buf[:(end-page)*recordSize], int64(page*recordSize)) // The last page may be short.
	off %= pageSize
	for record := range slices.Chunk(buf[:n], recordSize) {
		if len(record) <= sumSize+off ||
			binary.LittleEndian.Uint32(record) != pageSum(e, block, page, record[sumSize:]) {
			return false
		}
		p = p[copy(p, record[sumSize+off:]):]
		page, off = page+1, 0
	}
	return len(p) == 0
}

func (e *Entry) putDisk(block int64, run []byte) bool {
	blocks := int64(len(run)+BlockSize-1) / BlockSize
	space := folderSpace + (blocks-1)*allocated(storedSize) + allocated(int64((len(run)-1)%BlockSize+pageSize))
	return e.disk.withSpace(space, func() error {
		if err := os.MkdirAll(e.folder, 0o700); err != nil {
			return err
		}
		buf := buffers.Get().(*[storedSize]byte)
		defer buffers.Put(buf)
		for data := range slices.Chunk(run, BlockSize) {
			if err := os.WriteFile(e.path(block), appendPages(buf[:0], e, block, data), 0o600); err != nil {
				e.removeFile(block)
				return err
			}
			block++
		}
		return nil
	})
}

func appendPages(dst []byte, e *Entry, block int64, data []byte) []byte {
	for page := 0; page*pageSize < len(data); page++ {
		content := data[page*pageSize : min((page+1)*pageSize, len(data))]
		dst = binary.LittleEndian.AppendUint32(dst, pageSum(e, block, page, content))
		dst = append(dst, content...)
	}
	return dst
}

func (e *Entry) removeFile(block int64) {
	_ = os.Remove(e.path(block))
	e.seen.clear()
}

// touch marks an entry as used, at most once a second.
func (e *Entry) touch() {
	now := time.Now()
	if last := e.touched.Load(); last != now.Unix() && e.touched.CompareAndSwap(last, now.Unix()) {
		if os.Chtimes(e.folder, now, now) != nil {
			e.seen.clear()
		}
	}
}

// blockSet is a set of blocks that is safe for concurrent use.
type blockSet struct {
	mu    sync.Mutex
	words map[int64]uint64
}

func (s *blockSet) has(block int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.words[block/64]>>(block%64)&1 != 0
}

func (s *blockSet) add(block int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.words == nil {
		s.words = map[int64]uint64{}
	}
	s.words[block/64] |= 1 << (block % 64)
}

func (s *blockSet) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.words = nil
}
