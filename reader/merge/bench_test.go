package merge_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/merge"
)

// BenchmarkScan merges eight datasets of 100,000 rows.
func BenchmarkScan(b *testing.B) {
	schema := format.Schema{
		{Name: "number", Type: format.Int64}, {Name: "text", Type: format.String}, {Name: "small", Type: format.Int16},
	}
	rng := rand.New(rand.NewPCG(1, 1))
	var datasets []*reader.Dataset
	for range 8 {
		rows, key := format.NewBatch(schema), int64(0)
		for range 100_000 {
			key += rng.Int64N(100)
			format.Append(&rows.Columns[0], key)
			rows.Columns[1].AppendText(fmt.Sprintf("%08d is the key", key))
			format.Append(&rows.Columns[2], int16(key))
		}
		datasets = append(datasets, store(b, rows))
	}
	for _, by := range []string{"number", "text"} {
		b.Run(by, func(b *testing.B) {
			run, err := merge.New(datasets, merge.Options{By: by})
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				for _, err := range run.Scan(b.Context()) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
