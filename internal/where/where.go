// Package where filters rows by expressions such as
// `mass < 500 and ("Log P" is null or set in ('train', 'val'))`.
//
// As in SQL, a null fails every comparison with a value, also under "not".
package where

import (
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
)

// Filter is a parsed expression.
type Filter struct {
	columns []string
	root    *test
}

// test is a comparison, or tests of which all or any must hold. There is none for
// "not", which the parser moves into the comparisons.
type test struct {
	parts []*test // nil for a comparison
	any   bool

	// A comparison holds for the rows whose relation to a value is one of accept.
	column int // in Filter.columns
	accept relation
	value  value
	text   string // as in Filter.String
}

// relation is a set of the ways in which a row can stand to a value.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unordered // the row is NaN, and the value is not; or the reverse
	null      // the row is null

	notEqual = less | greater | unordered
)

// Columns returns the names of the columns and paths that the filter reads.
func (f *Filter) Columns() []string { return f.columns }

// Match reports whether a row passes. The batch starts with the filter's Columns.
func (f *Filter) Match(b *format.Batch, row int) bool { return f.root.holds(b, row) }

func (t *test) holds(b *format.Batch, row int) bool {
	if t.parts == nil {
		return t.value.relate(&b.Columns[t.column], row)&t.accept != 0
	}
	for _, part := range t.parts {
		if part.holds(b, row) == t.any {
			return t.any
		}
	}
	return !t.any
}

// Matches appends the rows that pass to dst. The batch is as for Match.
func (f *Filter) Matches(dst []int, b *format.Batch) []int {
	for row := range b.Len() {
		if f.Match(b, row) {
			dst = append(dst, row)
		}
	}
	return dst
}

// negate turns t into its opposite.
func (t *test) negate() {
	t.any = !t.any
	for _, part := range t.parts {
		part.negate()
	}
	if t.accept = ^t.accept; t.value.near != nil {
		t.accept &^= null
	}
	if plain, wasNegated := strings.CutPrefix(t.text, "not "); wasNegated {
		t.text = plain
	} else {
		t.text = "not " + t.text
	}
}

// String returns the expression in a form that ignores spacing, quoting and order.
// Checkpoints depend on it.
func (f *Filter) String() string { return f.root.String() }

func (t *test) String() string {
	if t.parts == nil {
		return t.text
	}
	parts := make([]string, len(t.parts))
	for i, part := range t.parts {
		if parts[i] = part.String(); part.parts != nil {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	if slices.Sort(parts); t.any {
		return strings.Join(parts, " or ")
	}
	return strings.Join(parts, " and ")
}
