package parquetfile

import (
	"bytes"
	"context"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/storage"
)

// pageIndex is what a reader needs to find and decode the pages of a chunk. It is kept
// within the budget.
type pageIndex struct {
	pages       []pageStart // and then the end of the chunk
	pagesPerRow float64
	blocks      *blockIndex // nil if no page has blocks
	// decoded has a slot for each page if they are too long to decode for every
	// row that is asked of them.
	decoded    []cache.Slot[format.Column]
	dictionary dictionaryPage
}

// longPageRows and longPageBytes say from where on the pages of a chunk that
// cannot be addressed are worth keeping decoded.
const (
	longPageRows  = 2 * fixedPageRows
	longPageBytes = 16 << 10
)

// startRange returns the bytes at the start of a chunk that loadIndex reads: its dictionary,
// and the header of its first data page. That stands for the headers that a random read skips.
func (c *chunk) startRange() storage.Range {
	if !c.direct && c.blockIndexLength == 0 {
		return storage.Range{Off: c.start, Len: int64(c.firstPage)}
	}
	return storage.Range{Off: c.start, Len: min(int64(c.firstPage)+maxHeaderSize, int64(c.end.offset))}
}

// appendIndexRanges appends all the bytes that loadIndex reads.
func (c *chunk) appendIndexRanges(ranges []storage.Range) []storage.Range {
	for _, r := range [...]storage.Range{
		{Off: c.indexStart, Len: int64(c.indexLength)}, {Off: c.blockIndexStart, Len: int64(c.blockIndexLength)},
		c.startRange(),
	} {
		if r.Off >= 0 && r.Len > 0 {
			ranges = append(ranges, r)
		}
	}
	return ranges
}

// loadIndex reads a chunk's offset index, its block index and its dictionary. It also
// returns the bytes of memory that they take.
func (r *reader) loadIndex(ctx context.Context, c *chunk, f format.Field, s *scratch) (*pageIndex, int, error) {
	data, err := r.file.Bytes(ctx, c.indexStart, int64(c.indexLength), &s.buf)
	if err != nil {
		return nil, 0, err
	}
	pages, err := decodeOffsetIndex(data, c.start, c.end)
	if err != nil {
		return nil, 0, err
	}
	n, rows := len(pages)-1, int(c.end.row)
	x := &pageIndex{pages: pages, pagesPerRow: float64(n) / float64(rows)}
	if n > 1 { // The last page would skew the guess.
		x.pagesPerRow = float64(n-1) / float64(pages[n-1].row)
	}
	if err := r.loadStart(ctx, c, f, s, x); err != nil {
		return nil, 0, err
	}
	const fixedSize = 112
	size := fixedSize + 8*len(pages) + shard.Footprint(x.dictionary.texts)
	if c.compressed || !r.file.Mapped() {
		size += len(x.dictionary.fixed)
	}
	if c.blockIndexLength == 0 {
		if !c.direct && (rows/n >= longPageRows || rows >= 4*n && int(c.end.offset)/n >= longPageBytes) {
			x.decoded = make([]cache.Slot[format.Column], n)
		}
		return x, size + 16*len(x.decoded), nil
	}
	if data, err = r.file.Bytes(ctx, c.blockIndexStart, int64(c.blockIndexLength), &s.buf); err != nil {
		return nil, 0, err
	}
	if !r.file.Mapped() {
		data, size = bytes.Clone(data), size+len(data)
	}
	if x.blocks, err = parseBlockIndex(data, pages, c.compressed); err != nil {
		return nil, 0, err
	}
	return x, size + x.blocks.footprint(), nil
}

// loadStart reads the bytes of startRange.
func (r *reader) loadStart(ctx context.Context, c *chunk, f format.Field, s *scratch, x *pageIndex) error {
	hasDictionary := meta.Encoding(c.encoding) == meta.RLEDictionary
	if x.pages[0].offset != c.firstPage || hasDictionary != (c.firstPage > 0) {
		return shard.Corruptf("the footer and an offset index disagree on where a column chunk's rows start")
	}
	start := c.startRange()
	data, err := r.file.Bytes(ctx, start.Off, start.Len, &s.buf)
	if err == nil && hasDictionary {
		err = x.dictionary.load(&s.pageDecoder, data[:c.firstPage], c, f, r.file.Mapped())
	}
	if err != nil || len(data) == int(c.firstPage) {
		return err
	}
	h, _, err := cutHeader(data[c.firstPage:])
	if err == nil && (h.dictionary || h.encoding != meta.Encoding(c.encoding)) {
		return errPageKind
	}
	return err
}

func (r *reader) index(ctx context.Context, c *chunk, f format.Field, s *scratch) (*pageIndex, error) {
	return c.index.Load(r.budget, func() (*pageIndex, int, error) { return r.loadIndex(ctx, c, f, s) })
}

// guess returns the page that would hold a row if all were of one length.
func (x *pageIndex) guess(row uint32) int {
	return min(int(float64(row)*x.pagesPerRow), len(x.pages)-2)
}

// find returns the page that holds a row of the chunk, searching outwards from a guess.
func (x *pageIndex) find(row uint32) int {
	pages := x.pages
	low := x.guess(row)
	high := low + 1
	for step := 1; pages[low].row > row; step *= 2 {
		low, high = max(0, low-step), low
	}
	for step := 1; pages[high].row <= row; step *= 2 {
		low, high = high, min(len(pages)-1, high+step)
	}
	for high-low > 1 {
		if middle := (low + high) / 2; pages[middle].row <= row {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}
