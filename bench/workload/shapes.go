package workload

import (
	"fmt"
	"iter"
	"math/rand/v2"

	"github.com/sheaf/sheaf/format"
)

// Wide yields rows of 200 columns: 120 of floats, 60 of integers and 20 of labels.
func Wide(rows int, seed uint64) iter.Seq[*format.Batch] {
	schema := make(format.Schema, 200)
	for i := range schema {
		schema[i] = format.Field{Name: fmt.Sprint("c", i), Type: format.Float32}
		if i%10 == 9 {
			schema[i].Type = format.String
		} else if i%10 >= 6 {
			schema[i].Type = format.Int32
		}
	}
	return batches(schema, rows, seed, func(rng *rand.Rand, c *format.Column) {
		switch c.Type {
		case format.Float32:
			format.Append(c, float32(rng.NormFloat64()))
		case format.Int32:
			format.Append(c, rng.Int32N(1000))
		default:
			c.AppendText(fragments[rng.IntN(len(fragments))])
		}
	})
}

// Tokens yields rows of one list of 500 to 1,500 ids, of which low ones are the
// most frequent, as in text.
func Tokens(rows int, seed uint64) iter.Seq[*format.Batch] {
	return batches(format.Schema{{Name: "input_ids", Type: format.ListOf(format.Int32)}}, rows, seed,
		func(rng *rand.Rand, c *format.Column) {
			for range 500 + rng.IntN(1001) {
				format.Append(c.Elems, rng.Int32N(2<<rng.IntN(15)))
			}
			c.EndRow()
		})
}

func batches(
	schema format.Schema, rows int, seed uint64, appendValue func(*rand.Rand, *format.Column),
) iter.Seq[*format.Batch] {
	return func(yield func(*format.Batch) bool) {
		rng, b := rand.New(rand.NewPCG(seed, 0)), new(format.Batch)
		const step = 1000
		for left := rows; left > 0; left -= step {
			b.Reset(schema)
			for i := range b.Columns {
				for range min(step, left) {
					appendValue(rng, &b.Columns[i])
				}
			}
			if !yield(b) {
				return
			}
		}
	}
}

// Measurements yields rows of 1,000 float columns, each of 200 distinct values.
func Measurements(rows int, seed uint64) iter.Seq[*format.Batch] {
	schema := make(format.Schema, 1000)
	for i := range schema {
		schema[i] = format.Field{Name: fmt.Sprint("c", i), Type: format.Float64}
	}
	return batches(schema, rows, seed, func(rng *rand.Rand, c *format.Column) {
		format.Append(c, float64(rng.IntN(200))/10)
	})
}
