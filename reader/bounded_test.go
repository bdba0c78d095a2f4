package reader_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/sheaf/sheaf/convert"
	repack "github.com/sheaf/sheaf/convert/parquet"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/internal/testutil/noiseset"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/writer"
)

func TestRepeatedValuesComeInSmallPieces(t *testing.T) {
	type record struct {
		Text  string   `parquet:"text,dict"`
		Texts []string `parquet:"texts,list,dict"`
	}
	long, path := strings.Repeat("x", 100_000), filepath.Join(t.TempDir(), "repeats.parquet")
	records := make([]record, 400)
	for i := range records {
		records[i] = record{long[i%2:], []string{long, "a"}}
	}
	if err := parquet.WriteFile(path, records); err != nil || ct.Must(os.Stat(path)).Size() > 20<<20 {
		t.Fatal("the file does not share its values:", err)
	}
	rows := 0
	for b, err := range noiseset.Open(t, path).Scan(t.Context()) {
		if rows += ct.Must(b, err).Len(); b.Size(0, b.Len()) > 9<<20 {
			t.Errorf("a batch has %d bytes", b.Size(0, b.Len()))
		}
	}
	job := ct.Must(repack.New([]string{path}, repack.Options{}).Open(t.Context(), convert.Request{Local: filepath.Abs, Notice: func(string) {}}))
	tasks := 0
	for range job.Tasks {
		tasks++
	}
	if err := job.Close(); err != nil || rows != len(records) || tasks < 9 {
		t.Errorf("there are %d rows, and %d tasks for 80 MB: %v", rows, tasks, err)
	}
}

// fuse is a folder whose files refuse to be mapped.
type fuse struct{ storage.Dir }

type unmappable struct{ storage.File }

func (unmappable) Map() ([]byte, error) { return nil, syscall.ENODEV }

func (f fuse) Open(ctx context.Context, name string) (storage.File, error) {
	file, err := f.Dir.Open(ctx, name)
	return unmappable{file}, err
}

func TestFilesThatCannotBeMappedAreRead(t *testing.T) {
	dir := t.TempDir()
	noiseset.Write(t, dir, 0, 6000, writer.Options{}) // Its checksums too are large enough to be mapped.
	ds := ct.Must(reader.Open(t.Context(), dir, reader.Options{Store: fuse{storage.Dir(dir)}}))
	defer ds.Close()
	if err := ds.Verify(t.Context()); err != nil {
		t.Error(err)
	}
}
