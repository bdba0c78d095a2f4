package jsonvalue

import (
	"fmt"
	"math/bits"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
)

// kind is a set of kinds of value.
type kind uint8

const (
	boolKind kind = 1 << iota
	numberKind
	stringKind
	arrayKind
	objectKind
)

// maxFields is the most keys that objects may have among them and still be a struct.
const maxFields = 1000

// Shape is what the values at one place in some documents are like. The zero Shape
// has seen none.
type Shape struct {
	kinds   kind
	tooDeep bool // There are arrays or objects here, past the depth of any type.

	// Of the numbers:
	fractions bool // some are not integers
	inexact   bool // some would change as a float64
	digits    int  // the most in an integer that is past int64, or 0

	elem *Shape // of the arrays' elements

	// Of the objects, either names and fields are set, or if the keys are too many, values.
	names            []string
	fields           map[string]*Shape
	values           *Shape
	objects, members int64
}

// Observer adds values to shapes. It is not safe for concurrent use.
type Observer struct{ scanner }

// Value adds a document to a shape, unless it is not JSON.
func (o *Observer) Value(s *Shape, data []byte) error {
	err := o.check(data)
	if err == nil {
		o.observe(s, 0)
	}
	return err
}

// Row adds an object to a shape whose fields are to be columns, unless it is no JSON
// object. It looks only at the keys that wanted accepts.
func (o *Observer) Row(s *Shape, data []byte, wanted func(key []byte) bool) error {
	if err := o.check(data); err != nil {
		return err
	}
	if o.peek() != '{' {
		return o.notObject()
	}
	s.kinds, s.objects = objectKind, s.objects+1
	for more := o.open('}'); more && len(s.names) <= format.MaxColumns; more = o.more('}') {
		if key := o.member(); wanted(key) {
			o.observe(s.field(key), 0)
		} else {
			o.skip(0)
		}
	}
	return nil
}

func (s *scanner) notObject() error {
	return fmt.Errorf(`a row must be an object, as in {"text": "..."}, but this is %s`, s.describe())
}

func (o *Observer) observe(s *Shape, depth int) {
	switch first := o.peek(); {
	case (first == '[' || first == '{') && depth >= format.MaxDepth:
		s.tooDeep = true
		o.skip(0)
	case first == '[':
		if s.kinds |= arrayKind; s.elem == nil {
			s.elem = new(Shape)
		}
		for more := o.open(']'); more; more = o.more(']') {
			o.observe(s.elem, depth+1)
		}
	case first == '{':
		s.kinds, s.objects = s.kinds|objectKind, s.objects+1
		for more := o.open('}'); more; more = o.more('}') {
			o.observe(s.member(o.member()), depth+1)
			s.members++
		}
	case first == '"':
		s.kinds |= stringKind
		o.skip(0)
	case o.word("true"), o.word("false"):
		s.kinds |= boolKind
	case !o.word("null"):
		var n number
		o.number(&n)
		_, exact := n.float()
		if s.kinds, s.fractions, s.inexact = s.kinds|numberKind, s.fractions || !n.whole, s.inexact ||
			!exact; n.whole && !n.isInt64() {
			s.digits = max(s.digits, n.digits)
		}
	}
}

// field returns the shape of a key's values, which it adds if need be.
func (s *Shape) field(key []byte) *Shape {
	f := s.fields[string(key)]
	if f == nil {
		if f = new(Shape); s.fields == nil {
			s.fields = map[string]*Shape{}
		}
		s.names = append(s.names, string(key))
		s.fields[s.names[len(s.names)-1]] = f
	}
	return f
}

// member is like field, but stops telling keys apart once they are too many.
func (s *Shape) member(key []byte) *Shape {
	if s.values == nil && (len(key) > format.MaxNameBytes || len(s.names) == maxFields &&
		s.fields[string(key)] == nil) {
		s.joinFields()
	}
	if s.values != nil {
		return s.values
	}
	return s.field(key)
}

// joinFields makes one shape of the values of all keys.
func (s *Shape) joinFields() {
	if s.values == nil {
		s.values = new(Shape)
	}
	for _, name := range s.names {
		s.values.Add(s.fields[name])
	}
	s.names, s.fields = nil, nil
}

// Add adds what another shape has seen, which comes after what s has.
func (s *Shape) Add(other *Shape) {
	s.kinds, s.tooDeep = s.kinds|other.kinds, s.tooDeep || other.tooDeep
	s.fractions, s.inexact, s.digits = s.fractions || other.fractions, s.inexact || other.inexact,
		max(s.digits, other.digits)
	s.objects, s.members = s.objects+other.objects, s.members+other.members
	if other.elem != nil {
		if s.elem == nil {
			s.elem = new(Shape)
		}
		s.elem.Add(other.elem)
	}
	if other.values != nil {
		s.joinFields()
		s.values.Add(other.values)
	}
	for _, name := range other.names {
		s.member([]byte(name)).Add(other.fields[name])
	}
}

// AddRows is Add for shapes of rows.
func (s *Shape) AddRows(other *Shape) error {
	s.objects += other.objects
	for _, name := range other.names {
		s.field([]byte(name)).Add(other.fields[name])
	}
	return s.CheckSize()
}

// CheckSize fails once a shape has far more fields than a table has room for.
func (s *Shape) CheckSize() error {
	if len(s.names) > format.MaxColumns || s.size() > 16*format.MaxColumns {
		return option.Errorf("the rows have more than %d different keys, which is the limit on columns; "+
			"choose some with {Columns}, or put them in an object under one key, which becomes a map",
			format.MaxColumns)
	}
	return nil
}

func (s *Shape) size() int {
	if s == nil {
		return 0
	}
	n := 1 + s.elem.size() + s.values.size()
	for _, f := range s.fields {
		n += f.size()
	}
	return n
}

// Rows returns how many rows the shape has seen.
func (s *Shape) Rows() int64 { return s.objects }

// isMixed reports whether the values are of several kinds.
func (s *Shape) isMixed() bool { return bits.OnesCount8(uint8(s.kinds)) > 1 }

// isSparse reports whether the objects have many keys among them and few each. Such keys are data.
func (s *Shape) isSparse() bool {
	const many, share = 100, 10
	return len(s.names) > many && share*s.members < s.objects*int64(len(s.names))
}
