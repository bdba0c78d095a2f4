//go:build interop

package interop

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/parquet"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/reader"
)

// sheafReads checks the columns that have a type by scan, by random rows and
// after repacking, and checks that the others are refused by name.
func sheafReads(t *testing.T, location string, columns []column) {
	t.Helper()
	var want []column
	var names []string
	for _, c := range columns {
		if c.Type != "" {
			want, names = append(want, c), append(names, c.Name)
			continue
		}
		for _, chosen := range [][]string{nil, {c.Name}} {
			_, err := reader.Open(t.Context(), location, reader.Options{Columns: chosen})
			if !errors.Is(err, format.ErrUnsupported) || !strings.Contains(err.Error(), strconv.Quote(c.Name)) || !strings.Contains(err.Error(), "--columns") {
				t.Errorf("opening %q: want column %q refused by name, got %v", chosen, c.Name, err)
			}
		}
	}
	if len(want) == 0 {
		return
	}
	ds := openDataset(t, location, reader.Options{SkipUnsupported: true})
	if n := int64(len(want[0].Cells)); n > 0 && n == ds.Len() {
		rng, got := rand.New(rand.NewPCG(3, 4)), new(format.Batch)
		for _, size := range []int{1, 1, 7, 300} {
			rows := make([]int64, size)
			for i := range rows {
				rows[i] = rng.Int64N(n)
			}
			must(t, ds.Take(t.Context(), rows, got))
			sameColumns(t, pick(want, rows), columnsOf(got))
		}
	}
	sameColumns(t, want, columnsOf(scanAll(t, ds)))
	must(t, ds.Verify(t.Context()))

	repacked := t.TempDir()
	_, err := convert.Run(t.Context(), parquet.New([]string{location}, parquet.Options{Columns: names}), repacked, convert.Options{})
	must(t, err)
	sameColumns(t, want, columnsOf(scanAll(t, openDataset(t, repacked, reader.Options{}))))
}

func TestSheafReadsWhatToolsWrite(t *testing.T) {
	type written struct {
		Path    string
		Columns []column
	}
	for _, tool := range []string{"pyarrow-parquet", "pyarrow-ipc", "pandas", "polars", "duckdb", "spark"} {
		t.Run(tool, func(t *testing.T) {
			for _, w := range ask[[]written](t, "write", tool, t.TempDir()) {
				t.Run(filepath.Base(w.Path), func(t *testing.T) { sheafReads(t, w.Path, w.Columns) })
			}
		})
	}
}

func TestSheafReadsTheParquetProjectsFiles(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.RealData(t, "parquet"), "*.parquet"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			tool := "pyarrow"
			if filepath.Base(path) == "int96_from_spark.parquet" {
				tool = "spark" // Its last year is past pyarrow's nanoseconds.
			}
			sheafReads(t, path, ask[[]column](t, "read", tool, path))
		})
	}
}
