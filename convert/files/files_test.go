package files_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/files"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
)

var (
	short = string(ct.Must(os.ReadFile("../../testdata/speech/low_two.wav")))  // 20 ms
	long  = string(ct.Must(os.ReadFile("../../testdata/speech/high_two.wav"))) // 125 ms
)

// wantColumns checks all columns of ds but data and size.
func wantColumns(t *testing.T, ds *reader.Dataset, want string) {
	t.Helper()
	var got []string
	for _, name := range ds.Schema().Names() {
		if name != "data" && name != "size" {
			got = append(got, fmt.Sprint(name, ct.Values(t, ds, name)))
		}
	}
	if got := strings.Join(got, " "); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func exported(t *testing.T, ds *reader.Dataset, dir string) map[string]string {
	t.Helper()
	if err := export.Files(t.Context(), ds, dir); err != nil {
		t.Fatal(err)
	}
	return ct.Contents(t, dir)
}

// corpus returns a source of a list that lies beside two clips and a cut one.
func corpus(t *testing.T, list string) convert.Source {
	dir := ct.Folder(t, map[string]string{"list.csv": list, "a.wav": long, "clips/b.wav": short, "cut.wav": long[:500]})
	return files.New([]string{filepath.Join(dir, "list.csv")}, files.Options{List: true, PathColumn: "PATH"})
}

func TestFolder(t *testing.T) {
	kept := map[string]string{"b/x.WAV": short, "a": long, "empty": "", "timit.wav": "NIST_1A\n"}
	all := map[string]string{"b/._x.WAV": "junk", ".DS_Store": "junk", "Thumbs.db": "junk"}
	maps.Copy(all, kept)
	source := files.New([]string{ct.Folder(t, all)}, files.Options{})
	for _, ds := range []*reader.Dataset{ct.Run(t, source, convert.Options{}).Dataset, ct.InParts(t, source, 3)} {
		wantColumns(t, ds, "name[a b/x.WAV empty timit.wav] duration[0.125 0.02 <nil> <nil>]")
		if got := fmt.Sprint(ct.Values(t, ds, "size")); got != "[2044 364 0 8]" {
			t.Errorf("sizes %s", got)
		}
		if !maps.Equal(exported(t, ds, t.TempDir()), kept) {
			t.Error("the exported files differ")
		}
	}
	wantColumns(t, ct.Run(t, files.New([]string{ct.File(t, "x.txt", "x")}, files.Options{}),
		convert.Options{}).Dataset, "name[x.txt]")
}

func TestUntidyLists(t *testing.T) {
	for name, list := range map[string]string{
		"clean":      "path,bytes,text\na.wav,1,NA\nclips/b.wav,2,\"yes, no\"\n",
		"Excel":      "\uFEFFsep=;\r\npath;bytes;text\r\na.wav;1;NA\r\nclips\\b.wav;2;yes, no\r\n;;\r\n",
		"tabs":       "bytes\t Path \ttext\n1\ta.wav\tNA\n\n2\tclips/b.wav \tyes, no",
		"two joined": "path|bytes|text\na.wav|1|NA\npath|bytes|text\nclips/b.wav|2|yes, no\n",
	} {
		t.Run(name, func(t *testing.T) {
			ds := ct.Run(t, corpus(t, list), convert.Options{SortBy: "duration"})
			wantColumns(t, ds.Dataset, "name[clips/b.wav a.wav] duration[0.02 0.125] bytes[2 1] text[yes, no NA]")
		})
	}
}

func TestBadLists(t *testing.T) {
	const head = "path,text\na.wav,first\n"
	lines := map[string]string{
		"gone.wav,x\n": "gone.wav: no such file", "cut.wav,x\n": "cut.wav: the WAV file is cut short",
		"clips,x\n": "not a regular file",
		",x\n":      "the path is empty", "a.wav,x,y\n": "fields",
	}
	all := head
	for line, want := range lines {
		var bad *convert.RecordError
		if err := ct.Fails(t, corpus(t, head+line+head[10:]+head[10:])); !errors.As(err, &bad) || bad.Position != 3 ||
			!strings.Contains(bad.Reason, want) {
			t.Errorf("%q: %v; want line 3 and %q", line, err, want)
		}
		all += line
	}
	ds := ct.Run(t, corpus(t, all+"clips/b.wav,last\n"), convert.Options{SkipErrors: true})
	wantColumns(t, ds.Dataset, "name[a.wav clips/b.wav] duration[0.125 0.02] text[first last]")
	var where []string
	for _, r := range ct.Rejects(ds.Dataset) {
		where = append(where, fmt.Sprint(r.File, ":", r.Position))
	}
	if got := strings.Join(where, " "); got != "list.csv:3 list.csv:4 list.csv:5 list.csv:6 list.csv:7" {
		t.Errorf("rejects at %s", got)
	}
	if err := ct.Fails(t, corpus(t, "file,text\na.wav,x\n")); !strings.Contains(err.Error(),
		`the columns are "file", "text"`) {
		t.Errorf("no such column: %v", err)
	}
}

func TestCutWAVInFolder(t *testing.T) {
	for n, position := range map[int]int64{0: 0, 30: 12, 500: 36} {
		var bad *convert.RecordError
		if err := ct.Fails(t, files.New([]string{ct.File(t, "a.wav", long[:n])}, files.Options{})); !errors.As(err,
			&bad) || bad.Position != position {
			t.Errorf("the first %d bytes: %v; want position %d", n, err, position)
		}
	}
}

func tone(format string) string {
	return string(ct.Must(os.ReadFile("../../internal/sound/testdata/tone." + format)))
}

func TestCompressedSoundSortsByDuration(t *testing.T) {
	dir := ct.Folder(t, map[string]string{
		"a.mp3": "junk" + tone("mp3"), "b.opus": tone("opus"), "c.wav": tone("ogg"), "d.FLAC": tone("flac"),
	})
	ds := ct.Run(t, files.New([]string{dir}, files.Options{}), convert.Options{SortBy: "duration"})
	wantColumns(t, ds.Dataset, "name[d.FLAC c.wav b.opus a.mp3] duration[0.75 1.25 1.5 2]")

	unnamed := files.New([]string{ct.File(t, "clip", tone("mp3"))}, files.Options{})
	wantColumns(t, ct.Run(t, unnamed, convert.Options{}).Dataset, "name[clip] duration[2]")
	cut := files.New([]string{ct.File(t, "a.flac", tone("flac")[:3000])}, files.Options{})
	ds = ct.Run(t, cut, convert.Options{})
	if got := ct.Values(t, ds.Dataset, "duration"); got[0] != nil || !strings.Contains(ds.Notices, "cut short") {
		t.Errorf("a cut FLAC file has the duration %v and the notices %q", got, ds.Notices)
	}
}

// The first release gave FLAC files no duration, and its datasets must take more of them.
func TestAppendToDatasetWithoutDurations(t *testing.T) {
	ds := ct.Run(t, files.New([]string{ct.File(t, "a.txt", "x")}, files.Options{}), convert.Options{})
	more := files.New([]string{ct.File(t, "b.flac", tone("flac"))}, files.Options{})
	for range 2 {
		ds = ct.RunIn(t, ds.Location(), more, convert.Options{Append: true})
		wantColumns(t, ds.Dataset, "name[a.txt b.flac]")
	}
}

func TestAppendFollowsTheDataset(t *testing.T) {
	ds := ct.Run(t, corpus(t, "path,text,score\na.wav,one,0.5\n"), convert.Options{})
	ds = ct.RunIn(t, ds.Location(), corpus(t, "score,Text,path\n2,7,clips/b.wav\n"), convert.Options{Append: true})
	wantColumns(t, ds.Dataset, "name[a.wav clips/b.wav] duration[0.125 0.02] text[one 7] score[0.5 2]")
}

func TestExportList(t *testing.T) {
	dir := ct.Folder(t, map[string]string{"a.wav": long, "b.wav": short,
		"lists/x.csv": "wav,duration\n../a.wav,9.5\n../b.wav,\n../a.wav,1.0\n"})
	ds := ct.Run(t, files.New([]string{filepath.Join(dir, "lists", "x.csv")}, files.Options{List: true}),
		convert.Options{})
	wantColumns(t, ds.Dataset, "name[../a.wav ../b.wav ../a.wav] duration[0.125 0.02 0.125] list_duration[9.5 <nil> 1]")

	parent := t.TempDir()
	exported(t, ds.Dataset, filepath.Join(parent, "out"))
	want := map[string]string{"out/a.wav": long, "out/b.wav": short,
		"out/samples.csv": "wav,duration\na.wav,9.5\nb.wav,\na.wav,1.0\n"}
	if got := ct.Contents(t, parent); !maps.Equal(got, want) {
		t.Errorf("exported %d files, with the list %q", len(got), got["out/samples.csv"])
	}
}

func TestAbsolutePathsExportInside(t *testing.T) {
	clip := ct.File(t, "a.wav", short)
	ds := ct.Run(t, corpus(t, "path,text\n"+clip+",x\n"), convert.Options{})
	inside := filepath.ToSlash(clip[len(filepath.VolumeName(clip))+1:])
	if got := exported(t, ds.Dataset, t.TempDir()); got[inside] != short {
		t.Errorf("%s is not among the %d exported files", inside, len(got))
	}
}

func TestListOptionsNeedList(t *testing.T) {
	source := files.New([]string{"../../testdata/speech/low.csv"}, files.Options{PathColumn: "wav_filename"})
	if err := ct.Fails(t, source); !strings.Contains(err.Error(), "set List") {
		t.Errorf("got %v", err)
	}
}

func ExampleNew_list() {
	dir, err := os.MkdirTemp("", "speech")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	source := files.New([]string{"../../testdata/speech/low.csv"},
		files.Options{List: true, PathColumn: "wav_filename"})
	summary, err := convert.Run(context.Background(), source, dir, convert.Options{SortBy: "duration"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Rows, summary.Manifest.Schema.Names())
	// Output: 3 [name size data duration wav_filesize transcript]
}
