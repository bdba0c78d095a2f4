package reader_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/foreigntest"
	"github.com/sheaf/sheaf/internal/testutil/stagetest"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/storage"
	_ "github.com/sheaf/sheaf/storage/web"
)

// parquetOf returns a file that parquet-go writes with its defaults.
func parquetOf[T any](rows ...T) string {
	var file bytes.Buffer
	if err := parquet.Write(&file, rows); err != nil {
		panic(err)
	}
	return file.String()
}

type valueRow[T any] struct{ V T }

// valuesFile returns a file with the one column V.
func valuesFile[T any](values ...T) string {
	rows := make([]valueRow[T], len(values))
	for i, v := range values {
		rows[i].V = v
	}
	return parquetOf(rows...)
}

func TestDurationsMustShareTheirUnit(t *testing.T) {
	for _, f := range []format.FileFormat{format.Parquet, format.Arrow} {
		for unit, want := range map[arrow.TimeUnit]string{
			arrow.Second:     "V int64: [5] [5]",
			arrow.Nanosecond: "(a duration in seconds) in a." + string(f) + " but int64 (a duration in nanoseconds) in b.",
		} {
			dir := folderOf(t, map[string]string{"a." + string(f): foreigntest.Duration(t, f, arrow.Second), "b." + string(f): foreigntest.Duration(t, f, unit)})
			if got := spell(t.Context(), dir, reader.Options{}); !strings.Contains(got, want) {
				t.Errorf("want %s\n got %s", want, got)
			}
		}
	}
}

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	stagetest.Put(t, dir, files)
	return dir
}

// spell returns the schema and the rows of a location, or the error from reading it.
func spell(ctx context.Context, location string, opts reader.Options) string {
	ds, err := reader.Open(ctx, location, opts)
	if err != nil {
		return err.Error()
	}
	defer ds.Close()
	text := []byte(ds.Schema().String() + ":")
	for b, err := range ds.Scan(ctx) {
		if err != nil {
			return err.Error()
		}
		for row := range b.Len() {
			var values []any
			for i := range b.Columns {
				values = append(values, b.Columns[i].Value(row))
			}
			text = fmt.Append(text, " ", values)
		}
	}
	return string(text)
}

