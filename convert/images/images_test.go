package images_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/images"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/reader"
)

// files holds the contents of files by slash-separated name.
type files map[string]string

// enter makes a folder with the files the working folder, so that messages hold short paths.
func enter(t testing.TB, all files) {
	t.Helper()
	t.Chdir(t.TempDir())
	all.write(t)
}

func (all files) write(t testing.TB) {
	t.Helper()
	for name, data := range all {
		must(t, os.MkdirAll(filepath.Dir(name), 0o777))
		must(t, os.WriteFile(name, []byte(data), 0o666))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func blank(height, width int) string {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		panic(err)
	}
	return file.String()
}

// sample returns a file of format/picture's tests. All but a few are 11 high and 19 wide.
func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(testenv.Path(t, "format/picture/testdata/"+name))
	must(t, err)
	return string(data)
}

// result is a finished conversion of the folder "in" to the folder "out".
type result struct {
	*convert.Summary
	rows, maps *format.Batch
	notices    string
	rejects    []string
}

func try(t testing.TB, opts images.Options, run convert.Options) (*result, error) {
	t.Helper()
	r := new(result)
	run.Notice = func(text string) { r.notices += filepath.ToSlash(text) + "\n" }
	run.Overwrite = !run.Append
	var err error
	if r.Summary, err = convert.Run(t.Context(), images.New([]string{"in"}, opts), "out", run); err != nil {
		return nil, err
	}
	if r.Manifest != nil {
		r.read(t)
	}
	return r, nil
}

func (r *result) read(t testing.TB) {
	t.Helper()
	ds, err := reader.Open(t.Context(), "out", reader.Options{})
	must(t, err)
	defer ds.Close()
	must(t, ds.Verify(t.Context()))
	r.rows, r.maps = new(format.Batch), new(format.Batch)
	must(t, ds.Slice(t.Context(), 0, ds.Len(), r.rows))
	if side, err := ds.Side("centerbias"); err == nil {
		must(t, side.Slice(t.Context(), 0, side.Len(), r.maps))
	}
	lines, _ := os.ReadFile("out/_rejects.jsonl") // There is none if nothing was rejected.
	for line := range bytes.Lines(lines) {
		var e convert.RecordError
		must(t, json.Unmarshal(line, &e))
		r.rejects = append(r.rejects, filepath.ToSlash(e.Error()))
	}
}

func run(t testing.TB, opts images.Options, run convert.Options) *result {
	t.Helper()
	r, err := try(t, opts, run)
	must(t, err)
	return r
}

// expect checks the values of a column, as fmt prints them.
func (r *result) expect(t testing.TB, column, want string) {
	t.Helper()
	var values []any
	for i := range r.rows.Len() {
		values = append(values, r.rows.Column(column).Value(i))
	}
	if got := fmt.Sprint(values); got != want {
		t.Errorf("column %s is %s, want %s", column, got, want)
	}
}

func contains(t testing.TB, got any, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(filepath.ToSlash(fmt.Sprint(got)), part) {
			t.Errorf("got %q, want it to hold %q", fmt.Sprint(got), part)
		}
	}
}

func TestUntidyFolder(t *testing.T) {
	all := files{
		"in/B.JPG": sample(t, "444.jpg"), "in/a.b.jpg": blank(2, 3), "in/a/z.webp": sample(t, "lossy.webp"),
		"in/no extension": blank(4, 5),
		"in/._B.JPG":      "fork", "in/.DS_Store": "x", "in/Thumbs.db": "x", "in/notes.txt": "BMW",
		"f.csv": "image,x,y\nB,1,1\na.b,2,1\na\\z.webp,3,1\nz,4,1\n",
	}
	enter(t, all)
	r := run(t, images.Options{Fixations: "f.csv"}, convert.Options{})
	r.expect(t, "name", "[B.JPG a.b.jpg a/z.webp no extension]")
	r.expect(t, "height", "[11 2 11 4]")
	r.expect(t, "width", "[19 3 19 5]")
	r.expect(t, "x", "[[1] [2] [3 4] []]")
	contains(t, r.notices, "litter: in/.DS_Store and 2 more", "not images: in/notes.txt")
	for i := range r.rows.Len() {
		if name := r.rows.Column("name").Text(i); r.rows.Column("image").Text(i) != all["in/"+name] {
			t.Errorf("%s was not stored byte for byte", name)
		}
	}
}

