package format

import (
	"slices"

	"github.com/sheaf/sheaf/internal/cast"
)

// Append adds one row for each value to a fixed-width column whose Go type is T.
// It panics if T is another type.
func Append[T Fixed](c *Column, values ...T) {
	if c == nil || !holds[T](c.Type) {
		panic(mismatch(c, *new(T)))
	}
	c.Data = append(c.Data, cast.Slice[byte](values)...)
	c.present(len(values))
}

// AppendList adds one row to a list or a tensor whose elements have the Go type T.
func AppendList[T Fixed](c *Column, elems []T) {
	Append(c.elems(), elems...)
	c.EndRow()
}

// AppendBytes adds a copy of b to a string or binary column.
func (c *Column) AppendBytes(b []byte) {
	c.Data = append(c.Data, b...)
	c.EndRow()
}

// AppendText adds s to a string or binary column.
func (c *Column) AppendText(s string) { c.AppendBytes(cast.Bytes(s)) }

// EndRow adds a row made of all that was appended to Data, or for a list to
// Elems, since the row before. For a struct, each of its Children must have been
// given one row.
func (c *Column) EndRow() {
	if !c.Type.IsStruct() {
		c.Offsets = append(c.offsets(), c.end())
	}
	c.present(1)
}

// AppendNull adds a null to a column of any type.
func (c *Column) AppendNull() {
	c.Nulls = append(extend(c.Nulls, c.Len()-len(c.Nulls)), true)
	switch t := c.Type; {
	case t.Width() > 0:
		c.Data = extend(c.Data, t.Width())
	case t.IsStruct():
		for i := range c.children() {
			c.Children[i].AppendNull()
		}
	default:
		for range t.FixedLen() {
			c.elems().AppendNull()
		}
		c.Offsets = append(c.offsets(), c.end())
	}
}

// AppendRange adds rows [from, to) of src, which must have c's type.
func (c *Column) AppendRange(src *Column, from, to int) {
	if from == to {
		return
	}
	if len(src.Nulls) > 0 && slices.Contains(src.Nulls[from:to], true) {
		c.Nulls = append(extend(c.Nulls, c.Len()-len(c.Nulls)), src.Nulls[from:to]...)
	} else {
		c.present(to - from)
	}
	if w := c.Type.Width(); w > 0 {
		c.Data = append(c.Data, src.Data[from*w:to*w]...)
		return
	}
	if c.Type.IsStruct() {
		(&Batch{c.children()}).AppendRange(&Batch{src.Children}, from, to)
		return
	}
	start, end := src.Offsets[from], src.Offsets[to]
	offsets, shift := slices.Grow(c.offsets(), to-from), c.end()-start
	for _, offset := range src.Offsets[from+1 : to+1] {
		offsets = append(offsets, offset+shift)
	}
	c.Offsets = offsets
	if c.Type.IsList() {
		c.Elems.AppendRange(src.Elems, start, end)
	} else {
		c.Data = append(c.Data, src.Data[start:end]...)
	}
}

// AppendRows adds the given rows of src, which must have c's type. Rows may
// come in any order and may repeat.
func (c *Column) AppendRows(src *Column, rows []int) {
	if src.Type.IsList() {
		for _, row := range rows {
			c.AppendRange(src, row, row+1)
		}
		return
	}
	if len(src.Nulls) > 0 {
		c.Nulls = appendPicked(extend(c.Nulls, c.Len()-len(c.Nulls)), src.Nulls, rows)
	} else {
		c.present(len(rows))
	}
	if c.Type.IsStruct() {
		(&Batch{c.children()}).AppendRows(&Batch{src.children()}, rows)
		return
	}
	switch c.Type.Width() {
	case 1:
		c.Data = appendPicked(c.Data, src.Data, rows)
	case 2:
		c.Data = appendPickedBytes[int16](c.Data, src.Data, rows)
	case 4:
		c.Data = appendPickedBytes[int32](c.Data, src.Data, rows)
	case 8:
		c.Data = appendPickedBytes[int64](c.Data, src.Data, rows)
	case 16:
		c.Data = appendPickedBytes[Int128](c.Data, src.Data, rows)
	default:
		offsets, data := slices.Grow(c.offsets(), len(rows)), c.Data
		for _, row := range rows {
			data = append(data, src.Bytes(row)...)
			offsets = append(offsets, len(data))
		}
		c.Offsets, c.Data = offsets, data
	}
}

// Truncate drops all but the first n rows, and any row that EndRow has not ended.
func (c *Column) Truncate(n int) {
	c.Nulls = c.Nulls[:min(n, len(c.Nulls))]
	if w := c.Type.Width(); w > 0 {
		c.Data = c.Data[:n*w]
		return
	}
	if c.Type.IsStruct() {
		(&Batch{c.Children}).Truncate(n)
		return
	}
	c.Offsets = c.offsets()[:n+1]
	if c.Type.IsList() {
		c.elems().Truncate(c.Offsets[n])
	} else {
		c.Data = c.Data[:c.Offsets[n]]
	}
}

// present records that n more rows are not null.
func (c *Column) present(n int) {
	if len(c.Nulls) > 0 {
		c.Nulls = extend(c.Nulls, n)
	}
}

func (c *Column) offsets() []int {
	if len(c.Offsets) == 0 {
		return append(c.Offsets, 0)
	}
	return c.Offsets
}

func (c *Column) elems() *Column {
	if c.Elems == nil {
		c.Elems = NewColumn(Field{Type: c.Type.Elem()})
	}
	return c.Elems
}

func (c *Column) children() []Column {
	if len(c.Children) == 0 {
		c.Children = resetColumns(c.Children, c.Type.fields())
	}
	return c.Children
}

// end returns the offset at which the next row starts.
func (c *Column) end() int {
	if c.Type.IsList() {
		return c.elems().Len()
	}
	return len(c.Data)
}

// extend appends n zero values to s.
func extend[T any](s []T, n int) []T {
	s = slices.Grow(s, n)[:len(s)+n]
	clear(s[len(s)-n:])
	return s
}

func appendPicked[T any](dst, src []T, rows []int) []T {
	dst = slices.Grow(dst, len(rows))
	for _, row := range rows {
		dst = append(dst, src[row])
	}
	return dst
}

func appendPickedBytes[T Fixed](dst, src []byte, rows []int) []byte {
	var one [1]T
	size := len(rows) * len(cast.Slice[byte](one[:]))
	dst = slices.Grow(dst, size)[:len(dst)+size]
	out, in := cast.Slice[T](dst[len(dst)-size:]), cast.Slice[T](src)
	for i, row := range rows {
		out[i] = in[row]
	}
	return dst
}
