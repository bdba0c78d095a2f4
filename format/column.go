package format

// Column holds the values of one column for a run of rows. Its fields are its
// memory layout, open so that a training loop or a decoder can work on whole
// buffers; the methods read and append single values.
//
// A Column with only its Field set is empty and ready for use. Like a slice, it
// panics on a row out of range, and it is not safe to change while it is read.
// An accessor that does not suit the column's type panics too. [ValuesOf] and
// [Batch.Find] return errors instead.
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

// Size returns the bytes that rows [from, to) hold: their values, and four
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
