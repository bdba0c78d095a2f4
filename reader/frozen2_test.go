package reader_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
)

// TestFrozenVersion2 holds the datasets of testdata/v2, which are never made
// again, against the text that they were converted from.
func TestFrozenVersion2(t *testing.T) {
	var serial, got strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&serial, `{"id":%d,"text":"row %d of a frozen dataset"}`+"\n", 7*i, i)
	}
	sources := map[string]string{"parquet/serial": serial.String()}
	for _, f := range []string{"parquet", "arrow"} {
		for _, profile := range []string{"balanced", "fast", "compact"} {
			sources[f+"/nested-"+profile] = strings.Repeat(string(sourceFile(t, "nested.jsonl")), 20)
		}
	}
	for name, want := range sources {
		ds := openRows(t, filepath.Join("../testdata/v2", name), reader.Options{})
		wantEqual(t, name+": version", ds.Manifest().Version, 2)
		check(t, ds.Verify(t.Context()))
		got.Reset()
		check(t, export.JSONLines(t.Context(), ds, &got, ds.Manifest()))
		wantEqual(t, name, got.String(), want)

		all, err := scanAll(t.Context(), ds)
		check(t, err)
		rows, taken := []int64{ds.Len() - 1, 0, ds.Len() / 2}, new(format.Batch)
		check(t, ds.Take(t.Context(), rows, taken))
		wantEqual(t, name+": random rows against the scan", formattest.Diff(picked(all, rows), taken), "")
	}
}
