package format_test

import (
	"math/big"
	"testing"

	"github.com/sheaf/sheaf/format"
)

func TestInt128AgreesWithBig(t *testing.T) {
	for digits := range 40 {
		power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil)
		below := new(big.Int).Sub(power, big.NewInt(1))
		for _, want := range []*big.Int{power, below, new(big.Int).Neg(power), new(big.Int).Neg(below)} {
			v, ok := format.Int128OfBig(want)
			if ok != (digits < 39) || ok && v.Big().Cmp(want) != 0 {
				t.Errorf("%s became %s, %t", want, v.Big(), ok)
			}
			for precision := 1; ok && precision <= format.MaxPrecision; precision++ {
				if got := v.Fits(format.Decimal(precision, 0)); got != (len(new(big.Int).Abs(want).String()) <= precision) {
					t.Errorf("%s fits %d digits: %t", want, precision, got)
				}
			}
		}
	}
	for _, other := range []format.Type{format.Int64, format.Decimal(39, 0), format.ListOf(format.Decimal(9, 2))} {
		if format.Int128Of(1).Fits(other) {
			t.Errorf("1 fits %s", other)
		}
	}
}
