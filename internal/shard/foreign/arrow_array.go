package foreign

import (
	"context"
	"encoding/binary"
	"math"
	"sort"
	"sync/atomic"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/shard/arrowmeta"
	"github.com/sheaf/sheaf/storage"
)

// array is one field of one Arrow batch. It is read in place, unless its buffers
// are compressed; each is then decompressed whole, into the cache.
type array struct {
	field *arrowmeta.Field
	src   Source
	cache *Cache
	lane  // of the first buffer

	length   int64
	hasNulls bool
	codec    codec
	buffers  []storage.Range        // the validity bitmap, then as the type says
	plain    []cache.Slot[[]byte]   // the buffers, if they are compressed
	longest  *atomic.Pointer[int64] // see longestValue
	inner    *array                 // the elements of a list, or one field of a struct

	indexed    bool // the values are indexes into dictionary
	dictionary []*array
	first      int64 // in a part of a dictionary, the index of its first value
}

// bufferRoles is the number of roles that an array's buffers have in the cache.
const bufferRoles = 3

// setLane gives the arrays of a branch their lanes, from l on.
func (a *array) setLane(l lane) {
	for ; a != nil; a, l.role = a.inner, l.role+bufferRoles {
		a.lane = l
	}
}

// A cursor is the state of one read.
type cursor struct {
	ctx context.Context
	buf []byte
}

var errShortBuffer = corrupt("a batch refers to values that it does not hold")