func TestFoldersFromOtherTools(t *testing.T) {
	type (
		files  = map[string]string
		nested struct {
			ID    int32
			Inner struct{ A int32 }
			Tags  map[string]int32
		}
		keyed struct{ V, K int32 }
	)
	union := files{"a.arrow": string(sourceFile(t, "../internal/shard/foreign/testdata/union.arrow"))}
	one, two := valuesFile[int32](1), valuesFile[int32](2)
	arrowFile, err := os.ReadFile("../internal/shard/foreign/testdata/kinds.arrow")
	check(t, err)
	for name, c := range map[string]struct {
		files   files
		columns []string
		want    string
	}{
		"litter": {files: files{
			"b.snappy.PARQUET": two, "a.parquet": one, "_SUCCESS": "", ".a.parquet.crc": "crc", "_metadata": one, "._a.parquet": "fork",
			"_temporary/0/c.parquet": "unfinished", "README.md": "notes", "LICENSE": "a licence", "000000_0": one,
		}, want: "V int32: [1] [1] [2]"},
		"a codec in the name":   {files: files{"a.parquet.gzip": one, "b.parquet": two, "c.csv.gz": "notes"}, want: "V int32: [1] [2]"},
		"a file that is packed": {files: files{"a.parquet.gz": "\x1f\x8b\x08", "b.parquet": two}, want: "a.parquet.gz: not supported: the file is compressed as a whole"},
		"keys": {files: files{
			"n=-3/day=2024-02-29/s=a%2Fb+c/f.parquet": one, "n=__HIVE_DEFAULT_PARTITION__/day=1969-12-31/s=007/f.parquet": two,
		}, want: "V int32, n int64, day date, s string: [1 -3 2024-02-29 00:00:00 +0000 UTC a/b+c] [2 <nil> 1969-12-31 00:00:00 +0000 UTC 007]"},
		"a key that is not always a number": {files: files{"_k=01/f.parquet": one, "_k=2/f.parquet": two}, want: "V int32, _k string: [1 01] [2 2]"},
		"a key that is also a column":       {files: files{"K=5/f.parquet": parquetOf(keyed{1, 5})}, want: "V int32, K int32: [1 5]"},
		"a column that comes later":         {files: files{"a.parquet": one, "b.parquet": parquetOf(keyed{2, 3})}, want: "V int32, K int32: [1 <nil>] [2 3]"},
		"wider integers":                    {files: files{"a.parquet": one, "b.parquet": valuesFile[uint64](1 << 63)}, want: "V decimal(20,0): [1] [9223372036854775808]"},
		"integers among floats":             {files: files{"a.parquet": valuesFile[int64](2), "b.parquet": valuesFile(2.5)}, want: "V float64: [2] [2.5]"},
		"an integer that no float holds": {
			files: files{"a.parquet": valuesFile[int64](1<<53 + 1), "b.parquet": valuesFile(2.5)},
			want:  `shard a.parquet: column "V": not supported: other files hold the column as floats, and 9007199254740993 would lose digits`,
		},
		"types that clash": {files: files{"a.parquet": one, "b.parquet": valuesFile("x")}, want: `column "V" is int32 in a.parquet but string in b.parquet`},
		"nested columns": {
			files: files{"a.parquet": parquetOf(nested{ID: 4})},
			want:  "ID int32, Inner struct<A: int32>, Tags map<string, int32>: [4 map[A:0] []]",
		},
		"a nested column chosen":   {files: files{"a.parquet": parquetOf(nested{ID: 4})}, columns: []string{"inner.a"}, want: "Inner.A int32: [0]"},
		"a union":                  {files: union, want: `column "either" is a union; choose among the others, as in Columns=id`},
		"a union chosen":           {files: union, columns: []string{"Either"}, want: `not supported: column "either" is a union`},
		"beside a union":           {files: union, columns: []string{"id"}, want: "id int32: [4] [5]"},
		"a file of no rows":        {files: files{"a.parquet": valuesFile[int32](), "b.parquet": two}, want: "V int32: [2]"},
		"text that is not UTF-8":   {files: files{"a.parquet": valuesFile("caf\xe9")}, want: `the string "caf\xe9" is not UTF-8`},
		"a file that is cut":       {files: files{"a.parquet": one, "b.parquet": two[:40]}, want: "b.parquet: damaged data: the Parquet file has no footer"},
		"two formats":              {files: files{"a.parquet": one, "b.arrow": string(arrowFile)}, want: "a.parquet is parquet but b.arrow is arrow"},
		"no data":                  {files: files{"_SUCCESS": ""}, want: "not a dataset"},
		"a Delta Lake table":       {files: files{"a.parquet": one, "_delta_log/0.json": "{}"}, want: "Delta Lake"},
		"an unfinished conversion": {files: files{"a.parquet": one, "_staging/journal": ""}, want: "has not finished"},
		"a lost manifest":          {files: files{"a.parquet": one, "_checksums/a.parquet.crc32c": ""}, want: "_manifest.json is missing"},
		"a folder of datasets":     {files: files{"train/a.parquet": one, "train/_manifest.json": ""}, want: "its folder train is one"},
	} {
		got := spell(t.Context(), folderOf(t, c.files), reader.Options{Columns: c.columns})
		if isRows := strings.HasSuffix(c.want, "]"); !strings.Contains(got, c.want) || isRows && got != c.want {
			t.Errorf("%s:\nwant %s\n got %s", name, c.want, got)
		}
	}
}

func TestOneFileFromAnotherTool(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"a.parquet": valuesFile("a"), "b.bin": valuesFile("b"), "c.csv": "x,y\n1,2\n",
		"e.hdf5": "\x89HDF\r\n\x1a\n", "f.parquet": "\x93NUMPY\x01",
	})
	for name, want := range map[string]string{
		"a.parquet": "V string: [a]", "b.bin": "V string: [b]", "c.csv": "sheaf convert", "d.parquet": "not a dataset",
		"e.hdf5": "an HDF5 file, not Parquet or Arrow; open it with h5py", "f.parquet": "a NumPy array",
	} {
		if got := spell(t.Context(), filepath.Join(dir, name), reader.Options{}); !strings.Contains(got, want) {
			t.Errorf("%s: want %s, got %s", name, want, got)
		}
	}
}

