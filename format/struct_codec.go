package format

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"
)

// codec moves values between a Go type and a column type, exactly or not at all.
// The reflect.Values are addressable.
type codec struct {
	put func(c *Column, v reflect.Value) error
	get func(v reflect.Value, c *Column, i int) error
}

var errOtherSort = errors.New("the types do not hold the same sort of value")

// codecFor returns errOtherSort, or an error about a field of a struct, if the
// types do not match.
func codecFor(goType reflect.Type, t Type) (codec, error) {
	base := goType
	if goType.Kind() == reflect.Pointer {
		base = goType.Elem()
	}
	inner, err := valueCodec(base, t)
	pointer := base != goType
	nilable := pointer || goType.Kind() == reflect.Slice || goType.Kind() == reflect.Map
	return codec{
		put: func(c *Column, v reflect.Value) error {
			if nilable && v.IsNil() {
				c.AppendNull()
				return nil
			}
			return inner.put(c, reflect.Indirect(v))
		},
		get: func(v reflect.Value, c *Column, i int) error {
			switch {
			case c.IsNull(i) && nilable:
				return nil
			case c.IsNull(i):
				return fmt.Errorf("the value is null; make room for that with *%s", goType)
			case pointer:
				v.Set(reflect.New(base))
			}
			return inner.get(reflect.Indirect(v), c, i)
		},
	}, err
}

// valueCodec returns a codec for values that are not null.
func valueCodec(goType reflect.Type, t Type) (codec, error) {
	switch {
	case t.IsMap() && goType.Kind() == reflect.Map:
		return mapCodec(goType, t)
	case t.IsList() && isSequence(goType):
		return listCodec(goType, t)
	case t.IsStruct() && goType.Kind() == reflect.Struct && !isScalarStruct(goType):
		return structCodec(goType, t)
	}
	c, ok := scalarCodec(goType, t)
	if !ok {
		return c, errOtherSort
	}
	return c, nil
}

func scalarCodec(goType reflect.Type, t Type) (codec, bool) {
	zero := reflect.Zero(goType)
	switch kind := goType.Kind(); {
	case t == Bool:
		return codec{putBool, getBool}, kind == reflect.Bool
	case t == String || t == Binary:
		return codec{putBytes, getBytes}, kind == reflect.String || isBytes(goType)
	case t.IsTime():
		return codec{putTime, getTime}, goType.ConvertibleTo(timeType)
	case t.IsFloat():
		return codec{putFloat, getFloat}, kind == reflect.Float64 || kind == reflect.Float32 && t == Float32
	case t.IsInt() && zero.CanFloat(): // as when a table's prices happen to be whole
		return codec{putWholeFloat, getWholeFloat}, true
	case t.IsDecimal() && goType == int128Type:
		return codec{putUnscaled, getUnscaled}, true
	case t.IsDecimal() && kind == reflect.String:
		return codec{putDecimalText, getDecimalText}, true
	case t.IsInt() || t.IsDecimal() && t.Scale() == 0:
		return codec{putInteger, getInteger}, zero.CanInt() || zero.CanUint()
	}
	return codec{}, false
}

// resize gives a slice n elements, or checks that an array has them.
func resize(v reflect.Value, n int) error {
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), n, n))
	} else if v.Len() != n {
		return fmt.Errorf("a value of length %d does not fit %s; use a slice", n, v.Type())
	}
	return nil
}

func misfit(value, in any) error {
	return fmt.Errorf("%v does not fit %v exactly; use a wider type", value, in)
}

func putBool(c *Column, v reflect.Value) error {
	Append(c, v.Bool())
	return nil
}

func getBool(v reflect.Value, c *Column, i int) error {
	v.SetBool(c.Bool(i))
	return nil
}

func putBytes(c *Column, v reflect.Value) error {
	if v.Kind() == reflect.String {
		c.AppendText(v.String())
	} else {
		c.AppendBytes(v.Bytes())
	}
	if c.Type == String && !utf8.Valid(c.Bytes(c.Len()-1)) {
		return errors.New("the text is not UTF-8; store such bytes in a binary column")
	}
	return nil
}

func getBytes(v reflect.Value, c *Column, i int) error {
	if v.Kind() == reflect.String {
		v.SetString(c.Text(i))
		return nil
	}
	if err := resize(v, len(c.Bytes(i))); err != nil {
		return err
	}
	copy(v.Bytes(), c.Bytes(i))
	return nil
}

func putFloat(c *Column, v reflect.Value) error {
	switch f := v.Float(); {
	case c.Type == Float64:
		Append(c, f)
	case float64(float32(f)) == f || math.IsNaN(f):
		Append(c, float32(f))
	default:
		return misfit(f, c.Type)
	}
	return nil
}