func (a *array) read(ctx context.Context, dst *format.Column, spans []span) error {
	c := &cursor{ctx: ctx}
	if a.codec == nil && len(spans) > 1 && !a.src.Mapped() {
		a.announce(c, spans)
	}
	for _, s := range spans {
		if err := a.appendRows(c, dst, s); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// announce lets remote storage fetch scattered rows together: first their values
// or offsets, then what the offsets point to. Reading the rows reports any fault.
func (a *array) announce(c *cursor, spans []span) {
	touch := func(buffer int, spans []span, width, extra int64) {
		ranges := make([]storage.Range, 0, len(spans))
		for _, s := range spans {
			if place := a.buffers[buffer]; 0 <= s.from && s.from < s.to && s.to <= place.Len/width-extra {
				ranges = append(ranges, storage.Range{Off: place.Off + s.from*width, Len: (s.len() + extra) * width})
			}
		}
		a.src.Prefetch(c.ctx, ranges...)
	}
	if a.field.Kind == arrowmeta.Struct {
		a.inner.announce(c, spans)
		return
	}
	width := a.offsetWidth()
	if width == 0 {
		if width = int64(a.field.Bits / 8); width > 0 {
			touch(1, spans, width, 0)
		}
		return
	}
	touch(1, spans, width, 1)
	var inner []span
	for _, s := range spans {
		offsets, err := a.items(c, 1, span{s.from, s.to + 1}, width)
		if err != nil || s.len() < 0 || len(offsets) == 0 {
			return
		}
		inner = append(inner, span{offsetAt(offsets, 0, width), offsetAt(offsets, s.len(), width)})
	}
	if isArrowList(a.field) {
		a.inner.announce(c, inner)
	} else {
		touch(2, inner, 1, 0)
	}
}

// offsetWidth returns the bytes of an offset, if each row ends where the next starts, or 0.
func (a *array) offsetWidth() int64 {
	switch a.field.Kind {
	case arrowmeta.Utf8, arrowmeta.Binary, arrowmeta.List, arrowmeta.Map:
		return 4
	case arrowmeta.LargeUtf8, arrowmeta.LargeBinary, arrowmeta.LargeList:
		return 8
	}
	return 0
}

func (a *array) cost(context.Context) (readCost, error) {
	var bytes int64
	for part := a; part != nil && a.codec != nil; part = part.inner {
		for _, buffer := range part.buffers {
			bytes += buffer.Len
		}
	}
	const usualRatio = 3
	return readCost{bytes, a.length, usualRatio * bytes}, nil
}

// items returns the given items of a buffer, which have width bytes each.
func (a *array) items(c *cursor, buffer int, s span, width int64) ([]byte, error) {
	place := a.buffers[buffer]
	var plain []byte
	if a.codec != nil && place.Len > 0 {
		l := lane{a.column, a.leaf, a.role + min(buffer, bufferRoles-1)}
		load := func() (*[]byte, int, error) { return a.decompress(c.ctx, place) }
		whole, err := cached(a.cache, l, &a.plain[buffer], load)
		if err != nil {
			return nil, err
		}
		plain, place.Len = *whole, int64(len(*whole))
	}
	if s.from < 0 || s.from > s.to || s.to > place.Len/width {
		return nil, errShortBuffer
	}
	if plain != nil {
		return plain[s.from*width : s.to*width], nil
	}
	c.buf = nil // The bytes of earlier calls are still in use.
	return bytesAt(c.ctx, a.src, place.Off+s.from*width, s.len()*width, &c.buf)
}

func (a *array) decompress(ctx context.Context, place storage.Range) (*[]byte, int, error) {
	data, err := bytesAt(ctx, a.src, place.Off, place.Len, new([]byte))
	if err != nil {
		return nil, 0, err
	}
	var plain []byte
	switch size := int64(word(data, 0)); {
	case len(data) < 8 || size < -1 || size >= math.MaxInt:
		err = errShortBuffer
	case size == -1: // The writer left this buffer as it was.
		plain = append(plain, data[8:]...)
	default:
		plain, err = a.codec.decompress(nil, data[8:], int(size))
	}
	return &plain, cap(plain), err
}

// bits returns the bytes of a bitmap that hold the rows, and the first one's bit.
func (a *array) bits(c *cursor, buffer int, s span) (bitmap []byte, first int, err error) {
	bitmap, err = a.items(c, buffer, span{s.from / 8, (s.to-1)/8 + 1}, 1)
	return bitmap, int(s.from % 8), err
}

func (a *array) appendRows(c *cursor, dst *format.Column, s span) error {
	switch {
	case s.from < 0 || s.from > s.to || s.to > a.length:
		return errShortBuffer
	case s.len() == 0:
		return nil
	case a.field.Kind == arrowmeta.Null:
		if a.length > maxValues {
			return unsupported("a batch holds %d nulls without a type; write the file in smaller batches", a.length)
		}
		for range s.len() {
			dst.AppendNull()
		}
		return nil
	case !a.hasNulls:
		return a.appendValues(c, dst, s)
	}
	valid, first, err := a.bits(c, 0, s)
	if err != nil {
		return err
	}
	start := s.from
	for row := s.from; row <= s.to; row++ {
		if row < s.to && bit(valid, first+int(row-s.from)) {
			continue
		}
		if start < row {
			if err := a.appendValues(c, dst, span{start, row}); err != nil {
				return err
			}
		}
		if start = row + 1; row < s.to {
			dst.AppendNull()
		}
	}
	return nil
}

// appendValues appends some rows, none of which is null.
func (a *array) appendValues(c *cursor, dst *format.Column, s span) error {
	switch a.field.Kind {
	case arrowmeta.Bool:
		bitmap, first, err := a.bits(c, 1, s)
		if err == nil {
			appendBits(dst, bitmap, first, first+int(s.len()))
		}
		return err
	case arrowmeta.Utf8, arrowmeta.Binary, arrowmeta.LargeUtf8, arrowmeta.LargeBinary:
		return a.appendBytes(c, dst, s, a.offsetWidth())
	case arrowmeta.Utf8View, arrowmeta.BinaryView:
		return a.appendViews(c, dst, s)
	case arrowmeta.Struct:
		err := a.inner.appendRows(c, &dst.Children[0], s)
		for i := s.from; i < s.to && err == nil; i++ {
			dst.EndRow()
		}
		return err
	}
	if isArrowList(a.field) {
		return a.appendLists(c, dst, s)
	}
	width := max(a.field.Bits/8, a.field.Size)
	data, err := a.items(c, 1, s, int64(width))
	if err != nil {
		return err
	}
	if a.indexed {
		return a.lookUp(c, dst, data, width)
	}
	appendPacked(dst, data, width)
	return nil
}

// offsetAt returns number i of those in data, which have 4 or 8 bytes.
func offsetAt(data []byte, i, width int64) int64 {
	if width == 4 {
		return int64(int32(binary.LittleEndian.Uint32(data[4*i:])))
	}
	return int64(binary.LittleEndian.Uint64(data[8*i:]))
}

func (a *array) appendBytes(c *cursor, dst *format.Column, s span, width int64) error {
	offsets, err := a.items(c, 1, span{s.from, s.to + 1}, width)
	if err != nil {
		return err
	}
	start := offsetAt(offsets, 0, width)
	data, err := a.items(c, 2, span{start, offsetAt(offsets, s.len(), width)}, 1)
	if err != nil {
		return err
	}
	for i := range s.len() {
		end := offsetAt(offsets, i+1, width)
		if end < start || end-start > int64(len(data)) {
			return errShortBuffer
		}
		dst.AppendBytes(data[:end-start])
		data, start = data[end-start:], end
	}
	return nil
}

func (a *array) appendViews(c *cursor, dst *format.Column, s span) error {
	const size, inline = 16, 12
	views, err := a.items(c, 1, s, size)
	for ; len(views) > 0 && err == nil; views = views[size:] {
		length, buffer, start := offsetAt(views, 0, 4), offsetAt(views, 2, 4), offsetAt(views, 3, 4)
		var value []byte
		switch {
		case 0 <= length && length <= inline:
			value = views[4 : 4+length]
		case buffer < 0 || buffer >= int64(len(a.buffers)-2):
			err = errShortBuffer
		default:
			value, err = a.items(c, 2+int(buffer), span{start, start + length}, 1)
		}
		dst.AppendBytes(value)
	}
	return err
}

func (a *array) appendLists(c *cursor, dst *format.Column, s span) (err error) {
	kind, width := a.field.Kind, int64(4)
	if kind == arrowmeta.LargeList || kind == arrowmeta.LargeListView {
		width = 8
	}
	var offsets, sizes []byte
	switch kind {
	case arrowmeta.List, arrowmeta.LargeList, arrowmeta.Map:
		offsets, err = a.items(c, 1, span{s.from, s.to + 1}, width)
	case arrowmeta.ListView, arrowmeta.LargeListView:
		if offsets, err = a.items(c, 1, s, width); err == nil {
			sizes, err = a.items(c, 2, s, width)
		}
	}
	for i := int64(0); i < s.len() && err == nil; i++ {
		var elems span
		switch size := int64(a.field.Size); {
		case offsets == nil:
			elems = span{(s.from + i) * size, (s.from + i + 1) * size}
		case sizes == nil:
			elems = span{offsetAt(offsets, i, width), offsetAt(offsets, i+1, width)}
		default:
			elems.from = offsetAt(offsets, i, width)
			elems.to = elems.from + offsetAt(sizes, i, width)
		}
		err = a.inner.appendRows(c, dst.Elems, elems)
		dst.EndRow()
	}
	return err
}

// lookUp appends the dictionary's values at the indexes, which have width bytes each.
func (a *array) lookUp(c *cursor, dst *format.Column, indexes []byte, width int) error {
	parts := a.dictionary
	for ; len(indexes) > 0; indexes = indexes[width:] {
		index := int64(word(indexes[:width], 0))
		i := sort.Search(len(parts), func(i int) bool { return parts[i].first > index }) - 1
		if i < 0 || a.field.Signed && indexes[width-1] >= 0x80 {
			return errShortBuffer
		}
		index -= parts[i].first
		if err := parts[i].appendRows(c, dst, span{index, index + 1}); err != nil {
			return err
		}
	}
	return nil
}
