package jsonvalue

import (
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
)

// ErrGuess marks a value that is valid but does not fit the types that were chosen from others.
var ErrGuess = errors.New("does not fit the types of the first rows")

// maxFilled bounds the nulls that a [Parser] makes for missing keys between calls of
// Reset. They take memory and no input.
const maxFilled = 16 << 20

// Parser appends JSON values to columns. It is not safe for concurrent use.
type Parser struct {
	scanner
	// Repeated is the path of a key that an object had twice, if any had. The last value is kept.
	Repeated string

	filled int
	found  []bool // for each field of the objects that are open
	keys   []map[string]bool
	maps   int // how many of keys are in use
	text   []byte
}

// Reset starts on a new batch.
func (p *Parser) Reset() { p.Repeated, p.filled = "", 0 }

// Value appends a document to a column. After an error, the column must be truncated.
func (p *Parser) Value(c *format.Column, plan *Plan, data []byte) error {
	p.start(data)
	p.value(c, plan)
	return p.outcome()
}

// Row appends an object to the columns of a plan of rows. After an error, they must be truncated.
func (p *Parser) Row(columns []format.Column, plan *Plan, data []byte) error {
	if p.start(data); p.peek() == '{' {
		p.object(columns, plan)
	} else {
		p.fail(p.notObject())
	}
	return p.outcome()
}

// outcome returns the first error, or rather any fault in the document's syntax.
func (p *Parser) outcome() error {
	err := p.finish()
	if err == nil {
		return nil
	}
	if syntax := p.check(p.data); syntax != nil {
		return syntax
	}
	return err
}

// misfit fails on the value that comes next.
func (p *Parser) misfit(n *Plan) {
	if p.err != nil {
		return
	}
	if n.guessed {
		p.fail(fmt.Errorf("%q is %s, which %w", n.path, p.describe(), ErrGuess))
		return
	}
	p.fail(option.Errorf("%q is %s, which its type %s cannot hold; {Types} can give a new dataset another",
		n.path, p.describe(), n.Type))
}

func (p *Parser) value(c *format.Column, n *Plan) {
	first := p.peek()
	switch t := n.Type; {
	case first == 'n' && p.word("null"):
		p.null(c)
	case first == '"' && t == format.String && n.form <= anyText:
		c.Data = p.appendString(c.Data)
		c.EndRow()
	case n.form == anyText || n.form == jsonText:
		c.AppendBytes(p.skip(0))
	case first == '{' && t.IsStruct():
		p.object(c.Children, n)
		c.EndRow()
	case first == '{' && t.IsMap():
		p.entries(c, n)
	case first == '[' && t.IsList():
		p.array(c, n)
	default:
		if start := p.at; !p.scalar(c, n) && p.err == nil {
			p.at = start
			p.misfit(n)
		}
	}
}

func (p *Parser) null(c *format.Column) {
	if p.filled += c.Type.Leaves(); p.filled > maxFilled {
		p.fail(option.Errorf("so many keys are missing from the objects here that it %w; keep fewer with {Columns}, "+
			"or make such objects text with {Types}", ErrGuess))
		return
	}
	c.AppendNull()
}

// object appends a value or a null to the column of each field.
func (p *Parser) object(columns []format.Column, n *Plan) {
	base, next, missing := len(p.found), 0, len(n.fields)
	p.found = append(p.found, make([]bool, missing)...)
	for more := p.open('}'); more; more = p.more('}') {
		key, i, known := p.member(), next, true
		if i == len(n.fields) || string(key) != n.fields[i].key { // Keys mostly keep their order.
			i, known = n.byKey[string(key)]
		}
		switch {
		case !known:
			p.unknownKey(n, key)
			continue
		case p.found[base+i]:
			columns[i].Truncate(columns[i].Len() - 1)
			p.Repeated, missing = n.fields[i].path, missing+1
		}
		p.value(&columns[i], n.fields[i])
		p.found[base+i], next, missing = true, i+1, missing-1
	}
	for i := 0; missing > 0 && p.err == nil; i++ {
		if !p.found[base+i] {
			p.null(&columns[i])
			missing--
		}
	}
	p.found = p.found[:base]
}

func (p *Parser) unknownKey(n *Plan, key []byte) {
	switch {
	case p.err != nil:
	case n.wanted != nil && !n.wanted(key):
		p.skip(0)
	case n.guessed:
		p.fail(fmt.Errorf("the new key %.100q %w", key, ErrGuess))
	default:
		p.fail(option.Errorf("%q has the key %.100q, which its type %s lacks; {Types} can give a new dataset another",
			n.path, key, n.Type))
	}
}

// entries appends an object to a map.
func (p *Parser) entries(c *format.Column, n *Plan) {
	if p.maps == len(p.keys) {
		p.keys = append(p.keys, map[string]bool{})
	}
	seen, keys, values := p.keys[p.maps], &c.Elems.Children[0], &c.Elems.Children[1]
	p.maps++
	for more := p.open('}'); more; more = p.more('}') {
		key := p.member()
		if p.err == nil && (seen[string(key)] || !appendText(keys, key)) {
			p.fail(fmt.Errorf("the map %q has the key %.100q twice, or cannot hold it", n.path, key))
		}
		seen[string(key)] = true
		p.value(values, n.elem)
		c.Elems.EndRow()
	}
	c.EndRow()
	p.maps--
	if clear(seen); c.Elems.Len()-c.Offsets[c.Len()-1] > 64 { // A large map is slow to clear.
		p.keys[p.maps] = map[string]bool{}
	}
}

// array appends an array to a list, a tensor or a map.
func (p *Parser) array(c *format.Column, n *Plan) {
	start, before := p.at, c.Elems.Len()
	fits := true
	switch t := n.Type; {
	case t.IsMap(): // as Sheaf prints one
		for more := p.open(']'); more && fits; more = fits && p.more(']') {
			if fits = p.peek() == '{' && n.fields != nil; fits {
				p.object(c.Elems.Children, n)
				c.Elems.EndRow()
				fits = p.err != nil || !c.Elems.Children[0].IsNull(c.Elems.Len()-1)
			}
		}
		fits = fits && !n.guessed
	case t.IsTensor():
		fits = p.elements(c.Elems, n.elem, t.Shape()) && c.Elems.Len()-before == t.FixedLen()
	default:
		p.elements(c.Elems, n.elem, nil)
	}
	if c.EndRow(); !fits && p.err == nil {
		p.at = start
		p.misfit(n)
	}
}

// elements appends the elements of an array. If shape has several sides, they may be in
// arrays of those lengths, and it reports whether they are.
func (p *Parser) elements(c *format.Column, n *Plan, shape []int) (fits bool) {
	count, inner := 0, 0
	for more := p.open(']'); more; more = p.more(']') {
		if count++; len(shape) > 1 && p.peek() == '[' {
			before := c.Len()
			if inner++; !p.elements(c, n, shape[1:]) || c.Len()-before != product(shape[1:]) {
				return false
			}
		} else {
			p.value(c, n)
		}
	}
	return inner == 0 || inner == count
}

func product(sides []int) int {
	n := 1
	for _, side := range sides {
		n *= side
	}
	return n
}
