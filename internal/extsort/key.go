package extsort

import (
	"encoding/binary"
	"math"

	"github.com/sheaf/sheaf/format"
)

// ref points at a row of one of several batches.
type ref struct {
	// prefix sums up the row's key: if two prefixes differ, they are in the order
	// of their keys. Most comparisons so never touch the rows.
	prefix     uint64
	batch, row int32
}

// rowSet is a set of batches whose rows are compared and picked by reference.
type rowSet struct {
	batches []*format.Batch
	key     int
}

func (s *rowSet) ref(batch, row int) ref {
	return ref{prefixOf(&s.batches[batch].Columns[s.key], row), int32(batch), int32(row)}
}

// compare orders rows by key, and equal ones by their place, so sorts are stable.
func (s *rowSet) compare(a, b ref) int {
	if a.prefix < b.prefix {
		return -1
	} else if a.prefix > b.prefix {
		return +1
	}
	if c := format.Compare(&s.batches[a.batch].Columns[s.key], int(a.row), &s.batches[b.batch].Columns[s.key], int(b.row)); c != 0 {
		return c
	}
	if a.batch != b.batch {
		return int(a.batch - b.batch)
	}
	return int(a.row - b.row)
}

func (s *rowSet) size(r ref) int { return s.batches[r.batch].Size(int(r.row), int(r.row)+1) }

// gather appends the rows to dst.
func (s *rowSet) gather(dst *format.Batch, refs []ref) {
	for i := range dst.Columns {
		for _, r := range refs {
			dst.Columns[i].AppendRange(&s.batches[r.batch].Columns[i], int(r.row), int(r.row)+1)
		}
	}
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
