package where

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"time"

	"github.com/sheaf/sheaf/format"
)

// value is the right side of a comparison. The zero value is null.
type value struct {
	// near is one row of the column's type: the value itself, or else a neighbour
	// with nothing of that type in between, as 2 is for 2.5 in an integer column.
	near *format.Column
	// side is -1, 0 or +1 as near is less than, equal to or greater than the value.
	side int
}

func (v value) relate(c *format.Column, row int) relation {
	switch {
	case c.IsNull(row):
		return null
	case v.near == nil, c.Type.IsFloat() && math.IsNaN(c.Float(row)) != math.IsNaN(v.near.Float(0)):
		return unordered
	}
	sign := format.Compare(c, row, v.near, 0)
	if sign == 0 {
		sign = v.side
	}
	return less << (sign + 1)
}

func parseValue(text string, field format.Field) (value, error) {
	v := value{near: format.NewColumn(field)}
	switch t := field.Type; {
	case t.IsNested():
		return v, errors.New("a list or a struct can be compared only with null")
	case t == format.String || t == format.Binary:
		v.near.AppendText(text)
	case t == format.Bool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return v, fmt.Errorf("%q is not true or false", text)
		}
		format.Append(v.near, b)
	case t.IsFloat():
		x, err := strconv.ParseFloat(text, 8*t.Width())
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return v, fmt.Errorf("%q is not a number", text)
		}
		if t == format.Float32 {
			format.Append(v.near, float32(x))
		} else {
			format.Append(v.near, x)
		}
	default:
		x, err := parseUnits(text, t)
		if err != nil {
			return v, err
		}
		v.setInteger(x)
	}
	return v, nil
}

var number = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)

// parseUnits reads a value exactly, in the units that a column of type t stores.
func parseUnits(text string, t format.Type) (*big.Rat, error) {
	if t.IsInt() || t.IsDecimal() {
		if !number.MatchString(text) {
			return nil, fmt.Errorf("%q is not a number", text)
		}
		x, _ := new(big.Rat).SetString(text)
		unit, _ := new(big.Rat).SetString(fmt.Sprint("1e", t.Scale()))
		return x.Mul(x, unit), nil
	}
	for _, layout := range timeLayouts {
		when, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		if _, offset := when.Zone(); offset != 0 && t != format.TimestampUTC {
			return nil, fmt.Errorf("it has no time zone; leave the zone out of %q", text)
		}
		x := big.NewRat(int64(when.Nanosecond()), 1e9)
		x.Add(x, big.NewRat(when.Unix(), 1))
		if t == format.Date {
			return x.Mul(x, big.NewRat(1, 24*60*60)), nil
		}
		return x.Mul(x, big.NewRat(1e6, 1)), nil
	}
	return nil, fmt.Errorf("%q is not a date or time such as 2024-01-31 or 2024-01-31T12:00:00", text)
}

var timeLayouts = []string{
	time.DateOnly, "2006-01-02T15:04", "2006-01-02 15:04", "2006-01-02T15:04:05", time.DateTime,
	time.RFC3339, "2006-01-02 15:04:05Z07:00",
}

// setInteger stores the integer of the column's width that is next to x.
func (v *value) setInteger(x *big.Rat) {
	width := v.near.Type.Width()
	limit := new(big.Int).Lsh(big.NewInt(1), uint(8*width-1))
	n := new(big.Int).Quo(x.Num(), x.Denom())
	if n.CmpAbs(limit) >= 0 {
		if n.Neg(limit); x.Sign() > 0 {
			n.Not(n)
		}
	}
	v.side = new(big.Rat).SetInt(n).Cmp(x)
	for range width { // little-endian two's complement
		v.near.Data = append(v.near.Data, byte(new(big.Int).And(n, big.NewInt(0xff)).Uint64()))
		n.Rsh(n, 8)
	}
}
