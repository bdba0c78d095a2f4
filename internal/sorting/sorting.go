// Package sorting holds what sorting on disk and merging datasets share: quick
// comparison of keys, the merge of sorted batches, and copying rows in a new order.
// The order is that of [format.Compare].
package sorting

import (
	"encoding/binary"
	"iter"
	"math"

	"github.com/sheaf/sheaf/format"
)

// AppendPrefixes appends a number for each key, which abbreviates it. If two prefixes
// differ, they are in the order of their keys, so most comparisons never touch the rows.
func AppendPrefixes(dst []uint64, keys *format.Column) []uint64 {
	for row := range keys.Len() {
		dst = append(dst, prefix(keys, row))
	}
	return dst
}

func prefix(c *format.Column, row int) uint64 {
	const sign = 1 << 63
	switch t := c.Type; {
	case c.IsNull(row):
		return math.MaxUint64
	case t == format.String || t == format.Binary:
		var head [8]byte
		copy(head[:], c.Bytes(row))
		return binary.BigEndian.Uint64(head[:])
	case t.IsFloat():
		switch v := c.Float(row); {
		case math.IsNaN(v):
			return math.MaxUint64
		case v < 0:
			return ^math.Float64bits(v)
		default:
			return math.Float64bits(v) | sign // which makes -0 equal to 0
		}
	case t.IsDecimal():
		switch v := format.Values[format.Int128](c)[row]; {
		case v == format.Int128Of(int64(v.Lo)):
			return v.Lo ^ sign
		case v.Hi < 0:
			return 0
		default:
			return math.MaxUint64
		}
	}
	return uint64(c.Int(row)) ^ sign
}

// IsWholeKey reports whether all keys of type t that have the prefix are equal.
func IsWholeKey(t format.Type, prefix uint64) bool {
	return 0 < t.Width() && t.Width() <= 8 && prefix != math.MaxUint64
}

// maxPicks is the most rows that Merge yields at once, so that a batch of them stays
// in the processor's cache.
const maxPicks = 4096

// Refill reads the next batch of a source and returns the prefixes of its keys, or
// none at the end of the source.
type Refill func(source int) (prefixes []uint64, err error)

// Merge interleaves sources that are each sorted by the column key. Ties go
// to the earlier source. If reverse is set, it reads each batch backwards and the
// largest key comes first.
//
// It calls refill(i) to set batches[i] to the next rows of source i. The picks that it
// yields point into batches until the loop goes on.
func Merge(batches []*format.Batch, key format.Path, reverse bool, refill Refill) iter.Seq2[[]Pick, error] {
	return func(yield func([]Pick, error) bool) {
		m := &merger{batches: batches, key: key, refill: refill, step: 1, cursors: make([]cursor, len(batches))}
		if reverse {
			m.step, m.flip = -1, math.MaxUint64
		}
		if err := m.run(yield); err != nil {
			yield(nil, err)
		}
	}
}

type merger struct {
	*Tournament
	batches []*format.Batch
	key     format.Path
	refill  Refill
	step    int    // from one row of a batch to the next
	flip    uint64 // the bits to flip in a prefix, so that the smallest comes first
	cursors []cursor
}

// cursor is the place that a merge has reached in the batch of one source.
type cursor struct {
	keys      *format.Column
	prefixes  []uint64
	row, last int
}

func (m *merger) run(yield func([]Pick, error) bool) error {
	m.Tournament = NewTournament(len(m.batches), m.compare)
	for i := range m.batches {
		if err := m.nextBatch(i); err != nil {
			return err
		}
	}
	var picks []Pick
	for i, ok := m.Start(); ok; i, ok = m.Next() {
		c := &m.cursors[i]
		picks = append(picks, Pick{int32(i), int32(c.row)})
		if c.row == c.last || len(picks) == maxPicks {
			if !yield(picks, nil) {
				return nil
			}
			picks = picks[:0]
		}
		if c.row != c.last {
			c.row += m.step
			m.keys[i] = c.prefixes[c.row] ^ m.flip
		} else if err := m.nextBatch(i); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) nextBatch(source int) error {
	prefixes, err := m.refill(source)
	if err != nil || len(prefixes) == 0 {
		m.End(source)
		return err
	}
	c := cursor{keys: m.key.In(m.batches[source]), prefixes: prefixes, last: len(prefixes) - 1}
	if m.step < 0 {
		c.row, c.last = c.last, c.row
	}
	m.cursors[source], m.keys[source] = c, prefixes[c.row]^m.flip
	return nil
}

// compare orders the next rows of two sources whose prefixes are equal.
func (m *merger) compare(a, b int) int {
	x, y := &m.cursors[a], &m.cursors[b]
	if IsWholeKey(x.keys.Type, m.keys[a]^m.flip) {
		return 0
	}
	return m.step * format.Compare(x.keys, x.row, y.keys, y.row)
}
