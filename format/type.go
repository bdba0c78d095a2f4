// Package format defines what Sheaf stores: column types and schemas, the
// columnar [Batch] in which rows travel, and the [Manifest] of a dataset.
//
// Its subpackages parse the outside formats that the converters read.
package format

import (
	"errors"
	"fmt"
	"strings"
)

// Type is the type of a column. Types are comparable. A value of any type may
// be null, and so may an element of a list.
type Type uint32

// The types without parameters. [Decimal] and [ListOf] make the others.
const (
	Bool Type = iota + 1
	Int8
	Int16
	Int32
	Int64
	Float32
	Float64
	String       // UTF-8 text
	Binary       // any bytes
	Date         // int32 days since 1970-01-01
	Timestamp    // int64 microseconds since 1970-01-01T00:00 on a wall clock in no stated zone
	TimestampUTC // int64 microseconds since 1970-01-01T00:00Z

	decimal
)

// From its lowest byte up, a Type holds one of the constants above, a
// decimal's precision, a decimal's scale, and the list flag.
const (
	baseMask Type = 0xff
	listFlag Type = 1 << 24
)

// MaxPrecision is the most digits that a decimal holds.
const MaxPrecision = 38

var baseTypes = [...]struct {
	name  string
	width int
}{
	Bool:         {"bool", 1},
	Int8:         {"int8", 1},
	Int16:        {"int16", 2},
	Int32:        {"int32", 4},
	Int64:        {"int64", 8},
	Float32:      {"float32", 4},
	Float64:      {"float64", 8},
	String:       {"string", 0},
	Binary:       {"binary", 0},
	Date:         {"date", 4},
	Timestamp:    {"timestamp", 8},
	TimestampUTC: {"timestamp_utc", 8},
	decimal:      {"decimal", 16},
}

// Decimal returns the type of exact numbers with precision digits, of which
// scale follow the point. Its values are [Int128]. The type is not valid unless
// 1 ≤ precision ≤ [MaxPrecision] and 0 ≤ scale ≤ precision.
func Decimal(precision, scale int) Type {
	if precision < 1 || precision > MaxPrecision || scale < 0 || scale > precision {
		return 0
	}
	return decimal | Type(precision)<<8 | Type(scale)<<16
}

// ListOf returns the type of lists of elem. A list of lists is not valid.
func ListOf(elem Type) Type {
	if !elem.Valid() || elem.IsList() {
		return 0
	}
	return elem | listFlag
}

// Valid reports whether a column can have the type.
func (t Type) Valid() bool {
	e := t.Elem()
	return e >= Bool && e < decimal || e != 0 && e == Decimal(e.Precision(), e.Scale())
}

// IsTime reports whether t is Date, Timestamp or TimestampUTC.
func (t Type) IsTime() bool { return t == Date || t == Timestamp || t == TimestampUTC }

// IsList reports whether t is a list type.
func (t Type) IsList() bool { return t&listFlag != 0 }

// IsInt reports whether t is one of Int8 to Int64.
func (t Type) IsInt() bool { return t >= Int8 && t <= Int64 }

// IsFloat reports whether t is Float32 or Float64.
func (t Type) IsFloat() bool { return t == Float32 || t == Float64 }

// IsDecimal reports whether t is a decimal type.
func (t Type) IsDecimal() bool { return t&(listFlag|baseMask) == decimal }

// Elem returns the type of a list's elements, or t itself if it is no list.
func (t Type) Elem() Type { return t &^ listFlag }

// Precision returns the number of digits in a decimal.
func (t Type) Precision() int { return int(t >> 8 & 0xff) }

// Scale returns the number of digits after a decimal's point.
func (t Type) Scale() int { return int(t >> 16 & 0xff) }

// Width returns the bytes that one value takes in [Column.Data], or 0 for
// strings, binaries and lists, whose values vary in length.
func (t Type) Width() int {
	if base := t & (listFlag | baseMask); base <= decimal {
		return baseTypes[base].width
	}
	return 0
}

// String returns the name of the type, as [ParseType] reads it.
func (t Type) String() string {
	switch {
	case !t.Valid():
		return "invalid"
	case t.IsList():
		return "list<" + t.Elem().String() + ">"
	case t.IsDecimal():
		return fmt.Sprintf("decimal(%d,%d)", t.Precision(), t.Scale())
	}
	return baseTypes[t].name
}

var errUnknownType = errors.New("unknown type")

// ParseType reads a name such as "int64", "decimal(9,2)" or "list<float32>",
// in any letter case.
func ParseType(name string) (Type, error) {
	s := strings.ToLower(strings.ReplaceAll(name, " ", ""))
	t := parseScalar(s)
	if inner, ok := strings.CutPrefix(s, "list<"); ok && strings.HasSuffix(inner, ">") {
		t = ListOf(parseScalar(inner[:len(inner)-1]))
	}
	if !t.Valid() {
		return 0, fmt.Errorf("%w %q; the types are bool, int8, int16, int32, int64, float32, float64, "+
			"decimal(P,S) with P up to %d, string, binary, date, timestamp, timestamp_utc and list<T>",
			errUnknownType, name, MaxPrecision)
	}
	return t, nil
}

func parseScalar(s string) Type {
	for t := Bool; t < decimal; t++ {
		if s == baseTypes[t].name {
			return t
		}
	}
	var precision, scale int
	if _, err := fmt.Sscanf(s, "decimal(%d,%d)", &precision, &scale); err == nil {
		if t := Decimal(precision, scale); t.String() == s {
			return t
		}
	}
	return 0
}

// MarshalText returns the name of the type.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText sets t to the type that text names.
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = ParseType(string(text))
	return err
}
