package arrowfile

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/storage"
)

// span is a run of rows, or of bytes, in an array. A gather has one for each
// row, and a slice one for each record batch.
type span struct {
	array    *array
	from, to int64
}

// bufferSource holds the buffers of arrays: a file, or memory once they are decompressed.
type bufferSource interface {
	// Append appends the bytes of each range to dst.
	Append(ctx context.Context, dst []byte, ranges []storage.Range) ([]byte, error)
}

// scratch is the working memory of one call.
type scratch struct {
	spans   []span
	ranges  []storage.Range
	bytes   []byte
	overrun bool // A range did not lie within its buffer.

	unpacked memory
}

// read appends the rows of s.spans to a branch. It fetches one kind of buffer for
// all the spans before the next kind, so that the cache misses overlap.
func (s *scratch) read(ctx context.Context, src bufferSource, dst *format.Column) (err error) {
	if err := s.readNulls(ctx, src, dst); err != nil {
		return err
	}
	width := int64(dst.Type.Width())
	switch {
	case dst.Type == format.Bool:
		err = s.readBools(ctx, src, dst)
	case width > 0:
		err = s.readValues(ctx, src, dst, width)
	case dst.Type.IsStruct():
		s.descend(1)
		err = s.read(ctx, src, &dst.Children[0])
	case dst.Type.IsTensor():
		n, rows := dst.Type.FixedLen(), dst.Len()+s.rows()
		s.descend(int64(n))
		if err = s.read(ctx, src, dst.Elems); err == nil {
			for row := dst.Len(); row < rows; row++ {
				dst.Offsets = append(dst.Offsets, (row+1)*n)
			}
		}
	default:
		if err := s.readOffsets(ctx, src, dst); err != nil {
			return err
		}
		if dst.Type.IsList() {
			err = s.read(ctx, src, dst.Elems)
		} else {
			err = s.readValues(ctx, src, dst, 1)
		}
	}
	if err == nil {
		shard.PadNulls(dst)
	}
	return err
}

func (s *scratch) rows() (n int) {
	for _, p := range s.spans {
		n += int(p.to - p.from)
	}
	return n
}

// descend turns each span into that of the inner array, which has n rows for each of its own.
func (s *scratch) descend(n int64) {
	for i, p := range s.spans {
		s.spans[i] = span{p.array.inner, p.from * n, p.to * n}
	}
}

// want adds bytes [from, to) of a buffer to the next fetch.
func (s *scratch) want(buffer storage.Range, from, to int64) {
	s.overrun = s.overrun || to > buffer.Len
	s.ranges = append(s.ranges, storage.Range{Off: buffer.Off + from, Len: to - from})
}

func (s *scratch) fetch(ctx context.Context, src bufferSource, dst []byte) ([]byte, error) {
	ranges, overrun := s.ranges, s.overrun
	if s.ranges, s.overrun = s.ranges[:0], false; overrun {
		return dst, shard.Corruptf("a buffer is too short for its array")
	}
	return src.Append(ctx, dst, ranges)
}

func (s *scratch) readValues(ctx context.Context, src bufferSource, dst *format.Column, width int64) (err error) {
	s.ranges = slices.Grow(s.ranges, len(s.spans))[:len(s.spans)]
	ranges, room := s.ranges, int64(0)
	for i := range s.spans {
		p := &s.spans[i]
		ranges[i].Off, ranges[i].Len = p.array.values.Off+p.from*width, (p.to-p.from)*width
		room |= p.array.values.Len - p.to*width
	}
	s.overrun = room < 0
	dst.Data, err = s.fetch(ctx, src, dst.Data)
	return err
}

func (s *scratch) readBools(ctx context.Context, src bufferSource, dst *format.Column) (err error) {
	for _, p := range s.spans {
		s.want(p.array.values, p.from/8, (p.to+7)/8)
	}
	if s.bytes, err = s.fetch(ctx, src, s.bytes[:0]); err != nil {
		return err
	}
	bitmaps := s.bytes
	for _, p := range s.spans {
		dst.Data, bitmaps = appendBits(dst.Data, bitmaps, p, 0)
	}
	return nil
}

func (s *scratch) readNulls(ctx context.Context, src bufferSource, dst *format.Column) (err error) {
	for i := range s.spans {
		if p := &s.spans[i]; p.array.validity.Len > 0 {
			s.want(p.array.validity, p.from/8, (p.to+7)/8)
		}
	}
	if len(s.ranges) == 0 {
		return nil
	}
	if s.bytes, err = s.fetch(ctx, src, s.bytes[:0]); err != nil {
		return err
	}
	before, bitmaps := len(dst.Nulls), s.bytes
	nulls := cast.Slice[byte](dst.Nulls[:cap(dst.Nulls)])[:before]
	nulls = append(nulls, make([]byte, dst.Len()-before)...)
	for _, p := range s.spans {
		if p.array.validity.Len > 0 {
			nulls, bitmaps = appendBits(nulls, bitmaps, p, 1)
		} else {
			nulls = append(nulls, make([]byte, p.to-p.from)...)
		}
	}
	if before > 0 || slices.Contains(nulls, 1) {
		before = len(nulls)
	}
	dst.Nulls = cast.Slice[bool](nulls[:cap(nulls)])[:before]
	return nil
}

// appendBits appends each of a span's bits xor flip as a byte. The bitmap starts
// with the byte that holds the first; the rest of it is returned.
func appendBits(dst, bitmap []byte, p span, flip byte) (_, rest []byte) {
	end := p.to - p.from&^7
	for i := p.from % 8; i < end; i++ {
		dst = append(dst, bitmap[i/8]>>(i%8)&1^flip)
	}
	return dst, bitmap[(end+7)/8:]
}

// readOffsets appends the offsets of the spans' rows to dst, and turns each span
// into that of the rows' bytes or elements.
func (s *scratch) readOffsets(ctx context.Context, src bufferSource, dst *format.Column) (err error) {
	s.spans = slices.DeleteFunc(s.spans, func(p span) bool { return p.from == p.to })
	for _, p := range s.spans {
		s.want(p.array.offsets, 4*p.from, 4*(p.to+1))
	}
	if s.bytes, err = s.fetch(ctx, src, s.bytes[:0]); err != nil {
		return err
	}
	stored, offsets := s.bytes, slices.Grow(dst.Offsets, len(s.bytes)/4)
	for i, p := range s.spans {
		start := int(binary.LittleEndian.Uint32(stored))
		end, shift := start, offsets[len(offsets)-1]-start
		for range p.to - p.from {
			stored = stored[4:]
			next := int(binary.LittleEndian.Uint32(stored))
			if next < end {
				return shard.Corruptf("the offsets of an array go backwards")
			}
			end, offsets = next, append(offsets, next+shift)
		}
		stored = stored[4:]
		if p.array.inner != nil {
			if p.array = p.array.inner; int64(end) > p.array.rows {
				return shard.Corruptf("a list reaches past its elements")
			}
		}
		s.spans[i] = span{p.array, int64(start), int64(end)}
	}
	dst.Offsets = offsets
	return nil
}
