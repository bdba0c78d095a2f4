package emit

import (
	"encoding/base64"
	"math"
	"strconv"
	"time"

	"github.com/sheaf/sheaf/format"
)

// AppendText appends row i of c as a CSV cell holds it before quoting. A null
// is nothing, a binary is base64 and a nested value is JSON.
func AppendText(dst []byte, c *format.Column, i int) []byte {
	switch t := c.Type; {
	case c.IsNull(i):
		return dst
	case t.IsInt():
		return strconv.AppendInt(dst, c.Int(i), 10)
	case t.IsFloat():
		return appendFloat(dst, c.Float(i), 8*t.Width())
	case t == format.String:
		return append(dst, c.Bytes(i)...)
	case t == format.Binary:
		return base64.StdEncoding.AppendEncode(dst, c.Bytes(i))
	case t == format.Bool:
		return strconv.AppendBool(dst, c.Bool(i))
	case t == format.Date:
		return c.Time(i).AppendFormat(dst, time.DateOnly)
	case t == format.Timestamp:
		return appendTimestamp(dst, c.Time(i))
	case t == format.TimestampUTC:
		return append(appendTimestamp(dst, c.Time(i)), 'Z')
	case t.IsDecimal():
		return append(dst, format.Values[format.Int128](c)[i].Text(t.Scale())...)
	}
	return appendJSON(dst, c, i)
}

// appendFloat appends the shortest digits that read back as v. A whole number
// keeps ".0", so that a reader that infers types sees a float.
func appendFloat(dst []byte, v float64, bits int) []byte {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return append(dst, "NaN"...)
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-6 || size >= 1e15):
		return strconv.AppendFloat(dst, v, 'e', -1, bits)
	}
	dst = strconv.AppendFloat(dst, v, 'f', -1, bits)
	if v == math.Trunc(v) {
		dst = append(dst, ".0"...)
	}
	return dst
}

// appendTimestamp appends ISO 8601 with no fraction or with all six digits, as
// Python does.
func appendTimestamp(dst []byte, t time.Time) []byte {
	if t.Nanosecond() == 0 {
		return t.AppendFormat(dst, "2006-01-02T15:04:05")
	}
	return t.AppendFormat(dst, "2006-01-02T15:04:05.000000")
}
