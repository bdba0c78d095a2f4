package jsonvalue

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
)

// Plan says how the values at one place in the documents become a column, or a part of one.
type Plan struct {
	format.Field
	path string // as [format.Schema.Lookup] takes it; the values of a map are "value"
	form form
	// guessed says that the type is from the values seen, so one that does not fit calls
	// for another look. Otherwise such a value is an error.
	guessed bool

	key    string // that a field has in the documents
	elem   *Plan  // of a list's elements or a map's values
	fields []*Plan
	byKey  map[string]int
	// wanted, if set, says which of the keys that have no field should have had one.
	wanted func(key []byte) bool
}

// form says what a column of strings holds.
type form uint8

const (
	plain    form = iota // the text of strings
	anyText              // that, and the JSON of other values
	jsonText             // the JSON of each value
	onlyNull
	onlyEmpty // the JSON of objects that have no keys
)

// Planner chooses types.
type Planner struct {
	// Types gives the types of some paths, in any letter case. Default is that of the other
	// columns, or 0 to choose them from their values.
	Types   map[string]format.Type
	Default format.Type
	// Base is the dataset being appended to, or nil. Its columns keep their types.
	Base *format.Manifest

	// Notices tells of the choices that a user might not expect.
	Notices []string
	// Cells is how many values and nulls the shapes' documents make in structs.
	Cells int64
}

// Rows returns the plan of a shape of rows, which [Observer.Row] was given wanted for.
// Its fields are the columns.
func (p *Planner) Rows(s *Shape, wanted func(key []byte) bool) *Plan {
	root := &Plan{guessed: true, wanted: wanted}
	taken := map[string]bool{}
	for _, key := range s.names {
		taken[strings.ToLower(key)] = true
	}
	seen := map[string]bool{}
	for i, key := range s.names {
		name := key
		if name == "" {
			name = fmt.Sprint("column_", i+1)
		}
		// Spark cannot tell names apart by their letter case.
		for n := 2; seen[strings.ToLower(name)] || name != key && taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s_%d", key, n)
		}
		if seen[strings.ToLower(name)] = true; name != key {
			p.Notices = append(p.Notices, fmt.Sprintf("the key %q is the column %q, "+
				"because a name must not be empty or differ from another only in letter case", key, name))
		}
		root.addField(key, p.Column(name, s.fields[key]))
	}
	p.Cells += s.objects * int64(len(s.names))
	return root
}

// Column returns the plan of a column whose values have the given shape.
func (p *Planner) Column(name string, s *Shape) *Plan {
	if p.typed(name) == 0 && p.Default != 0 {
		return p.fixed(name, name, p.Default, anyText)
	}
	return p.choose(name, name, s)
}

// typed returns the type that Types gives to a path, or 0.
func (p *Planner) typed(path string) format.Type {
	for name, t := range p.Types {
		if name == path || p.Types[path] == 0 && strings.EqualFold(name, path) {
			return t
		}
	}
	return 0
}

// Given returns the type that Types or Base gives to a path, or 0.
func (p *Planner) Given(path string) format.Type {
	t := p.typed(path)
	if t == 0 && p.Base != nil {
		if i := slices.IndexFunc(p.Base.Schema, func(f format.Field) bool { return f.Name == path }); i >= 0 {
			return p.Base.Schema[i].Type
		}
	}
	return t
}

func (p *Planner) choose(name, path string, s *Shape) *Plan {
	if t := p.typed(path); t != 0 {
		return p.fixed(name, path, t, anyText)
	} else if t := p.Given(path); t != 0 {
		return p.fixed(name, path, t, plain)
	}
	return p.guess(name, path, s)
}

