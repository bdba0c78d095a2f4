package parquetfile

import (
	"context"
	"slices"
	"sync"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/internal/shard/prefetch"
	"github.com/sheaf/sheaf/storage"
)

// scratch is the working memory of one call.
type scratch struct {
	pageDecoder
	openBlocks
	gathering bool // whether rows are read one at a time

	targets []target
	spots   []spot
	ranges  []storage.Range
	lookups []lookup
	buf     []byte
	lent    format.Column // stands in as the target of Borrow

	// A slice reads all its pages at once, into window.
	window      []byte
	windowStart int64
	windowBuf   []byte
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// bytes borrows a range of the file, from the window if that has it.
func (r *reader) bytes(ctx context.Context, s *scratch, want storage.Range, buf *[]byte) ([]byte, error) {
	if at := want.Off - s.windowStart; at >= 0 && at+want.Len <= int64(len(s.window)) {
		return s.window[at : at+want.Len], nil
	}
	return r.file.Bytes(ctx, want.Off, want.Len, buf)
}

// target is a leaf to read, and the branch to which its values go.
type target struct {
	leaf int
	dst  *format.Column
}

// spot is the place of a row in one leaf, and the branch to which it is appended.
type spot struct {
	dst    *format.Column
	chunk  *chunk
	index  *pageIndex
	blocks *blockedPage // nil if the page has none
	page   int
	row    int // within the page
	block  int
	ranges int // how many of the scratch's ranges are for this row and those before
}

// find narrows the spot from a row of its chunk to the page and the block.
func (p *spot) find(row int) {
	p.page, p.blocks = p.index.find(uint32(row)), nil
	p.row = row - int(p.index.pages[p.page].row)
	if x := p.index.blocks; x != nil && x.pages[p.page].blockRows > 0 {
		p.blocks = &x.pages[p.page]
		p.block = p.blocks.blockOf(p.row)
	}
}

// extent returns the bytes of the spot's page in the file, and its number of rows.
func (p *spot) extent() (page storage.Range, rows int) {
	first, next := p.index.pages[p.page], p.index.pages[p.page+1]
	page = storage.Range{Off: p.chunk.start + int64(first.offset), Len: int64(next.offset - first.offset)}
	return page, int(next.row - first.row)
}

func (p *spot) samePage(other *spot) bool { return p.chunk == other.chunk && p.page == other.page }

// The bytes of this many rows are prefetched together, so that their cache misses overlap.
const hintRows = 32

func (r *reader) Gather(ctx context.Context, dst *format.Column, column int, rows []int64) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	return r.leaves.Read(dst, column, func(leaf int, dst *format.Column) error {
		s.targets = append(s.targets[:0], target{leaf, dst})
		return r.gather(ctx, s, rows)
	})
}

// GatherFlat implements [shard.FlatGatherer].
func (r *reader) GatherFlat(ctx context.Context, dst []format.Column, columns []format.Path, rows []int64) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.targets = s.targets[:0]
	for i := range columns {
		s.targets = append(s.targets, target{r.leaves.First(columns[i].Column), &dst[i]})
	}
	return r.gather(ctx, s, rows)
}

// gather appends the rows to each of s.targets.
func (r *reader) gather(ctx context.Context, s *scratch, rows []int64) error {
	s.gathering, s.window, s.lookups = true, nil, s.lookups[:0]
	if err := r.locate(ctx, s, rows); err != nil {
		return err
	}
	defer r.file.Expect(ctx, s.ranges).Done()
	open, hinted := &spot{}, 0 // open is in the page that s decodes
	for i := range s.spots {
		if i%hintRows == 0 {
			end := s.spots[min(i+hintRows, len(s.spots))-1].ranges
			r.file.Hint(s.ranges[hinted:end], checksum.HintBytes)
			hinted = end
		}
		p := &s.spots[i]
		if p.blocks != nil && p.chunk.compressed {
			s.hintTables(i + 1)
		}
		var err error
		switch {
		case p.chunk.direct:
			err = r.readDirect(ctx, s, p)
		case p.index.decoded != nil:
			err = r.readDecoded(ctx, s, p, p.row+1)
		default:
			if !p.samePage(open) || p.row <= open.row {
				err = r.openPage(ctx, s, p)
			}
			if open = p; err == nil {
				err = r.readOpen(ctx, s, p, p.row+1)
			}
		}
		if err != nil {
			return err
		}
	}
	s.finishLookups()
	for _, t := range s.targets {
		shard.PadNulls(t.dst)
	}
	return nil
}

// hintTables prefetches the decoding tables of spot i, unless the one before shares them.
func (s *scratch) hintTables(i int) {
	if i < len(s.spots) {
		p, last := &s.spots[i], &s.spots[i-1]
		if p.blocks != nil && p.chunk.compressed && (p.chunk != last.chunk || p.blocks.tables != last.blocks.tables) {
			p.index.blocks.tables[p.blocks.tables].Hint()
		}
	}
}

