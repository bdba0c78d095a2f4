//go:build interop

package interop

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/writer"
)

// eachLayout runs a test for each format and profile.
func eachLayout(t *testing.T, test func(*testing.T, format.FileFormat, format.Profile)) {
	for _, f := range []format.FileFormat{format.Parquet, format.Arrow} {
		for _, p := range []format.Profile{format.Balanced, format.Fast, format.Compact} {
			t.Run(string(f)+"/"+string(p), func(t *testing.T) { test(t, f, p) })
		}
	}
}

// The ways of reading in pandas. Its default types turn null numbers into NaN.
const (
	plainPandas = "pandas"
	exactPandas = "pandas with Arrow types"
)

// toolsRead checks that each tool that reads the format finds want in the folder.
func toolsRead(t *testing.T, dir string, f format.FileFormat, pandas string, want []column) {
	t.Helper()
	tools := []string{"pyarrow", pandas, "polars"}
	if f == format.Parquet {
		tools = append(tools, "duckdb", "spark")
	}
	for _, tool := range tools {
		t.Run(tool, func(t *testing.T) {
			if got := ask[[]column](t, "read", tool, dir, f); tool == "spark" {
				sameColumns(t, sorted(want), sorted(got))
			} else {
				sameColumns(t, want, got)
			}
		})
	}
}

func writeDataset(t *testing.T, rows *format.Batch, opts writer.Options) string {
	t.Helper()
	dir := t.TempDir()
	w, err := writer.Create(t.Context(), dir, rows.Schema(), opts)
	must(t, err)
	defer w.Abort()
	must(t, w.Write(rows))
	must(t, w.Commit())
	return dir
}

func TestToolsReadEveryType(t *testing.T) {
	// Each part draws anew how many nulls and repeats each column has.
	rng, rows := rand.New(rand.NewPCG(1, 2)), format.NewBatch(formattest.AllTypes())
	for _, n := range []int{900, 1, 700, 300, 600} {
		rows.AppendRange(formattest.Batch(rng, rows.Schema(), n), 0, n)
	}
	want := columnsOf(rows)
	eachLayout(t, func(t *testing.T, f format.FileFormat, p format.Profile) {
		dir := writeDataset(t, rows, writer.Options{Format: f, Profile: p, ShardSize: 400 << 10})
		toolsRead(t, dir, f, exactPandas, want)
	})
}

func TestToolsTellZeroEmptyAndNullApart(t *testing.T) {
	rows := format.NewBatch(format.Schema{
		{Name: "Log P", Type: format.Float64}, {Name: "名前, (a.b)", Type: format.String}, {Name: "list", Type: format.ListOf(format.Int64)},
	})
	number, text, list := &rows.Columns[0], &rows.Columns[1], &rows.Columns[2]
	for i := range rows.Columns {
		rows.Columns[i].AppendNull()
	}
	format.Append(number, 0, math.Copysign(0, -1), math.NaN())
	for _, s := range []string{"", "\x00", "null"} {
		text.AppendText(s)
	}
	list.EndRow()
	list.Elems.AppendNull()
	list.EndRow()
	format.AppendList(list, []int64{0, math.MinInt64, math.MaxInt64})
	eachLayout(t, func(t *testing.T, f format.FileFormat, p format.Profile) {
		toolsRead(t, writeDataset(t, rows, writer.Options{Format: f, Profile: p}), f, exactPandas, columnsOf(rows))
	})
}

func TestToolsReadAnEmptyDataset(t *testing.T) {
	rows := format.NewBatch(formattest.AllTypes())
	eachLayout(t, func(t *testing.T, f format.FileFormat, p format.Profile) {
		toolsRead(t, writeDataset(t, rows, writer.Options{Format: f, Profile: p}), f, exactPandas, columnsOf(rows))
	})
}

func TestToolsReadLargeValues(t *testing.T) {
	rows := format.NewBatch(format.Schema{{Name: "blob", Type: format.Binary}, {Name: "text", Type: format.String}})
	for _, size := range []int{3, 20 << 20, 0} {
		blob := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(blob)
		rows.Columns[0].AppendBytes(blob)
		rows.Columns[1].AppendText(strings.Repeat("é", size/2))
	}
	want := columnsOf(rows)
	eachLayout(t, func(t *testing.T, f format.FileFormat, p format.Profile) {
		toolsRead(t, writeDataset(t, rows, writer.Options{Format: f, Profile: p}), f, plainPandas, want)
	})
}
