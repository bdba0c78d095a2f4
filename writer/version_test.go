package writer_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/writer"
)

// versions returns the format version that a dataset states, and that which its files' encodings need.
func versions(t *testing.T, dir string) (stated, needed int) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, format.ManifestName))
	if err != nil {
		t.Fatal(err)
	}
	m, err := format.DecodeManifest(data)
	if err != nil {
		t.Fatal(err)
	}
	needed = 1
	for _, s := range m.Shards {
		file, err := os.Open(filepath.Join(dir, s.Name))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		f, err := parquet.OpenFile(file, s.Bytes)
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range f.Metadata().RowGroups[0].Columns[0].MetaData.Encoding {
			if e == meta.DeltaBinaryPacked {
				needed = 2
			}
		}
	}
	return m.Version, needed
}

func TestADatasetHasTheLowestVersionAndKeepsIt(t *testing.T) {
	serial, few := numbers(), numbers(5, 3, 8)
	for i := range int64(5000) {
		format.Append(&serial.Columns[0], i)
	}
	dir := filepath.Join(t.TempDir(), "numbers")
	for i, step := range []struct {
		opts writer.Options
		rows *format.Batch
		want int
	}{
		{writer.Options{}, few, 1},
		{writer.Options{Append: true}, serial, 1},
		{writer.Options{Overwrite: true}, serial, 2},
		{writer.Options{Append: true}, few, 2},
		{writer.Options{Overwrite: true, Profile: format.Fast}, serial, 1},
	} {
		write(t, dir, step.opts, step.rows)
		if stated, needed := versions(t, dir); stated != step.want || needed != step.want {
			t.Errorf("step %d: the manifest says %d and the files need %d, want %d", i, stated, needed, step.want)
		}
	}
}
