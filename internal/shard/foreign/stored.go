package foreign

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/float16"
	"github.com/sheaf/sheaf/internal/shard/dremel"
)

// stored says how a file holds the values of a leaf.
type stored struct {
	raw     format.Type // as they are read: a bool, an integer, a float or Binary
	natural format.Type // the narrowest type that holds them all
	meaning meaning
	scale   int // decimal places, of a decimal or of a second

	legacy *legacyCalendar            // of dates and timestamps, if it is not the Gregorian
	text   func(int64) (string, bool) // prints a period, and reports whether it is in range
}

// meaning says how a raw value is to be understood.
type meaning uint8

const (
	itself        meaning = iota
	nothing               // the column has no type, and only nulls
	unsigned              // an integer without a sign
	half                  // the two bytes of a 16-bit float
	decimalInt            // an unscaled decimal in an integer
	decimalBig            // the same in big-endian bytes
	decimalLittle         // the same in little-endian bytes
	instant               // a count of units of a second since 1970
	int96                 // 8 bytes of nanoseconds and 4 of a Julian day
	timeOfDay             // a count of units of a second since midnight
	dateMillis            // milliseconds from 1970 to a midnight
	uuid                  // 16 bytes
	nonZero               // a bool in an integer
	period                // a count of months, weeks or the like since 1970, as pandas has them
)

func plain(raw, natural format.Type) stored { return stored{raw: raw, natural: natural} }

func encoded(raw, natural format.Type, m meaning, scale int) stored {
	return stored{raw: raw, natural: natural, meaning: m, scale: scale}
}

// integer returns how raw holds integers of the given width, if that is one we know.
func integer(raw format.Type, bits int, signed bool) (stored, bool) {
	types := []format.Type{format.Int8, format.Int16, format.Int32, format.Int64, format.Decimal(20, 0)}
	for i, t := range types[:4] {
		switch {
		case bits != 8<<i:
		case signed:
			return plain(raw, t), true
		default:
			return stored{raw: raw, natural: types[i+1], meaning: unsigned}, true
		}
	}
	return stored{}, false
}

func timestamp(raw format.Type, m meaning, scale int, utc bool) stored {
	if utc {
		return encoded(raw, format.TimestampUTC, m, scale)
	}
	return encoded(raw, format.Timestamp, m, scale)
}

// isTimestamp reports whether the values are timestamps, which can become text.
func (s stored) isTimestamp() bool { return s.meaning == instant || s.meaning == int96 }

// holds reports whether the values can be read as type t.
func (s stored) holds(t format.Type) bool {
	return s.meaning == nothing || s.isTimestamp() && t == format.String || widen(s.natural, t) == t
}

// isDirect reports whether raw values are already those of type t.
func (s stored) isDirect(t format.Type) bool {
	same := s.meaning == itself || s.meaning == instant && s.scale == 6
	return same && s.legacy == nil && s.natural == t && s.raw.Width() == t.Width()
}

// errNanoseconds reports a timestamp that microseconds cannot hold. A thorough survey
// finds any such value beforehand.
var errNanoseconds = errors.New("has digits past microseconds; " +
	"run sheaf index on the folder, or sheaf convert parquet, which keep such a column as text")

// convert appends rows [from, to) of raw, none of them null, to dst.
func (s stored) convert(dst, raw *format.Column, from, to int) error {
	if s.isDirect(dst.Type) {
		dst.AppendRange(raw, from, to)
		return nil
	}
	for i := from; i < to; i++ {
		if err := s.convertRow(dst, raw, i); err != nil {
			return err
		}
	}
	return nil
}

