package checksum

import (
	"context"

	"github.com/sheaf/sheaf/storage"
)

// mirror is a remote file whose cache can be mapped. A block that has arrived there is checked
// once and then read like that of a local file. Others are read from the file, which fetches them.
type mirror interface {
	// Mirror returns the mapping, or nil.
	Mirror() []byte
	// Holds reports whether a range has arrived. If check is set, it also proves that it is undamaged.
	Holds(r storage.Range, check bool) bool
	// Expect asks the disk for ranges that have arrived.
	Expect(ctx context.Context, ranges ...storage.Range)
}

// arrived checks the blocks of a range in the mirror, and reports whether all are there and sound.
func (f *File) arrived(off, n int64) bool {
	for block, last := off>>f.shift, (off+n-1)>>f.shift; block <= last; block++ {
		word, bit := &f.checked[block>>5], uint32(1)<<(block&31)
		if word.Load()&bit != 0 {
			continue
		}
		whole := storage.Range{Off: block << f.shift, Len: min(1<<f.shift, f.size-block<<f.shift)}
		if !f.mirror.Holds(whole, f.sums == nil) || f.sums != nil && f.checkBlock(block, f.data[whole.Off:]) != nil {
			return false
		}
		if word.Or(bit)&bit == 0 {
			f.unchecked.Add(-1)
		}
	}
	return true
}

// Prefetch passes the ranges on to the storage: those that a mirror lacks to the server, and the others to the disk.
func (f *File) Prefetch(ctx context.Context, ranges ...storage.Range) {
	if f.mirror == nil {
		f.src.Prefetch(ctx, ranges...)
		return
	}
	f.fetchMissing(ctx, ranges)
	f.mirror.Expect(ctx, ranges...)
}

func (f *File) fetchMissing(ctx context.Context, ranges []storage.Range) {
	var missing []storage.Range
	for _, r := range ranges {
		if f.ready(r) == nil && r.Len > 0 && f.inBounds(r.Off, r.Len) == nil && !f.mirror.Holds(r, false) {
			missing = append(missing, r)
		}
	}
	if missing != nil {
		f.src.Prefetch(ctx, missing...)
	}
}
