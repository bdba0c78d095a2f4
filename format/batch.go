package format

import (
	"slices"
	"strings"
)

// Batch is a run of rows, held column by column. The zero Batch is empty and
// ready to be read into; a reader reuses its memory from call to call.
type Batch struct {
	Columns []Column
}

// NewBatch returns an empty batch with the given columns.
func NewBatch(schema Schema) *Batch {
	b := new(Batch)
	b.Reset(schema)
	return b
}

// Reset empties b and gives it the schema. It keeps b's memory for reuse.
func (b *Batch) Reset(schema Schema) { b.Columns = resetColumns(b.Columns, schema) }

// AddColumn adds an empty column after the others, reusing memory that Reset
// set aside. The result is valid until the next AddColumn.
func (b *Batch) AddColumn(f Field) *Column {
	n := len(b.Columns)
	b.Columns = slices.Grow(b.Columns, 1)[:n+1]
	b.Columns[n].Reset(f)
	return &b.Columns[n]
}

// Len returns the number of rows.
func (b *Batch) Len() int {
	if len(b.Columns) == 0 {
		return 0
	}
	return b.Columns[0].Len()
}

// Schema returns the names and types of the columns.
func (b *Batch) Schema() Schema {
	schema := make(Schema, len(b.Columns))
	for i := range b.Columns {
		schema[i] = b.Columns[i].Field
	}
	return schema
}

// Find returns the column, or the field inside one, that [Schema.Lookup] would.
// If there is none, the error lists the columns.
func (b *Batch) Find(name string) (*Column, error) {
	if i := b.index(name); i >= 0 {
		return &b.Columns[i], nil
	}
	path, err := b.Schema().Lookup(name)
	if err != nil {
		return nil, err
	}
	return path.In(b), nil
}

// Column is like Find, but returns nil if there is no such column.
func (b *Batch) Column(name string) *Column {
	if i := b.index(name); i >= 0 {
		return &b.Columns[i]
	}
	if !strings.Contains(name, ".") {
		return nil // without the cost of an error's message
	}
	c, _ := b.Find(name)
	return c
}

func (b *Batch) index(name string) int {
	return findName(len(b.Columns), func(i int) string { return b.Columns[i].Name }, name)
}

// Size returns the sum of [Column.Size] over the columns.
func (b *Batch) Size(from, to int) int {
	size := 0
	for i := range b.Columns {
		size += b.Columns[i].Size(from, to)
	}
	return size
}

// AppendRange adds rows [from, to) of src, which must have b's schema.
func (b *Batch) AppendRange(src *Batch, from, to int) {
	for i := range b.Columns {
		b.Columns[i].AppendRange(&src.Columns[i], from, to)
	}
}

// AppendRows adds the given rows of src, which must have b's schema.
func (b *Batch) AppendRows(src *Batch, rows []int) {
	for i := range b.Columns {
		b.Columns[i].AppendRows(&src.Columns[i], rows)
	}
}

// Truncate drops all but the first n rows.
func (b *Batch) Truncate(n int) {
	for i := range b.Columns {
		b.Columns[i].Truncate(n)
	}
}

// Clone returns a copy of b that shares no memory with it.
func (b *Batch) Clone() *Batch {
	clone := NewBatch(b.Schema())
	clone.AppendRange(b, 0, b.Len())
	return clone
}