func TestFilesFromOtherToolsOnAWebServer(t *testing.T) {
	t.Setenv("SHEAF_CACHE_DIR", t.TempDir())
	dir := folderOf(t, map[string]string{"k=1/a b.parquet": valuesFile("a"), "k=2/b.parquet": valuesFile("b")})
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	expect := func(path, want string) {
		if got := spell(t.Context(), server.URL+path, reader.Options{}); !strings.Contains(got, want) {
			t.Errorf("%s: want %s, got %s", path, want, got)
		}
	}
	expect("/k=1/a%20b.parquet", "V string: [a]")
	expect("/", "run sheaf index where the files are")
	_, err := reader.Index(t.Context(), dir, reader.IndexOptions{})
	check(t, err)
	expect("/", "V string, k int64: [a 1] [b 2]")
}

func TestSubsetsOfAnIndexedFolder(t *testing.T) {
	t.Setenv("SHEAF_CACHE_DIR", t.TempDir())
	const testFile = "data/test-00000-of-00001.parquet"
	dir := folderOf(t, map[string]string{"data/train-00000-of-00001.parquet": valuesFile("a"), testFile: valuesFile("b")})
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	index := func(subset string) {
		_, err := reader.Index(t.Context(), dir, reader.IndexOptions{Subset: subset})
		check(t, err)
	}
	expect := func(location string, wants map[string]string) {
		t.Helper()
		for subset, want := range wants {
			if got := spell(t.Context(), location, reader.Options{Subset: subset}); !strings.Contains(got, want) {
				t.Errorf("%s, subset %q: want %s, got %s", location, subset, want, got)
			}
		}
	}
	index("train")
	index("") // It keeps the subset.
	expect(dir, map[string]string{"": "string: [a]", "train": "string: [a]", "test": "string: [b]", "all": ": [b] [a]"})
	expect(server.URL, map[string]string{"": "string: [a]", "test": `no split "test"`})
	check(t, openRows(t, dir, reader.Options{}).Verify(t.Context()))

	index("all")
	expect(server.URL, map[string]string{"": ": [b] [a]", "train": "string: [a]"})
	stagetest.Put(t, dir, map[string]string{testFile: valuesFile("c")})
	expect(dir, map[string]string{"train": "string: [a]", "test": "damaged"})
}

func TestNanosecondsAreNeverDropped(t *testing.T) {
	type row struct {
		At int64 `parquet:"At,timestamp(nanosecond)"`
	}
	late := append(make([]row, 5000), row{1})
	for _, c := range []struct {
		rows          []row
		before, after string // indexing
	}{
		{[]row{{2000}}, "At timestamp_utc: [1970-01-01 00:00:00.000002 +0000 UTC]", "At timestamp_utc"},
		{[]row{{2001}}, "At string: [1970-01-01T00:00:00.000002001Z]", "At string"},
		{late, "00.000000001Z has digits past microseconds; run sheaf index", "[1970-01-01T00:00:00.000000001Z]"},
	} {
		dir := folderOf(t, map[string]string{"a.parquet": parquetOf(c.rows...)})
		for _, want := range []string{c.before, c.after} {
			if got := spell(t.Context(), dir, reader.Options{}); !strings.Contains(got, want) {
				t.Errorf("want %s, got %.200s", want, got)
			}
			_, err := reader.Index(t.Context(), dir, reader.IndexOptions{})
			check(t, err)
		}
	}
}

