package parquetfile

import (
	"bytes"
	"cmp"
	"math"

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
	case t.IsList() || t == format.Binary:
		return
	case t == format.String:
		least, greatest = extremesFunc(c, func(i, j int) int { return compareText(c.Bytes(i), c.Bytes(j)) })
	case t == format.Float32:
		least, greatest = extremes(c, format.Values[float32](c))
	case t == format.Float64:
		least, greatest = extremes(c, format.Values[float64](c))
	case t.Width() == 8:
		least, greatest = extremes(c, format.Values[int64](c))
	case t.Width() == 4:
		least, greatest = extremes(c, format.Values[int32](c))
	default:
		least, greatest = extremesFunc(c, func(i, j int) int { return format.Compare(c, i, c, j) })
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

// compareText is [bytes.Compare], with the usual case decided inline.
func compareText(a, b []byte) int {
	if len(a) > 0 && len(b) > 0 && a[0] != b[0] {
		return cmp.Compare(a[0], b[0])
	}
	return bytes.Compare(a, b)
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

func extremesFunc(c *format.Column, compare func(i, j int) int) (least, greatest int) {
	least, greatest = -1, -1
	for i := range c.Len() {
		switch {
		case c.IsNull(i):
		case least < 0:
			least, greatest = i, i
		case compare(i, least) < 0:
			least = i
		case compare(i, greatest) > 0:
			greatest = i
		}
	}
	return least, greatest
}
