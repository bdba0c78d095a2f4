package parquetfile

import (
	"context"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/prefetch"
	"github.com/sheaf/sheaf/storage"
)

// scratch is the working memory of one call.
type scratch struct {
	pageDecoder
	spots  []spot
	ranges []storage.Range
	buf    []byte
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// spot is the place of a row.
type spot struct {
	chunk  *chunk
	index  *pageIndex
	page   int
	row    int // within the page
	ranges int // how many of the scratch's ranges are for this row and those before
}

// extent returns the bytes of the spot's page in the file, and its number of rows.
func (p *spot) extent() (page storage.Range, rows int) {
	first, next := p.index.pages[p.page], p.index.pages[p.page+1]
	return storage.Range{Off: p.chunk.start + int64(first.offset), Len: int64(next.offset - first.offset)}, int(next.row - first.row)
}

// hintRows is how many rows before its turn a row's bytes are asked for, so that
// cache misses overlap with each other and with decoding.
const hintRows = 12

func (r *reader) Gather(ctx context.Context, dst *format.Column, column int, rows []int64) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	if err := r.locate(ctx, s, dst.Field, column, rows); err != nil {
		return err
	}
	defer r.file.Expect(ctx, s.ranges).Done()
	open, hinted := &spot{}, 0 // open is the last row that s decoded
	for i := range s.spots {
		for end := s.spots[min(i+hintRows, len(rows)-1)].ranges; hinted < end; hinted++ {
			r.file.Hint(s.ranges[hinted])
		}
		var err error
		switch p := &s.spots[i]; {
		case p.chunk.direct:
			err = r.readDirect(ctx, s, dst, p)
		case p.index.decoded != nil:
			err = r.readDecoded(ctx, s, dst, p, p.row+1)
		default:
			if !p.samePage(open) || p.row == open.row {
				err = r.openPage(ctx, s, p, dst.Type)
			}
			if open = p; err == nil {
				err = s.decode(dst, p.row, p.row+1)
			}
		}
		if err != nil {
			return err
		}
	}
	shard.PadNulls(dst)
	return nil
}

// locate sets s.spots to the places of the rows, and s.ranges to the bytes that
// they are likely to need.
func (r *reader) locate(ctx context.Context, s *scratch, f format.Field, column int, rows []int64) (err error) {
	s.spots = slices.Grow(s.spots[:0], len(rows))[:len(rows)]
	spots, chunks, group := s.spots, r.chunks[column], 0
	for i, row := range rows {
		group = shard.GroupOf(r.groups, row, group)
		p := &spots[i]
		p.chunk, p.row = &chunks[group], int(row-r.groups[group])
		if p.index = p.chunk.index.Get(); p.index == nil {
			if p.index, err = r.index(ctx, p.chunk, f, s); err != nil {
				return err
			}
		}
		prefetch.Lines(&p.index.pages[p.index.guess(uint32(p.row))], 16)
	}
	ranges, mapped := s.ranges[:0], r.file.Mapped()
	for i := range spots {
		p := &spots[i]
		p.page = p.index.find(uint32(p.row))
		p.row -= int(p.index.pages[p.page].row)
		if i == 0 || p.chunk.direct || !p.samePage(&spots[i-1]) {
			ranges = p.appendNeeded(ranges, mapped)
		}
		p.ranges = len(ranges)
	}
	s.ranges = ranges
	return nil
}

func (p *spot) samePage(other *spot) bool { return p.chunk == other.chunk && p.page == other.page }

// appendNeeded appends the bytes that reading the row is likely to need. Unless
// exact ones are of use, that is its whole page.
func (p *spot) appendNeeded(ranges []storage.Range, exact bool) []storage.Range {
	page, rows := p.extent()
	switch c := p.chunk; {
	case p.index.decoded != nil && p.index.decoded[p.page].Get() != nil:
		return ranges
	case c.direct && !c.hasNulls:
		return append(ranges, p.value(page, rows-p.row))
	case c.compressed || !exact:
		return append(ranges, page)
	}
	// The row lies about as far into the page as it does into the page's rows.
	near := int64(float32(page.Len) * float32(p.row+1) / float32(rows))
	if p.chunk.direct || p.index.dictionary != nil {
		head := directHead(page, rows)
		return append(ranges, head, storage.Range{Off: page.Off + near - 1 + (page.Len-near)*head.Len/page.Len, Len: 1})
	}
	return append(ranges, storage.Range{Off: page.Off, Len: near})
}

// value returns the place of the nth value from the end of a page of direct values.
func (p *spot) value(page storage.Range, n int) storage.Range {
	stored := int64(p.chunk.stored)
	return storage.Range{Off: page.Off + page.Len - int64(n)*stored, Len: stored}
}

// directHead returns enough of a page to hold its header and levels.
func directHead(page storage.Range, rows int) storage.Range {
	const levelsOverhead = 4 + 5 + 1
	return storage.Range{Off: page.Off, Len: min(page.Len, int64(maxHeaderSize+levelsOverhead+rows/8))}
}

// readDirect reads a fixed-width value by its address. Values end where their
// page does, so without nulls not even the page's header is needed.
func (r *reader) readDirect(ctx context.Context, s *scratch, dst *format.Column, p *spot) error {
	page, rows := p.extent()
	fromEnd := rows - p.row
	if p.chunk.hasNulls {
		head := directHead(page, rows)
		data, err := r.file.Bytes(ctx, head.Off, head.Len, &s.buf)
		if err != nil {
			return err
		}
		if _, data, err = cutHeader(data); err != nil {
			return err
		}
		valid, _, err := cutValidity(data, rows)
		if err != nil {
			return err
		}
		if !valid.has(p.row) {
			dst.AppendNull()
			return nil
		}
		fromEnd = valid.rank(rows) - valid.rank(p.row)
	}
	value := p.value(page, fromEnd)
	if value.Off < page.Off {
		return errShortPage
	}
	data, err := r.file.Bytes(ctx, value.Off, value.Len, &s.buf)
	if err == nil {
		decodeFixed(dst, data, len(data))
	}
	return err
}

func (r *reader) openPage(ctx context.Context, s *scratch, p *spot, t format.Type) error {
	page, rows := p.extent()
	data, err := r.file.Bytes(ctx, page.Off, page.Len, &s.buf)
	if err != nil {
		return err
	}
	return s.open(data, rows, p.chunk, t, p.index.dictionary)
}

// readDecoded appends rows [p.row, to) of a page that is kept decoded.
func (r *reader) readDecoded(ctx context.Context, s *scratch, dst *format.Column, p *spot, to int) error {
	page, err := p.index.decoded[p.page].Load(r.budget, func() (*format.Column, int, error) {
		if err := r.openPage(ctx, s, p, dst.Type); err != nil {
			return nil, 0, err
		}
		_, rows := p.extent()
		page := format.NewColumn(dst.Field)
		if !dst.Type.IsList() {
			page.Data = make([]byte, 0, len(s.plain.data))
		}
		err := s.decode(page, 0, rows)
		shard.PadNulls(page)
		return page, shard.Footprint(page), err
	})
	if err == nil {
		dst.AppendRange(page, p.row, to)
	}
	return err
}
