package parquetfile

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
)

// This file holds repetition and definition levels, and the hybrid of runs and
// bit-packed groups in which they are stored.

// The definition levels of a list.
const (
	nullList = iota
	emptyList
	nullElement
	presentElement
)

// appendValidity encodes the definition levels of rows [from, to) of a
// column that is no list: one run if none is null, and otherwise one bit-packed
// group, which a reader can use as a bitmap without decoding it.
func appendValidity(dst []byte, c *format.Column, from, to int) []byte {
	dst, start := append(dst, 0, 0, 0, 0), len(dst)
	if n := to - from; nextNull(c, from, to) == to {
		dst = append(binary.AppendUvarint(dst, uint64(n)<<1), 1)
	} else {
		dst = binary.AppendUvarint(dst, uint64(n+7)/8<<1|1)
		for eight := range slices.Chunk(c.Nulls[from:to], 8) {
			var b byte
			for i, null := range eight {
				if !null {
					b |= 1 << i
				}
			}
			dst = append(dst, b)
		}
	}
	le.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// validity has a set bit for each row that is not null. It is nil if all are.
type validity []byte

// cutValidity reads what appendValidity wrote for a page of n rows.
func cutValidity(page []byte, n int) (v validity, rest []byte, err error) {
	levels, rest, err := cutLevels(page)
	if err != nil {
		return nil, nil, err
	}
	header, size := binary.Uvarint(levels)
	switch {
	case size <= 0:
	case header == uint64(n)<<1 && len(levels) == size+1 && levels[size] == 1:
		return nil, rest, nil
	case header == uint64(n+7)/8<<1|1 && len(levels) == size+(n+7)/8:
		return levels[size:], rest, nil
	}
	return nil, nil, shard.Corruptf("a page's definition levels are not one run")
}

func cutLevels(page []byte) (levels, rest []byte, err error) {
	if len(page) < 4 || int64(le.Uint32(page)) > int64(len(page)-4) {
		return nil, nil, shard.Corruptf("a page ends before its levels do")
	}
	end := 4 + int(le.Uint32(page))
	return page[4:end], page[end:], nil
}

func (v validity) has(row int) bool { return v == nil || v[row/8]>>(row%8)&1 != 0 }

// rank returns the number of values before row.
func (v validity) rank(row int) int {
	if v == nil {
		return row
	}
	n := 0
	for ; row >= 64; v, row = v[8:], row-64 {
		n += bits.OnesCount64(le.Uint64(v))
	}
	for ; row > 0; v, row = v[1:], row-8 {
		n += bits.OnesCount8(v[0] & byte(1<<min(row, 8)-1))
	}
	return n
}

// nextNull returns the first null among rows [from, to), or else to.
func (v validity) nextNull(from, to int) int {
	for v != nil && from < to {
		if nulls := ^v[from/8] >> (from % 8); nulls != 0 {
			return min(to, from+bits.TrailingZeros8(nulls))
		}
		from += 8 - from%8
	}
	return to
}

// listLevels holds a level of each kind for each element, empty list and null list.
type listLevels struct{ repetition, definition []byte }

// set computes the levels of rows [from, to) of a list column.
func (l *listLevels) set(c *format.Column, from, to int) {
	rep, def := l.repetition[:0], l.definition[:0]
	for row := from; row < to; row++ {
		start, end := c.Offsets[row], c.Offsets[row+1]
		rep = append(rep, 0)
		switch {
		case c.IsNull(row):
			def = append(def, nullList)
		case start == end:
			def = append(def, emptyList)
		default:
			rep, def = appendRepeat(rep, 1, end-start-1), appendRepeat(def, presentElement, end-start)
			for i := nextNull(c.Elems, start, end); i < end; i = nextNull(c.Elems, i+1, end) {
				def[len(def)-(end-i)] = nullElement
			}
		}
	}
	l.repetition, l.definition = rep, def
}

// cut decodes the n levels of each kind with which a page starts.
func (l *listLevels) cut(page []byte, n int) (rest []byte, err error) {
	rep, page, err := cutLevels(page)
	if err != nil {
		return nil, err
	}
	def, rest, err := cutLevels(page)
	if err != nil {
		return nil, err
	}
	if l.repetition, err = decodeHybrid(l.repetition[:0], rep, 1, n); err != nil {
		return nil, err
	}
	l.definition, err = decodeHybrid(l.definition[:0], def, 2, n)
	return rest, err
}

func appendRepeat(dst []byte, v byte, n int) []byte {
	dst = slices.Grow(dst, n)[:len(dst)+n]
	if run := dst[len(dst)-n:]; n > 0 {
		run[0] = v
		for done := 1; done < n; done *= 2 {
			copy(run[done:], run[:done])
		}
	}
	return dst
}

// decodeHybrid appends n levels of the given bit width to dst. Unlike
// parquet-go's decoder it stops at n, whatever length a run claims.
func decodeHybrid(dst, src []byte, width, n int) ([]byte, error) {
	mask := uint64(1)<<width - 1
	for n > 0 {
		header, size := binary.Uvarint(src)
		if size <= 0 || header < 2 || header > 1<<32 {
			return dst, shard.Corruptf("a page has a bad run of levels")
		}
		src = src[size:]
		count, packed := int(header>>1), header&1 == 1
		if size = (width + 7) / 8; packed {
			count, size = count*8, count*width
		}
		if size > len(src) {
			return dst, errShortPage
		}
		count = min(count, n)
		if packed {
			dst = slices.Grow(dst, count)
			for bit := 0; bit < count*width; bit += width {
				dst = append(dst, byte(load64(src[bit/8:])>>(bit%8)&mask))
			}
		} else {
			dst = appendRepeat(dst, byte(load64(src[:size])&mask), count)
		}
		src, n = src[size:], n-count
	}
	return dst, nil
}

// load64 returns the first eight bytes of b, with zeros for any that it lacks.
func load64(b []byte) uint64 {
	if len(b) >= 8 {
		return le.Uint64(b)
	}
	var padded [8]byte
	copy(padded[:], b)
	return le.Uint64(padded[:])
}
