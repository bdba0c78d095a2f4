package fetch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/storage/internal/blockcache"
)

const blockSize = blockcache.BlockSize

// These limits are numbers of blocks.
const (
	maxRun      = 32 // in one request
	maxGap      = 2  // not asked for, but cheaper to download than to make two requests
	maxPrefetch = blockcache.MemorySize / 2 / blockSize
)

// file is an open remote file. Its downloads belong to it and not to the call
// that started them, since other calls may come to wait for them.
type file struct {
	client  *Client
	name    string
	version version
	ranges  bool // The server honours Range.
	cache   *blockcache.Entry

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	whole   sync.Mutex // held while a server that ignores Range sends the file

	mu          sync.Mutex
	downloads   map[int64]*download // unfinished, by block
	next, ahead int64               // where a sequential reader will miss next, and how far to read ahead then
}

func newFile(c *Client, name string, v version, ranges bool) *file {
	f := &file{client: c, name: name, version: v, ranges: ranges, downloads: map[int64]*download{}, next: -1}
	f.cache = c.cache.Open(fmt.Sprintf("%q %q %d %q %q", c.id, name, v.size, v.etag, v.modified), v.size)
	f.ctx, f.cancel = context.WithCancel(context.Background())
	return f
}

func (f *file) Size() int64 { return f.version.size }

// Version returns what the server says to tell the file's content from any other, or "".
func (f *file) Version() string { return cmp.Or(f.version.etag, f.version.modified) }

// Mirror, Holds and Expect let a reader use the cache in place; see [blockcache.Entry.Mirror].
func (f *file) Mirror() []byte                                 { return f.cache.Mirror() }
func (f *file) Holds(r storage.Range, check bool) bool         { return f.cache.Holds(r, check) }
func (f *file) Expect(ctx context.Context, r ...storage.Range) { f.cache.Expect(ctx, r...) }

// blocks returns the blocks that overlap a byte range.
func (f *file) blocks(r storage.Range) (first, end int64) {
	if r.Off < 0 || r.Len <= 0 || r.Off >= f.Size() {
		return 0, 0
	}
	return r.Off / blockSize, (r.Off+min(r.Len, f.Size()-r.Off)-1)/blockSize + 1
}

// within returns the part of p, which stands for the bytes at off, that lies in
// a block, and where in the block it starts.
func within(block int64, p []byte, off int64) (part []byte, at int) {
	start := block*blockSize - off
	return p[max(start, 0):min(start+blockSize, int64(len(p)))], int(max(-start, 0))
}

// readCached fills p, the bytes at off, from the cache and returns the blocks
// that were not there.
func (f *file) readCached(p []byte, off int64) (missing []int64) {
	for block, end := f.blocks(storage.Range{Off: off, Len: int64(len(p))}); block < end; block++ {
		if part, at := within(block, p, off); !f.cache.Read(block, at, part) {
			missing = append(missing, block)
		}
	}
	return missing
}

func (f *file) ReadAt(ctx context.Context, p []byte, off int64) error {
	if off < 0 || int64(len(p)) > f.Size()-off {
		return f.client.wrap(f.name, io.ErrUnexpectedEOF)
	}
	missing := f.readCached(p, off)
	if len(missing) == 0 {
		return nil
	}
	for i, d := range f.demand(missing) {
		select {
		case <-d.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if d.err != nil {
			return f.client.wrap(f.name, d.err)
		}
		part, at := within(missing[i], p, off)
		copy(part, d.data[(missing[i]-d.first)*blockSize+int64(at):])
	}
	return nil
}

// demand returns a download for each block. While reads that nobody announced
// follow one another, it reads ever further ahead.
func (f *file) demand(blocks []int64) []*download {
	f.mu.Lock()
	defer f.mu.Unlock()
	wanted := slices.Clone(blocks)
	if f.downloads[blocks[0]] == nil {
		if blocks[0] == f.next {
			f.ahead = min(2*f.ahead+1, 4*maxRun)
		} else {
			f.ahead = 0
		}
		end := blocks[len(blocks)-1] + 1
		for f.next = end; f.next < end+f.ahead && f.lacks(f.next); f.next++ {
			wanted = append(wanted, f.next)
		}
	}
	f.start(wanted)
	downloads := make([]*download, len(blocks))
	for i, block := range blocks {
		downloads[i] = f.downloads[block]
	}
	return downloads
}

// Prefetch starts downloads and returns. It leaves out what the cache might not
// hold until it is read.
func (f *file) Prefetch(ctx context.Context, ranges ...storage.Range) {
	seen := map[int64]bool{}
	var wanted []int64
	for _, r := range ranges {
		for block, end := f.blocks(r); block < end && len(wanted) < maxPrefetch; block++ {
			if !seen[block] && !f.cache.Has(block) {
				wanted = append(wanted, block)
			}
			seen[block] = true
		}
	}
	if ctx.Err() == nil {
		slices.Sort(wanted)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.start(wanted)
	}
}

// lacks reports whether a block exists and is neither cached nor on its way.
func (f *file) lacks(block int64) bool {
	return block*blockSize < f.Size() && f.downloads[block] == nil && !f.cache.Has(block)
}

// start merges those of the ascending blocks that are not on their way yet into
// runs, and starts a download for each. The caller holds f.mu.
func (f *file) start(blocks []int64) {
	blocks = slices.DeleteFunc(blocks, func(block int64) bool { return f.downloads[block] != nil })
	for len(blocks) > 0 {
		first, end := blocks[0], blocks[0]
		for len(blocks) > 0 && blocks[0] < first+maxRun && f.bridges(end, blocks[0]) {
			end, blocks = blocks[0]+1, blocks[1:]
		}
		f.launch(first, end)
	}
}

// bridges reports whether one download may span a gap between wanted blocks.
func (f *file) bridges(first, end int64) bool {
	if end-first > maxGap {
		return false
	}
	for block := first; block < end; block++ {
		if !f.lacks(block) {
			return false
		}
	}
	return true
}

// Forget implements [storage.Cached].
func (f *file) Forget(r storage.Range) {
	for block, end := f.blocks(r); block < end; block++ {
		f.cache.Forget(block)
	}
}

func (f *file) Close() error {
	f.cancel()
	f.running.Wait()
	f.cache.Close()
	return nil
}
