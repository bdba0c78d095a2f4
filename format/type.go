// Package format defines what Sheaf stores: column types and schemas, the
// columnar [Batch] in which rows travel, and the [Manifest] of a dataset.
//
// Its subpackages parse the outside formats that the converters read.
package format

// Type is the type of a column. Types are comparable, but the number behind a
// nested one holds only within a process: store its text. A value of any type may
// be null, and so may an element of a list or a field of a struct.
type Type uint32

// The types without parameters. [Decimal], [ListOf], [StructOf], [MapOf] and
// [TensorOf] make the others.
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

// From its lowest byte up, a Type holds one of the constants above, a decimal's
// precision, a decimal's scale, and flags. That describes a list of such a type
// too. Any other nested type is registered: its three low bytes number its parts.
const (
	baseMask  Type = 1<<8 - 1
	indexMask Type = 1<<24 - 1
)

const (
	listFlag Type = 1 << (24 + iota)
	structFlag
	mapFlag
	tensorFlag
	registered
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

// Valid reports whether a column can have the type.
func (t Type) Valid() bool {
	if t&registered != 0 {
		return t.parts().id == t
	}
	e := t.Elem()
	return e >= Bool && e < decimal || e != 0 && e == Decimal(e.Precision(), e.Scale())
}

// IsTime reports whether t is Date, Timestamp or TimestampUTC.
func (t Type) IsTime() bool { return t == Date || t == Timestamp || t == TimestampUTC }

// IsInt reports whether t is one of Int8 to Int64.
func (t Type) IsInt() bool { return t >= Int8 && t <= Int64 }

// IsFloat reports whether t is Float32 or Float64.
func (t Type) IsFloat() bool { return t == Float32 || t == Float64 }

// IsDecimal reports whether t is a decimal type.
func (t Type) IsDecimal() bool { return t&(listFlag|structFlag|baseMask) == decimal }

// Precision returns the number of digits in a decimal, or in those of a list.
func (t Type) Precision() int { return int(t.innermost() >> 8 & 0xff) }

// Scale returns the number of digits after the point of a decimal, or of those of a list.
func (t Type) Scale() int { return int(t.innermost() >> 16 & 0xff) }

// innermost returns the type inside all the lists of t, or 0 if that is a struct.
func (t Type) innermost() Type {
	for t&registered != 0 {
		if !t.IsList() {
			return 0
		}
		t = t.parts().children[0].Type
	}
	return t &^ listFlag
}

// Width returns the bytes that one value takes in [Column.Data], or 0 for
// strings, binaries and nested types.
func (t Type) Width() int {
	if base := t & (listFlag | structFlag | baseMask); base <= decimal {
		return baseTypes[base].width
	}
	return 0
}
