package emit

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
)

func newJSONWriter(out io.Writer, schema format.Schema, opts Options) Writer {
	keys := make([][]byte, len(schema))
	for i, f := range schema {
		if i > 0 {
			keys[i] = []byte{','}
		}
		keys[i] = append(appendJSONString(keys[i], []byte(f.Name)), ':')
	}
	return &lineWriter{out: out, schema: schema, appendRow: func(dst []byte, b *format.Batch, row int) []byte {
		dst = append(dst, '{')
		for i, key := range keys {
			if dst = append(dst, key...); opts.AsSource {
				dst = appendSource(dst, &b.Columns[i], row, schema[i].Name, opts.JSONText)
			} else {
				dst = appendJSON(dst, &b.Columns[i], row)
			}
		}
		return append(dst, '}', '\n')
	}}
}

// appendJSON appends row i of c as a JSON value.
func appendJSON(dst []byte, c *format.Column, i int) []byte {
	switch t := c.Type; {
	case c.IsNull(i):
		return append(dst, "null"...)
	case t == format.String:
		return appendJSONString(dst, c.Bytes(i))
	case t.IsInt(), t == format.Bool, isJSONNumber(t), t.IsFloat() && math.Abs(c.Float(i)) <= math.MaxFloat64:
		return AppendText(dst, c, i)
	case t.IsList():
		return appendJSONArray(dst, c.Elems, c.Offsets[i], c.Offsets[i+1], t.Shape())
	case t.IsStruct():
		sign := byte('{')
		for j := range c.Children {
			field := &c.Children[j]
			dst = append(appendJSONString(append(dst, sign), cast.Bytes(field.Name)), ':')
			dst, sign = appendJSON(dst, field, i), ','
		}
		return append(dst, '}')
	}
	return append(AppendText(append(dst, '"'), c, i), '"')
}

// appendSource is appendJSON for [Options.AsSource]. The column has the given path.
func appendSource(dst []byte, c *format.Column, i int, path string, jsonText []string) []byte {
	below := func(name string) string {
		if len(jsonText) == 0 {
			return ""
		}
		return path + "." + name
	}
	brackets := "[]"
	switch t := c.Type; {
	case c.IsNull(i), t.IsTensor():
		return appendJSON(dst, c, i)
	case t.IsFloat():
		return AppendText(dst, c, i)
	case t == format.String && slices.Contains(jsonText, path):
		for _, b := range c.Bytes(i) {
			if b >= ' ' { // In JSON, the others can only be white space.
				dst = append(dst, b)
			}
		}
		return dst
	case !t.IsNested():
		return appendJSON(dst, c, i)
	case t.IsStruct() || t.IsMap() && t.Elem().Field(0).Type == format.String:
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for j := range c.Children {
		field := &c.Children[j]
		dst = append(appendJSONString(dst, cast.Bytes(field.Name)), ':')
		dst = append(appendSource(dst, field, i, below(field.Name), jsonText), ',')
	}
	if c.Type.IsList() {
		for j := c.Offsets[i]; j < c.Offsets[i+1]; j++ {
			if entry := c.Elems.Children; brackets == "{}" {
				dst = appendSource(append(appendJSON(dst, &entry[0], j), ':'), &entry[1], j, below("value"), jsonText)
			} else {
				dst = appendSource(dst, c.Elems, j, path, jsonText)
			}
			dst = append(dst, ',')
		}
	}
	return append(bytes.TrimSuffix(dst, []byte(",")), brackets[1])
}

// appendJSONArray appends rows [from, to) of c, as arrays of arrays if shape has
// several sides.
func appendJSONArray(dst []byte, c *format.Column, from, to int, shape []int) []byte {
	step := 1
	if len(shape) > 1 {
		step = (to - from) / shape[0]
	}
	dst = append(dst, '[')
	for i := from; i < to; i += step {
		if i > from {
			dst = append(dst, ',')
		}
		if len(shape) > 1 {
			dst = appendJSONArray(dst, c, i, i+step, shape[1:])
		} else {
			dst = appendJSON(dst, c, i)
		}
	}
	return append(dst, ']')
}

// isJSONNumber reports whether t is a decimal that is written as a number. Most
// readers of JSON put a number with a point into a float64, which keeps 15 digits.
func isJSONNumber(t format.Type) bool {
	return t.IsDecimal() && (t.Scale() == 0 || t.Precision() <= 15)
}

// jsonEscapes holds the escape of each character below U+00A0 that has one.
// That includes all control characters, on which a terminal would act.
var jsonEscapes = func() (escapes [0xa0]string) {
	for r := range escapes {
		if r < ' ' || r >= 0x7f {
			escapes[r] = fmt.Sprintf(`\u%04x`, r)
		}
	}
	escapes['"'], escapes['\\'], escapes['\n'], escapes['\r'], escapes['\t'] = `\"`, `\\`, `\n`, `\r`, `\t`
	return escapes
}()

var plainASCII = func() (plain [256]bool) {
	for b := range utf8.RuneSelf {
		plain[b] = jsonEscapes[b] == ""
	}
	return plain
}()

func appendJSONString(dst, s []byte) []byte {
	dst = append(dst, '"')
	copied := 0
	for i := 0; i < len(s); {
		if plainASCII[s[i]] {
			i++
			continue
		}
		r, size := utf8.DecodeRune(s[i:])
		var escape string
		switch {
		case int(r) < len(jsonEscapes):
			escape = jsonEscapes[r]
		case r == '\u2028' || r == '\u2029': // line ends to Python's splitlines
			escape = fmt.Sprintf(`\u%04x`, r)
		case size == 1: // A stray byte, kept as Python's surrogateescape keeps it.
			escape = fmt.Sprintf(`\udc%02x`, s[i])
		}
		if escape != "" {
			dst = append(append(dst, s[copied:i]...), escape...)
			copied = i + size
		}
		i += size
	}
	return append(append(dst, s[copied:]...), '"')
}