// locate sets s.spots to the places of the rows in each of s.targets, and s.ranges to the
// bytes that they are likely to need. Each pass prefetches what the next one reads.
func (r *reader) locate(ctx context.Context, s *scratch, rows []int64) error {
	n := len(rows) * len(s.targets)
	s.spots = slices.Grow(s.spots[:0], n)[:n]
	spots, group, loaded := s.spots, 0, true
	for i, row := range rows {
		group = shard.GroupOf(r.groups, row, group)
		for j, t := range s.targets {
			p := &spots[j*len(rows)+i]
			p.dst, p.chunk, p.row = t.dst, &r.chunks[group][t.leaf], int(row-r.groups[group])
		}
	}
	for i := range spots {
		p := &spots[i]
		p.index = p.chunk.index.Get()
		loaded = loaded && p.index != nil
	}
	if !loaded {
		if err := r.loadIndexes(ctx, s); err != nil {
			return err
		}
	}
	for i := range spots {
		x := spots[i].index
		page := x.guess(uint32(spots[i].row))
		prefetch.Lines(&x.pages[page], 16)
		if x.blocks != nil {
			prefetch.Lines(&x.blocks.pages[page], 16)
		}
	}
	for i := range spots {
		spots[i].find(spots[i].row)
	}
	for i := range spots {
		if p := &spots[i]; p.blocks != nil && p.block >= 0 {
			prefetch.Lines(&p.index.blocks.entry(p.blocks, p.block)[0], 8)
		}
	}
	ranges, mapped := s.ranges[:0], r.file.Near()
	for i := range spots {
		p := &spots[i]
		if i == 0 || p.chunk.direct || p.blocks != nil || !p.samePage(&spots[i-1]) {
			ranges = p.appendNeeded(ranges, mapped)
		}
		p.ranges = len(ranges)
	}
	s.ranges = ranges
	return nil
}

// loadIndexes gives each spot its index. It asks the storage for all that are missing at once.
func (r *reader) loadIndexes(ctx context.Context, s *scratch) (err error) {
	s.ranges = s.ranges[:0]
	for i, p := range s.spots {
		if p.index == nil && (i == 0 || p.chunk != s.spots[i-1].chunk) {
			s.ranges = p.chunk.appendIndexRanges(s.ranges)
		}
	}
	defer r.file.Expect(ctx, s.ranges).Done()
	for i := range s.spots {
		if p := &s.spots[i]; p.index == nil {
			if p.index, err = r.index(ctx, p.chunk, p.dst.Field, s); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendNeeded appends the bytes that reading the row is likely to need. Unless
// exact ones are of use, that is its whole page.
func (p *spot) appendNeeded(ranges []storage.Range, exact bool) []storage.Range {
	page, rows := p.extent()
	switch c := p.chunk; {
	case p.blocks != nil:
		if head := p.headRange(page.Off); head.Len > 0 {
			ranges = append(ranges, head)
		}
		if p.block < 0 {
			return ranges
		}
		return append(ranges, p.index.blocks.span(p.blocks, page.Off, p.block, p.block+1))
	case p.index.decoded != nil && p.index.decoded[p.page].Get() != nil:
		return ranges
	case c.direct && !c.hasNulls:
		value, _ := p.value(page, p.row, rows)
		return append(ranges, value)
	case c.compressed || !exact:
		return append(ranges, page)
	}
	// The row lies about as far into the page as it does into the page's rows.
	near := int64(float32(page.Len) * float32(p.row+1) / float32(rows))
	if p.chunk.direct {
		head := directHead(page, rows)
		return append(ranges, head, storage.Range{Off: page.Off + near - 1 + (page.Len-near)*head.Len/page.Len, Len: 1})
	}
	return append(ranges, storage.Range{Off: page.Off, Len: near})
}

// openPage starts s on p's page.
func (r *reader) openPage(ctx context.Context, s *scratch, p *spot) error {
	if p.blocks != nil {
		return r.openHead(ctx, s, p)
	}
	page, rows := p.extent()
	data, err := r.bytes(ctx, s, page, &s.buf)
	if err != nil {
		return err
	}
	return s.open(data, rows, p.chunk, &p.index.dictionary)
}

// readOpen appends rows [p.row, to) of the page that s has open.
func (r *reader) readOpen(ctx context.Context, s *scratch, p *spot, to int) error {
	if p.blocks != nil {
		return r.readBlocks(ctx, s, p, to)
	}
	return s.decode(p.dst, p.row, to)
}

// readDecoded appends rows [p.row, to) of a page that is kept decoded.
func (r *reader) readDecoded(ctx context.Context, s *scratch, p *spot, to int) error {
	page, err := p.index.decoded[p.page].Load(r.budget, func() (*format.Column, int, error) {
		if err := r.openPage(ctx, s, p); err != nil {
			return nil, 0, err
		}
		_, rows := p.extent()
		page := format.NewColumn(p.dst.Field)
		if s.nested == nil && s.encoding == meta.Plain {
			page.Data = make([]byte, 0, len(s.plain.data))
		}
		err := s.decode(page, 0, rows)
		shard.PadNulls(page)
		return page, shard.Footprint(page), err
	})
	if err == nil {
		p.dst.AppendRange(page, p.row, to)
	}
	return err
}
