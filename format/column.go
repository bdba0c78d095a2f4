package format

import (
	"time"

	"github.com/sheaf/sheaf/internal/cast"
)

// Column holds the values of one column for a run of rows. Its fields are its
// memory layout, open so that a training loop or a decoder can work on whole
// buffers; the methods read and append single values.
//
// A Column with only its Field set is empty and ready for use. Like a slice, it
// panics on a row out of range, and it is not safe to change while it is read.
// Accessors do not check the column's type: call the one that matches it.
type Column struct {
	Field

	// Nulls is empty if no row is null. Otherwise it has one entry a row.
	// A null row holds zero, no bytes or no elements.
	Nulls []bool

	// Data holds Type.Width() little-endian bytes a row (0 or 1 for Bool), or
	// the bytes of strings and binaries end to end. Lists leave it empty.
	Data []byte

	// Offsets is used by strings, binaries and lists. Row i spans Offsets[i] to
	// Offsets[i+1] of Data, or of the rows of Elems. The first entry is 0; a
	// column of no rows may have no entries.
	Offsets []int

	// Elems holds the elements of all the lists end to end. [NewColumn] and
	// [Column.Reset] set it for list types.
	Elems *Column
}

// Fixed is the set of Go types that hold fixed-width values. Date is int32, the
// timestamps are int64 and decimals are Int128.
type Fixed interface {
	bool | int8 | int16 | int32 | int64 | float32 | float64 | Int128
}

// NewColumn returns an empty column.
func NewColumn(f Field) *Column {
	c := new(Column)
	c.Reset(f)
	return c
}

// Reset empties c and gives it the field f. It keeps c's memory for reuse.
func (c *Column) Reset(f Field) {
	c.Field, c.Nulls, c.Data, c.Offsets = f, c.Nulls[:0], c.Data[:0], c.Offsets[:0]
	if f.Type.Width() == 0 {
		c.Offsets = append(c.Offsets, 0)
	}
	if !f.Type.IsList() {
		c.Elems = nil
		return
	}
	if c.Elems == nil {
		c.Elems = new(Column)
	}
	c.Elems.Reset(Field{Type: f.Type.Elem()})
}

// Len returns the number of rows.
func (c *Column) Len() int {
	if w := c.Type.Width(); w > 0 {
		return len(c.Data) / w
	}
	return max(0, len(c.Offsets)-1)
}

// Size returns the bytes that rows from up to to hold: their values, and four
// for the length of each string, binary or list. It depends on the values
// alone, so pages, row groups and shards are cut by it.
func (c *Column) Size(from, to int) int {
	if w := c.Type.Width(); w > 0 || from == to {
		return (to - from) * w
	}
	start, end := c.Offsets[from], c.Offsets[to]
	if c.Type.IsList() {
		return 4*(to-from) + c.Elems.Size(start, end)
	}
	return 4*(to-from) + end - start
}

// IsNull reports whether row i is null.
func (c *Column) IsNull(i int) bool { return len(c.Nulls) > 0 && c.Nulls[i] }

// Values borrows all the values of a fixed-width column; they are valid until
// the column changes. For a list column it borrows the elements of all rows.
func Values[T Fixed](c *Column) []T {
	if c.Type.IsList() {
		c = c.Elems
	}
	return cast.Slice[T](c.Data)
}

// List borrows the elements of row i of a list of fixed-width values; they are
// valid until the column changes.
func List[T Fixed](c *Column, i int) []T {
	return Values[T](c)[c.Offsets[i]:c.Offsets[i+1]:c.Offsets[i+1]]
}

// Bool returns row i of a Bool column.
func (c *Column) Bool(i int) bool { return c.Data[i] != 0 }

// Int returns row i of an integer, date or timestamp column of any width.
func (c *Column) Int(i int) int64 {
	switch c.Type.Width() {
	case 1:
		return int64(int8(c.Data[i]))
	case 2:
		return int64(cast.Slice[int16](c.Data)[i])
	case 4:
		return int64(cast.Slice[int32](c.Data)[i])
	}
	return cast.Slice[int64](c.Data)[i]
}

// Float returns row i of a Float32 or Float64 column.
func (c *Column) Float(i int) float64 {
	if c.Type == Float32 {
		return float64(cast.Slice[float32](c.Data)[i])
	}
	return cast.Slice[float64](c.Data)[i]
}

// Time returns row i of a date or timestamp column, always in [time.UTC].
func (c *Column) Time(i int) time.Time {
	if c.Type == Date {
		return time.Unix(c.Int(i)*24*60*60, 0).UTC()
	}
	return time.UnixMicro(c.Int(i)).UTC()
}

// Bytes borrows row i of a string or binary column; it is valid until the
// column changes.
func (c *Column) Bytes(i int) []byte {
	return c.Data[c.Offsets[i]:c.Offsets[i+1]:c.Offsets[i+1]]
}

// Text returns a copy of row i of a string or binary column.
func (c *Column) Text(i int) string { return string(c.Bytes(i)) }

// Value returns a copy of row i of a column of any type: nil, bool, int64,
// float32, float64, string, []byte, time.Time, a decimal as its text, or []any.
// It allocates, so hot loops should use the typed accessors.
func (c *Column) Value(i int) any {
	switch t := c.Type; {
	case c.IsNull(i):
		return nil
	case t.IsList():
		list := make([]any, c.Offsets[i+1]-c.Offsets[i])
		for j := range list {
			list[j] = c.Elems.Value(c.Offsets[i] + j)
		}
		return list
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
