package format

import (
	"bytes"
	"cmp"
	"math"
)

// Compare orders row i of a and row j of b, which must have the same type and
// not be nested. It defines the order of sorted datasets: values ascend, with
// false before true, -0 equal to 0, and strings and binaries bytewise; then
// comes NaN, then null.
func Compare(a *Column, i int, b *Column, j int) int {
	if x, y := a.IsNull(i), b.IsNull(j); x || y {
		return compareBools(x, y)
	}
	switch t := a.Type; {
	case t == String || t == Binary:
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case t.IsFloat():
		x, y := a.Float(i), b.Float(j)
		if math.IsNaN(x) || math.IsNaN(y) {
			return compareBools(math.IsNaN(x), math.IsNaN(y))
		}
		return cmp.Compare(x, y)
	case t.IsDecimal():
		return Values[Int128](a)[i].Compare(Values[Int128](b)[j])
	}
	return cmp.Compare(a.Int(i), b.Int(j))
}

func compareBools(x, y bool) int {
	switch {
	case x == y:
		return 0
	case y:
		return -1
	}
	return +1
}