// guess returns the plan for the narrowest type that holds a shape's values.
func (p *Planner) guess(name, path string, s *Shape) *Plan {
	n := &Plan{Field: format.Field{Name: name, Type: format.String}, path: path, guessed: true}
	notices, why := len(p.Notices), "is nested too deeply or has too many keys"
	switch {
	case s.tooDeep:
		n.Type = 0
	case s.isMixed():
		n.Type, why = 0, "has values of different kinds"
	case s.kinds == 0:
		n.form = onlyNull
	case s.kinds == boolKind:
		n.Type = format.Bool
	case s.kinds == numberKind:
		n.Type, why = s.numberType(), "has numbers that no one type holds exactly"
	case s.kinds == arrayKind:
		n.elem = p.guess("", path, s.elem)
		n.Type = format.ListOf(n.elem.Type)
	case s.values != nil || s.isSparse():
		joined := new(Shape)
		joined.Add(s)
		joined.joinFields()
		p.Notices = append(p.Notices, fmt.Sprintf("%q has very many different keys, so it is a map", path))
		n.elem = p.guess("value", path+".value", joined.values)
		n.Type = format.MapOf(format.String, n.elem.Type)
	case s.kinds == objectKind && len(s.names) == 0:
		n.form = onlyEmpty
	case s.kinds == objectKind:
		for _, key := range s.names {
			n.addField(key, p.choose(key, path+"."+key, s.fields[key]))
		}
		n.Type, p.Cells = format.StructOf(n.Schema()...), p.Cells+s.objects*int64(len(s.names))
	}
	if n.Type.Valid() {
		return n
	}
	p.Notices = append(p.Notices[:notices], fmt.Sprintf("%q %s, so it keeps their JSON as text", path, why))
	return &Plan{Field: format.Field{Name: name, Type: format.String}, path: path, form: jsonText}
}

func (s *Shape) numberType() format.Type {
	const uint64Digits = 20
	switch {
	case s.fractions && !s.inexact:
		return format.Float64
	case s.fractions || s.digits > format.MaxPrecision:
		return 0
	case s.digits > uint64Digits:
		return format.Decimal(format.MaxPrecision, 0)
	case s.digits > 0:
		return format.Decimal(uint64Digits, 0)
	}
	return format.Int64
}

// fixed returns the plan for a type that is given. Its strings have the given form,
// unless they hold JSON in the dataset being appended to.
func (p *Planner) fixed(name, path string, t format.Type, strings form) *Plan {
	n := &Plan{Field: format.Field{Name: name, Type: t}, path: path}
	switch {
	case t == format.String && p.Base != nil && slices.Contains(kinds.JSONPaths(p.Base), path):
		n.form = jsonText
	case t == format.String:
		n.form = strings
	case t.IsMap():
		n.elem = p.fixed("value", path+".value", t.Elem().Field(1).Type, strings)
		n.fields = []*Plan{p.fixed("key", path+".key", t.Elem().Field(0).Type, plain), n.elem}
		n.byKey = map[string]int{"key": 0, "value": 1}
		n.fields[0].key, n.elem.key = "key", "value"
	case t.IsList():
		n.elem = p.fixed("", path, t.Elem(), strings)
	}
	for _, f := range t.Fields() {
		n.addField(f.Name, p.fixed(f.Name, path+"."+f.Name, f.Type, strings))
	}
	return n
}

func (n *Plan) addField(key string, field *Plan) {
	if n.byKey == nil {
		n.byKey = map[string]int{}
	}
	field.key, n.byKey[key], n.fields = key, len(n.fields), append(n.fields, field)
}

// Schema returns the fields of a struct, or the columns of rows.
func (n *Plan) Schema() format.Schema {
	schema := make(format.Schema, len(n.fields))
	for i, f := range n.fields {
		schema[i] = f.Field
	}
	return schema
}

// Options returns the manifest's options for a schema that is made of the plans'
// columns, or of paths into them.
func (p *Planner) Options(schema format.Schema, plans ...*Plan) map[string]string {
	var paths []string
	var visit func(n *Plan)
	visit = func(n *Plan) {
		if n == nil {
			return
		}
		isKept := func(f format.Field) bool { return strings.HasPrefix(n.path+".", f.Name+".") }
		if (n.form == jsonText || n.form == onlyEmpty) && slices.ContainsFunc(schema, isKept) {
			paths = append(paths, n.path)
		}
		visit(n.elem)
		for _, f := range n.fields {
			if f != n.elem {
				visit(f)
			}
		}
	}
	for _, n := range plans {
		visit(n)
	}
	if p.Base != nil {
		paths = kinds.JSONPaths(p.Base)
	}
	if len(paths) == 0 {
		return nil
	}
	list, _ := json.Marshal(paths) // Strings cannot fail.
	return map[string]string{kinds.JSONTextOption: string(list)}
}