func TestSlowReads(t *testing.T) {
	file := func(n int, codec compress.Codec) string {
		var file bytes.Buffer
		check(t, parquet.Write(&file, make([]valueRow[int64], n), parquet.Compression(codec)))
		return file.String()
	}
	large := file(20_000, &parquet.Snappy)
	for name, c := range map[string]struct {
		file           string
		cacheSize      int64
		reads, shuffle bool // are slow
	}{
		"large pages that the cache holds": {large, 0, true, false},
		"large pages beyond the cache":     {large, 100_000, true, true},
		"large pages read in place":        {file(20_000, &parquet.Uncompressed), 1, false, false},
		"small pages":                      {file(100, &parquet.Snappy), 1, false, false},
		"one large value":                  {valuesFile(make([]byte, 1<<20)), 1, false, false},
	} {
		dir := folderOf(t, map[string]string{"a.parquet": c.file})
		ds, err := reader.Open(t.Context(), dir, reader.Options{CacheSize: c.cacheSize})
		check(t, err)
		if why, err := ds.SlowReads(t.Context()); err != nil || strings.Contains(why, `column "V"`) != c.reads {
			t.Errorf("%s: SlowReads gives %q, %v", name, why, err)
		}
		if why, err := ds.SlowShuffle(t.Context()); err != nil || strings.Contains(why, `column "V"`) != c.shuffle {
			t.Errorf("%s: SlowShuffle gives %q, %v", name, why, err)
		}
		check(t, ds.Close())
	}
}

func TestIndexAddsOnlyAManifestAndGuardsEveryByte(t *testing.T) {
	files := map[string]string{"k=1/a.parquet": valuesFile("first"), "k=2/b.parquet": valuesFile("second"), "_SUCCESS": ""}
	dir := folderOf(t, files)
	_, err := reader.Index(t.Context(), dir, reader.IndexOptions{})
	check(t, err)
	want := maps.Clone(files)
	want[format.ManifestName] = stagetest.Files(t, dir)[format.ManifestName]
	stagetest.WantFiles(t, dir, want)
	if got := spell(t.Context(), dir, reader.Options{}); got != "V string, k int64: [first 1] [second 2]" {
		t.Error(got)
	}
	for i := 0; i < len(files["k=2/b.parquet"]); i += 5 {
		damaged := []byte(files["k=2/b.parquet"])
		damaged[i] ^= 1
		stagetest.Put(t, dir, map[string]string{"k=2/b.parquet": string(damaged)})
		if got := spell(t.Context(), dir, reader.Options{}); !strings.Contains(got, "shard k=2/b.parquet: damaged data") {
			t.Fatalf("a flip in byte %d: %s", i, got)
		}
	}
}

func TestIndexAgain(t *testing.T) {
	dir := folderOf(t, map[string]string{"a.parquet": valuesFile("a"), "b.parquet": valuesFile("b"), "c.parquet": valuesFile("c")})
	_, err := reader.Index(t.Context(), dir, reader.IndexOptions{})
	check(t, err)
	stagetest.Put(t, dir, map[string]string{"d.parquet": valuesFile("d")})
	if got := spell(t.Context(), dir, reader.Options{}); got != "V string: [a] [b] [c]" {
		t.Errorf("a new file shows before it is indexed: %s", got)
	}
	stagetest.Put(t, dir, map[string]string{"b.parquet": valuesFile("B")})
	check(t, os.Remove(filepath.Join(dir, "c.parquet")))
	report, err := reader.Index(t.Context(), dir, reader.IndexOptions{})
	check(t, err)
	if got := fmt.Sprint(report.Added, report.Changed, report.Removed); got != "[d.parquet] [b.parquet] [c.parquet]" {
		t.Errorf("added, changed and removed: %s", got)
	}
	if got := spell(t.Context(), dir, reader.Options{}); got != "V string: [a] [B] [d]" {
		t.Error(got)
	}
}

func TestAFailedIndexChangesNothing(t *testing.T) {
	files := map[string]string{"a.parquet": valuesFile("a"), "000000_0": valuesFile("b")}
	for step := 1; ; step++ {
		dir := folderOf(t, files)
		store := storagetest.NewFaulty(storage.Dir(dir), storagetest.Fault{Step: step})
		_, err := reader.Index(t.Context(), dir, reader.IndexOptions{Store: store, Workers: 1})
		if err != nil && !errors.Is(err, storagetest.ErrInjected) {
			t.Fatalf("step %d: %v", step, err)
		}
		indexed := slices.Contains(stagetest.Names(t, dir), format.ManifestName)
		if got := spell(t.Context(), dir, reader.Options{}); got != "V string: [b] [a]" || err == nil && !indexed {
			t.Fatalf("step %d: %s, with the error %v", step, got, err)
		}
		if !store.Failed() {
			return
		}
	}
}
