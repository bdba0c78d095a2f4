package web_test

import (
	"math/rand/v2"
	"net/http"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/noiseset"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/writer"
)

// BenchmarkTake sets random reads from the disk cache beside those from a local folder.
func BenchmarkTake(b *testing.B) {
	const rows, batchSize = 50_000, 256
	b.Setenv("SHEAF_CACHE_DIR", b.TempDir())
	dir := b.TempDir()
	noiseset.Write(b, dir, 0, rows, writer.Options{})
	server := storagetest.NewServer(b, http.FileServer(http.Dir(dir)))
	for name, location := range map[string]string{"local": dir, "cached": server.URL} {
		noiseset.Epoch(b, location, rows, sample.Options{BatchSize: 4096})
		b.Run(name, func(b *testing.B) {
			ds, numbers := noiseset.Open(b, location), make([]int64, batchSize)
			var batch format.Batch
			for b.Loop() {
				for i := range numbers {
					numbers[i] = rand.Int64N(rows)
				}
				if err := ds.Take(b.Context(), numbers, &batch); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batchSize), "ns/row")
		})
	}
}
