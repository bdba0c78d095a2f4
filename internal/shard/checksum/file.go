package checksum

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/storage"
)

// File gives out the bytes of a file only after checking them. It is safe for
// concurrent use.
//
// A local file, or the cache of a remote one, is mapped and each block is checked
// once, on first touch. A file that cannot be mapped is checked on every read.
type File struct {
	src    storage.File
	size   int64
	data   []byte // the mapping, or nil
	mirror mirror // set if the mapping is that of a cache, and so may have gaps
	sums   []byte // nil if the file is unchecked
	shift  int    // log2 of the block size

	checked   []atomic.Uint32 // a bit for each block of the mapping
	unchecked atomic.Int64    // the number of those bits that are clear
	slow      atomic.Bool     // whether the reads after the last call of Expect were slow
	cold      atomic.Int32    // how many more calls of Expect will prefetch from the disk
}

// Open checks reads of src against table, or not at all if table is nil. The
// File borrows both, and the caller closes src when it is done.
func Open(src storage.File, table []byte) (*File, error) {
	f := &File{src: src, size: src.Size()}
	var blocks int64
	if table != nil {
		if len(table) < 4 || bits.OnesCount32(binary.LittleEndian.Uint32(table)) != 1 {
			return nil, fmt.Errorf("%w: its checksums have no valid block size", format.ErrCorrupt)
		}
		f.shift, f.sums = bits.TrailingZeros32(binary.LittleEndian.Uint32(table)), table[4:]
		if blocks = (f.size + 1<<f.shift - 1) >> f.shift; int64(len(f.sums)) != 4*blocks {
			return nil, fmt.Errorf("%w: it has %d blocks but %d checksums", format.ErrCorrupt, blocks, len(f.sums)/4)
		}
	}
	if mapper, ok := src.(storage.Mapper); ok {
		f.data, _ = mapper.Map() // Many FUSE mounts refuse.
	} else if m, ok := src.(mirror); ok {
		if f.data = m.Mirror(); f.data != nil {
			f.mirror = m
		}
		if f.data != nil && table == nil {
			f.shift, blocks = bits.TrailingZeros(BlockSize), (f.size+BlockSize-1)/BlockSize
		}
	}
	if f.data != nil {
		f.checked = make([]atomic.Uint32, (blocks+31)/32)
		f.unchecked.Store(blocks)
	}
	return f, nil
}

// Size returns the length of the file.
func (f *File) Size() int64 { return f.size }

// Mapped reports whether Bytes returns the file's own memory.
func (f *File) Mapped() bool { return f.data != nil && f.mirror == nil }

// Near reports whether small reads are cheap, as a rule.
func (f *File) Near() bool { return f.data != nil }

// Bytes borrows the n bytes at off, which the caller must not change. They lie
// in the mapping, or else in *buf, which is grown as needed.
func (f *File) Bytes(ctx context.Context, off, n int64, buf *[]byte) ([]byte, error) {
	if err := f.inBounds(off, n); err != nil || n == 0 {
		return nil, err
	}
	if f.data == nil {
		return f.read(ctx, off, n, buf)
	}
	if n >= longRead {
		f.Prefetch(ctx, storage.Range{Off: off, Len: n})
	}
	if f.mirror != nil && !f.arrived(off, n) {
		return f.read(ctx, off, n, buf)
	} else if f.mirror == nil && f.unchecked.Load() > 0 {
		if err := f.checkMapped(off, n); err != nil {
			return nil, err
		}
	}
	return f.data[off : off+n : off+n], nil
}

func (f *File) inBounds(off, n int64) error {
	if off|n < 0 || n > f.size-off {
		return f.outOfBounds(off, n)
	}
	return nil
}

func (f *File) outOfBounds(off, n int64) error {
	return fmt.Errorf("%w: it refers to %d bytes at offset %d but has %d in all", format.ErrCorrupt, n, off, f.size)
}

// read reads and checks the whole blocks around a range.
func (f *File) read(ctx context.Context, off, n int64, buf *[]byte) ([]byte, error) {
	start, end := off>>f.shift<<f.shift, min(f.size, ((off+n-1)>>f.shift+1)<<f.shift)
	*buf = slices.Grow((*buf)[:0], int(end-start))[:end-start]
	blocks := *buf
	err := readChecked(ctx, f.src, blocks, start, func() error {
		for at := start; f.sums != nil && at < end; at += 1 << f.shift {
			if err := f.checkBlock(at>>f.shift, blocks[at-start:]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return blocks[off-start:][:n:n], nil
}

// readChecked fills p and calls check. If that fails and the bytes may have come
// from a cache, it tries once more without: the damage may be the cache's own.
func readChecked(ctx context.Context, src storage.File, p []byte, off int64, check func() error) error {
	if err := src.ReadAt(ctx, p, off); err != nil {
		return err
	}
	err := check()
	if cached, ok := src.(storage.Cached); ok && err != nil {
		cached.Forget(storage.Range{Off: off, Len: int64(len(p))})
		if err = src.ReadAt(ctx, p, off); err == nil {
			err = check()
		}
	}
	return err
}

func (f *File) checkMapped(off, n int64) error {
	for block, last := off>>f.shift, (off+n-1)>>f.shift; block <= last; block++ {
		word, bit := &f.checked[block>>5], uint32(1)<<(block&31)
		if word.Load()&bit != 0 {
			continue
		}
		if err := f.checkBlock(block, f.data[block<<f.shift:]); err != nil {
			return err
		}
		if word.Or(bit)&bit == 0 {
			f.unchecked.Add(-1)
		}
	}
	return nil
}

// checkBlock checks the block with which data starts.
func (f *File) checkBlock(block int64, data []byte) error {
	data = data[:min(int64(len(data)), 1<<f.shift)]
	if crc32.Checksum(data, castagnoli) != binary.LittleEndian.Uint32(f.sums[4*block:]) {
		return fmt.Errorf("%w: the %d bytes at offset %d do not match their checksum",
			format.ErrCorrupt, len(data), block<<f.shift)
	}
	return nil
}

// Verify checks every block that has not been checked yet, as the storage itself
// and not a cache has it.
func (f *File) Verify(ctx context.Context) error {
	if cached, ok := f.src.(storage.Cached); ok {
		cached.Forget(storage.Range{Len: f.size})
		f = &File{src: f.src, size: f.size, sums: f.sums, shift: f.shift}
	}
	var buf []byte
	step := max(4<<20, int64(1)<<f.shift)
	for off := int64(0); off < f.size; off += step {
		f.src.Prefetch(ctx, storage.Range{Off: off, Len: min(4*step, f.size-off)})
		if _, err := f.Bytes(ctx, off, min(step, f.size-off), &buf); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// ReaderAt returns the checked bytes as an [io.ReaderAt].
func (f *File) ReaderAt(ctx context.Context) io.ReaderAt { return readerAt{ctx, f} }

type readerAt struct {
	ctx context.Context
	f   *File
}

func (r readerAt) ReadAt(p []byte, off int64) (int, error) {
	if off < 0 {
		return 0, errors.New("negative offset")
	}
	if off >= r.f.size {
		return 0, io.EOF
	}
	data, err := r.f.Bytes(r.ctx, off, min(int64(len(p)), r.f.size-off), new([]byte))
	if err == nil && len(data) < len(p) {
		err = io.EOF
	}
	return copy(p, data), err
}