func (s stored) convertRow(dst, raw *format.Column, i int) error {
	switch s.meaning {
	case nothing:
		dst.AppendNull()
	case unsigned:
		u := uint64(raw.Int(i)) & (math.MaxUint64 >> (64 - 8*raw.Type.Width()))
		if u > math.MaxInt64 {
			return appendDecimal(dst, format.Int128{Lo: u}, 0)
		}
		return appendInt(dst, int64(u))
	case half:
		appendFloat(dst, float64(float16.Widen(binary.LittleEndian.Uint16(raw.Bytes(i)))))
	case decimalInt:
		return appendDecimal(dst, format.Int128Of(raw.Int(i)), s.scale)
	case decimalBig, decimalLittle:
		return appendDecimalBytes(dst, raw.Bytes(i), s.meaning == decimalBig, s.scale)
	case instant:
		perSecond := pow10(s.scale)
		return s.appendInstant(dst, raw.Int(i)/perSecond, raw.Int(i)%perSecond*(1e9/perSecond))
	case int96:
		return s.appendInt96(dst, raw.Bytes(i))
	case timeOfDay:
		return appendTimeOfDay(dst, raw.Int(i), s.scale)
	case dateMillis:
		days := raw.Int(i) / (1000 * secondsPerDay)
		if int64(int32(days))*1000*secondsPerDay != raw.Int(i) {
			return unsupported("%d milliseconds since 1970 are not a date; write the column as a timestamp", raw.Int(i))
		}
		format.Append(dst, int32(days))
	case uuid:
		b := raw.Bytes(i)
		dst.AppendText(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
	case nonZero:
		format.Append(dst, raw.Int(i) != 0)
	case period:
		return s.appendPeriod(dst, raw.Int(i))
	default:
		switch {
		case s.legacy != nil:
			days := s.legacy.day(raw.Int(i))
			if days != int64(int32(days)) {
				return unsupported("day %d is past the range of a date", days)
			}
			format.Append(dst, int32(days))
		case raw.Type.IsInt():
			return appendInt(dst, raw.Int(i))
		case raw.Type.IsFloat():
			appendFloat(dst, raw.Float(i))
		default:
			dst.AppendRange(raw, i, i+1)
		}
	}
	return nil
}

const secondsPerDay = 24 * 60 * 60

func pow10(n int) int64 { return int64(math.Pow10(n)) }

// appendInstant appends a time as a timestamp or as text. Both parts have the same sign.
func (s stored) appendInstant(dst *format.Column, seconds, nanos int64) (err error) {
	if s.legacy != nil {
		if seconds, err = s.legacy.instant(seconds, nanos); err != nil {
			return err
		}
	}
	text := func() string {
		layout := "2006-01-02T15:04:05.000000000"
		if s.natural == format.TimestampUTC {
			layout += "Z"
		}
		return time.Unix(seconds, nanos).UTC().Format(layout)
	}
	micros := seconds*1e6 + nanos/1e3
	switch {
	case micros/1e6 != seconds:
		return unsupported("%d seconds since 1970 are past the range of a timestamp", seconds)
	case dst.Type == format.String:
		dst.AppendText(text())
	case nanos%1e3 != 0:
		return fmt.Errorf("%w: %s %w", format.ErrUnsupported, text(), errNanoseconds)
	default:
		format.Append(dst, micros)
	}
	return nil
}

func (s stored) appendInt96(dst *format.Column, b []byte) error {
	const julian1970, microsPerDay = 2440588, secondsPerDay * 1e6
	nanos, day := int64(binary.LittleEndian.Uint64(b)), int64(int32(binary.LittleEndian.Uint32(b[8:])))
	if limit := math.MaxInt64 / int64(microsPerDay); day < -limit || day > limit {
		return unsupported("Julian day %d is past the range of a timestamp", day)
	}
	// Spark lets this sum overflow when it writes its latest years, and here it overflows back.
	micros := (day-julian1970)*microsPerDay + nanos/1e3
	seconds, rest := micros/1e6, micros%1e6*1e3+nanos%1e3
	if seconds < 0 && rest > 0 {
		seconds, rest = seconds+1, rest-1e9
	}
	return s.appendInstant(dst, seconds, rest)
}

func appendTimeOfDay(dst *format.Column, v int64, scale int) error {
	seconds, fraction := v/pow10(scale), v%pow10(scale)
	if v < 0 || seconds > secondsPerDay {
		return corrupt("%d is not a time of day", v)
	}
	text := fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if fraction != 0 {
		text += fmt.Sprintf(".%0*d", scale, fraction)
	}
	dst.AppendText(text)
	return nil
}

// checkText checks that the strings in a branch are UTF-8, from the given row on.
func checkText(branch *format.Column, from int) error {
	c, from, to := dremel.Values(branch, from, branch.Len())
	for i := from; c.Type == format.String && i < to; i++ {
		if b := c.Bytes(i); !utf8.Valid(b) {
			return corrupt("the string %.40q is not UTF-8", b)
		}
	}
	return nil
}

// valueAppender appends rows [from, to) of src, none of them null or nested, to dst.
type valueAppender func(dst, src *format.Column, from, to int) error

// mapRows appends rows [from, to) of one branch to another. It copies their nulls, lists
// and structs, and leaves each run of other values to appendValues. Where the two lead to
// different fields of a struct, that of dst is null.
func mapRows(dst, src *format.Column, from, to int, appendValues valueAppender) (err error) {
	for end := from; from < to && err == nil; from = end {
		switch end++; {
		case src.IsNull(from):
			dst.AppendNull()
			continue
		case src.Type.IsList():
			first, last := src.Offsets[from], src.Offsets[end]
			if dst.Type.IsTensor() && last-first != dst.Type.FixedLen() {
				return errTensorSize(last-first, dst.Type.FixedLen())
			}
			err = mapRows(dst.Elems, src.Elems, first, last, appendValues)
			dst.EndRow()
			continue
		case len(src.Nulls) == 0:
			end = to
		}
		for end < to && !src.IsNull(end) {
			end++
		}
		if !src.Type.IsStruct() {
			err = appendValues(dst, src, from, end)
			continue
		}
		same := dst.Type.Field(0).Name == src.Type.Field(0).Name
		if same {
			err = mapRows(&dst.Children[0], &src.Children[0], from, end, appendValues)
		}
		for range end - from {
			if !same {
				dst.Children[0].AppendNull()
			}
			dst.EndRow()
		}
	}
	return err
}

// appendPacked appends values that lie end to end in data, width bytes each.
func appendPacked(dst *format.Column, data []byte, width int) {
	if dst.Type.Width() == width {
		dst.AppendRange(&format.Column{Field: dst.Field, Data: data}, 0, len(data)/width)
		return
	}
	for ; len(data) > 0; data = data[width:] {
		dst.AppendBytes(data[:width])
	}
}

// appendBits appends bits [from, to) of a bitmap to a Bool column.
func appendBits(dst *format.Column, bitmap []byte, from, to int) {
	for i := from; i < to; i++ {
		format.Append(dst, bit(bitmap, i))
	}
}

func bit(bitmap []byte, i int) bool { return bitmap[i/8]>>(i%8)&1 != 0 }
