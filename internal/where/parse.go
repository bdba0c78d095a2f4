package where

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
)

var operators = map[string]relation{
	"=": equal, "==": equal, "!=": notEqual, "<>": notEqual,
	"<": less, "<=": less | equal, ">": greater, ">=": greater | equal,
}

var usualSpelling = map[string]string{"==": "=", "<>": "!="}

// Parse reads an expression about the columns of schema.
//
// Names and values need no quotes, so `Price (USD) > 5` is one comparison. Brackets,
// commas, "or", "not" and "in" have their meaning only if the expression cannot be read
// as comparisons joined by "and".
func Parse(expr string, schema format.Schema) (*Filter, error) {
	if f, err := (&parser{schema: schema}).parse(expr); err == nil {
		return f, nil
	}
	return (&parser{schema: schema, full: true}).parse(expr)
}

type parser struct {
	Filter
	schema format.Schema
	full   bool // whether there is more than comparisons and "and"
	rest   []token
	depth  int
}

func (p *parser) parse(expr string) (_ *Filter, err error) {
	if p.rest, err = scan(expr, p.full); err != nil {
		return nil, err
	}
	if p.root, err = p.disjunction(); err == nil && len(p.rest) > 0 {
		err = fmt.Errorf(`%q does not follow from what is before it; join comparisons with "and" or "or", `+
			"and check the brackets", join(p.rest))
	}
	return &p.Filter, err
}

// is reports whether a token is a keyword or a bracket that has its meaning.
func (p *parser) is(t token, keyword string) bool {
	return t.is(keyword) && (p.full || keyword == "and")
}

// skip passes over a keyword or a bracket, if it comes next.
func (p *parser) skip(keyword string) bool {
	found := len(p.rest) > 0 && p.is(p.rest[0], keyword)
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

func (p *parser) disjunction() (*test, error) {
	return p.series("or", func() (*test, error) { return p.series("and", p.factor) })
}

// series reads one or more parts with a separator between them.
func (p *parser) series(separator string, part func() (*test, error)) (*test, error) {
	all := &test{any: separator != "and"}
	for more := true; more; more = p.skip(separator) {
		t, err := part()
		if err != nil {
			return nil, err
		}
		all.parts = append(all.parts, t)
	}
	if len(all.parts) == 1 {
		return all.parts[0], nil
	}
	return all, nil
}

func (p *parser) factor() (t *test, err error) {
	const deepest = 100
	if p.depth++; p.depth > deepest {
		return nil, fmt.Errorf("the expression is nested more than %d deep", deepest)
	}
	defer func() { p.depth-- }()
	switch {
	case p.skip("not"):
		if t, err = p.factor(); err == nil {
			t.negate()
		}
		return t, err
	case p.skip("("):
		return p.closed(p.disjunction())
	}
	return p.comparison()
}

// closed passes over the bracket that must follow t.
func (p *parser) closed(t *test, err error) (*test, error) {
	if err == nil && !p.skip(")") {
		err = errors.New("a bracket is never closed; if it is part of a name or a value, put that in quotes")
	}
	return t, err
}

// take returns the tokens before the next keyword or bracket that ends a comparison.
func (p *parser) take() (tokens []token) {
	end := slices.IndexFunc(p.rest, func(t token) bool {
		return p.is(t, "and") || p.is(t, "or") || p.is(t, "(") || p.is(t, ")") || p.is(t, ",")
	})
	if end < 0 {
		end = len(p.rest)
	}
	tokens, p.rest = p.rest[:end], p.rest[end:]
	return tokens
}

func notComparison(tokens []token) error {
	return fmt.Errorf("%q is not a comparison; write COLUMN OP VALUE with OP one of = != < <= > >=, "+
		"or COLUMN in (A, B), and quote text and names that have brackets", join(tokens))
}

func (p *parser) comparison() (*test, error) {
	tokens := p.take()
	if n := len(tokens); n > 1 && p.is(tokens[n-1], "in") && p.skip("(") {
		return p.membership(tokens[:n-1])
	}
	at := slices.IndexFunc(tokens, func(t token) bool { return t.kind == operator || t.is("is") })
	if at < 1 || at == len(tokens)-1 {
		return nil, notComparison(tokens)
	}
	op, rest := tokens[at].text, tokens[at+1:]
	if tokens[at].is("is") {
		op = "="
		if rest[0].is("not") {
			op, rest = "!=", rest[1:]
		}
	}
	if operators[op] == 0 || len(rest) != 1 || rest[0].kind == operator {
		return nil, notComparison(tokens)
	}
	return p.compare(tokens[:at], op, rest[0])
}

// membership reads the values after `NAME in (` or `NAME not in (`.
func (p *parser) membership(name []token) (*test, error) {
	negated := len(name) > 1 && name[len(name)-1].is("not")
	if negated {
		name = name[:len(name)-1]
	}
	t, err := p.closed(p.series(",", func() (*test, error) {
		value := p.take()
		if len(value) != 1 || value[0].kind == operator {
			return nil, fmt.Errorf("%q is not one value; write %s in (A, B), and quote text", join(value), join(name))
		}
		return p.compare(name, "=", value[0])
	}))
	if err == nil && negated {
		t.negate()
	}
	return t, err
}

func (p *parser) compare(name []token, op string, value token) (*test, error) {
	column, err := p.schema.Lookup(join(name)) // A name may have spaces without quotes.
	if err != nil {
		return nil, err
	}
	t := &test{accept: operators[op]}
	switch {
	case !value.is("null"):
		if t.value, err = parseValue(value.text, column.Field); err != nil {
			return nil, fmt.Errorf("column %q is %s: %w", column.Name, column.Type, err)
		}
	case t.accept == equal:
		t.accept = null
	case t.accept == notEqual:
		t.accept = ^null
	default:
		return nil, fmt.Errorf(`"%s %s null": null has no order; use = or !=`, join(name), op)
	}
	t.text = strings.Join([]string{quote(column.Name, `"`), cmp.Or(usualSpelling[op], op), value.String()}, " ")
	if t.column = slices.Index(p.columns, column.Name); t.column < 0 {
		t.column, p.columns = len(p.columns), append(p.columns, column.Name)
	}
	return t, nil
}