func TestBadImagesAreNamed(t *testing.T) {
	whole, huge := blank(40, 40), []byte(sample(t, "rgb.bmp"))
	binary.LittleEndian.PutUint32(huge[18:], 16001)
	binary.LittleEndian.PutUint32(huge[22:], 16000)
	tests := map[string]struct{ data, want string }{
		"cut.png":   {whole[:len(whole)-20], "PNG file"},
		"empty.jpg": {"", "is empty"},
		"page.jpg":  {"<html>404</html>", "a web page"},
		"a.heic":    {"\x00\x00\x00\x18ftypheic", "not a JPEG"},
		"huge.bmp":  {string(huge), "MaxPixels"},
	}
	if !picture.LibJPEG {
		tests["odd.jpg"] = struct{ data, want string }{sample(t, "only-libjpeg.jpg"), "libjpeg"}
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			enter(t, files{"in/good.png": whole, "in/" + name: tt.data})
			_, err := try(t, images.Options{}, convert.Options{})
			contains(t, err, "in/"+name+": ", tt.want)
			r := run(t, images.Options{Pixels: true, Centerbias: images.Uniform}, convert.Options{SkipErrors: true})
			r.expect(t, "name", "[good.png]")
			contains(t, r.rejects, "in/"+name+": ", tt.want)
		})
	}
}

func TestNoCheckReadsHeadersOnly(t *testing.T) {
	enter(t, files{"in/cut.png": blank(40, 30)[:45]})
	run(t, images.Options{NoCheck: true}, convert.Options{}).expect(t, "width", "[30]")
	run(t, images.Options{NoCheck: true, MaxPixels: 1200}, convert.Options{}).expect(t, "height", "[40]")
	_, err := try(t, images.Options{NoCheck: true, MaxPixels: 1199}, convert.Options{})
	contains(t, err, "more than 1199 pixels")
}

func TestRotationHasOneConvention(t *testing.T) {
	enter(t, files{"in/a.jpg": sample(t, "420.jpg"), "f.csv": "image,x,y\na,3,15\n"}) // orientation 6
	r := run(t, images.Options{Centerbias: images.Uniform}, convert.Options{})
	r.expect(t, "orientation", "[6]")
	r.expect(t, "height", "[11]")
	contains(t, r.Counts, "(--orient applies it):1")

	opts := images.Options{Fixations: "f.csv", Centerbias: images.Uniform}
	_, err := try(t, opts, convert.Options{})
	contains(t, err, "f.csv:2: ", "Orient")
	opts.Orient = true
	r = run(t, opts, convert.Options{})
	r.expect(t, "height", "[19]")
	r.expect(t, "width", "[11]")
	if height := r.maps.Column("height").Int(0); height != 19 || len(r.Counts) > 0 {
		t.Errorf("the map is %d high, and the counts are %v", height, r.Counts)
	}
}

func TestBadOptions(t *testing.T) {
	enter(t, files{"in/a.png": blank(2, 2), "none.csv": "image,x,y\n"})
	for want, opts := range map[string]images.Options{
		"needs Fixations":        {Centerbias: images.Fit},
		"no fixations to fit":    {Centerbias: images.Fit, Fixations: "none.csv"},
		"Bandwidth=2":            {Centerbias: images.Fit, Bandwidth: 2},
		"Eps=-1":                 {Centerbias: images.Fit, Eps: -1},
		"apply only":             {Bandwidth: 0.1},
		"NoCheck cannot":         {Pixels: true, NoCheck: true},
		`did you mean "fit-loo"`: {Centerbias: "fit_loo"},
		"holds no .npy":          {Centerbias: "in"},
	} {
		_, err := try(t, opts, convert.Options{})
		contains(t, err, want)
	}
	must(t, os.Remove("in/a.png"))
	_, err := try(t, images.Options{}, convert.Options{})
	contains(t, err, "in: no JPEG")
}

// copySaliency puts the repository's sample into "in", and returns its fixation table.
func copySaliency(t testing.TB) string {
	t.Helper()
	enter(t, nil)
	must(t, os.CopyFS("in", os.DirFS(testenv.Path(t, "testdata/saliency/stimuli"))))
	return testenv.Path(t, "testdata/saliency/fixations.csv")
}

