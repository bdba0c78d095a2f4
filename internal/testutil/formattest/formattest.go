// Package formattest makes random schemas and batches for property tests, and
// compares batches.
package formattest

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"

	"github.com/sheaf/sheaf/format"
)

// Types returns every scalar type, with decimals of each stored width, and
// then the list of each.
func Types() []format.Type {
	types := []format.Type{
		format.Bool, format.Int8, format.Int16, format.Int32, format.Int64, format.Float32, format.Float64,
		format.String, format.Binary, format.Date, format.Timestamp, format.TimestampUTC,
		format.Decimal(9, 2), format.Decimal(18, 0), format.Decimal(38, 10),
	}
	for _, t := range types {
		types = append(types, format.ListOf(t))
	}
	return types
}

// AllTypes returns a schema with a column of each of [Types].
func AllTypes() format.Schema {
	var schema format.Schema
	for i, t := range Types() {
		schema = append(schema, format.Field{Name: fmt.Sprint("c", i), Type: t})
	}
	return schema
}

// Schema returns one to six columns of random types.
func Schema(rng *rand.Rand) format.Schema {
	types := Types()
	schema := make(format.Schema, 1+rng.IntN(6))
	for i := range schema {
		schema[i] = format.Field{Name: fmt.Sprint("c", i), Type: types[rng.IntN(len(types))]}
	}
	return schema
}

// Batch returns random rows. Each column draws its own share of nulls, and
// whether its values are few and repeated. Dates lie in the years 1700 to 2240.
func Batch(rng *rand.Rand, schema format.Schema, rows int) *format.Batch {
	b := format.NewBatch(schema)
	for i := range b.Columns {
		c := &b.Columns[i]
		nulls := []float64{0, 0, 0.05, 0.05, 0.5, 0.5, 1}[rng.IntN(7)]
		if rng.IntN(3) > 0 {
			fill(rng, c, rows, nulls)
			continue
		}
		few := format.NewColumn(c.Field)
		fill(rng, few, 1+rng.IntN(12), nulls)
		for range rows {
			row := rng.IntN(few.Len())
			c.AppendRange(few, row, row+1)
		}
	}
	return b
}

func fill(rng *rand.Rand, c *format.Column, rows int, nulls float64) {
	for range rows {
		switch {
		case rng.Float64() < nulls:
			c.AppendNull()
		case c.Type.IsNested():
			appendNested(rng, c, nulls)
		default:
			appendValue(rng, c)
		}
	}
}

// length is mostly below usual, and now and then far above.
func length(rng *rand.Rand, usual int) int {
	if rng.IntN(300) == 0 {
		return rng.IntN(usual * 200)
	}
	return rng.IntN(usual)
}

func appendValue(rng *rand.Rand, c *format.Column) {
	const days = 98_000
	floats := []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1)}
	float := rng.NormFloat64() * 1000
	if rng.IntN(50) == 0 {
		float = floats[rng.IntN(len(floats))]
	}
	switch t := c.Type; {
	case t == format.Bool:
		format.Append(c, rng.IntN(2) == 0)
	case t == format.Float32:
		format.Append(c, float32(float))
	case t == format.Float64:
		format.Append(c, float)
	case t == format.Date:
		format.Append(c, rng.Int32N(2*days)-days)
	case t == format.Timestamp || t == format.TimestampUTC:
		format.Append(c, rng.Int64N(2*days*86_400e6)-days*86_400e6)
	case t == format.String:
		words := []string{"a", "methyl", "β", " ", ",", "\"", "\n", "0", "麦", "🌾"}
		var s strings.Builder
		for range length(rng, 12) {
			s.WriteString(words[rng.IntN(len(words))])
		}
		c.AppendText(s.String())
	case t == format.Binary:
		c.AppendBytes(randomBytes(rng, length(rng, 40)))
	case t.IsDecimal():
		limit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Precision())), nil)
		v := new(big.Int).SetBytes(randomBytes(rng, 17))
		if v.Mod(v, limit); rng.IntN(2) == 0 {
			v.Neg(v)
		}
		lo := new(big.Int).And(v, new(big.Int).SetUint64(math.MaxUint64))
		format.Append(c, format.Int128{Lo: lo.Uint64(), Hi: v.Rsh(v, 64).Int64()})
	default:
		c.Data = append(c.Data, randomBytes(rng, t.Width())...)
		if len(c.Nulls) > 0 {
			c.Nulls = append(c.Nulls, false)
		}
	}
}

func randomBytes(rng *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(rng.Uint32())
	}
	return b
}

// Diff describes the first difference between two batches, or returns "".
// Floats are compared bit for bit.
func Diff(want, got *format.Batch) string {
	if err := got.Validate(); err != nil {
		return "invalid batch: " + err.Error()
	}
	if !want.Schema().Equal(got.Schema()) {
		return fmt.Sprintf("want columns %v, got %v", want.Schema(), got.Schema())
	}
	if want.Len() != got.Len() {
		return fmt.Sprintf("want %d rows, got %d", want.Len(), got.Len())
	}
	for i := range want.Columns {
		w, g := &want.Columns[i], &got.Columns[i]
		for row := range w.Len() {
			if !equal(w, row, g, row) {
				return fmt.Sprintf("column %q (%s), row %d: want %.200s, got %.200s",
					w.Name, w.Type, row, fmt.Sprint(w.Value(row)), fmt.Sprint(g.Value(row)))
			}
		}
	}
	return ""
}

func equal(a *format.Column, i int, b *format.Column, j int) bool {
	if a.IsNull(i) != b.IsNull(j) {
		return false
	}
	if w := a.Type.Width(); w > 0 {
		return bytes.Equal(a.Data[i*w:][:w], b.Data[j*w:][:w])
	}
	if !a.Type.IsNested() {
		return bytes.Equal(a.Bytes(i), b.Bytes(j))
	}
	if a.Type.IsStruct() {
		for k := range a.Children {
			if !equal(&a.Children[k], i, &b.Children[k], j) {
				return false
			}
		}
		return true
	}
	n := a.Offsets[i+1] - a.Offsets[i]
	same := n == b.Offsets[j+1]-b.Offsets[j]
	for k := 0; same && k < n; k++ {
		same = equal(a.Elems, a.Offsets[i]+k, b.Elems, b.Offsets[j]+k)
	}
	return same
}
