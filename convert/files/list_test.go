package files_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/files"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
)

// listed returns a source of a list that lies in a folder with the given files.
func listed(t *testing.T, list string, beside map[string]string, opts files.Options) convert.Source {
	beside["list.txt"], opts.List = list, true
	dir := ct.Folder(t, beside)
	if opts.Root != "" {
		opts.Root = filepath.Join(dir, opts.Root)
	}
	return files.New([]string{filepath.Join(dir, "list.txt")}, opts)
}

func TestListWithoutHeader(t *testing.T) {
	const both = "name[a.wav b.wav] duration[0.125 0.02]"
	for _, c := range []struct{ list, column, want, notice string }{
		{"a.wav\nb.wav\n", "", both, "no header"},
		{"\uFEFF\r\na.wav \r\nb.wav", "", both, "no header"},
		{"a.wav|hello there\nb.wav|good day\n", "", both + " column_2[hello there good day]", "no header"},
		{"7,a.wav\n8,b.wav\n", "column_2", both + " column_1[7 8]", "no header"},
		{"a\t1\nb\t2\n", "", both + " column_2[1 2]", "no header"},
		{"a.wav\n", "", "name[a.wav] duration[0.125]", "no header"},
		{"path\na.wav\nb.wav\n", "", both, ""},
		{"audio.path\na.wav\nb.wav\n", "", both, ""},
		{"b\na.wav\nb.wav\n", "", both, ""},
		{"text\na.wav\nb.wav\n", "", both, `though "text" is a file`},
		{"text\na\nb\n", "text", both, "added .wav"},
	} {
		beside := map[string]string{"a.wav": long, "b.wav": short, "text": "x"}
		ds := ct.Run(t, listed(t, c.list, beside, files.Options{PathColumn: c.column}), convert.Options{})
		wantColumns(t, ds.Dataset, c.want)
		if !strings.Contains(ds.Notices, c.notice) || c.notice == "" && ds.Notices != "" {
			t.Errorf("%q: the notices are %q; want %q", c.list, ds.Notices, c.notice)
		}
	}
}

func TestMissingFirstFileIsNoHeader(t *testing.T) {
	for _, list := range []string{"gone.wav|x\nc2.wav|y\n", "c1|x\nc2|y\n", "gone.bin|x\nc2.bin|y\n"} {
		err := ct.Fails(t, listed(t, list, map[string]string{"c2.wav": short, "c2.bin": "x"}, files.Options{}))
		if bad, ok := errors.AsType[*convert.RecordError](err); !ok || bad.Position != 1 {
			t.Errorf("%q: %v; want an error at line 1", list, err)
		}
	}
}

func TestLJSpeech(t *testing.T) {
	const list = "AB001-0001|\"1 more\", he said|\"one more\", he said\nAB001-0002|Dr. Ox, at last|Doctor Ox, at last\n"
	for _, root := range []string{"", "wavs"} {
		clips := map[string]string{"wavs/AB001-0001.wav": long, "wavs/AB001-0002.wav": short,
			"wavs/AB001-0002.lab": "x"}
		wantColumns(t, ct.Run(t, listed(t, list, clips, files.Options{Root: root}), convert.Options{}).Dataset,
			`name[AB001-0001.wav AB001-0002.wav] duration[0.125 0.02] column_2["1 more", he said Dr. Ox, at last] `+
				`column_3["one more", he said Doctor Ox, at last]`)
	}
	err := ct.Fails(t, listed(t, "id\na\n", map[string]string{"a.wav": short, "a.flac": "x"}, files.Options{}))
	if !strings.Contains(err.Error(), "could be the .wav or the .flac file") {
		t.Errorf("two files with one stem: %v", err)
	}
}

func TestAccentsInEitherForm(t *testing.T) {
	forms := []string{"caf\u00e9/\u00f1u", "cafe\u0301/n\u0303u", "caf\u00e9/n\u0303u", "cafe\u0301/\u00f1u"}
	for _, onDisk := range forms {
		list, want := "path\n", ""
		for _, name := range forms {
			list, want = list+name+".wav\n"+name+"\n", want+" "+name+".wav "+name+".wav"
		}
		ds := ct.Run(t, listed(t, list, map[string]string{onDisk + ".wav": short}, files.Options{}), convert.Options{})
		wantColumns(t, ds.Dataset, "name["+want[1:]+"] duration["+strings.Repeat(" 0.02", 8)[1:]+"]")
	}
}

func TestListedLFSPointer(t *testing.T) {
	pointer := map[string]string{"a.flac": "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n"}
	for _, list := range []string{"path\na.flac\n", "a.flac\n", "id\na\n"} {
		if err := ct.Fails(t, listed(t, list, pointer, files.Options{})); !strings.Contains(err.Error(), "Git LFS") {
			t.Errorf("%q: %v", list, err)
		}
	}
}

func TestListOfAnotherKind(t *testing.T) {
	err := ct.Fails(t, listed(t, "\x89HDF\r\n\x1a\n\x00\x00", map[string]string{}, files.Options{}))
	const want = "an HDF5 file, not delimited text; open it with h5py and save the list"
	if !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestPathsInAnotherColumn(t *testing.T) {
	const list = "client_id\tvotes\tnote\tpath\nbf3\t2\t\ta.wav\n"
	err := ct.Fails(t, listed(t, list, map[string]string{"clips/a.wav": short}, files.Options{}))
	if !strings.Contains(err.Error(), "pass PathColumn=path") {
		t.Errorf("the error does not name the column: %v", err)
	}
}
