package format

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strings"
)

// Int128 is a two's-complement integer. In a decimal column it holds the
// value times ten to the power of the column's scale.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Int128Of widens v.
func Int128Of(v int64) Int128 { return Int128{Lo: uint64(v), Hi: v >> 63} }

// Int128OfBig is the inverse of [Int128.Big]. ok is false if the magnitude of v
// takes more than 127 bits, as that of no decimal does.
func Int128OfBig(v *big.Int) (_ Int128, ok bool) {
	if v.BitLen() > 127 {
		return Int128{}, false
	}
	low := new(big.Int).And(v, new(big.Int).SetUint64(math.MaxUint64))
	return Int128{Lo: low.Uint64(), Hi: new(big.Int).Rsh(v, 64).Int64()}, true
}

// Compare returns -1, 0 or +1 as v is less than, equal to or greater than w.
func (v Int128) Compare(w Int128) int {
	return cmp.Or(cmp.Compare(v.Hi, w.Hi), cmp.Compare(v.Lo, w.Lo))
}

// Big returns v as a big integer.
func (v Int128) Big() *big.Int {
	b := big.NewInt(v.Hi)
	return b.Lsh(b, 64).Add(b, new(big.Int).SetUint64(v.Lo))
}

// Text returns v as a decimal number with scale digits after the point.
func (v Int128) Text(scale int) string {
	digits, sign := v.Big().String(), ""
	if v.Hi < 0 {
		digits, sign = digits[1:], "-"
	}
	if scale <= 0 {
		return sign + digits
	}
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	point := len(digits) - scale
	return sign + digits[:point] + "." + digits[point:]
}

// Fits reports whether a column of the decimal type t can hold v.
func (v Int128) Fits(t Type) bool {
	if !t.IsDecimal() || t.Precision() > MaxPrecision {
		return false
	}
	limit := powersOfTen[t.Precision()]
	negated := Int128{Lo: -limit.Lo, Hi: ^limit.Hi} // no power of ten here has a Lo of 0
	return v.Compare(limit) < 0 && v.Compare(negated) > 0
}

var powersOfTen = func() (p [MaxPrecision + 1]Int128) {
	p[0].Lo = 1
	for i := 1; i < len(p); i++ {
		carry, lo := bits.Mul64(p[i-1].Lo, 10)
		p[i] = Int128{Lo: lo, Hi: p[i-1].Hi*10 + int64(carry)}
	}
	return p
}()
