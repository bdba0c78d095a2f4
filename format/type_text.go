package format

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// String returns the name of the type, as [ParseType] reads it.
func (t Type) String() string {
	switch {
	case !t.Valid():
		return "invalid"
	case t.IsStruct():
		fields := make([]string, t.NumFields())
		for i, f := range t.fields() {
			if f.Name == "" || strings.ContainsFunc(f.Name, endsWord) {
				f.Name = strconv.Quote(f.Name)
			}
			fields[i] = f.Name + ": " + f.Type.String()
		}
		return "struct<" + strings.Join(fields, ", ") + ">"
	case t.IsMap():
		return fmt.Sprintf("map<%s, %s>", t.Elem().Field(0).Type, t.Elem().Field(1).Type)
	case t.IsTensor():
		return fmt.Sprintf("tensor<%s, %s>", t.Elem(), strings.ReplaceAll(strings.Trim(fmt.Sprint(t.Shape()), "[]"),
			" ", "x"))
	case t.IsList():
		return "list<" + t.Elem().String() + ">"
	case t.IsDecimal():
		return fmt.Sprintf("decimal(%d,%d)", t.Precision(), t.Scale())
	}
	return baseTypes[t].name
}

// endsWord reports whether r cannot be part of a name that has no quotes.
func endsWord(r rune) bool {
	return r == ' ' || !unicode.IsPrint(r) || strings.ContainsRune(`<>(),:"`, r)
}

var errUnknownType = errors.New("unknown type")

// ParseType reads a name such as "int64", "decimal(9,2)", "list<float32>",
// "struct<role: string, content: string>", "map<string, int64>" or
// "tensor<float32, 4x6>". Letter case matters only in the names of fields, which
// are quoted as in Go if they hold spaces or punctuation.
func ParseType(name string) (Type, error) {
	p := typeParser{rest: name}
	t := p.parse(0)
	switch {
	case p.tooDeep:
		return 0, fmt.Errorf("%w %.100q: it is nested more than %d deep", errUnknownType, name, MaxDepth)
	case !t.Valid() || strings.TrimSpace(p.rest) != "":
		return 0, fmt.Errorf("%w %q; the types are bool, int8, int16, int32, int64, float32, float64, "+
			"decimal(P,S) with P up to %d, string, binary, date, timestamp, timestamp_utc, "+
			"list<T>, struct<NAME: T, ...>, map<K, V> and tensor<T, 4x6>", errUnknownType, name, MaxPrecision)
	}
	return t, nil
}

// typeParser reads the name of a type. Its methods return zero if they fail.
type typeParser struct {
	rest    string
	tooDeep bool
}

// parse reads a type that lies inside depth levels of others.
func (p *typeParser) parse(depth int) Type {
	if depth > MaxDepth {
		p.tooDeep = true
		return 0
	}
	word := strings.ToLower(p.word())
	if p.skip("<") {
		if t := p.parameters(word, depth+1); p.skip(">") {
			return t
		}
		return 0
	}
	if word == "decimal" && p.skip("(") {
		precision, comma, scale := number(p.word()), p.skip(","), number(p.word())
		if comma && p.skip(")") {
			return Decimal(precision, scale)
		}
	}
	for t := Bool; t < decimal; t++ {
		if word == baseTypes[t].name {
			return t
		}
	}
	return 0
}

// parameters reads what a nested type has between its angle brackets.
func (p *typeParser) parameters(kind string, depth int) Type {
	switch kind {
	case "list":
		return ListOf(p.parse(depth))
	case "map":
		if key := p.parse(depth + 1); p.skip(",") {
			return MapOf(key, p.parse(depth+1))
		}
	case "tensor":
		if elem := p.parse(depth); p.skip(",") {
			var shape []int
			for side := range strings.SplitSeq(strings.ToLower(p.word()), "x") {
				shape = append(shape, number(side))
			}
			return TensorOf(elem, shape...)
		}
	case "struct":
		var fields []Field
		for more := true; more; more = p.skip(",") {
			name, ok := p.fieldName()
			if !ok || !p.skip(":") {
				return 0
			}
			fields = append(fields, Field{name, p.parse(depth)})
		}
		return StructOf(fields...)
	}
	return 0
}

func (p *typeParser) fieldName() (string, bool) {
	if word := p.word(); word != "" {
		return word, true
	}
	quoted, _ := strconv.QuotedPrefix(p.rest)
	p.rest = p.rest[len(quoted):]
	name, err := strconv.Unquote(quoted)
	return name, err == nil
}

func (p *typeParser) word() string {
	text := strings.TrimSpace(p.rest)
	end := strings.IndexFunc(text, endsWord)
	if end < 0 {
		end = len(text)
	}
	p.rest = text[end:]
	return text[:end]
}

// skip passes over a sign, if it comes next.
func (p *typeParser) skip(sign string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), sign)
	return found
}

// number returns the value of digits, or -1 if they are something else.
func number(digits string) int {
	n, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return -1
	}
	return int(n)
}

// MarshalText returns the name of the type.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText sets t to the type that text names.
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = ParseType(string(text))
	return err
}
