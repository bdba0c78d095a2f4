package delimited

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
)

// appendValue adds the value of a cell to dst. It is the general path for every
// type, and reports whether the type holds the value. The cell's forms must be
// ones that the reading accepts or tolerates.
func (r reading) appendValue(dst *format.Column, cell []byte) bool {
	switch {
	case r.typ == format.String:
		dst.AppendBytes(cell)
	case r.typ == format.Binary:
		data, err := base64.StdEncoding.AppendDecode(dst.Data, cell)
		if err != nil {
			return false
		}
		dst.Data = data
		dst.EndRow()
	case r.typ == format.Bool:
		is := func(word string) bool { return equalFold(cell, word) }
		truth := slices.ContainsFunc([]string{"true", "t", "yes", "y", "1"}, is)
		if !truth && !slices.ContainsFunc([]string{"false", "f", "no", "n", "0"}, is) {
			return false
		}
		format.Append(dst, truth)
	case r.typ.IsList():
		return appendList(dst, cell)
	case r.typ.IsTime():
		m, forms := parseDateTime(cell)
		r.appendDateTime(dst, m, forms)
	case r.typ.IsFloat():
		return r.appendFloat(dst, cell)
	default:
		return r.appendExact(dst, cell)
	}
	return true
}

// appendAny is appendValue for a cell whose forms are not known.
func (r reading) appendAny(dst *format.Column, cell []byte) bool {
	return classify(cell)&^(r.accepts()|r.tolerates()) == 0 && r.appendValue(dst, cell)
}

func (r reading) appendDateTime(dst *format.Column, m dateTime, forms form) {
	if forms&eitherFirst != 0 && r.order == monthFirst {
		m = m.swapped()
	}
	if r.typ == format.Date {
		format.Append(dst, int32(m.days()))
	} else {
		format.Append(dst, m.unixMicro())
	}
}

func (r reading) appendFloat(dst *format.Column, cell []byte) bool {
	f, ok := readNonFinite(cell)
	if !ok {
		var buf [64]byte
		n, ok := readNumber(buf[:0], cell, r.mark)
		var err error
		if f, err = strconv.ParseFloat(cast.String(n.plain), 8*r.typ.Width()); !ok || err != nil {
			return false
		}
	}
	if r.typ == format.Float32 {
		format.Append(dst, float32(f))
	} else {
		format.Append(dst, f)
	}
	return true
}

// appendExact adds an integer or a decimal. It never rounds.
func (r reading) appendExact(dst *format.Column, cell []byte) bool {
	var buf [64]byte
	n, ok := readNumber(buf[:0], cell, r.mark)
	if !ok {
		return false
	}
	if r.typ.IsDecimal() {
		v, ok := n.scaled(r.typ.Precision(), r.typ.Scale())
		if ok {
			format.Append(dst, v)
		}
		return ok
	}
	v, ok := n.scaled(format.MaxPrecision, 0)
	return ok && v == format.Int128Of(int64(v.Lo)) && appendInt(dst, int64(v.Lo))
}

func appendInt(dst *format.Column, v int64) bool {
	switch {
	case dst.Type == format.Int64:
		format.Append(dst, v)
	case dst.Type == format.Int32 && v >= math.MinInt32 && v <= math.MaxInt32:
		format.Append(dst, int32(v))
	case dst.Type == format.Int16 && v >= math.MinInt16 && v <= math.MaxInt16:
		format.Append(dst, int16(v))
	case dst.Type == format.Int8 && v >= math.MinInt8 && v <= math.MaxInt8:
		format.Append(dst, int8(v))
	default:
		return false
	}
	return true
}

// appendList adds a list that is written as a JSON array.
func appendList(dst *format.Column, cell []byte) bool {
	var elems []json.RawMessage
	if json.Unmarshal(cell, &elems) != nil {
		return false
	}
	r := reading{typ: dst.Type.Elem(), mark: '.'}
	for _, elem := range elems {
		if string(elem) == "null" {
			dst.Elems.AppendNull()
			continue
		}
		var s string
		isString := json.Unmarshal(elem, &s) == nil
		if isString {
			elem = []byte(s)
		}
		if !isString && r.typ.Width() == 0 || !r.appendAny(dst.Elems, elem) {
			dst.Truncate(dst.Len())
			return false
		}
	}
	dst.EndRow()
	return true
}
