// Package dremel splits nested columns into the leaves that Parquet stores, and
// puts them together again, by the method of Google's Dremel.
//
// Each leaf is handled as a branch: a [format.Column] whose structs all have one
// field, so that it leads to that leaf alone. A branch is an ordinary column, which
// can be sized, sliced and cached. [Leaf.Branch] and [Read] go between a column and
// its branches without copying values, and [Levels] between a branch and the
// repetition and definition levels of its pages. A flat column, or a list of flat
// values, is its own only branch.
package dremel

import (
	"slices"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
)

// Leaf is one of the flat types in a column's type.
type Leaf struct {
	// Type is that of the branch, in which a map is a list of structs. It tells the
	// leaf from all others of its column, whichever fields have been pruned.
	Type format.Type
	// Path has the name of the field in each struct on the way. Those of a map are
	// "key" and "value".
	Path []string

	nodes  []branchNode // from the column down to the leaf
	shared int          // how many of them the leaf before has too
}

type branchNode struct {
	typ   format.Type // within the branch
	child int         // which field of a struct leads on
}

var leavesByType sync.Map // of []Leaf

// Leaves borrows the leaves of a type, in the order in which Parquet lists them.
func Leaves(t format.Type) []Leaf {
	leaves, ok := leavesByType.Load(t)
	if !ok {
		leaves, _ = leavesByType.LoadOrStore(t, findLeaves(t))
	}
	return leaves.([]Leaf)
}

func findLeaves(t format.Type) (leaves []Leaf) {
	if !t.IsNested() {
		return []Leaf{{Type: t, nodes: []branchNode{{typ: t}}}}
	}
	children := t.Fields()
	if t.IsList() {
		children = format.Schema{{Type: t.Elem()}}
	}
	for i, child := range children {
		for _, l := range findLeaves(child.Type) {
			switch {
			case t.IsStruct():
				l.Type, l.Path = format.StructOf(format.Field{Name: child.Name, Type: l.Type}),
					slices.Insert(l.Path, 0, child.Name)
			case t.IsTensor():
				l.Type = format.TensorOf(l.Type, t.Shape()...)
			default:
				l.Type = format.ListOf(l.Type)
			}
			if l.nodes = slices.Insert(l.nodes, 0, branchNode{l.Type, i}); len(leaves) > 0 {
				l.shared++
			}
			leaves = append(leaves, l)
		}
	}
	return leaves
}

// Values returns the type of the leaf's own values.
func (l *Leaf) Values() format.Type { return l.nodes[len(l.nodes)-1].typ }

// Branch borrows the part of c that leads to the leaf; it is valid until c changes.
func (l *Leaf) Branch(c *format.Column) *format.Column {
	if c.Type == l.Type {
		return c
	}
	branch := make([]format.Column, len(l.nodes))
	l.link(branch, c)
	return &branch[0]
}

// link makes the columns of branch into views of c and of those below it.
func (l *Leaf) link(branch []format.Column, c *format.Column) {
	for i, node := range l.nodes {
		view := &branch[i]
		*view = format.Column{Field: c.Field, Nulls: c.Nulls, Data: c.Data, Offsets: c.Offsets}
		switch view.Type = node.typ; {
		case node.typ.IsList():
			view.Elems, c = &branch[i+1], c.Elems
		case node.typ.IsStruct():
			view.Children, c = branch[i+1:i+2:i+2], &c.Children[node.child]
		}
	}
}

// below returns the column in c that leads on, or nil at a leaf.
func below(c *format.Column, child int) *format.Column {
	if c.Type.IsStruct() {
		return &c.Children[child]
	}
	return c.Elems
}

// Values returns the leaf of a branch, and which of its rows belong to rows
// [from, to) of the branch. Those that are not null are what Parquet stores.
func Values(branch *format.Column, from, to int) (leaf *format.Column, start, end int) {
	for leaf = branch; leaf.Type.IsNested(); leaf = below(leaf, 0) {
		if leaf.Type.IsList() {
			from, to = leaf.Offsets[from], leaf.Offsets[to]
		}
	}
	return leaf, from, to
}

// Read appends rows to dst a leaf at a time. It calls appendRows with each branch of
// dst, which must append the same rows to all. It is an error that wraps
// [format.ErrCorrupt] if they differ in the lists and structs that they share.
// After an error dst must be reset.
func Read(dst *format.Column, appendRows func(l *Leaf, branch *format.Column) error) error {
	leaves := Leaves(dst.Type)
	if len(leaves) == 1 {
		return appendRows(&leaves[0], dst)
	}
	r := readings.Get().(*reading)
	defer readings.Put(r)
	for i := range leaves {
		l := &leaves[i]
		branch := r.branch[:len(l.nodes)]
		l.link(branch, dst)
		r.rewind(branch, l.shared)
		err := appendRows(l, &branch[0])
		if err == nil {
			err = r.store(l, branch, dst)
		}
		if clear(branch); err != nil {
			return err
		}
	}
	return nil
}

// reading is the working memory of one Read. Each branch appends straight to the
// buffers of dst, so it writes the offsets and nulls that it shares over those of the
// branch before.
type reading struct {
	branch [format.MaxDepth + 1]format.Column
	marks  [format.MaxDepth + 1]mark
}

var readings = sync.Pool{New: func() any { return new(reading) }}

// mark remembers a list or a struct for the next leaf that lies in it.
type mark struct {
	rows, nulls, offsets int    // lengths before the first branch appended to it
	digest               uint64 // of what that appended
}

// rewind takes the shared columns of a branch back to their marks, and marks the rest.
func (r *reading) rewind(branch []format.Column, shared int) {
	for i := range branch {
		if c, m := &branch[i], &r.marks[i]; i < shared {
			c.Nulls, c.Offsets = c.Nulls[:m.nulls], c.Offsets[:m.offsets]
		} else {
			*m = mark{rows: c.Len(), nulls: len(c.Nulls), offsets: len(c.Offsets)}
		}
	}
}

// store gives the buffers of a branch back to dst.
func (r *reading) store(l *Leaf, branch []format.Column, dst *format.Column) error {
	for i, node := range l.nodes {
		c, m := &branch[i], &r.marks[i]
		if node.typ.IsNested() {
			sum := digest(c, m.rows)
			if i < l.shared && sum != m.digest {
				return shard.Corruptf("the fields of a nested value disagree about its lists or its nulls")
			}
			m.digest = sum
		}
		dst.Nulls, dst.Data, dst.Offsets = c.Nulls, c.Data, c.Offsets
		dst = below(dst, node.child)
	}
	return nil
}

// digest hashes the length of a list or a struct, and its offsets and nulls from a row on.
func digest(c *format.Column, from int) uint64 {
	const prime = 1099511628211 // of the FNV hash
	sum := uint64(c.Len())
	for _, offset := range c.Offsets[min(from, len(c.Offsets)):] {
		sum = sum*prime ^ uint64(offset)
	}
	for row := from; row < len(c.Nulls); row++ {
		if c.Nulls[row] {
			sum = sum*prime ^ ^uint64(row)
		}
	}
	return sum
}
