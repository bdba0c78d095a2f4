package formattest

import (
	"fmt"
	"math/rand/v2"

	"github.com/sheaf/sheaf/format"
)

// NestedSchema returns one to four columns of random types, nested up to four deep.
func NestedSchema(rng *rand.Rand) format.Schema {
	schema := make(format.Schema, 1+rng.IntN(4))
	for i := range schema {
		schema[i] = format.Field{Name: fmt.Sprint("c", i), Type: NestedType(rng, 1+rng.IntN(4))}
	}
	return schema
}

// NestedType returns a struct, list, map or tensor that has at most depth such
// levels. For a depth of 0 it returns a type that is not nested.
func NestedType(rng *rand.Rand, depth int) format.Type {
	if depth == 0 {
		types := Types()
		return types[rng.IntN(len(types)/2)]
	}
	inner := func() format.Type { return NestedType(rng, max(rng.IntN(depth), rng.IntN(depth))) }
	switch rng.IntN(8) {
	case 0, 1, 2:
		// Some are names that Parquet's and Arrow's lists and maps use, or that need quotes.
		names := []string{"a", "B", "list", "element", "key", "x y", "p.q", "麦"}
		fields := make([]format.Field, 1+rng.IntN(3))
		for i, name := range rng.Perm(len(names))[:len(fields)] {
			fields[i] = format.Field{Name: names[name], Type: inner()}
		}
		return format.StructOf(fields...)
	case 3:
		return format.MapOf([]format.Type{format.String, format.Int32}[rng.IntN(2)], inner())
	case 4:
		return format.TensorOf(inner(), [][]int{{1}, {3}, {2, 2}}[rng.IntN(3)]...)
	}
	return format.ListOf(inner())
}

// appendNested adds a row that is not null. The keys of a map differ.
func appendNested(rng *rand.Rand, c *format.Column, nulls float64) {
	switch t := c.Type; {
	case t.IsStruct():
		for i := range c.Children {
			fill(rng, &c.Children[i], 1, nulls/2)
		}
	case t.IsMap():
		keys, values := &c.Elems.Children[0], &c.Elems.Children[1]
		for range rng.IntN(4) {
			appendValue(rng, keys)
			last, repeated := keys.Len()-1, false
			for i := c.Offsets[c.Len()]; i < last; i++ {
				repeated = repeated || format.Compare(keys, i, keys, last) == 0
			}
			if repeated {
				keys.Truncate(last)
				continue
			}
			fill(rng, values, 1, nulls/2)
			c.Elems.EndRow()
		}
	case t.IsTensor():
		fill(rng, c.Elems, t.FixedLen(), nulls/2)
	case t.Elem().IsNested():
		fill(rng, c.Elems, rng.IntN(4), nulls/2)
	default:
		fill(rng, c.Elems, length(rng, 5), nulls/2)
	}
	c.EndRow()
}
