package foreign

import (
	"encoding/binary"
	"math/big"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
)

// decimal returns how raw holds decimals. Those that no decimal type holds become text.
func decimal(raw format.Type, m meaning, precision, scale int) (stored, bool) {
	const mostDigits = 1000
	s := encoded(raw, format.Decimal(max(precision, scale), scale), m, scale)
	if !s.natural.Valid() {
		s.natural = format.String
	}
	return s, precision > 0 && precision <= mostDigits && -mostDigits <= scale && scale <= mostDigits
}

// appendInt appends v to a column of any numeric type.
func appendInt(dst *format.Column, v int64) error {
	switch t := dst.Type; {
	case t == format.Int64:
		format.Append(dst, v)
	case t == format.Int32 && v == int64(int32(v)):
		format.Append(dst, int32(v))
	case t == format.Int16 && v == int64(int16(v)):
		format.Append(dst, int16(v))
	case t == format.Int8 && v == int64(int8(v)):
		format.Append(dst, int8(v))
	case t.IsDecimal():
		return appendDecimal(dst, format.Int128Of(v), 0)
	case t != format.Float64:
		return corrupt("%d is past the range of the column's type", v)
	case float64(v) >= 1<<63 || int64(float64(v)) != v:
		return unsupported("other files hold the column as floats, and %d would lose digits as one; "+
			"write all with one type", v)
	default:
		format.Append(dst, float64(v))
	}
	return nil
}

// appendFloat appends v, which is a float32 if the column holds those.
func appendFloat(dst *format.Column, v float64) {
	if dst.Type == format.Float32 {
		format.Append(dst, float32(v))
	} else {
		format.Append(dst, v)
	}
}

// appendDecimal appends the number v / 10^scale to a decimal or string column.
func appendDecimal(dst *format.Column, v format.Int128, scale int) error {
	t := dst.Type
	if !t.IsDecimal() || t.Scale() != scale {
		return appendBigDecimal(dst, v.Big(), scale)
	}
	if !v.Fits(t) {
		return corrupt("%s has too many digits for %s", v.Text(scale), t)
	}
	format.Append(dst, v)
	return nil
}

// appendDecimalBytes is appendDecimal for a two's-complement number of any length.
func appendDecimalBytes(dst *format.Column, b []byte, bigEndian bool, scale int) error {
	const mostBytes = 512
	if len(b) == 0 || len(b) > mostBytes {
		return corrupt("a decimal has %d bytes", len(b))
	}
	var short [16]byte
	word := resize(short[:], max(len(b), len(short)))
	fill, digits := word[:len(word)-len(b)], word[len(word)-len(b):]
	copy(digits, b)
	if !bigEndian {
		slices.Reverse(digits)
	}
	negative := digits[0] >= 0x80
	for i := 0; negative && i < len(fill); i++ {
		fill[i] = 0xff
	}
	if len(word) == len(short) {
		v := format.Int128{Hi: int64(binary.BigEndian.Uint64(word)), Lo: binary.BigEndian.Uint64(word[8:])}
		return appendDecimal(dst, v, scale)
	}
	v := new(big.Int).SetBytes(word)
	if negative {
		v.Sub(v, new(big.Int).Lsh(big.NewInt(1), uint(8*len(word))))
	}
	return appendBigDecimal(dst, v, scale)
}

func appendBigDecimal(dst *format.Column, v *big.Int, scale int) error {
	t := dst.Type
	if t.IsDecimal() {
		if n, ok := format.Int128OfBig(v.Mul(v, bigPow10(t.Scale()-scale))); ok {
			return appendDecimal(dst, n, t.Scale())
		}
	}
	switch {
	case t.Width() > 0:
		return corrupt("a number has too many digits for %s", t)
	case scale > 0:
		dst.AppendText(new(big.Rat).SetFrac(v, bigPow10(scale)).FloatString(scale))
	case v.Sign() == 0:
		dst.AppendText("0")
	default:
		dst.AppendText(v.String() + strings.Repeat("0", -scale))
	}
	return nil
}

func bigPow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
