package blockcache

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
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

func (d *disk) folder(e *Entry) string { return filepath.Join(d.dir, e.key) }

func (d *disk) path(e *Entry, block int64) string {
	return filepath.Join(d.dir, e.key, strconv.FormatInt(block, 10))
}

func pageSum(e *Entry, block int64, page int, data []byte) uint32 {
	place := binary.LittleEndian.AppendUint64([]byte(e.key), uint64(block)*BlockSize+uint64(page)*pageSize)
	return crc32.Update(crc32.Checksum(place, castagnoli), castagnoli, data)
}

func (d *disk) has(e *Entry, block int64) bool {
	d.touch(e)
	_, err := os.Stat(d.path(e, block))
	return err == nil
}

func (d *disk) read(e *Entry, block int64, off int, p []byte) bool {
	f, err := os.Open(d.path(e, block))
	if err != nil {
		return false
	}
	defer f.Close()
	d.touch(e)
	buf := buffers.Get().(*[storedSize]byte)
	defer buffers.Put(buf)

	page, end := off/pageSize, (off+len(p)+pageSize-1)/pageSize
	n, _ := f.ReadAt(buf[:(end-page)*recordSize], int64(page*recordSize)) // The last page may be short.
	off %= pageSize
	for record := range slices.Chunk(buf[:n], recordSize) {
		if len(record) <= sumSize+off || binary.LittleEndian.Uint32(record) != pageSum(e, block, page, record[sumSize:]) {
			return false
		}
		p = p[copy(p, record[sumSize+off:]):]
		page, off = page+1, 0
	}
	return len(p) == 0
}

func (d *disk) put(e *Entry, block int64, run []byte) bool {
	blocks := int64(len(run)+BlockSize-1) / BlockSize
	space := folderSpace + (blocks-1)*allocated(storedSize) + allocated(int64((len(run)-1)%BlockSize+pageSize))
	return d.withSpace(space, func() error {
		if err := os.MkdirAll(d.folder(e), 0o700); err != nil {
			return err
		}
		buf := buffers.Get().(*[storedSize]byte)
		defer buffers.Put(buf)
		for data := range slices.Chunk(run, BlockSize) {
			if err := os.WriteFile(d.path(e, block), appendPages(buf[:0], e, block, data), 0o600); err != nil {
				d.forget(e, block)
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

func (d *disk) forget(e *Entry, block int64) { _ = os.Remove(d.path(e, block)) }

// touch marks an entry as used, at most once a second.
func (d *disk) touch(e *Entry) {
	now := time.Now()
	if last := e.touched.Load(); last != now.Unix() && e.touched.CompareAndSwap(last, now.Unix()) {
		_ = os.Chtimes(d.folder(e), now, now)
	}
}
