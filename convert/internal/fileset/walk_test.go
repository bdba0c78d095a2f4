package fileset

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// tree makes the named files, each holding its own name, in a new working folder.
func tree(t *testing.T, names ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, name := range names {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(name), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

func wantNames(t *testing.T, inputs []string, opts Options, want ...string) *Listing {
	t.Helper()
	l, err := Files(inputs, opts)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range l.Files {
		got = append(got, f.Name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("Files(%q) = %q, want %q", inputs, got, want)
	}
	return l
}

func TestOrderIsBytewiseOverWholeNames(t *testing.T) {
	tree(t, "in/a/x", "in/a.b", "in/a0", "in/B", "in/é", "z")
	l := wantNames(t, []string{"z", "in"}, Options{}, "z", "B", "a.b", "a/x", "a0", "é")
	if got := l.Files[3].Size; got != int64(len("in/a/x")) {
		t.Errorf("a/x has %d bytes", got)
	}
}

func TestLeavesOut(t *testing.T) {
	tree(t, "in/x.mid", "in/._x.mid", "in/.DS_Store", "in/THUMBS.DB", "in/__MACOSX/y.mid", "in/notes.md", "in/out/z.mid")
	opts := Options{Keep: func(name string) bool { return strings.HasSuffix(name, ".mid") }, Exclude: "in/out"}
	l := wantNames(t, []string{"in"}, opts, "x.mid")
	want := []string{
		"skipped system litter: " + filepath.Join("in", ".DS_Store") + " and 3 more",
		"skipped files that are not songs: " + filepath.Join("in", "notes.md"),
	}
	if got := l.Notices("songs"); !slices.Equal(got, want) {
		t.Errorf("Notices = %q, want %q", got, want)
	}
	wantNames(t, []string{"in/.DS_Store", "in/notes.md"}, opts, ".DS_Store", "notes.md")
}

func TestEqualNamesGrow(t *testing.T) {
	tree(t, "data/train/x", "data/train/y", "data/test/x")
	wantNames(t, []string{"data/train", "data/test/x"}, Options{}, "train/x", "train/y", "test/x")
	if _, err := Files([]string{"data/train", "data/train/x"}, Options{}); err == nil || !strings.Contains(err.Error(), "twice") {
		t.Errorf("a file given twice: %v", err)
	}
	if _, err := Files([]string{"nowhere"}, Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing input: %v", err)
	}
}

func TestLinks(t *testing.T) {
	tree(t, "in/x", "other/y")
	if err := errors.Join(os.Symlink(".", "in/loop"), os.Symlink("../other", "in/more"), os.Symlink("gone", "in/broken")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	wantNames(t, []string{"in"}, Options{}, "broken", "more/y", "x")
}
