package raw_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/raw"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
	"github.com/sheaf/sheaf/writer"
)

func noise(n int) string { return string(storagetest.Noise(uint64(n), n)) }

func wantExport(t *testing.T, ds *reader.Dataset, want map[string]string) {
	t.Helper()
	dir := t.TempDir()
	if err := export.Raw(t.Context(), ds, dir); err != nil {
		t.Fatal(err)
	}
	if got := ct.Contents(t, dir); !maps.Equal(got, want) {
		t.Errorf("the exported files %q differ from %q", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

func TestRoundTrip(t *testing.T) {
	files := map[string]string{
		"empty": "", "one chunk": noise(4096), "deep/er/odd.bin": noise(1<<20 + 4097), "bom.txt": "\uFEFFa\r\n",
		"packed.gz": "\x1f\x8b\x08",
	}
	dir := ct.Folder(t, files)
	for _, opts := range []convert.Options{{ShardSize: 300 << 10}, {Profile: format.Fast, SortBy: "name"},
		{Profile: format.Compact}, {Format: format.Arrow}} {
		wantExport(t, ct.Run(t, raw.New([]string{dir}, raw.Options{}), opts).Dataset, files)
	}
	if !maps.Equal(ct.Contents(t, dir), files) {
		t.Error("the source files changed")
	}
}

func TestRealFiles(t *testing.T) {
	want := map[string]string{}
	paths := []string{testenv.RealData(t, "text/moby-dick.txt"), testenv.RealData(t, "iupac/iupac_spm.model")}
	for _, path := range paths {
		want[filepath.Base(path)] = string(ct.Must(os.ReadFile(path)))
	}
	wantExport(t, ct.Run(t, raw.New(paths, raw.Options{}), convert.Options{ShardSize: 256 << 10}).Dataset, want)
}

func TestPartsShareOneFile(t *testing.T) {
	files := map[string]string{"stream": noise(10000), "z": ""}
	ds := ct.InParts(t, raw.New([]string{ct.Folder(t, files)}, raw.Options{ChunkSize: 7}), 3)
	if n := len(ds.Manifest().Shards); n != 3 {
		t.Errorf("%d shards, want one from each part", n)
	}
	wantExport(t, ds, files)
}

func TestAppendKeepsTheChunkSize(t *testing.T) {
	dir := t.TempDir()
	ct.RunIn(t, dir, raw.New([]string{ct.File(t, "a", "12345")}, raw.Options{ChunkSize: 2}), convert.Options{})
	ds := ct.RunIn(t, dir, raw.New([]string{"-"}, raw.Options{}),
		convert.Options{Append: true, Stdin: strings.NewReader("678")})
	if got := fmt.Sprint(ct.Values(t, ds.Dataset, "offset")); got != "[0 2 4 0 2]" {
		t.Errorf("offsets %s", got)
	}
	wantExport(t, ds.Dataset, map[string]string{"a": "12345", "stdin": "678"})
}

func TestLeavesOutLitterAndItsOwnOutput(t *testing.T) {
	dir := ct.Folder(t, map[string]string{"a": "1", "._a": "2", ".DS_Store": "3", "sub/Thumbs.db": "4"})
	for range 2 {
		ds := ct.RunIn(t, filepath.Join(dir, "out"), raw.New([]string{dir}, raw.Options{}), convert.Options{})
		if wantExport(t, ds.Dataset, map[string]string{"a": "1"}); !strings.Contains(ds.Notices, "litter") {
			t.Errorf("notices: %q", ds.Notices)
		}
	}
}

func TestExportRefuses(t *testing.T) {
	dataset := func(name string, offsets ...int64) *reader.Dataset {
		rows := format.NewBatch(kinds.RawSchema)
		for _, offset := range offsets {
			rows.Columns[0].AppendText(name)
			format.Append(&rows.Columns[1], offset)
			rows.Columns[2].AppendText("ab")
		}
		return ct.Write(t, rows, writer.Options{})
	}
	dir := ct.Folder(t, map[string]string{"out/taken": "mine"})
	out := filepath.Join(dir, "out")
	for _, name := range []string{"../escaped", "a/../../escaped", filepath.Join(dir, "escaped"), ""} {
		if export.Raw(t.Context(), dataset(name, 0), out) == nil {
			t.Errorf("the name %q was exported", name)
		}
	}
	if err := export.Raw(t.Context(), dataset("taken", 0), out); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a file that exists: %v", err)
	}
	for _, offsets := range [][]int64{{2}, {0, 4}} {
		if err := export.Raw(t.Context(), dataset("holed", offsets...), out); !errors.Is(err, kinds.ErrChunkOrder) {
			t.Errorf("chunks at %v: %v", offsets, err)
		}
	}
	if got := ct.Contents(t, dir); !maps.Equal(got, map[string]string{"out/taken": "mine"}) {
		t.Errorf("left behind: %q", got)
	}
}

func Example() {
	dir, err := os.MkdirTemp("", "text")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	source := raw.New([]string{"../../testdata/text"}, raw.Options{ChunkSize: 512})
	summary, err := convert.Run(context.Background(), source, dir, convert.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Rows, "chunks:", summary.Manifest.Schema)
	// Output: 3 chunks: name string, offset int64, data binary
}
