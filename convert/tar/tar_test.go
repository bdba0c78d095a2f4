package tar

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	. "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
)

// archive returns a tar of names and contents in turn.
func archive(members ...string) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for i := 0; i < len(members); i += 2 {
		Must(0, w.WriteHeader(&tar.Header{Name: members[i], Size: int64(len(members[i+1]))}))
		Must(w.Write([]byte(members[i+1])))
	}
	Must(0, w.Close())
	return b.String()
}

func source(t *testing.T, file string, opts Options) convert.Source {
	return New([]string{File(t, "a.tar", file)}, opts)
}

func exported(t *testing.T, ds *reader.Dataset) string {
	var out strings.Builder
	Must(0, export.JSONLines(t.Context(), ds, &out, ds.Manifest()))
	return strings.TrimSpace(out.String())
}

func TestGrouping(t *testing.T) {
	file := archive("v1.0/", "", "v1.0/a.cls", "3\n", "v1.0/._a.JPG", "x", "v1.0/a.seg.PNG", "hi", "README", "x", "__meta__/b.txt", "x",
		"../b.txt", "", "../b.json", `{"n":[1]}`) + archive("v1.0/a.txt", "é")
	const want = `{"key":"v1.0/a","cls":3,"seg.png":"aGk=","txt":null,"json":null}
{"key":"../b","cls":null,"seg.png":null,"txt":"","json":{"n":[1]}}
{"key":"v1.0/a","cls":null,"seg.png":null,"txt":"é","json":null}`
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	Must(z.Write([]byte(file)))
	Must(0, z.Close())
	for _, file := range []string{file, zipped.String()} {
		r := Run(t, source(t, file, Options{}), convert.Options{})
		if got := exported(t, r.Dataset); got != want || r.Counts["members skipped as hidden"] != 2 {
			t.Errorf("got %s and %v", got, r.Counts)
		}
	}
	r := Run(t, source(t, file, Options{Columns: []string{"TXT", "cls"}, Limit: 2}), convert.Options{})
	if got := r.Schema().String(); got != "key string, txt string, cls int64" || r.Len() != 2 {
		t.Errorf("got %d rows of %s", r.Len(), got)
	}
}

func TestLateColumnsRangesPartsAndAppend(t *testing.T) {
	var first []string
	for i := range sampleChunks + 2 {
		first = append(first, fmt.Sprint(i, ".bin"), strings.Repeat("x", chunkBytes), fmt.Sprint(i, ".cls"), "1", fmt.Sprint(i, ".json"), `{"a":1}`)
	}
	dir := Folder(t, map[string]string{
		"t-09.tar": archive(first...), "t-10.tar": archive("17.cls", "ox", "17.json", `{"a":2.5}`, "17.txt", "late"),
		"t-11.tar": archive("z.json", "{}"),
	})
	s := New([]string{filepath.Join(dir, "t-{09..10}.tar")}, Options{})
	whole := Run(t, s, convert.Options{})
	const want = "key string, bin binary, cls string, json struct<a: float64>, txt string"
	if got := whole.Schema().String(); got != want || whole.Len() != sampleChunks+3 {
		t.Fatalf("got %d rows of %s", whole.Len(), got)
	}
	if exported(t, InParts(t, s, 3)) != exported(t, whole.Dataset) {
		t.Error("three parts give other rows")
	}
	more := RunIn(t, whole.Location(), New([]string{filepath.Join(dir, "t-11.tar")}, Options{}), convert.Options{Append: true})
	if got := exported(t, more.Dataset); !strings.HasSuffix(got, `{"key":"z","bin":null,"cls":null,"json":{"a":null},"txt":null}`) {
		t.Errorf("the last row is %s", got[len(got)-80:])
	}
}

func TestBadSamples(t *testing.T) {
	for want, members := range map[string][]string{
		"twice": {"b.txt", "1", "b.TXT", "2"}, "not UTF-8": {"b.txt", "\xff"}, "cut short": {"b.txt", "x", "b.json", `{"n":`},
	} {
		s := source(t, archive("a.json", `{"n":1}`, "a.txt", "ok")+archive(members...), Options{})
		if err := Fails(t, s); !strings.Contains(err.Error(), `a.tar:2: sample "b"`) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
		if got := exported(t, Run(t, s, convert.Options{SkipErrors: true}).Dataset); got != `{"key":"a","json":{"n":1},"txt":"ok"}` {
			t.Errorf("%s: got %s", want, got)
		}
	}
}

func TestATarCutAnywhereIsAnError(t *testing.T) {
	file := archive("a.txt", "one", "b.txt", strings.Repeat("two", 200))
	for size := 0; size < len(file)-512; size += 128 {
		if err := Fails(t, source(t, file[:size], Options{})); !strings.Contains(err.Error(), "copy or download it again") {
			t.Errorf("%d bytes: got %v", size, err)
		}
	}
	var vast bytes.Buffer
	Must(0, tar.NewWriter(&vast).WriteHeader(&tar.Header{Name: "a.bin", Size: 1 << 40}))
	if err := Fails(t, source(t, vast.String(), Options{})); !strings.Contains(err.Error(), "cut short") {
		t.Errorf("a member that claims a terabyte: got %v", err)
	}
}
