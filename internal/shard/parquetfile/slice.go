package parquetfile

import (
	"context"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
)

func (r *reader) Slice(ctx context.Context, dst *format.Column, column int, from, to int64) error {
	return r.leaves.Read(dst, column, func(leaf int, dst *format.Column) error {
		return r.slice(ctx, dst, leaf, from, to)
	})
}

func (r *reader) slice(ctx context.Context, dst *format.Column, leaf int, from, to int64) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.gathering = false
	if width := dst.Type.Width(); width > 0 {
		dst.Data = slices.Grow(dst.Data, int(to-from)*width)
	} else if !dst.Type.IsStruct() {
		dst.Offsets = slices.Grow(dst.Offsets, int(to-from))
	}
	for group := 0; from < to; from = r.groups[group+1] {
		group = shard.GroupOf(r.groups, from, group)
		first, end := r.groups[group], min(to, r.groups[group+1])
		if err := r.sliceChunk(ctx, s, dst, &r.chunks[group][leaf], int(from-first), int(end-first)); err != nil {
			return err
		}
	}
	shard.PadNulls(dst)
	return nil
}

// sliceChunk appends rows [from, to) of a chunk, whose pages it reads in one go.
func (r *reader) sliceChunk(ctx context.Context, s *scratch, dst *format.Column, c *chunk, from, to int) error {
	x, err := r.index(ctx, c, dst.Field, s)
	if err != nil {
		return err
	}
	p := spot{dst: dst, chunk: c, index: x}
	p.find(from)
	first, last := x.pages[p.page], x.pages[x.find(uint32(to-1))+1]
	if _, rows := p.extent(); last == x.pages[p.page+1] && to-from < rows && x.decoded != nil {
		// The next call is likely to want more of this page.
		return r.readDecoded(ctx, s, &p, p.row+to-from)
	}
	s.window, s.windowStart = nil, c.start+int64(first.offset)
	if p.blocks == nil || last != x.pages[p.page+1] || !r.file.Near() { // or else a few blocks will do
		if s.window, err = r.file.Bytes(ctx, s.windowStart, int64(last.offset-first.offset), &s.windowBuf); err != nil {
			return err
		}
	}
	for from < to {
		p.find(from)
		_, rows := p.extent()
		end := min(rows, p.row+to-from)
		if err := r.openPage(ctx, s, &p); err != nil {
			return err
		}
		if err := r.readOpen(ctx, s, &p, end); err != nil {
			return err
		}
		from += end - p.row
	}
	return nil
}
