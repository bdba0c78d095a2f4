package extsort

import (
	"encoding/binary"
	"math"

	"github.com/sheaf/sheaf/format"
)

// ref points at a row of one of several batches.
type ref struct {
	// prefix abbreviates the row's key: if two prefixes differ, they are in the order
	// of their keys. So most comparisons never touch the rows.
	prefix     uint64
	batch, row int32
	size       int // of the row
}

// rowSet is a set of batches whose rows are compared and picked by reference.
type rowSet struct {
	batches []*format.Batch
	key     int
	// exact says that a prefix holds the whole key, unless it is the highest.
	exact bool
}

func newRowSet(schema format.Schema, key int) rowSet {
	width := schema[key].Type.Width()
	return rowSet{key: key, exact: 0 < width && width <= 8}
}

func (s *rowSet) ref(batch, row int) ref {
	b := s.batches[batch]
	return ref{prefixOf(&b.Columns[s.key], row), int32(batch), int32(row), b.Size(row, row+1)}
}

// compare orders rows by key, and equal ones by their place, so sorts are stable.
func (s *rowSet) compare(a, b ref) int {
	if a.prefix < b.prefix {
		return -1
	} else if a.prefix > b.prefix {
		return +1
	}
	if !s.exact || a.prefix == math.MaxUint64 {
		x, y := &s.batches[a.batch].Columns[s.key], &s.batches[b.batch].Columns[s.key]
		if c := format.Compare(x, int(a.row), y, int(b.row)); c != 0 {
			return c
		}
	}
	if a.batch != b.batch {
		return int(a.batch - b.batch)
	}
	return int(a.row - b.row)
}

func prefixOf(c *format.Column, row int) uint64 {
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
