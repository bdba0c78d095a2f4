// Package where filters rows by comparisons such as `mass < 500 and "Log P" != null`.
package where

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
)

// Filter is a list of comparisons that must all hold.
type Filter struct {
	columns     []string
	comparisons []comparison
}

// comparison holds for the rows whose relation to a value is one of accept.
type comparison struct {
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

var operators = map[string]relation{
	"=": equal, "==": equal, "!=": notEqual, "<>": notEqual,
	"<": less, "<=": less | equal, ">": greater, ">=": greater | equal,
}

var usualSpelling = map[string]string{"==": "=", "<>": "!="}

// Parse reads an expression about the columns of schema.
func Parse(expr string, schema format.Schema) (*Filter, error) {
	tokens, err := scan(expr)
	if err != nil {
		return nil, err
	}
	f := new(Filter)
	for {
		end := slices.IndexFunc(tokens, func(t token) bool { return t.is("and") })
		if end < 0 {
			return f, f.add(tokens, schema)
		}
		if err := f.add(tokens[:end], schema); err != nil {
			return nil, err
		}
		tokens = tokens[end+1:]
	}
}

func (f *Filter) add(tokens []token, schema format.Schema) error {
	const usage = `write COLUMN OP VALUE with OP one of = != < <= > >=, join comparisons with "and", and quote text`
	at := slices.IndexFunc(tokens, func(t token) bool { return t.kind == operator || t.is("is") })
	if at < 1 || at == len(tokens)-1 {
		return fmt.Errorf("%q is not a comparison; %s", join(tokens), usage)
	}
	op, rest := tokens[at].text, tokens[at+1:]
	if tokens[at].is("is") {
		op = "="
		if rest[0].is("not") {
			op, rest = "!=", rest[1:]
		}
	}
	accept, ok := operators[op]
	switch {
	case slices.ContainsFunc(rest, func(t token) bool { return t.is("or") }):
		return fmt.Errorf(`%q: there is no "or"; %s`, join(tokens), usage)
	case !ok || len(rest) != 1 || rest[0].kind == operator:
		return fmt.Errorf("%q is not a comparison; %s", join(tokens), usage)
	}

	i, err := schema.Find(join(tokens[:at])) // A name may have spaces without quotes.
	if err != nil {
		return err
	}
	field, c := schema[i], comparison{accept: accept}
	switch {
	case !rest[0].is("null"):
		if c.value, err = parseValue(rest[0].text, field); err != nil {
			return fmt.Errorf("column %q is %s: %w", field.Name, field.Type, err)
		}
	case accept == equal:
		c.accept = null
	case accept == notEqual:
		c.accept = ^null
	default:
		return fmt.Errorf("%q: null has no order; use = or !=", join(tokens))
	}
	c.text = strings.Join([]string{quote(field.Name, `"`), cmp.Or(usualSpelling[op], op), rest[0].String()}, " ")
	if c.column = slices.Index(f.columns, field.Name); c.column < 0 {
		c.column, f.columns = len(f.columns), append(f.columns, field.Name)
	}
	f.comparisons = append(f.comparisons, c)
	return nil
}

// Columns returns the names of the columns that the filter reads.
func (f *Filter) Columns() []string { return f.columns }

// Match reports whether a row passes. The batch has the filter's Columns.
func (f *Filter) Match(b *format.Batch, row int) bool {
	for i := range f.comparisons {
		c := &f.comparisons[i]
		if c.value.relate(&b.Columns[c.column], row)&c.accept == 0 {
			return false
		}
	}
	return true
}

// String returns the expression in a form that ignores spacing, quoting and order.
// Checkpoints depend on it.
func (f *Filter) String() string {
	parts := make([]string, len(f.comparisons))
	for i, c := range f.comparisons {
		parts[i] = c.text
	}
	slices.Sort(parts)
	return strings.Join(parts, " and ")
}
