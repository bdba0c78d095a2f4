package fileset

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
)

// tree makes the named files, each holding its own name, in a new working folder.
func tree(t *testing.T, names ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, name := range names {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777),
			os.WriteFile(name, []byte(name), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

// list runs List for a dataset in the folder in/out.
func list(inputs []string, filter Filter) (files []File, notices []string, err error) {
	files, err = List(convert.Request{
		Location: "in/out",
		Notice:   func(text string) { notices = append(notices, text) },
		Local:    func(path string) (string, error) { return path, nil },
	}, inputs, filter)
	return files, notices, err
}

func wantNames(t *testing.T, inputs []string, filter Filter, want ...string) ([]File, []string) {
	t.Helper()
	files, notices, err := list(inputs, filter)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range files {
		got = append(got, f.Name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("List(%q) = %q, want %q", inputs, got, want)
	}
	return files, notices
}

func TestOrderIsBytewiseOverWholeNames(t *testing.T) {
	tree(t, "in/a/x", "in/a.b", "in/a0", "in/B", "in/é", "z")
	files, _ := wantNames(t, []string{"z", "in"}, Filter{}, "z", "B", "a.b", "a/x", "a0", "é")
	if got := files[3].Size; got != int64(len("in/a/x")) {
		t.Errorf("a/x has %d bytes", got)
	}
}

func TestLeavesOut(t *testing.T) {
	tree(t, "in/x.mid", "in/._x.mid", "in/.DS_Store", "in/THUMBS.DB", "in/__MACOSX/y.mid", "in/notes.md",
		"in/out/z.mid")
	opts := Filter{What: "songs", Name: HasExtension(".mid")}
	_, got := wantNames(t, []string{"in"}, opts, "x.mid")
	want := []string{
		"skipped system litter: " + filepath.Join("in", ".DS_Store") + " and 3 more",
		"skipped files that are not songs: " + filepath.Join("in", "notes.md"),
	}
	if !slices.Equal(got, want) {
		t.Errorf("Notices = %q, want %q", got, want)
	}
	wantNames(t, []string{"in/.DS_Store", "in/notes.md"}, opts, ".DS_Store", "notes.md")
}

func TestEqualNamesGrow(t *testing.T) {
	tree(t, "data/train/x", "data/train/y", "data/test/x")
	wantNames(t, []string{"data/train", "data/test/x"}, Filter{}, "train/x", "train/y", "test/x")
	if _, _, err := list([]string{"data/train", "data/train/x"}, Filter{}); err == nil ||
		!strings.Contains(err.Error(), "twice") {
		t.Errorf("a file given twice: %v", err)
	}
	if _, _, err := list([]string{"nowhere"}, Filter{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing input: %v", err)
	}
}

func TestLinks(t *testing.T) {
	tree(t, "in/x", "other/y")
	if err := errors.Join(os.Symlink(".", "in/loop"), os.Symlink("../other", "in/more"),
		os.Symlink("gone", "in/broken")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	wantNames(t, []string{"in"}, Filter{}, "broken", "more/y", "x")
}

func TestFilters(t *testing.T) {
	tree(t, "a/x.MID", "a/README", "b/y.mid", "b/README", "c/z.txt")
	songs := Filter{Name: HasExtension(".mid"), Fallback: HasExtension(".txt")}
	wantNames(t, []string{"a", "b", "c"}, songs, "x.MID", "y.mid")
	wantNames(t, []string{"b/y.mid", "c"}, songs, "y.mid", "z.txt")

	// Each file holds its own path. The READMEs clash before Content refuses them.
	content := Filter{Content: func(f File) bool { return !strings.HasSuffix(string(f.Head(3)), "R") }}
	wantNames(t, []string{"a", "b"}, content, "a/x.MID", "b/y.mid")
	if _, _, err := list([]string{"c"}, Filter{Name: songs.Name}); !errors.Is(err, ErrNone) {
		t.Errorf("a folder with nothing to take: %v", err)
	}
}

func TestHubDownload(t *testing.T) {
	tree(t, "in/a", "in/.cache/huggingface/download/a.metadata", "in/x/.cache/huggingface/.gitignore",
		"in/.cache/mine", "in/huggingface/b")
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n"
	if err := os.WriteFile("in/a", []byte(pointer), 0o666); err != nil {
		t.Fatal(err)
	}
	files, _ := wantNames(t, []string{"in"}, Filter{}, ".cache/mine", "a", "huggingface/b")
	if err := files[1].Err; err == nil || !strings.Contains(err.Error(), "Git LFS") || files[0].Err != nil {
		t.Errorf("the pointer has the error %v, and another file %v", err, files[0].Err)
	}
	wantNames(t, []string{"in/.cache/huggingface"}, Filter{}, "download/a.metadata")
}