func TestPartsAndWorkersGiveTheSameRows(t *testing.T) {
	table := copySaliency(t)
	for _, source := range []string{images.Uniform, images.Fit, images.FitLOO} {
		opts := images.Options{Fixations: table, Centerbias: source}
		must(t, os.RemoveAll("out"))
		want := run(t, opts, convert.Options{Workers: 1})
		must(t, os.RemoveAll("out"))
		if got := run(t, opts, convert.Options{Workers: 4}); !cmp.Equal(got.Manifest, want.Manifest) {
			t.Errorf("%s: the shards depend on the number of workers", source)
		}
		must(t, os.RemoveAll("out"))
		for _, i := range []int{2, 0, 1} {
			run(t, opts, convert.Options{Part: convert.Part{Index: i, Count: 3}})
		}
		_, err := convert.Commit(t.Context(), "out", convert.CommitOptions{})
		must(t, err)
		got := new(result)
		got.read(t)
		if !cmp.Equal(got.rows, want.rows) {
			t.Errorf("%s: parts give other rows", source)
		}
		for i := range want.rows.Len() {
			if !slices.Equal(got.mapOf(t, i), want.mapOf(t, i)) {
				t.Errorf("%s: parts give row %d another map", source, i)
			}
		}
		if got.maps.Len() != want.maps.Len() {
			t.Errorf("%s: parts store %d maps, not %d", source, got.maps.Len(), want.maps.Len())
		}
	}
}

func TestAppend(t *testing.T) {
	enter(t, files{"in/a.png": blank(2, 3), "f.csv": "image,x,y\na,1,1\n"})
	fit, uniform := images.Options{Fixations: "f.csv", Centerbias: images.Fit},
		images.Options{Fixations: "f.csv", Centerbias: images.Uniform}
	run(t, fit, convert.Options{})
	must(t, os.Rename("in", "first"))
	files{"in/b.png": blank(2, 3), "in/c.png": blank(3, 2), "f.csv": "image,x,y\nc,1,2\n"}.write(t)
	for _, opts := range []images.Options{fit, uniform} {
		_, err := try(t, opts, convert.Options{Append: true})
		contains(t, err, "fitted centerbias", "Overwrite")
	}

	run(t, uniform, convert.Options{})
	must(t, os.RemoveAll("in"))
	must(t, os.Rename("first", "in"))
	files{"f.csv": "image,x,y\na,1,1\n"}.write(t)
	r := run(t, uniform, convert.Options{Append: true})
	r.expect(t, "name", "[b.png c.png a.png]")
	r.expect(t, "y", "[[] [2] [1]]")
	if r.maps.Len() != 2 {
		t.Errorf("%d maps are stored for two shapes", r.maps.Len())
	}
}

func TestMemoryDoesNotGrowWithThePixels(t *testing.T) {
	const count, side = 192, 512
	all, data := files{}, blank(side, side)
	for i := range count {
		all[fmt.Sprintf("in/%d.png", i)] = data
	}
	enter(t, all)
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, peak, calls := live(), int64(0), 0
	progress := func(convert.Progress) {
		if calls++; calls%8 == 0 {
			peak = max(peak, live()-before)
		}
	}
	source := images.New([]string{"in"}, images.Options{Pixels: true, Centerbias: images.Uniform})
	_, err := convert.Run(t.Context(), source, "out", convert.Options{Workers: 1, Progress: progress})
	must(t, err)
	if all := int64(count * side * side * 3); peak == 0 || peak > all*2/3 {
		t.Errorf("%d bytes were live at once, for %d of pixels", peak, all)
	}
}

func Example() {
	dir, err := os.MkdirTemp("", "saliency")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	source := images.New([]string{"../../testdata/saliency/stimuli"}, images.Options{
		Fixations:  "../../testdata/saliency/fixations.csv",
		Centerbias: images.Fit,
	})
	summary, err := convert.Run(context.Background(), source, dir, convert.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(summary.Rows, "images share", summary.Manifest.Side["centerbias"].Rows(), "maps")
	// Output: 5 images share 2 maps
}
