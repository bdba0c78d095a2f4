package format

import (
	"fmt"
	"time"

	"github.com/sheaf/sheaf/internal/cast"
)

// Fixed is the set of Go types that hold fixed-width values. Date is int32, the
// timestamps are int64 and decimals are Int128.
type Fixed interface {
	bool | int8 | int16 | int32 | int64 | float32 | float64 | Int128
}

// holds reports whether the Go type T reads [Column.Data] of type t rightly.
func holds[T Fixed](t Type) bool {
	switch any((*T)(nil)).(type) {
	case *int64:
		return t == Int64 || t == Timestamp || t == TimestampUTC
	case *float64:
		return t == Float64
	case *int32:
		return t == Int32 || t == Date
	case *float32:
		return t == Float32
	case *int16:
		return t == Int16
	case *int8:
		return t == Int8 || t == Bool || t == String || t == Binary
	case *bool:
		return t == Bool || t == Int8
	}
	return t.IsDecimal()
}

// mismatch describes the use of c as a Go type that does not suit it.
func mismatch(c *Column, goType any) error {
	if c == nil {
		return fmt.Errorf("a nil column cannot be used as %T; Batch.Column gives nil for an unknown name", goType)
	}
	return fmt.Errorf("column %q has type %s and cannot be used as %T", c.Name, c.Type, goType)
}

// ValuesOf borrows the values of the named column of b; they are valid until b
// changes. For a list or a tensor it borrows the innermost elements of all rows.
// A null holds zero. It is an error if b has no such column or T is not its Go type.
func ValuesOf[T Fixed](b *Batch, name string) ([]T, error) {
	c, err := b.Find(name)
	if err != nil {
		return nil, err
	}
	_, wantsBool := any(*new(T)).(bool)
	if t := c.Type.innermost(); !holds[T](t) || t.Width() == 0 || wantsBool != (t == Bool) {
		return nil, mismatch(c, *new(T))
	}
	return Values[T](c), nil
}

// Values is like [ValuesOf] for a column whose type the caller has checked. It
// panics if T is not the column's Go type.
func Values[T Fixed](c *Column) []T {
	if c == nil || !holds[T](c.Type.innermost()) {
		panic(mismatch(c, *new(T)))
	}
	for c.Type.IsList() {
		c = c.elems()
	}
	return cast.Slice[T](c.Data)
}

// List borrows the innermost elements of row i of a list or a tensor of fixed-width
// values; they are valid until the column changes. It panics as [Values] does.
func List[T Fixed](c *Column, i int) []T {
	values, from, to := Values[T](c), c.Offsets[i], c.Offsets[i+1]
	for c = c.Elems; c != nil && c.Type.IsList(); c = c.Elems {
		from, to = c.Offsets[from], c.Offsets[to]
	}
	return values[from:to:to]
}

// Bool returns row i of a Bool column.
func (c *Column) Bool(i int) bool {
	if c == nil || c.Type != Bool && c.Type != Int8 {
		panic(mismatch(c, false))
	}
	return c.Data[i] != 0
}

// Int returns row i of an integer, date or timestamp column of any width.
func (c *Column) Int(i int) int64 {
	if c != nil {
		switch c.Type {
		case Int64, Timestamp, TimestampUTC:
			return cast.Slice[int64](c.Data)[i]
		case Int32, Date:
			return int64(cast.Slice[int32](c.Data)[i])
		case Int16:
			return int64(cast.Slice[int16](c.Data)[i])
		case Int8, Bool:
			return int64(int8(c.Data[i]))
		}
	}
	panic(mismatch(c, int64(0)))
}

// Float returns row i of a Float32 or Float64 column.
func (c *Column) Float(i int) float64 {
	switch {
	case c == nil || !c.Type.IsFloat():
		panic(mismatch(c, float64(0)))
	case c.Type == Float32:
		return float64(cast.Slice[float32](c.Data)[i])
	}
	return cast.Slice[float64](c.Data)[i]
}

// Time returns row i of a date or timestamp column, always in [time.UTC]. It
// takes an Int64 as microseconds since 1970.
func (c *Column) Time(i int) time.Time {
	switch {
	case c == nil || !c.Type.IsTime() && c.Type != Int64:
		panic(mismatch(c, time.Time{}))
	case c.Type == Date:
		return time.Unix(c.Int(i)*24*60*60, 0).UTC()
	}
	return time.UnixMicro(c.Int(i)).UTC()
}

// Bytes borrows row i of a string or binary column; it is valid until the
// column changes.
func (c *Column) Bytes(i int) []byte {
	if c == nil || c.Type != String && c.Type != Binary {
		panic(textMismatch{c})
	}
	return c.Data[c.Offsets[i]:c.Offsets[i+1]:c.Offsets[i+1]]
}

// textMismatch puts off making the message, so that Bytes is small enough to inline.
type textMismatch struct{ c *Column }

func (m textMismatch) Error() string { return mismatch(m.c, "").Error() }

// Text returns a copy of row i of a string or binary column.
func (c *Column) Text(i int) string { return string(c.Bytes(i)) }

// Value returns a copy of row i of a column of any type: nil, bool, int64,
// float32, float64, string, []byte, time.Time, a decimal as its text, []any for a
// list, or map[string]any for a struct. A map is a list of structs, and a tensor is
// lists nested to its shape. It allocates, so hot loops should use the typed
// accessors.
func (c *Column) Value(i int) any {
	switch t := c.Type; {
	case c.IsNull(i):
		return nil
	case t.IsList():
		return c.Elems.values(c.Offsets[i], c.Offsets[i+1], t.parts().shape)
	case t.IsStruct():
		fields := make(map[string]any, len(c.Children))
		for j := range c.Children {
			fields[c.Children[j].Name] = c.Children[j].Value(i)
		}
		return fields
	case t.IsInt():
		return c.Int(i)
	case t.IsDecimal():
		return Values[Int128](c)[i].Text(t.Scale())
	case t == Bool:
		return c.Bool(i)
	case t == Float32:
		return Values[float32](c)[i]
	case t == Float64:
		return c.Float(i)
	case t == String:
		return c.Text(i)
	case t == Binary:
		return append([]byte{}, c.Bytes(i)...)
	}
	return c.Time(i)
}

// values returns rows [from, to), in lists of lists if shape has several sides.
func (c *Column) values(from, to int, shape []int) []any {
	list := []any{}
	if len(shape) > 1 {
		for step := (to - from) / shape[0]; from < to; from += step {
			list = append(list, c.values(from, from+step, shape[1:]))
		}
	}
	for ; from < to; from++ {
		list = append(list, c.Value(from))
	}
	return list
}
