package exportdir

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// contents returns the regular files below dir.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestDirStaysInsideAndReplacesNothing(t *testing.T) {
	base := t.TempDir()
	d, err := Open(filepath.Join(base, "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	if err := d.WriteFile("a/b/kept.txt", []byte("first")); err != nil {
		t.Fatal(err)
	}
	if err := d.WriteFile("a/b/kept.txt", []byte("second")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("writing a name twice gives %v", err)
	}

	names := []string{"", ".", "..", "../x", "a/../../x", filepath.ToSlash(base) + "/x", "nul\x00", "a/b", "a/b/kept.txt/x"}
	if os.Symlink(base, filepath.Join(base, "out", "up")) == nil && os.Symlink("../x", filepath.Join(base, "out", "link")) == nil {
		names = append(names, "up/x", "up/new/x", "link")
	}
	for _, name := range names {
		if err := d.WriteFile(name, []byte("x")); err == nil {
			t.Errorf("%q was written", name)
		}
	}

	unfinished, err := d.Create("unfinished")
	if err != nil {
		t.Fatal(err)
	}
	unfinished.Abort()
	if err := unfinished.Commit(); err == nil {
		t.Error("Commit succeeds after Abort")
	}
	if diff := cmp.Diff(map[string]string{"out/a/b/kept.txt": "first"}, contents(t, base)); diff != "" {
		t.Error(diff)
	}
}

func TestWrite(t *testing.T) {
	base := t.TempDir()
	write := func(name, text string, result error) error {
		return Write(filepath.Join(base, name), func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, result)
		})
	}
	if err := write("new/table.csv", "first", nil); err != nil {
		t.Fatal(err)
	}
	if err := write("new/table.csv", "second", nil); !errors.Is(err, fs.ErrExist) {
		t.Errorf("writing a name twice gives %v", err)
	}
	if err := errors.Join(write("reserved", "", nil), write("reserved", "filled", nil), Write(os.DevNull, func(io.Writer) error { return nil })); err != nil {
		t.Errorf("writing to an empty file and a device gives %v", err)
	}
	if err := write("half.csv", "half", io.ErrUnexpectedEOF); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a failed write gives %v", err)
	}
	if diff := cmp.Diff(map[string]string{"new/table.csv": "first", "reserved": "filled"}, contents(t, base)); diff != "" {
		t.Error(diff)
	}
}
