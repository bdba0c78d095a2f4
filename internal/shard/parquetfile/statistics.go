package parquetfile

import (
	"bytes"
	"math"
	"math/bits"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
)

// maxBoundBytes is the length of the longest string that serves as a bound.
const maxBoundBytes = 256

// setBounds records the least and greatest values of a column chunk, by which
// other tools skip row groups. A bound is exact or absent, because a wrong one
// silently loses rows.
func setBounds(s *meta.Statistics, c *format.Column) {
	var least, greatest int
	switch t := c.Type; {
	case t.IsNested() || t == format.Binary:
		return
	case t == format.String:
		least, greatest = textExtremes(c)
	case t == format.Float32:
		least, greatest = extremes(c, format.Values[float32](c))
	case t == format.Float64:
		least, greatest = extremes(c, format.Values[float64](c))
	case t.Width() == 8:
		least, greatest = extremes(c, format.Values[int64](c))
	case t.Width() == 4:
		least, greatest = extremes(c, format.Values[int32](c))
	default:
		least, greatest = otherExtremes(c)
	}
	if least < 0 {
		return
	}
	low, high := appendPlain(nil, c, least, least+1), appendPlain(nil, c, greatest, greatest+1)
	switch {
	case c.Type == format.String:
		// An empty bound is read by some tools as a missing one.
		if low, high = low[4:], high[4:]; len(low) == 0 || max(len(low), len(high)) > maxBoundBytes {
			return
		}
	case c.Type.IsFloat(): // Parquet wants a zero bound to admit both zeros.
		const signBit = 0x80
		if c.Float(least) == 0 {
			low[len(low)-1] = signBit
		}
		if c.Float(greatest) == 0 {
			high[len(high)-1] = 0
		}
	}
	s.MinValue, s.MaxValue = low, high
}

// extremes returns the rows of the least and greatest values. It returns -1 if
// all are null, or if one is NaN, which Spark and DuckDB put above any bound.
func extremes[T int32 | int64 | float32 | float64](c *format.Column, values []T) (least, greatest int) {
	least, greatest = -1, -1
	var low, high T
	for i, v := range values {
		switch {
		case c.IsNull(i):
		case math.IsNaN(float64(v)):
			return -1, -1
		case least < 0:
			least, greatest, low, high = i, i, v, v
		case v < low:
			least, low = i, v
		case v > high:
			greatest, high = i, v
		}
	}
	return least, greatest
}

// textExtremes is extremes for strings. Most are ruled out by their first eight bytes.
func textExtremes(c *format.Column) (least, greatest int) {
	least, greatest = -1, -1
	var low, high uint64
	for i := range c.Len() {
		text := c.Bytes(i)
		start := bits.ReverseBytes64(load64(text))
		switch {
		case low < start && start < high, c.IsNull(i):
		case least < 0:
			least, greatest, low, high = i, i, start, start
		case start <= low && bytes.Compare(text, c.Bytes(least)) < 0:
			least, low = i, start
		case start >= high && bytes.Compare(text, c.Bytes(greatest)) > 0:
			greatest, high = i, start
		}
	}
	return least, greatest
}

func otherExtremes(c *format.Column) (least, greatest int) {
	least, greatest = -1, -1
	for i := range c.Len() {
		switch {
		case c.IsNull(i):
		case least < 0:
			least, greatest = i, i
		case format.Compare(c, i, c, least) < 0:
			least = i
		case format.Compare(c, i, c, greatest) > 0:
			greatest = i
		}
	}
	return least, greatest
}
