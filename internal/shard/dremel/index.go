package dremel

import (
	"fmt"

	"github.com/sheaf/sheaf/format"
)

// Index numbers the leaves of a schema, in order.
type Index struct {
	schema format.Schema
	first  []int // the number of each column's first leaf, then the count of all
}

// NewIndex returns the index of a schema.
func NewIndex(schema format.Schema) Index {
	x := Index{schema, make([]int, len(schema)+1)}
	for i, f := range schema {
		x.first[i+1] = x.first[i] + f.Type.Leaves()
	}
	return x
}

// First returns the number of a column's first leaf.
func (x *Index) First(column int) int { return x.first[column] }

// Read is like the function [Read], but gives appendRows the number of each leaf.
// The type of dst is that of the column, with or without some of its fields.
func (x *Index) Read(dst *format.Column, column int, appendRows func(leaf int, branch *format.Column) error) error {
	first := x.first[column]
	if x.first[column+1] == first+1 {
		return appendRows(first, dst)
	}
	stored, next := Leaves(x.schema[column].Type), 0
	return Read(dst, func(l *Leaf, branch *format.Column) error {
		for ; next < len(stored); next++ {
			if stored[next].Type == l.Type {
				return appendRows(first+next, branch)
			}
		}
		return fmt.Errorf("column %q has no part of type %s", x.schema[column].Name, l.Type)
	})
}
