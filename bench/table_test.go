package main

import (
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/sheaf/sheaf/bench/workload"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
)

// These benchmarks need only Go. Those that read suit a profiler:
//
//	go test ./bench -run NONE -bench 'RandomRow|Take|Scan' -cpuprofile cpu.prof

var tableRows = flag.Int("rows", workload.TableRows, "rows in the table workload")

var allLayouts = []layout{balanced, fast, compact, arrow}

func (l layout) name() string { return l.String()[1 : len(l.String())-1] }

func fatalOn(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func newSession(b *testing.B) *session {
	s := &session{runs: 1, rows: *tableRows}
	fatalOn(b, s.start(b.Context()))
	b.Cleanup(s.close)
	return s
}

func openTable(b *testing.B, s *session, l layout, opts reader.Options) *reader.Dataset {
	dir, err := s.table(l)
	fatalOn(b, err)
	fatalOn(b, warm(dir))
	ds, err := reader.Open(b.Context(), dir, opts)
	fatalOn(b, err)
	b.Cleanup(func() { _ = ds.Close() })
	return ds
}

func BenchmarkConvert(b *testing.B) {
	s := newSession(b)
	csv, err := s.tableCSV(s.rows)
	fatalOn(b, err)
	for _, l := range allLayouts {
		b.Run(l.name(), func(b *testing.B) {
			var r result
			for b.Loop() {
				r, err = s.convertTable(csv, s.tableDir(l), string(l))
				fatalOn(b, err)
			}
			b.ReportMetric(r.Seconds*1e9, "ns/op")
			b.ReportMetric(float64(r.PeakBytes>>20), "peak-MiB")
			b.ReportMetric(float64(r.DiskBytes)/1e6, "MB")
		})
	}
}

func BenchmarkTake(b *testing.B) {
	s := newSession(b)
	rows := workload.Rows(1<<22, int64(s.rows), 2)
	for _, l := range []layout{balanced, fast, arrow} {
		b.Run(l.name(), func(b *testing.B) {
			ds, at := openTable(b, s, l, reader.Options{}), 0
			var dst format.Batch
			for b.Loop() {
				fatalOn(b, ds.Take(b.Context(), rows[at:at+batchRows], &dst))
				at = (at + batchRows) % len(rows)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batchRows), "ns/row")
		})
	}
}

func BenchmarkScan(b *testing.B) {
	s := newSession(b)
	for _, l := range allLayouts {
		b.Run(l.name(), func(b *testing.B) {
			ds := openTable(b, s, l, reader.Options{})
			for b.Loop() {
				for _, err := range ds.Scan(b.Context()) {
					fatalOn(b, err)
				}
			}
		})
	}
}

type tableRow struct {
	ID      int64    `parquet:"id"`
	Name    string   `parquet:"name"`
	Formula string   `parquet:"formula"`
	Mass    float64  `parquet:"mass"`
	LogP    *float64 `parquet:"logp,optional"`
}

// BenchmarkRandomRow reads single rows on one thread, from a balanced dataset and
// with SeekToRow from a zstd file that has parquet-go's default pages.
func BenchmarkRandomRow(b *testing.B) {
	s := newSession(b)
	ds := openTable(b, s, balanced, reader.Options{Workers: 1})
	rows := workload.Rows(1<<20, ds.Len(), 2)
	var ours float64
	b.Run("sheaf", func(b *testing.B) {
		var dst format.Batch
		for i := 0; b.Loop(); i++ {
			fatalOn(b, ds.Row(b.Context(), rows[i%len(rows)], &dst))
		}
		ours = float64(b.Elapsed()) / float64(b.N)
	})
	b.Run("parquet-go", func(b *testing.B) {
		r, dst := parquet.NewGenericReader[tableRow](writeDefaultParquet(b, ds)), make([]tableRow, 1)
		for i := 0; b.Loop(); i++ {
			fatalOn(b, r.SeekToRow(rows[i]))
			if n, err := r.Read(dst); n != 1 || dst[0].ID != rows[i] {
				b.Fatal(dst, err)
			}
		}
		if ours > 0 {
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/ours, "times-sheaf")
		}
	})
}

func writeDefaultParquet(b *testing.B, ds *reader.Dataset) io.ReaderAt {
	f, err := os.Create(filepath.Join(b.TempDir(), "default.parquet"))
	fatalOn(b, err)
	b.Cleanup(func() { _ = f.Close() })
	w := parquet.NewGenericWriter[tableRow](f, parquet.Compression(&parquet.Zstd))
	for batch, err := range ds.Scan(b.Context()) {
		fatalOn(b, err)
		c, rows := batch.Columns, make([]tableRow, batch.Len())
		for i := range rows {
			rows[i] = tableRow{ID: c[0].Int(i), Name: c[1].Text(i), Formula: c[2].Text(i), Mass: c[3].Float(i)}
			if !c[4].IsNull(i) {
				rows[i].LogP = new(c[4].Float(i))
			}
		}
		_, err = w.Write(rows)
		fatalOn(b, err)
	}
	fatalOn(b, errors.Join(w.Close(), f.Sync()))
	return f
}
