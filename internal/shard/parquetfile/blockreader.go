package parquetfile

import (
	"context"
	"errors"

	"github.com/sheaf/sheaf/internal/shard/zstd"
	"github.com/sheaf/sheaf/storage"
)

// This file reads rows from pages that have blocks; see [blockIndex].

// openBlocks is how far a page that has blocks has been read.
type openBlocks struct {
	head       []byte // nil if it is not needed
	headValues []byte // the values of the head's rows
	end        int    // the row at which the values at hand end
	partial    bool   // whether only the start of the current block is decoded

	decoder *zstd.BlockDecoder
	headBuf []byte
}

// headRange returns the bytes of the head of p's page, which are none if its rows can do without.
func (p *spot) headRange(start int64) storage.Range {
	b := p.blocks
	if b.headRows == 0 && !p.chunk.hasNulls && p.chunk.nested == nil {
		return storage.Range{}
	}
	// An offset index and a footer follow, so the slack is always within the file.
	return storage.Range{Off: start + int64(b.headStart), Len: int64(b.headEnd-b.headStart) + zstd.Slack}
}

// openHead starts on p's page.
func (r *reader) openHead(ctx context.Context, s *scratch, p *spot) error {
	page, rows := p.extent()
	s.head, s.end, s.partial = nil, 0, false
	s.start(p.chunk, nil)
	need := p.headRange(page.Off)
	if need.Len == 0 {
		return nil
	}
	head, err := r.bytes(ctx, s, need, &s.headBuf)
	if err != nil {
		return err
	}
	s.head = head[:len(head)-zstd.Slack]
	s.headValues, err = s.cutLevels(s.head, rows, p.chunk.levels)
	return err
}

// readBlocks appends rows [p.row, to) of the page that s has open.
func (r *reader) readBlocks(ctx context.Context, s *scratch, p *spot, to int) error {
	for row := p.row; row < to; row = s.end {
		if row >= s.end {
			if err := r.openBlock(ctx, s, p, row, to); err != nil {
				return err
			}
		}
		err := s.decode(p.dst, row, min(to, s.end))
		if err != nil && s.partial && errors.Is(err, errShortPage) {
			s.partial = false
			if s.plain.data, err = s.decoder.Rest(); err == nil {
				err = s.decode(p.dst, row, row+1)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// openBlock gives s the values of the block that holds row. It is told that rows [row, to) are wanted.
func (r *reader) openBlock(ctx context.Context, s *scratch, p *spot, row, to int) error {
	x, b, first := p.index.blocks, p.blocks, p.block
	if row != p.row {
		first = b.blockOf(row)
	}
	if first < 0 {
		s.end, s.partial = int(b.headRows), false
		return s.startValues(0, s.headValues)
	}
	end := first + 1
	if !p.chunk.compressed && to > row+1 { // Such blocks can be read as one.
		end = b.blockOf(to-1) + 1
	}
	page, rows := p.extent()
	values, err := r.bytes(ctx, s, x.span(b, page.Off, first, end), &s.buf)
	if err != nil {
		return err
	}
	from := b.firstRow(first)
	s.end, s.partial = min(b.firstRow(end), rows), false
	if p.chunk.compressed {
		// One value ends about as far into its block as its row does into the block's rows.
		// The margin makes it rare that the rest must be decoded after all.
		const margin = 12
		part, whole := 1, 1
		if s.partial = s.gathering && p.chunk.nested == nil; s.partial {
			part, whole = margin*(row-from+1)+s.end-from, margin*(s.end-from)
		}
		if s.decoder == nil {
			s.decoder = new(zstd.BlockDecoder)
		}
		values, err = s.decoder.Decode(values, s.head, x.position(b, first), x.tables[b.tables], part, whole)
		if err != nil {
			return err
		}
	}
	return s.startValues(from, values)
}
