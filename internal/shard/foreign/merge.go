package foreign

import (
	"cmp"
	"fmt"

	"github.com/sheaf/sheaf/format"
)

// shape returns the column's type if its values, or its lists' elements, have type t.
func (c *column) shape(t format.Type) format.Type {
	if c.list {
		return format.ListOf(t)
	}
	return t
}

// describe returns the column's type for a message.
func (c *column) describe() string {
	if c.unit != "" {
		return fmt.Sprintf("%s (a duration in %s)", c.shape(c.natural), c.unit)
	}
	return c.shape(c.natural).String()
}

// isVoid reports whether the column is all nulls, and so is as good as absent.
func (c *column) isVoid() bool { return c.meaning == nothing && !c.list }

// becomes reports whether the column can be read as type t.
func (c *column) becomes(t format.Type) bool {
	if c.refusal != "" || c.list != t.IsList() {
		return false
	}
	t = t.Elem()
	return c.meaning == nothing || c.isTimestamp() && t == format.String || widen(c.natural, t) == t
}

// Holds reports whether a column of type narrow can be read as type wide.
func Holds(wide, narrow format.Type) bool {
	return wide.IsList() == narrow.IsList() && widen(wide.Elem(), narrow.Elem()) == wide.Elem()
}

// widen returns the narrowest type for the values of two scalar types, or 0 if
// they have none. Only an int64 among floats may prove not to fit.
func widen(a, b format.Type) format.Type {
	isNumber := func(t format.Type) bool { return t.IsInt() || t.IsFloat() }
	switch {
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
	file        string // that gave the type
	nanoseconds bool   // a timestamp has digits past microseconds
}

func (m *merger) add(file string, c column, nanoseconds bool) {
	have := m.byName[c.name]
	if have == nil {
		have = &merged{column: c, file: file}
		m.columns, m.byName[c.name] = append(m.columns, have), have
	}
	have.nanoseconds = have.nanoseconds || nanoseconds
	if have.notice = cmp.Or(have.notice, c.notice); have.classes == nil {
		have.classes = c.classes
	}
	switch sameShape := c.list == have.list; {
	case have.refusal != "":
	case c.refusal != "":
		have.refusal = c.refusal
	case c.isVoid(), sameShape && c.meaning == nothing:
	case have.isVoid(), sameShape && have.meaning == nothing:
		have.column, have.file = c, file
	case sameShape && c.unit == have.unit && widen(have.natural, c.natural) != 0:
		have.natural = widen(have.natural, c.natural)
	default:
		have.refusal = fmt.Sprintf("is %s in %s but %s in %s", have.describe(), have.file, c.describe(), file)
	}
}

func (m *merger) layout() *Layout {
	l := &Layout{Schema: format.Schema{}, Units: map[string]string{}, Classes: map[string][]string{}}
	l.fileNotices, l.columnNotices = m.notices, map[string]string{}
	for _, c := range m.columns {
		l.columnNotices[c.name], l.Classes[c.name] = c.notice, c.classes
		if c.isVoid() {
			l.Void = append(l.Void, c.name)
		}
		if c.unit != "" {
			l.Units[c.name] = c.unit
		}
		switch {
		case c.refusal != "":
			l.Unsupported = append(l.Unsupported, format.UnsupportedColumn{Name: c.name, Reason: c.refusal})
		case c.nanoseconds:
			l.Schema = append(l.Schema, format.Field{Name: c.name, Type: c.shape(format.String)})
			l.AsText = append(l.AsText, c.name)
		default:
			l.Schema = append(l.Schema, format.Field{Name: c.name, Type: c.shape(c.natural)})
		}
	}
	return l
}
