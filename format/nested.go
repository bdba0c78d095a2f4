package format

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// MaxDepth is the most levels of lists, tensors and structs that a type has. A
// map counts as two, being a list of structs.
const MaxDepth = 32

// ListOf returns the type of lists of elem. Like [StructOf], [MapOf] and
// [TensorOf], it returns an invalid type for one that is deeper than [MaxDepth].
func ListOf(elem Type) Type {
	if elem.Valid() && !elem.IsNested() {
		return elem | listFlag
	}
	return register(listFlag, []Field{{Type: elem}}, nil)
}

// StructOf returns the type of structs that have the given fields. There must be
// at least one, and their names must be UTF-8 and differ.
func StructOf(fields ...Field) Type {
	seen := make(map[string]bool, len(fields))
	for _, f := range fields {
		if seen[f.Name] || len(f.Name) > MaxNameBytes || !utf8.ValidString(f.Name) {
			return 0
		}
		seen[f.Name] = true
	}
	return register(structFlag, fields, nil)
}

// MapOf returns the type of maps, whose keys cannot be nested. A map is held as
// a list of struct<key: K, value: V>, in which only the values may be null.
func MapOf(key, value Type) Type {
	if key.IsNested() {
		return 0
	}
	return register(listFlag|mapFlag, []Field{{Type: StructOf(Field{"key", key}, Field{"value", value})}}, nil)
}

// TensorOf returns the type of arrays of one shape, whose sides must be positive.
// A tensor is held as a list that always has [Type.FixedLen] elements, in
// row-major order.
func TensorOf(elem Type, shape ...int) Type {
	if len(shape) == 0 || len(shape) > MaxDepth {
		return 0
	}
	return register(listFlag|tensorFlag, []Field{{Type: elem}}, shape)
}

// IsNested reports whether t is a list, a map, a tensor or a struct.
func (t Type) IsNested() bool { return t&(listFlag|structFlag) != 0 }

// IsList reports whether t has elements: whether it is a list, a map or a tensor.
func (t Type) IsList() bool { return t&listFlag != 0 }

// IsStruct reports whether t is a struct type.
func (t Type) IsStruct() bool { return t&structFlag != 0 }

// IsMap reports whether t is a map type.
func (t Type) IsMap() bool { return t&mapFlag != 0 }

// IsTensor reports whether t is a tensor type.
func (t Type) IsTensor() bool { return t&tensorFlag != 0 }

// Elem returns the type of a list's elements, or t itself if it is no list.
func (t Type) Elem() Type {
	if t&(listFlag|registered) == listFlag|registered {
		return t.parts().children[0].Type
	}
	return t &^ listFlag
}

// NumFields returns the number of a struct's fields, or 0 for any other type.
func (t Type) NumFields() int { return len(t.fields()) }

// Field returns field i of a struct.
func (t Type) Field(i int) Field { return t.fields()[i] }

// Fields returns the fields of a struct, or nil for any other type.
func (t Type) Fields() Schema { return slices.Clone(t.fields()) }

func (t Type) fields() Schema {
	if !t.IsStruct() {
		return nil
	}
	return t.parts().children
}

// Shape returns the sides of a tensor, or nil for any other type.
func (t Type) Shape() []int { return slices.Clone(t.parts().shape) }

// FixedLen returns the number of elements in a tensor, or 0 for any other type.
func (t Type) FixedLen() int { return t.parts().fixedLen }

// Depth returns the levels of nesting in t, as [MaxDepth] counts them.
func (t Type) Depth() int {
	if t&(listFlag|registered) == listFlag {
		return 1
	}
	return t.parts().depth
}

// Leaves returns the number of types in t that are not nested. Each is stored as
// a column of its own, and counts towards [MaxColumns].
func (t Type) Leaves() int { return max(1, t.parts().leaves) }

// nullBytes returns the memory that a null takes.
func (t Type) nullBytes() int64 {
	if t.IsStruct() || t.IsTensor() {
		return t.parts().nullBytes
	}
	if t.Width() == 0 {
		return 4
	}
	return int64(t.Width())
}

// typeParts describes a nested type that does not fit the bits of a Type.
type typeParts struct {
	id       Type
	children Schema // the fields, or the element
	shape    []int

	fixedLen, depth, leaves int
	nullBytes               int64
}

// registry holds each such type once and for the life of the process, so that
// equal types are equal numbers.
var registry struct {
	mu    sync.Mutex
	byKey map[string]Type
	all   atomic.Pointer[[]*typeParts] // only ever appended to, and read without the lock
}

var noParts typeParts

// parts returns the description of a registered type, and an empty one for others.
func (t Type) parts() *typeParts {
	if t&registered != 0 {
		if all := registry.all.Load(); all != nil && int(t&indexMask) < len(*all) {
			return (*all)[t&indexMask]
		}
	}
	return &noParts
}

// register returns the type that has the given parts, or 0 if it passes a limit.
func register(flags Type, children Schema, shape []int) Type {
	p := &typeParts{children: slices.Clone(children), shape: slices.Clone(shape)}
	key := fmt.Append(nil, uint32(flags), shape)
	for _, f := range children {
		if !f.Type.Valid() {
			return 0
		}
		key = fmt.Appendf(key, "%q%d", f.Name, uint32(f.Type))
		p.depth, p.leaves = max(p.depth, 1+f.Type.Depth()), p.leaves+f.Type.Leaves()
		p.nullBytes += f.Type.nullBytes()
	}
	for _, side := range shape {
		if side < 1 || int64(side) > MaxRowBytes/p.nullBytes {
			return 0
		}
		p.fixedLen, p.nullBytes = max(p.fixedLen, 1)*side, p.nullBytes*int64(side)
	}
	if len(children) == 0 || p.depth > MaxDepth || p.leaves > MaxColumns || p.nullBytes > MaxRowBytes {
		return 0
	}

	registry.mu.Lock()
	defer registry.mu.Unlock()
	if t, ok := registry.byKey[string(key)]; ok || len(registry.byKey) > int(indexMask) {
		return t
	}
	if registry.byKey == nil {
		registry.byKey = map[string]Type{}
		registry.all.Store(new([]*typeParts))
	}
	p.id = flags | registered | Type(len(registry.byKey))
	registry.all.Store(new(append(*registry.all.Load(), p)))
	registry.byKey[string(key)] = p.id
	return p.id
}
