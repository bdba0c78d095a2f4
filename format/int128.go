package format

import (
	"cmp"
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

// fits reports whether v has at most precision digits.
func (v Int128) fits(precision int) bool {
	limit := powersOfTen[precision]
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
