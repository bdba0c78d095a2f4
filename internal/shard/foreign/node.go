package foreign

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
)

// column describes a top-level column of a file.
type column struct {
	*node
	refusal string          // why it cannot be read, as in "is a union"; or empty
	notice  string          // what a user should know, continuing the name as refusal does; or empty
	feature json.RawMessage // its description for Hugging Face's datasets, if that says more than its type
}

// A node is a column or a part of one: a field of a struct, or the elements of a list.
type node struct {
	name     string
	kind     nodeKind
	optional bool // in Parquet, whether it may be null
	parent   *node
	children []*node // the fields, or the one element

	shape []int  // of a list that is a tensor
	axes  []axis // of a tensor whose elements are stored in another order

	// The rest describes a leaf.
	stored
	number    int         // among the leaves of its column
	rawBranch format.Type // as its chunks are read; see package dremel
	unit      string      // of a duration, as in "nanoseconds"; or empty
	storage   *stored     // the plain type under an extension type that Sheaf interprets
	asText    bool        // whether it has timestamps with digits past microseconds
}

type nodeKind uint8

const (
	leafNode nodeKind = iota
	structNode
	listNode
	mapNode // a list of structs of a key and a value
)

func leafColumn(name string, s stored) column {
	c := column{node: &node{name: name, stored: s}}
	c.finish()
	return c
}

// newMap returns the node of a map, given the struct of its entries.
func newMap(name string, entries *node) *node {
	n := &node{name: name, kind: listNode, children: []*node{entries}}
	if len(entries.children) == 2 {
		key, value := entries.children[0], entries.children[1]
		if key.name, value.name = "key", "value"; key.kind == leafNode && !key.optional {
			n.kind = mapNode
		}
	}
	return n
}

const tooDeep = "is nested more than 32 deep, or has too many fields"

const emptyStruct = "a struct without fields"

// refusedType returns the refusal of a column that has the given type at some depth.
func refusedType(depth int, what string) string {
	if depth > 0 {
		return "holds " + what
	}
	return "is " + what
}

// finish completes the nodes of a column whose tree is built.
func (c *column) finish() {
	if c.refusal != "" {
		return
	}
	if c.link(); !c.typ().Valid() {
		c.refusal = tooDeep
		return
	}
	number := 0
	for leaf := range c.leaves() {
		leaf.number, leaf.rawBranch = number, leaf.branch(leaf.raw)
		number++
	}
}

// link sets the parents below n, and makes the names of fields differ.
func (n *node) link() {
	if n.kind == structNode {
		nameFields(n.children)
	}
	for _, child := range n.children {
		child.parent, child.name = n, strings.Clone(child.name) // The footer may be mapped.
		child.link()
	}
}

// nameFields gives a name to each field that has none or repeats another's.
func nameFields(fields []*node) {
	taken, seen := map[string]bool{}, map[string]bool{}
	for _, f := range fields {
		f.name = strings.ToValidUTF8(strings.Clone(f.name), "\uFFFD")
		taken[f.name] = true
	}
	for i, f := range fields {
		if f.name != "" && !seen[f.name] {
			seen[f.name] = true
			continue
		}
		if f.name == "" {
			f.name = "column"
		}
		for f.name = fmt.Sprintf("%s_%d", f.name, i+1); taken[f.name]; {
			f.name += "_"
		}
		taken[f.name] = true
	}
}

// leaves yields the leaves at and below n, in the order of the file.
func (n *node) leaves() iter.Seq[*node] { return func(yield func(*node) bool) { n.eachLeaf(yield) } }

func (n *node) eachLeaf(yield func(*node) bool) bool {
	if n.kind == leafNode {
		return yield(n)
	}
	return !slices.ContainsFunc(n.children, func(child *node) bool { return !child.eachLeaf(yield) })
}

// field returns the named field of a struct, or nil.
func (n *node) field(name string) *node {
	for _, child := range n.children {
		if child.name == name {
			return child
		}
	}
	return nil
}

// path returns the name by which [format.Schema.Lookup] finds n.
func (n *node) path() string {
	switch {
	case n.parent == nil:
		return n.name
	case n.parent.kind == structNode:
		return n.parent.path() + "." + n.name
	}
	return n.parent.path()
}

// isVoid reports whether n has no type and only nulls, and so is as good as absent.
func (n *node) isVoid() bool { return n.kind == leafNode && n.meaning == nothing }

// typ returns the narrowest type that holds the values. It is invalid if that passes a limit.
func (n *node) typ() format.Type {
	switch n.kind {
	case structNode:
		fields := make([]format.Field, len(n.children))
		for i, child := range n.children {
			fields[i] = format.Field{Name: child.name, Type: child.typ()}
		}
		return format.StructOf(fields...)
	case mapNode:
		return format.MapOf(n.children[0].children[0].typ(), n.children[0].children[1].typ())
	case listNode:
		elem := n.children[0].typ()
		if t := format.TensorOf(elem, n.shape...); t.Valid() {
			return t
		}
		return format.ListOf(elem)
	}
	if n.asText {
		return format.String
	}
	return n.natural
}

// branch returns the type of the branch that leads to n, if n itself has type t.
func (n *node) branch(t format.Type) format.Type {
	switch {
	case n.parent == nil:
		return t
	case n.parent.kind == structNode:
		return n.parent.branch(format.StructOf(format.Field{Name: n.name, Type: t}))
	}
	return n.parent.branch(format.ListOf(t))
}

// in returns the values of n within a branch that leads through it.
func (n *node) in(branch *format.Column) *format.Column {
	switch {
	case n.parent == nil:
		return branch
	case n.parent.kind == structNode:
		return &n.parent.in(branch).Children[0]
	}
	return n.parent.in(branch).Elems
}

// find returns the leaf that a branch of the table's column leads to, and reports whether
// its lists and structs are those of the branch. If the file lacks the leaf, find returns one that
// shares as many of them as any does.
func (n *node) find(branch format.Type) (leaf *node, same bool) {
	for same = true; n.kind != leafNode; {
		next := n.children[0]
		if branch.IsStruct() {
			f := branch.Field(0)
			if branch = 0; n.field(f.Name) != nil {
				next, branch = n.field(f.Name), f.Type
			}
		} else {
			same, branch = same && !branch.IsTensor() && n.axes == nil, branch.Elem()
		}
		n = next
	}
	return n, same && branch != 0
}

// becomes reports whether n can be read as type t. With whole set, t must also have
// all of n's fields, and be a type that [merge] could have made of it.
func (n *node) becomes(t format.Type, whole bool) bool {
	switch n.kind {
	case structNode:
		found := 0
		for _, f := range t.Fields() {
			if child := n.field(f.Name); child != nil && child.becomes(f.Type, whole) {
				found++
			} else if child != nil {
				return false
			}
		}
		return t.IsStruct() && (!whole || found == len(n.children))
	case listNode, mapNode:
		fits := !t.IsMap() && (!t.IsTensor() || !whole || slices.Equal(t.Shape(), n.shape)) || t.IsMap() &&
			n.kind == mapNode
		return t.IsList() && fits && n.children[0].becomes(t.Elem(), whole)
	}
	if whole {
		return n.isVoid() || widen(n.typ(), t) == t
	}
	return n.holds(t) || n.storage != nil && n.storage.holds(t)
}
