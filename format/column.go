package format

import "slices"

// Column holds the values of one column for a run of rows. Its fields are its
// memory layout, open so that a training loop or a decoder can work on whole
// buffers; the methods read and append single values.
//
// A nested column is a tree. A list, a map or a tensor has Elems, and a struct has
// Children; the values are in the Data of the leaves.
//
// A Column with only its Field set is empty and ready for use. Like a slice, it
// panics on a row out of range, and it is not safe to change while it is read.
// An accessor that does not suit the column's type panics too. [ValuesOf] and
// [Batch.Find] return errors instead.
type Column struct {
	Field

	// Nulls is empty if no row is null. Otherwise it has one entry a row.
	// A null row holds zero, no bytes or no elements. A null struct holds a null
	// in each child, and a null tensor one for each of its elements.
	Nulls []bool

	// Data holds Type.Width() little-endian bytes a row (0 or 1 for Bool), or
	// the bytes of strings and binaries end to end. Nested types leave it empty.
	Data []byte

	// Offsets is used by strings, binaries and lists. Row i spans Offsets[i] to
	// Offsets[i+1] of Data, or of the rows of Elems. The first entry is 0; a
	// column of no rows may have no entries.
	Offsets []int

	// Elems holds the elements of all the lists end to end. [NewColumn] and
	// [Column.Reset] set it for list types.
	Elems *Column

	// Children holds a column for each field of a struct, with as many rows as the
	// struct has. [NewColumn] and [Column.Reset] set it for struct types.
	Children []Column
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
	if c.Children = c.Children[:0]; f.Type.IsStruct() {
		c.Children = resetColumns(c.Children, f.Type.fields())
	} else if f.Type.Width() == 0 {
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

func resetColumns(columns []Column, schema Schema) []Column {
	columns = slices.Grow(columns[:0], len(schema))[:len(schema)]
	for i, f := range schema {
		columns[i].Reset(f)
	}
	return columns
}

// Len returns the number of rows.
func (c *Column) Len() int {
	for len(c.Children) > 0 {
		c = &c.Children[0]
	}
	if w := c.Type.Width(); w > 0 {
		return len(c.Data) / w
	}
	return max(0, len(c.Offsets)-1)
}

// Size returns the bytes that rows [from, to) hold: their values, and four
// for the length of each string, binary or list. It depends on the values
// alone, so pages, row groups and shards are cut by it.
func (c *Column) Size(from, to int) int {
	if w := c.Type.Width(); w > 0 || from == to {
		return (to - from) * w
	}
	if c.Type.IsStruct() {
		return (&Batch{c.Children}).Size(from, to)
	}
	start, end := c.Offsets[from], c.Offsets[to]
	if c.Type.IsList() {
		return 4*(to-from) + c.Elems.Size(start, end)
	}
	return 4*(to-from) + end - start
}

// Shape returns the number of rows and then, for a tensor, its sides and those of
// the tensors that are its elements. [Values] is one block of that shape.
func (c *Column) Shape() []int {
	shape := []int{c.Len()}
	for t := c.Type; t.IsTensor(); t = t.Elem() {
		shape = append(shape, t.parts().shape...)
	}
	return shape
}

// Walk calls visit for c and for each column inside it, parents first.
func (c *Column) Walk(visit func(*Column)) {
	visit(c)
	if c.Elems != nil {
		c.Elems.Walk(visit)
	}
	for i := range c.Children {
		c.Children[i].Walk(visit)
	}
}

// IsNull reports whether row i is null.
func (c *Column) IsNull(i int) bool { return len(c.Nulls) > 0 && c.Nulls[i] }
