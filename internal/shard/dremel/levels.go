package dremel

import (
	"bytes"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
)

// Levels says what the repetition and definition levels of one leaf mean. A page
// has an entry of each kind for each value, each null and each empty list.
type Levels struct {
	// MaxRepetition is the number of lists in the branch. If it is 0, a page has no
	// repetition levels, and each entry is a row.
	MaxRepetition byte
	// MaxDefinition is the definition level of an entry that has a value.
	MaxDefinition byte

	nodes []levelNode // from the column down to the leaf
}

type levelNode struct {
	lists   byte // the lists above it: the repetition level of each of its rows but a list's first
	present byte // the lowest definition level at which it is not null
}

// NewLevels returns the levels of a branch. From the column down to the leaf, optional
// says for each list, each struct and the leaf whether the file lets it be null. The
// repeated node of a list has no entry of its own.
func NewLevels(branch format.Type, optional []bool) *Levels {
	l := new(Levels)
	for _, mayBeNull := range optional {
		if mayBeNull {
			l.MaxDefinition++
		}
		l.nodes = append(l.nodes, levelNode{l.MaxRepetition, l.MaxDefinition})
		if branch.IsList() {
			branch, l.MaxRepetition, l.MaxDefinition = branch.Elem(), l.MaxRepetition+1, l.MaxDefinition+1
		} else if branch.IsStruct() {
			branch = branch.Field(0).Type
		}
	}
	return l
}

// Entries is a run of levels, one of each kind for each entry.
type Entries struct{ Repetition, Definition []byte }

// Rows returns the number of rows that start among the entries of a branch that has lists.
func (e *Entries) Rows() int { return bytes.Count(e.Repetition, []byte{0}) }

// Shred appends to e the levels of rows [from, to) of a valid branch.
func (l *Levels) Shred(e *Entries, branch *format.Column, from, to int) {
	e.shred(l.nodes, branch, from, to, 0)
}

// shred appends rows [from, to) of c, which nodes[0] describes. The first entry gets
// the repetition level first.
func (e *Entries) shred(nodes []levelNode, c *format.Column, from, to int, first byte) {
	node := nodes[0]
	for ; from < to; first = node.lists {
		end := from + 1
		switch {
		case c.IsNull(from):
			e.add(first, 0, node.present-1, 1)
		case !c.Type.IsNested():
			end = nextNull(c, from, to)
			e.add(first, node.lists, node.present, end-from)
		case c.Type.IsStruct():
			end = nextNull(c, from, to)
			e.shred(nodes[1:], &c.Children[0], from, end, first)
		case c.Offsets[from] == c.Offsets[end]:
			e.add(first, 0, node.present, 1)
		default:
			e.shred(nodes[1:], c.Elems, c.Offsets[from], c.Offsets[end], first)
		}
		from = end
	}
}

// add appends n entries, of which all but the first have the repetition level rest.
func (e *Entries) add(first, rest, definition byte, n int) {
	e.Repetition = AppendRun(append(e.Repetition, first), rest, n-1)
	e.Definition = AppendRun(e.Definition, definition, n)
}

// AppendRun appends a level n times.
func AppendRun(dst []byte, level byte, n int) []byte {
	dst = slices.Grow(dst, n)[:len(dst)+n]
	if run := dst[len(dst)-n:]; n > 0 {
		run[0] = level
		for done := 1; done < n; done *= 2 {
			copy(run[done:], run[:done])
		}
	}
	return dst
}

// nextNull returns the first null among rows [from, to), or else to.
func nextNull(c *format.Column, from, to int) int {
	if len(c.Nulls) > 0 {
		if i := bytes.IndexByte(cast.Slice[byte](c.Nulls[from:to]), 1); i >= 0 {
			return from + i
		}
	}
	return to
}
