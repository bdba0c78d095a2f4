package dremel

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
)

// Assemble appends to a branch the whole rows that e describes. It calls appendValues
// to append the next n of the values that are not null to the leaf, whose Nulls it
// then completes itself. Without lists, e.Repetition is not used.
//
// Levels that make no sense are an error, after which the branch must be reset.
func (l *Levels) Assemble(branch *format.Column, e Entries, appendValues func(leaf *format.Column, n int) error) error {
	a := assembler{Entries: e, appendValues: appendValues}
	a.leaf, _, _ = Values(branch, 0, 0)
	if l.MaxRepetition == 0 {
		a.Repetition = nil
	} else if len(e.Repetition) != len(e.Definition) {
		return errLevels
	}
	for a.at < len(a.Definition) && a.err == nil {
		if a.Repetition != nil && a.Repetition[a.at] != 0 {
			return errLevels
		}
		a.rows(l.nodes, branch, 0)
	}
	if a.flush(); a.err == nil {
		shard.PadNulls(branch)
	}
	return a.err
}

var errLevels = shard.Corruptf("a page's repetition and definition levels do not fit the schema")

type assembler struct {
	Entries
	at  int // the next entry
	err error

	// Values are appended in runs, as late as possible: before a null, and at the end.
	leaf         *format.Column
	pending      int
	appendValues func(leaf *format.Column, n int) error
}

func (a *assembler) flush() {
	if a.pending > 0 && a.err == nil {
		a.err, a.pending = a.appendValues(a.leaf, a.pending), 0
	}
}

// rows appends at least one row to c, which nodes[0] describes, and returns how many.
// They all belong to one list. An entry in that list has at least the definition level
// floor.
func (a *assembler) rows(nodes []levelNode, c *format.Column, floor byte) int {
	node, level := nodes[0], a.Definition[a.at]
	switch {
	case level < floor || level > node.present && len(nodes) == 1:
		a.err = errLevels
	case level < node.present:
		if a.flush(); a.err == nil {
			c.AppendNull()
		}
	case len(nodes) == 1:
		n := 1 + runLength(a.Definition[a.at+1:], level, a.Repetition, a.at+1, node.lists)
		a.at, a.pending = a.at+n, a.pending+n
		return n
	case c.Type.IsStruct():
		return a.rows(nodes[1:], &c.Children[0], floor)
	default:
		a.list(nodes, c)
		return 1
	}
	a.at++
	return 1
}

// list appends a list that is not null.
func (a *assembler) list(nodes []levelNode, c *format.Column) {
	node, n := nodes[0], 0
	if a.Definition[a.at] == node.present {
		a.at++
	} else {
		n = a.rows(nodes[1:], c.Elems, node.present+1)
		for a.err == nil && a.at < len(a.Repetition) && a.Repetition[a.at] == node.lists+1 {
			n += a.rows(nodes[1:], c.Elems, node.present+1)
		}
	}
	if a.err == nil && c.Type.IsTensor() && n != c.Type.FixedLen() {
		a.err = fmt.Errorf("%w: a list of %d elements is declared as %s", format.ErrCorrupt, n, c.Type)
	}
	c.Offsets = append(c.Offsets, c.Offsets[len(c.Offsets)-1]+n)
}

// runLength returns how many of the first definition levels equal level while the
// repetition levels from at on, if there are any, equal repeat.
func runLength(definition []byte, level byte, repetition []byte, at int, repeat byte) int {
	if repetition == nil {
		repetition, at, repeat = definition, 0, level
	}
	repetition = repetition[at:][:len(definition)]
	const eachByte = 0x0101010101010101
	n := 0
	for ; n+8 <= len(definition); n += 8 {
		differs := binary.LittleEndian.Uint64(definition[n:]) ^ uint64(level)*eachByte
		if differs |= binary.LittleEndian.Uint64(repetition[n:]) ^ uint64(repeat)*eachByte; differs != 0 {
			return n + bits.TrailingZeros64(differs)/8
		}
	}
	for n < len(definition) && definition[n] == level && repetition[n] == repeat {
		n++
	}
	return n
}
