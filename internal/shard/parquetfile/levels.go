package parquetfile

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/dremel"
)

// This file holds repetition and definition levels, and the hybrid of runs and
// bit-packed groups in which they are stored.

// appendValidity encodes the definition levels of rows [from, to) of a
// flat column: one run if none is null, and otherwise one bit-packed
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

// count returns the number of values in rows [from, to).
func (v validity) count(from, to int) int {
	if v == nil {
		return to - from
	}
	return v.countBits(from, to)
}

func (v validity) countBits(from, to int) (n int) {
	if from == to {
		return 0
	}
	n = -bits.OnesCount8(v[from>>3] & (1<<(from&7) - 1))
	v, to = v[from>>3:], to-from&^7
	for ; to >= 64; v, to = v[8:], to-64 {
		n += bits.OnesCount64(le.Uint64(v))
	}
	return n + bits.OnesCount64(load64(v)&(1<<to-1))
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

// levelReader reads the levels of a nested column run by run, and expands only those
// of the rows that are wanted.
type levelReader struct {
	rest  []byte // the runs after the current one
	width int
	limit int // on the levels in those runs

	left   int    // of the current run's levels
	level  byte   // of a repeated run
	packed []byte // of a bit-packed run, or nil
	bit    int    // of its next level
}

// levelWidth returns the bits that a level takes.
func levelWidth(maxLevel byte) int { return bits.Len8(maxLevel) }

// packing describes a word of packed levels.
type packing struct {
	levels int    // how many fit in maxPackedBits
	lowest uint64 // has the lowest bit of each set
}

// packings has the packing of each width.
var packings = func() (all [9]packing) {
	for width := 1; width < len(all); width++ {
		for ; (all[width].levels+1)*width <= maxPackedBits; all[width].levels++ {
			all[width].lowest |= 1 << (all[width].levels * width)
		}
	}
	return all
}()

// start takes the levels with which a page continues, and returns the rest of the page.
func (r *levelReader) start(page []byte, maxLevel byte, limit int) (rest []byte, err error) {
	r.rest, rest, err = cutLevels(page)
	r.width, r.limit, r.left = levelWidth(maxLevel), limit, 0
	return rest, err
}

// more reports whether there is another level, moving on to the next run if need be.
// A malformed run ends the levels.
func (r *levelReader) more() bool {
	if r.left > 0 {
		return true
	}
	header, size := binary.Uvarint(r.rest)
	if size <= 0 || size == len(r.rest) || header > 1<<32 {
		return false
	}
	run, count := r.rest[size:], int(header>>1)
	if header&1 == 0 {
		r.level, r.packed, r.rest = run[0], nil, run[1:]
	} else if size = count * r.width; size <= len(run) {
		count, r.packed, r.bit, r.rest = 8*count, run, 0, run[size:]
	} else {
		return false
	}
	r.left = min(count, r.limit)
	r.limit -= r.left
	return r.left > 0
}

// match looks at the next n levels of a bit-packed run, up to most. It sets the
// lowest bit of each that equals level.
func (r *levelReader) match(level byte, most int) (equal uint64, n int) {
	packing := &packings[r.width]
	word := load64(r.packed[r.bit>>3:])>>(r.bit&7) ^ uint64(level)*packing.lowest
	differs := word
	for i := 1; i < r.width; i++ {
		differs |= word >> i
	}
	n = min(r.left, most, packing.levels)
	return ^differs & packing.lowest & (1<<(n*r.width) - 1), n
}

func (r *levelReader) skip(n int) { r.left, r.bit = r.left-n, r.bit+n*r.width }

var errShortLevels = shard.Corruptf("a page has fewer levels than its rows need")

// skipRows passes over some rows of repetition levels, and returns how many levels they
// have. Each row starts at a level of 0.
func (r *levelReader) skipRows(rows int) (levels int, err error) {
	for r.more() {
		n, starts := r.left, 0
		if r.packed != nil {
			var zeros uint64
			zeros, n = r.match(0, n)
			if starts = bits.OnesCount64(zeros); starts > rows {
				for range rows {
					zeros &= zeros - 1
				}
				n = bits.TrailingZeros64(zeros) / r.width
			}
		} else if r.level == 0 {
			n, starts = min(n, rows), n
		}
		r.skip(n)
		if levels, rows = levels+n, rows-starts; rows < 0 {
			return levels, nil
		}
	}
	if rows > 0 {
		return levels, errShortLevels
	}
	return levels, nil
}

// count passes over some levels, and returns how many of them equal level.
func (r *levelReader) count(levels int, level byte) (count int, err error) {
	for levels > 0 {
		if !r.more() {
			return 0, errShortLevels
		}
		n := min(r.left, levels)
		if r.packed != nil {
			var equal uint64
			equal, n = r.match(level, n)
			count += bits.OnesCount64(equal)
		} else if r.level == level {
			count += n
		}
		r.skip(n)
		levels -= n
	}
	return count, nil
}

// expand appends the next levels to dst, a byte each.
func (r *levelReader) expand(dst []byte, levels int) ([]byte, error) {
	for levels > 0 {
		if !r.more() {
			return dst, errShortLevels
		}
		n := min(r.left, levels)
		if r.packed == nil {
			dst = dremel.AppendRun(dst, r.level, n)
		} else {
			n = min(n, packings[r.width].levels)
			word, mask := load64(r.packed[r.bit>>3:])>>(r.bit&7), uint64(1)<<r.width-1
			for range n {
				dst, word = append(dst, byte(word&mask)), word>>r.width
			}
		}
		r.skip(n)
		levels -= n
	}
	return dst, nil
}
