package foreign

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
)

// describe returns the column's type for a message.
func (c *column) describe() string {
	for leaf := range c.leaves() {
		if leaf.unit != "" {
			return fmt.Sprintf("%s (a duration in %s)", c.typ(), leaf.unit)
		}
	}
	return c.typ().String()
}

// merge returns a node that holds the values of two, or nil if there is none. It
// changes neither. A struct gets the fields of both.
func merge(a, b *node) *node {
	switch {
	case b.isVoid():
		return a
	case a.isVoid():
		return b
	case a.kind != b.kind || a.unit != b.unit:
		return nil
	}
	both := *a
	if a.kind == leafNode {
		if both.natural, both.asText = widen(a.natural, b.natural), a.asText || b.asText; both.natural == 0 {
			return nil
		}
		return &both
	}
	if !slices.Equal(a.shape, b.shape) {
		both.shape = nil
	}
	both.children = slices.Clone(a.children)
	for _, child := range b.children {
		i := slices.IndexFunc(a.children, func(n *node) bool { return n.name == child.name || a.kind != structNode })
		if i < 0 {
			both.children = append(both.children, child)
		} else if both.children[i] = merge(a.children[i], child); both.children[i] == nil {
			return nil
		}
	}
	return &both
}

// widen returns the narrowest type for the values of two scalar types, or 0 if
// they have none. Only an int64 among floats may prove not to fit.
func widen(a, b format.Type) format.Type {
	isNumber := func(t format.Type) bool { return t.IsInt() || t.IsFloat() }
	switch {
	case a.IsNested() || b.IsNested():
	case a == b:
		return a
	case a.IsInt() && b.IsInt():
		return max(a, b)
	case isNumber(a) && isNumber(b):
		return format.Float64
	case digits(a) >= 0 && digits(b) >= 0:
		scale := max(a.Scale(), b.Scale())
		return format.Decimal(max(digits(a), digits(b))+scale, scale)
	case min(a, b) == format.String && max(a, b) == format.Binary:
		return format.Binary
	}
	return 0
}

// digits returns the digits before the point of an integer or decimal type, or -1.
func digits(t format.Type) int {
	switch {
	case t.IsInt():
		return [...]int{1: 3, 2: 5, 4: 10, 8: 19}[t.Width()]
	case t.IsDecimal():
		return t.Precision() - t.Scale()
	}
	return -1
}

// A merger works out one schema for many files. Their columns are matched by
// name, and come in the order in which they first appear.
type merger struct {
	columns []*merged
	byName  map[string]*merged
	notices []string // about whole files
}

type merged struct {
	column
	file          string // that gave the type
	otherFeatures bool   // whether files describe it differently for Hugging Face
}

func (m *merger) add(file string, c column) {
	have := m.byName[c.name]
	if have == nil {
		have = &merged{column: c, file: file}
		m.columns, m.byName[c.name] = append(m.columns, have), have
		return
	}
	if have.notice = cmp.Or(have.notice, c.notice); have.feature == nil {
		have.feature = c.feature
	}
	have.otherFeatures = have.otherFeatures || c.feature != nil && !bytes.Equal(have.feature, c.feature)
	if have.refusal = cmp.Or(have.refusal, c.refusal); have.refusal != "" {
		return
	}
	both := merge(have.node, c.node)
	switch {
	case both == nil:
		have.refusal = fmt.Sprintf("is %s in %s but %s in %s", have.describe(), have.file, c.describe(), file)
		return
	case have.isVoid():
		have.file = file
	}
	have.node = both
}

func (m *merger) layout() *Layout {
	l := &Layout{Schema: format.Schema{}, Units: map[string]string{}, Features: map[string]json.RawMessage{}}
	l.fileNotices, l.columnNotices = m.notices, map[string]string{}
	for _, c := range m.columns {
		if c.refusal == "" && !c.typ().Valid() {
			c.refusal = tooDeep
		}
		if c.refusal != "" {
			l.Unsupported = append(l.Unsupported, format.UnsupportedColumn{Name: c.name, Reason: c.refusal})
			continue
		}
		l.Schema, l.nodes = append(l.Schema, format.Field{Name: c.name, Type: c.typ()}), append(l.nodes, c.node)
		if l.columnNotices[c.name] = c.notice; c.otherFeatures {
			l.columnNotices[c.name] = "has other class names or settings in some files than in others, " +
				"so its numbers may not mean the same throughout; its Hugging Face metadata is left out"
		} else if c.feature != nil {
			l.Features[c.name] = c.feature
		}
		for leaf := range c.leaves() {
			if leaf.unit != "" {
				l.Units[leaf.path()] = leaf.unit
			}
			if leaf.asText {
				l.AsText = append(l.AsText, leaf.path())
			}
		}
	}
	return l
}
