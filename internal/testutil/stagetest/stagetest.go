// Package stagetest looks into the folders that tests of writers leave.
package stagetest

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/reader"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Files returns the content of each file below dir, by its slash-separated name.
// An empty folder counts as a file whose name ends in a slash.
func Files(t testing.TB, dir string) map[string]string {
	t.Helper()
	files, root := map[string]string{}, os.DirFS(dir)
	check(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() {
			children, err := fs.ReadDir(root, name)
			if len(children) == 0 {
				files[name+"/"] = ""
			}
			return err
		}
		data, err := fs.ReadFile(root, name)
		files[name] = string(data)
		return err
	}))
	return files
}

// Names returns the names that [Files] does, in order.
func Names(t testing.TB, dir string) []string {
	t.Helper()
	return slices.Sorted(maps.Keys(Files(t, dir)))
}

// Put writes files below dir.
func Put(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, data := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, []byte(data), 0o666))
	}
}

// WantFiles fails the test unless dir holds just these files.
func WantFiles(t testing.TB, dir string, want map[string]string) {
	t.Helper()
	got := Files(t, dir)
	if g, w := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)); !slices.Equal(g, w) {
		t.Fatalf("the folder holds\n%q, want\n%q", g, w)
	}
	for name := range want {
		if got[name] != want[name] {
			t.Fatalf("%s differs:\n%.2000q, want\n%.2000q", name, got[name], want[name])
		}
	}
}

// Manifest returns the manifest of the dataset in dir.
func Manifest(t testing.TB, dir string) *format.Manifest {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, format.ManifestName))
	check(t, err)
	m, err := format.DecodeManifest(data)
	check(t, err)
	return m
}

// Rows returns all rows of the dataset in dir, or of its side table if side is not empty.
func Rows(t testing.TB, dir, side string) *format.Batch {
	t.Helper()
	ds, err := reader.Open(t.Context(), dir, reader.Options{})
	check(t, err)
	defer ds.Close()
	table := ds
	if side != "" {
		table, err = ds.Side(side)
		check(t, err)
	}
	rows := new(format.Batch)
	check(t, table.Slice(t.Context(), 0, table.Len(), rows))
	return rows
}

// WantRows fails the test unless the dataset in dir verifies and has these rows.
func WantRows(t testing.TB, dir string, want *format.Batch) {
	t.Helper()
	ds, err := reader.Open(t.Context(), dir, reader.Options{})
	check(t, err)
	defer ds.Close()
	check(t, ds.Verify(t.Context()))
	if diff := formattest.Diff(want, Rows(t, dir, "")); diff != "" {
		t.Fatal(diff)
	}
}