func getFloat(v reflect.Value, c *Column, i int) error {
	v.SetFloat(c.Float(i))
	return nil
}

// wholeNumber returns f as an integer, if it is one.
func wholeNumber(f float64) (int64, bool) {
	return int64(f), f == math.Trunc(f) && f >= -1<<63 && f < 1<<63
}

func putWholeFloat(c *Column, v reflect.Value) error {
	n, ok := wholeNumber(v.Float())
	if !ok {
		return misfit(v.Float(), c.Type)
	}
	return appendInteger(c, Int128Of(n))
}

func getWholeFloat(v reflect.Value, c *Column, i int) error {
	v.SetFloat(float64(c.Int(i)))
	if n, ok := wholeNumber(v.Float()); !ok || n != c.Int(i) {
		return misfit(c.Int(i), v.Type())
	}
	return nil
}

func putInteger(c *Column, v reflect.Value) error {
	if v.CanUint() {
		return appendInteger(c, Int128{Lo: v.Uint()})
	}
	return appendInteger(c, Int128Of(v.Int()))
}

// appendInteger adds n to an integer column, or unscaled to a decimal one.
func appendInteger(c *Column, n Int128) error {
	switch small := int64(n.Lo); {
	case n.Fits(c.Type):
		Append(c, n)
	case c.Type == Int64 && n == Int128Of(small):
		Append(c, small)
	case c.Type == Int32 && n == Int128Of(int64(int32(small))):
		Append(c, int32(small))
	case c.Type == Int16 && n == Int128Of(int64(int16(small))):
		Append(c, int16(small))
	case c.Type == Int8 && n == Int128Of(int64(int8(small))):
		Append(c, int8(small))
	default:
		return misfit(n.Text(c.Type.Scale()), c.Type)
	}
	return nil
}

func getInteger(v reflect.Value, c *Column, i int) error {
	var n Int128
	if c.Type.IsDecimal() {
		n = Values[Int128](c)[i]
	} else {
		n = Int128Of(c.Int(i))
	}
	switch small := int64(n.Lo); {
	case v.CanUint() && n.Hi == 0 && !v.OverflowUint(n.Lo):
		v.SetUint(n.Lo)
	case v.CanInt() && n == Int128Of(small) && !v.OverflowInt(small):
		v.SetInt(small)
	default:
		return misfit(n.Text(0), v.Type())
	}
	return nil
}

func putUnscaled(c *Column, v reflect.Value) error {
	return appendInteger(c, *v.Addr().Interface().(*Int128))
}

func getUnscaled(v reflect.Value, c *Column, i int) error {
	*v.Addr().Interface().(*Int128) = Values[Int128](c)[i]
	return nil
}

func putDecimalText(c *Column, v reflect.Value) error {
	whole, fraction, _ := strings.Cut(v.String(), ".")
	if _, ok := new(big.Int).SetString(whole+fraction, 10); !ok || strings.ContainsAny(fraction, "+-") {
		return fmt.Errorf("%q is not a decimal number", v.String())
	}
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > c.Type.Scale() {
		return misfit(v.String(), c.Type)
	}
	// One more zero than the scale asks for makes a number of ".0" too.
	n, _ := new(big.Int).SetString(whole+fraction+strings.Repeat("0", c.Type.Scale()-len(fraction)+1), 10)
	unscaled, ok := Int128OfBig(n.Quo(n, big.NewInt(10)))
	if !ok {
		return misfit(v.String(), c.Type)
	}
	return appendInteger(c, unscaled)
}

func getDecimalText(v reflect.Value, c *Column, i int) error {
	v.SetString(Values[Int128](c)[i].Text(c.Type.Scale()))
	return nil
}

var timePointerType = reflect.PointerTo(timeType)

func timeIn(v reflect.Value) *time.Time {
	return v.Addr().Convert(timePointerType).Interface().(*time.Time)
}

func putTime(c *Column, v reflect.Value) error {
	given := *timeIn(v)
	t := given
	if c.Type != TimestampUTC { // The column holds what the clock on the wall shows.
		_, offset := t.Zone()
		t = t.Add(time.Duration(offset) * time.Second)
	}
	if c.Type == Date {
		Append(c, int32(t.Unix()/(24*60*60)))
	} else {
		Append(c, t.UnixMicro())
	}
	switch {
	case c.Time(c.Len() - 1).Equal(t):
		return nil
	case c.Type == Date:
		return fmt.Errorf("%v is not the start of a day that a date can hold; use a timestamp", given)
	}
	return fmt.Errorf("64 bits of microseconds cannot hold %v; round it with Truncate(time.Microsecond)", given)
}

func getTime(v reflect.Value, c *Column, i int) error {
	*timeIn(v) = c.Time(i)
	return nil
}
