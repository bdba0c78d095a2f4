// Package converttest runs conversions for tests, and fails the test if they fail.
package converttest

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/writer"
)

// Must returns v, and panics if there is an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Folder returns a new folder that holds the files, given by slash-separated name.
func Folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666))
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// File returns the path of a new file.
func File(t testing.TB, name, content string) string {
	return filepath.Join(Folder(t, map[string]string{name: content}), name)
}

// Contents is the inverse of [Folder].
func Contents(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = string(Must(os.ReadFile(filepath.Join(dir, name))))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// Result is a converted dataset, open until the test ends.
type Result struct {
	*reader.Dataset
	Counts  map[string]int64
	Notices string // one a line
}

// Run converts source into a new folder.
func Run(t testing.TB, source convert.Source, opts convert.Options) Result {
	t.Helper()
	return RunIn(t, t.TempDir(), source, opts)
}

// RunIn converts source into dir.
func RunIn(t testing.TB, dir string, source convert.Source, opts convert.Options) (r Result) {
	t.Helper()
	opts.Notice = func(text string) { r.Notices += text + "\n" }
	summary, err := convert.Run(t.Context(), source, dir, opts)
	if err != nil {
		t.Fatal(err)
	}
	r.Dataset, r.Counts = open(t, dir), summary.Counts
	return r
}

// InParts converts source in n parts, last first, and commits them.
func InParts(t testing.TB, source convert.Source, n int) *reader.Dataset {
	t.Helper()
	dir := t.TempDir()
	for i := range n {
		Must(convert.Run(t.Context(), source, dir, convert.Options{Part: convert.Part{Index: n - 1 - i, Count: n}}))
	}
	Must(convert.Commit(t.Context(), dir, convert.CommitOptions{}))
	return open(t, dir)
}

// Fails returns the error of a conversion that must fail.
func Fails(t testing.TB, source convert.Source) error {
	t.Helper()
	_, err := convert.Run(t.Context(), source, t.TempDir(), convert.Options{})
	if err == nil {
		t.Fatal("the conversion succeeded")
	}
	return err
}

// Write makes a dataset of the given rows, as no converter would.
func Write(t testing.TB, rows *format.Batch, opts writer.Options) *reader.Dataset {
	t.Helper()
	dir := t.TempDir()
	w := Must(writer.Create(t.Context(), dir, rows.Schema(), opts))
	defer w.Abort()
	if err := errors.Join(w.Write(rows), w.Commit()); err != nil {
		t.Fatal(err)
	}
	return open(t, dir)
}

func open(t testing.TB, dir string) *reader.Dataset {
	ds := Must(reader.Open(t.Context(), dir, reader.Options{}))
	t.Cleanup(func() { ds.Close() })
	return ds
}

// Values returns a column of ds, as [format.Column.Value] gives its rows.
func Values(t testing.TB, ds *reader.Dataset, column string) (values []any) {
	t.Helper()
	for rows, err := range Must(ds.Select(column)).Scan(t.Context()) {
		for i := range Must(rows, err).Len() {
			values = append(values, rows.Columns[0].Value(i))
		}
	}
	return values
}

// Rejects returns the lines of the rejects file of ds, with the base names of their files.
func Rejects(ds *reader.Dataset) (rejects []convert.RecordError) {
	for line := range strings.Lines(string(Must(os.ReadFile(filepath.Join(ds.Location(), "_rejects.jsonl"))))) {
		var r convert.RecordError
		Must(0, json.Unmarshal([]byte(line), &r))
		r.File = filepath.Base(r.File)
		rejects = append(rejects, r)
	}
	return rejects
}
