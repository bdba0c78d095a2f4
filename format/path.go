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

	steps []int // the position of the field in each struct on the way
}

// Lookup returns the column that [Schema.Find] would or, if there is none, the
// field that a name with dots leads to.
func (s Schema) Lookup(name string) (Path, error) {
	names, steps, err := s.follow(name)
	if err != nil {
		return Path{}, err
	}
	p := Path{Column: steps[0], steps: steps[1:]}
	p.Field = Field{strings.Join(names, "."), project(s[p.Column].Type, p.steps, false)}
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

// Pruned returns the column of s where p starts, without the fields that lie off
// the path. That is all that has to be read for p.
func (p Path) Pruned(s Schema) Field {
	return Field{s[p.Column].Name, project(s[p.Column].Type, p.steps, true)}
}

// In borrows the values at p from a batch of the schema in which p was found; they
// are valid until b changes. A row is null if any struct on the way to it is. The
// column's Name may be that of the last field alone.
func (p Path) In(b *Batch) *Column { return b.Columns[p.Column].descend(p.Type, p.steps) }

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
