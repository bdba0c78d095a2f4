// Package tensor holds what the views share for their batches of flat tensors, and
// for offering those as the columns of a [sample.Table].
package tensor

import (
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader/sample"
)

// Resize returns s with length n and any contents.
func Resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Row borrows row i of a tensor whose rows have width values.
func Row[T any](s []T, i, width int) []T { return s[i*width:][:width:width] }

// Batch is a pointer to a view's batch, which knows its number of items.
type Batch[B any] interface {
	*B
	Len() int
}

// Column returns a column to which add appends item i of a batch.
func Column[B any, P Batch[B]](name string, t format.Type, add func(c *format.Column, b *B, i int)) sample.Column[B] {
	return sample.Column[B]{Field: format.Field{Name: name, Type: t}, Append: func(c *format.Column, b *B) {
		for i := range P(b).Len() {
			add(c, b, i)
		}
	}}
}

// Values returns a column with one value for each item.
func Values[T format.Fixed, B any, P Batch[B]](name string, t format.Type, value func(*B, int) T) sample.Column[B] {
	return Column[B, P](name, t, func(c *format.Column, b *B, i int) { format.Append(c, value(b, i)) })
}

// Stored returns a column for each of schema, which copies it from the rows that a batch has read.
func Stored[B any](schema format.Schema, rows func(*B) *format.Batch) (columns []sample.Column[B]) {
	for i, f := range schema {
		columns = append(columns, sample.Column[B]{Field: f, Append: func(c *format.Column, b *B) {
			c.AppendRange(&rows(b).Columns[i], 0, rows(b).Len())
		}})
	}
	return columns
}

// Lists returns a column of lists of elem, which divides a tensor evenly among the items.
func Lists[T format.Fixed, B any, P Batch[B]](name string, elem format.Type, tensor func(*B) []T) sample.Column[B] {
	return Column[B, P](name, format.ListOf(elem), func(c *format.Column, b *B, i int) {
		format.AppendList(c, Row(tensor(b), i, len(tensor(b))/P(b).Len()))
	})
}
