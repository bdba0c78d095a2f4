package format

import (
	"fmt"
	"strings"
)

// Path is a column, or a field inside one. [Schema.Lookup] finds it by name.
type Path struct {
	// Field has the name as the schema spells it, such as "meta.lang", and the
	// type of the values there. A path through a list, such as "messages.role",
	// has a list of the field's values.
	Field
	// Column is the position in the schema of the column where the path starts.
	Column int

	steps  []int // the position of the field in each struct on the way
	pruned Field // the column without the fields that lie off the path
}

// Lookup returns the column that [Schema.Find] would or, if there is none, the
// field that a name with dots leads to.
func (s Schema) Lookup(name string) (Path, error) {
	names, steps, err := s.follow(name)
	if err != nil {
		return Path{}, err
	}
	p, column := Path{Column: steps[0], steps: steps[1:]}, s[steps[0]]
	p.Field = Field{strings.Join(names, "."), project(column.Type, p.steps, false)}
	p.pruned = Field{column.Name, project(column.Type, p.steps, true)}
	return p, nil
}

// follow returns the names and positions of the fields on a path. Since names
// may hold dots themselves, it tries the longest first.
func (s Schema) follow(path string) (names []string, steps []int, err error) {
	for end := len(path); end >= 0; end = strings.LastIndexByte(path[:end], '.') {
		i := s.index(path[:end])
		if i < 0 {
			continue
		}
		if end == len(path) {
			return []string{s[i].Name}, []int{i}, nil
		}
		inner := s[i].Type
		for inner.IsList() && !inner.IsMap() {
			inner = inner.Elem()
		}
		names, steps, innerErr := inner.fields().follow(path[end+1:])
		switch {
		case innerErr == nil:
			return append([]string{s[i].Name}, names...), append([]int{i}, steps...), nil
		case err == nil && inner.IsStruct():
			err = fmt.Errorf("in %q: %w", s[i].Name, innerErr)
		case err == nil && inner.IsMap():
			err = fmt.Errorf("%q is a map, and the path %q can only lead into structs", s[i].Name, path)
		}
	}
	if err == nil {
		_, err = s.Find(path)
	}
	return nil, nil, err
}

// project returns the type at the end of steps, inside the lists on the way and,
// if keepStructs is set, inside structs of one field.
func project(t Type, steps []int, keepStructs bool) Type {
	switch {
	case len(steps) == 0:
		return t
	case t.IsTensor():
		return TensorOf(project(t.Elem(), steps, keepStructs), t.Shape()...)
	case t.IsList():
		return ListOf(project(t.Elem(), steps, keepStructs))
	}
	f := t.Field(steps[0])
	if f.Type = project(f.Type, steps[1:], keepStructs); keepStructs {
		return StructOf(f)
	}
	return f.Type
}

// In borrows the values at p from a batch of the schema in which p was found; they
// are valid until b changes. A row is null if any struct on the way to it is. The
// column's Name may be that of the last field alone.
func (p *Path) In(b *Batch) *Column { return b.Columns[p.Column].descend(p.Type, p.steps) }

// descend returns the column of type t at the end of steps.
func (c *Column) descend(t Type, steps []int) *Column {
	switch {
	case len(steps) == 0:
		return c
	case c.Type.IsList():
		elems := c.elems().descend(t.Elem(), steps)
		return &Column{Field: Field{elems.Name, t}, Nulls: c.Nulls, Offsets: c.Offsets, Elems: elems}
	}
	return c.children()[steps[0]].descend(t, steps[1:])
}

// Fill appends values at p to dst, which has p's type, without copying them. It
// calls appendRows to append rows to the column where p starts, less the fields that
// lie off the path, so that a reader can leave those unread.
func (p *Path) Fill(dst *Column, appendRows func(pruned *Column) error) error {
	if len(p.steps) == 0 {
		return appendRows(dst)
	}
	pruned := dst.enclose(p.pruned)
	err := appendRows(pruned)
	dst.takeFrom(pruned)
	return err
}

// enclose returns a column of the pruned field f that has the buffers of c.
func (c *Column) enclose(f Field) *Column {
	switch {
	case f.Type == c.Type:
		outer := *c
		outer.Field = f
		return &outer
	case f.Type.IsStruct():
		return &Column{Field: f, Children: []Column{*c.enclose(f.Type.Field(0))}}
	}
	return &Column{Field: f, Nulls: c.Nulls, Offsets: c.Offsets, Elems: c.elems().enclose(Field{Type: f.Type.Elem()})}
}

// takeFrom takes back the buffers that enclose gave to outer.
func (c *Column) takeFrom(outer *Column) {
	switch {
	case outer.Type == c.Type:
		outer.Field = c.Field
		*c = *outer
	case outer.Type.IsStruct():
		c.takeFrom(&outer.Children[0])
	default:
		c.Nulls, c.Offsets = outer.Nulls, outer.Offsets
		c.Elems.takeFrom(outer.Elems)
	}
}
