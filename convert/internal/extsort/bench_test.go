package extsort

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/storage"
)

// BenchmarkSort sorts 800,000 rows in sixteen runs.
func BenchmarkSort(b *testing.B) {
	schema := format.Schema{
		{Name: "number", Type: format.Int64}, {Name: "text", Type: format.String}, {Name: "small", Type: format.Int16},
	}
	rng, rows := rand.New(rand.NewPCG(1, 1)), format.NewBatch(schema)
	for range 50_000 {
		format.Append(&rows.Columns[0], rng.Int64())
		rows.Columns[1].AppendText(fmt.Sprint(rng.Int64()))
		format.Append(&rows.Columns[2], int16(rng.Int32()))
	}
	for key, field := range schema[:2] {
		b.Run(field.Name, func(b *testing.B) {
			store := storage.Dir(b.TempDir())
			s := New(Options{Store: store, Dir: "sort", Schema: schema, Key: format.Path{Field: schema[key], Column: key}, Memory: 1 << 30, Workers: 1})
			for b.Loop() {
				runs := make([]Run, 16)
				for i := range runs {
					s.Add(rows, rows.Len())
					var err error
					if runs[i], err = s.Spill(b.Context(), i); err != nil {
						b.Fatal(err)
					}
				}
				if err := s.Merge(b.Context(), runs, func(*format.Batch) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
