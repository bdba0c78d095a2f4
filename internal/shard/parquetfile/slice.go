package parquetfile

import (
	"context"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
)

func (r *reader) Slice(ctx context.Context, dst *format.Column, column int, from, to int64) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	if width := dst.Type.Width(); width > 0 {
		dst.Data = slices.Grow(dst.Data, int(to-from)*width)
	} else {
		dst.Offsets = slices.Grow(dst.Offsets, int(to-from))
	}
	for group := 0; from < to; from = r.groups[group+1] {
		group = shard.GroupOf(r.groups, from, group)
		first, end := r.groups[group], min(to, r.groups[group+1])
		if err := r.sliceChunk(ctx, s, dst, &r.chunks[column][group], uint32(from-first), uint32(end-first)); err != nil {
			return err
		}
	}
	shard.PadNulls(dst)
	return nil
}

// sliceChunk appends rows [from, to) of a chunk, whose pages it reads in one go.
func (r *reader) sliceChunk(ctx context.Context, s *scratch, dst *format.Column, c *chunk, from, to uint32) error {
	x, err := r.index(ctx, c, dst.Field, s)
	if err != nil {
		return err
	}
	first, last := x.find(from), x.find(to-1)
	if start := x.pages[first].row; first == last && x.decoded != nil && to-from < x.pages[first+1].row-start {
		// The next call is likely to want more of this page.
		return r.readDecoded(ctx, s, dst, &spot{chunk: c, index: x, page: first, row: int(from - start)}, int(to-start))
	}
	base := x.pages[first].offset
	data, err := r.file.Bytes(ctx, c.start+int64(base), int64(x.pages[last+1].offset-base), &s.buf)
	if err != nil {
		return err
	}
	for i := first; i <= last; i++ {
		page, next := x.pages[i], x.pages[i+1]
		if err := s.open(data[page.offset-base:next.offset-base], int(next.row-page.row), c, dst.Type, x.dictionary); err != nil {
			return err
		}
		if err := s.decode(dst, int(max(from, page.row)-page.row), int(min(to, next.row)-page.row)); err != nil {
			return err
		}
	}
	return nil
}
