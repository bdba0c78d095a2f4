package images_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/convert"
	source "github.com/sheaf/sheaf/convert/images"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
	"github.com/sheaf/sheaf/reader/images"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/writer"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) []*reader.Dataset {
	t.Helper()
	ds, err := reader.Open(t.Context(), dir, reader.Options{})
	must(t, err)
	t.Cleanup(func() { ds.Close() })
	return []*reader.Dataset{ds}
}

func dataset(t testing.TB, opts source.Options, inputs ...string) []*reader.Dataset {
	t.Helper()
	dir := t.TempDir()
	_, err := convert.Run(t.Context(), source.New(inputs, opts), dir, convert.Options{})
	must(t, err)
	return open(t, dir)
}

// The images of the tests, and their fixations. Image c has none.
var shapes = map[string][2]int{"a.png": {3, 4}, "b.png": {2, 5}, "c.png": {3, 4}, "d.png": {3, 4}}

const table = `image,subject,x,y
a,1,0.5,1.5
a,1,3.9,2.9
a,1,0.1,1.1
a,2,2,0
b,1,4.5,1
b,1,-0.5,0
d,1,1,1
`

// shade is what every pixel of the images holds.
func shade(name string, channel, y, x int) uint8 { return name[0] + uint8(50*channel+7*y+x) }

func small(t testing.TB, opts source.Options) []*reader.Dataset {
	t.Helper()
	dir := t.TempDir()
	for name, shape := range shapes {
		img := image.NewRGBA(image.Rect(0, 0, shape[1], shape[0]))
		for i := range shape[0] * shape[1] {
			y, x := i/shape[1], i%shape[1]
			img.Set(x, y, color.RGBA{shade(name, 0, y, x), shade(name, 1, y, x), shade(name, 2, y, x), 255})
		}
		var file bytes.Buffer
		must(t, png.Encode(&file, img))
		must(t, os.WriteFile(filepath.Join(dir, name), file.Bytes(), 0o666))
	}
	opts.Fixations, opts.Centerbias = filepath.Join(dir, "fixations.csv"), source.Uniform
	must(t, os.WriteFile(opts.Fixations, []byte(table), 0o666))
	return dataset(t, opts, dir)
}

// items loads a plan, checks its pixels and maps, and describes the rest of each item.
func items(t testing.TB, plan *sample.Plan[images.Batch]) (lines []string) {
	t.Helper()
	for b, err := range plan.Load(t.Context()) {
		must(t, err)
		size, history := b.Height*b.Width, len(b.XHist)/b.Len()
		if len(b.Pixels) != 3*size*b.Len() || len(b.Centerbias) != size*b.Len() {
			t.Fatalf("%d pixels and %d densities for %d items of %d", len(b.Pixels), len(b.Centerbias), b.Len(), size)
		}
		for i, got := range b.Pixels {
			name := b.Names[i/(3*size)]
			want := shade(name, i/size%3, i%size/b.Width, i%b.Width)
			if got != want || shapes[name] != [2]int{b.Height, b.Width} || len(b.Floats) > 0 && b.Floats[i] != float32(want) ||
				b.Centerbias[i/3] != float32(-math.Log(float64(size))) {
				t.Fatalf("%s is wrong at byte %d of a batch of %d by %d", name, i, b.Height, b.Width)
			}
		}
		for i, name := range b.Names {
			from, to := b.Offsets[i], b.Offsets[i+1]
			line := fmt.Sprint(name[:1], " ", b.X[from:to], b.Y[from:to], b.Weights[i])
			if history > 0 {
				line += fmt.Sprint(" ", b.XHist[i*history:][:history], b.YHist[i*history:][:history])
			}
			if len(b.Mask) > 0 {
				line += fmt.Sprint(" ", b.Mask[i*size:][:size])
			}
			for _, c := range b.Cells {
				if int(c.Item) == i {
					line += fmt.Sprintf(" %d,%d=%d", c.Y, c.X, c.Count)
				}
			}
			lines = append(lines, line)
		}
		clear(b.Pixels) // A caller may augment in place, and the cache must not see it.
		clear(b.Centerbias)
	}
	return lines
}

func TestItems(t *testing.T) {
	tests := []struct {
		fixations bool
		opts      images.Options
		want      string
	}{
		{false, images.Options{Mask: images.Dense, Float: true}, `
			a [0 3 0 2] [1 2 1 0] 4 [0 0 1 0 2 0 0 0 0 0 0 1]
			b [4 0] [1 0] 2 [1 0 0 0 0 0 0 0 0 1]
			c [] [] 0 [0 0 0 0 0 0 0 0 0 0 0 0]
			d [1] [1] 1 [0 0 0 0 0 1 0 0 0 0 0 0]`},
		{false, images.Options{Mask: images.Sparse, Average: images.ByImage}, `
			a [0 3 0 2] [1 2 1 0] 1 0,2=1 1,0=2 2,3=1
			b [4 0] [1 0] 1 0,0=1 1,4=1
			c [] [] 1
			d [1] [1] 1 1,1=1`},
		{true, images.Options{CacheSize: -1}, `
			a [0] [1] 1 [3.9 0.5] [2.9 1.5]
			a [0] [1] 1 [NaN NaN] [NaN NaN]
			a [2] [0] 1 [NaN NaN] [NaN NaN]
			a [3] [2] 1 [0.5 NaN] [1.5 NaN]
			b [0] [0] 1 [4.5 NaN] [1 NaN]
			b [4] [1] 1 [NaN NaN] [NaN NaN]
			d [1] [1] 1 [NaN NaN] [NaN NaN]`},
		{true, images.Options{History: []int{-1}, RequireHistory: true, Average: images.ByImage, Mask: images.Sparse}, `
			a [0] [1] 0.25 [3.9] [2.9] 1,0=1
			a [3] [2] 0.25 [0.5] [1.5] 2,3=1
			b [0] [0] 0.5 [4.5] [1] 0,0=1`},
		{true, images.Options{History: []int{-2, -1}, RequireHistory: true}, `
			a [0] [1] 1 [0.5 3.9] [1.5 2.9]`},
	}
	for _, pixels := range []bool{false, true} {
		datasets := small(t, source.Options{Pixels: pixels})
		for _, tt := range tests {
			newPlan := images.New
			if tt.fixations {
				newPlan = images.NewFixations
			}
			plan, err := newPlan(t.Context(), datasets, sample.Options{BatchSize: 2, Prefetch: 1}, tt.opts)
			must(t, err)
			got := slices.Sorted(slices.Values(items(t, plan)))
			if diff := cmp.Diff(strings.Split(tt.want, "\n\t\t\t")[1:], got); diff != "" {
				t.Errorf("%+v, with stored pixels %t:\n%s", tt.opts, pixels, diff)
			}
		}
	}
}

func TestRanksResumeAndRatio(t *testing.T) {
	datasets := append(small(t, source.Options{}), small(t, source.Options{})...)
	load := func(opts sample.Options) []string {
		opts.BatchSize, opts.Seed = 1, 5
		plan, err := images.NewFixations(t.Context(), datasets, opts, images.Options{})
		must(t, err)
		return items(t, plan)
	}
	all := load(sample.Options{})
	if len(all) != 14 {
		t.Fatalf("%d items in two datasets of 7", len(all))
	}
	if got := load(sample.Options{Rank: 1, World: 4, Start: 2, Tail: sample.Keep}); !slices.Equal(got, []string{all[3], all[7], all[11]}) {
		t.Errorf("rank 1 of 4 from batch 2 gets %q", got)
	}
	if got := load(sample.Options{Ratio: 0.5}); !slices.Equal(got, all[:7]) {
		t.Errorf("half an epoch is %q", got)
	}

	plan, err := images.NewFixations(t.Context(), datasets, sample.Options{BatchSize: 1, Seed: 5, Start: 9}, images.Options{})
	must(t, err)
	resume := sample.Options{BatchSize: 1, Seed: 5, Resume: new(plan.Start())}
	if got := load(resume); !slices.Equal(got, all[9:]) {
		t.Errorf("a resume gives %q", got)
	}
	if _, err := images.NewFixations(t.Context(), datasets, resume, images.Options{RequireHistory: true}); err == nil {
		t.Error("a checkpoint fits a plan over other items")
	}
}

func TestPlanTakesNoMemoryForEachFixation(t *testing.T) {
	const rows, perImage = 200, 350_000 // as many in all as SALICON has
	schema := small(t, source.Options{})[0].Schema()[:9]
	b := format.NewBatch(schema)
	for i := range rows {
		for c := range b.Columns {
			switch column := &b.Columns[c]; column.Name {
			case "height":
				format.Append(column, int32(1+i%2))
			case "scanpath_lengths":
				format.AppendList(column, []int32{perImage})
			default:
				column.AppendNull()
			}
		}
	}
	datasets := rewrite(t, b, nil)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	plan, err := images.NewFixations(t.Context(), datasets, sample.Options{BatchSize: 100}, images.Options{})
	must(t, err)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; plan.Len() != rows*perImage/100 || used > rows*perImage/10 {
		t.Errorf("%d bytes for %d batches", used, plan.Len())
	}
}

func TestRotationAtConversionOrAtReading(t *testing.T) {
	const file = "../../format/picture/testdata/alpha.png" // orientation 8, 11 high and 19 wide
	data, err := os.ReadFile(file)
	must(t, err)
	stored := make([]byte, 3*11*19)
	must(t, picture.Decode(stored, data))
	for i := range 8 {
		convertOpts, opts := source.Options{Orient: i&1 != 0, Pixels: i&2 != 0}, images.Options{Orient: i&4 != 0}
		want, height := stored, 11
		if convertOpts.Orient || opts.Orient {
			want, height = nil, 19
			for j := range stored { // a quarter turn to the left
				want = append(want, stored[j/209*209+j%11*19+18-j%209/11])
			}
		}
		plan, err := images.New(t.Context(), dataset(t, convertOpts, file), sample.Options{}, opts)
		must(t, err)
		for b, err := range plan.Load(t.Context()) {
			if must(t, err); b.Height != height || !bytes.Equal(b.Pixels, want) || len(b.Centerbias)+len(b.Weights) > 0 {
				t.Errorf("converted with %+v and read with %+v: wrong pixels, %d high", convertOpts, opts, b.Height)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	full, plain := small(t, source.Options{}), dataset(t, source.Options{}, "../../testdata/saliency/stimuli")
	names := format.NewBatch(format.Schema{{Name: "name", Type: format.String}})
	perImage := func(datasets []*reader.Dataset, opts images.Options) error {
		_, err := images.New(t.Context(), datasets, sample.Options{}, opts)
		return err
	}
	_, noFixations := images.NewFixations(t.Context(), plain, sample.Options{}, images.Options{})
	_, forward := images.NewFixations(t.Context(), full, sample.Options{}, images.Options{History: []int{1}})
	for want, err := range map[string]error{
		"NewFixations needs":    noFixations,
		"counts back from -1":   forward,
		"Mask needs":            perImage(plain, images.Options{Mask: images.Dense}),
		"use fixation or image": perImage(full, images.Options{Average: "mean"}),
		"only to NewFixations":  perImage(full, images.Options{RequireHistory: true}),
		"unturned images":       perImage(full, images.Options{Orient: true}),
		"only one of":           perImage(append(small(t, source.Options{Orient: true}), full...), images.Options{}),
		"no dataset of images":  perImage(rewrite(t, names, nil), images.Options{}),
		"dataset is missing":    perImage(nil, images.Options{}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// rewrite stores rows that no conversion would make, with the maps of another dataset.
func rewrite(t testing.TB, rows *format.Batch, mapsOf *reader.Dataset) []*reader.Dataset {
	t.Helper()
	dir, opts, maps := t.TempDir(), writer.Options{Kind: "images"}, new(format.Batch)
	if mapsOf != nil {
		side, err := mapsOf.Side("centerbias")
		must(t, err)
		must(t, side.Slice(t.Context(), 0, side.Len(), maps))
		opts.Side = map[string]format.Schema{"centerbias": side.Schema()}
	}
	w, err := writer.Create(t.Context(), dir, rows.Schema(), opts)
	must(t, err)
	defer w.Abort()
	if must(t, w.Write(rows)); mapsOf != nil {
		must(t, w.WriteSide("centerbias", maps))
	}
	must(t, w.Commit())
	return open(t, dir)
}

// altered returns a dataset of the first row of ds, with one column filled by set.
func altered(t testing.TB, ds *reader.Dataset, column string, set func(*format.Column)) []*reader.Dataset {
	t.Helper()
	var row format.Batch
	must(t, ds.Row(t.Context(), 0, &row))
	row.Column(column).Truncate(0)
	set(row.Column(column))
	return rewrite(t, &row, ds)
}

func TestRowsThatContradictThemselves(t *testing.T) {
	for _, pixels := range []bool{false, true} {
		ds := small(t, source.Options{Pixels: pixels})[0]
		for column, set := range map[string]func(*format.Column){
			"height":           func(c *format.Column) { format.Append(c, int32(math.MaxInt32)) },
			"width":            (*format.Column).AppendNull,
			"x":                func(c *format.Column) { format.AppendList(c, []float64{0, 0, 0, 4}) },
			"y":                func(c *format.Column) { format.AppendList(c, []float64{0}) },
			"scanpath_lengths": func(c *format.Column) { format.AppendList(c, []int32{5, -1}) },
			"centerbias":       func(c *format.Column) { c.AppendText("lost") },
		} {
			datasets := altered(t, ds, column, set)
			perImage, err := images.New(t.Context(), datasets, sample.Options{}, images.Options{Mask: images.Dense})
			must(t, err)
			perFixation, err := images.NewFixations(t.Context(), datasets, sample.Options{}, images.Options{})
			must(t, err)
			for _, plan := range []*sample.Plan[images.Batch]{perImage, perFixation} {
				for _, err := range plan.Load(t.Context()) {
					if !errors.Is(err, format.ErrCorrupt) || !strings.Contains(err.Error(), "row 0 (a.png)") {
						t.Errorf("with a bad %s: %v", column, err)
					}
				}
			}
		}
	}
}

func TestExportConvertsBackToTheSameRows(t *testing.T) {
	const samples = "../../testdata/saliency/"
	first := dataset(t, source.Options{Fixations: samples + "fixations.csv", Centerbias: source.FitLOO}, samples+"stimuli")[0]
	dir := t.TempDir()
	must(t, export.Images(t.Context(), first, dir, export.ImagesOptions{Centerbias: true}))
	second := dataset(t, source.Options{Fixations: filepath.Join(dir, "fixations.csv"), Centerbias: filepath.Join(dir, "centerbias")}, dir)[0]
	var want, got format.Batch
	must(t, first.Slice(t.Context(), 0, first.Len(), &want))
	must(t, second.Slice(t.Context(), 0, second.Len(), &got))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if err := export.Images(t.Context(), second, dir, export.ImagesOptions{}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("exporting over files: %v", err)
	}
}

func TestExportStaysInItsFolder(t *testing.T) {
	ds, parent := small(t, source.Options{})[0], t.TempDir()
	for _, name := range []string{"../a.png", "x/../../a.png", filepath.Join(parent, "a.png"), ""} {
		bad := altered(t, ds, "name", func(c *format.Column) { c.AppendText(name) })[0]
		if err := export.Images(t.Context(), bad, filepath.Join(parent, "out"), export.ImagesOptions{Centerbias: true}); err == nil {
			t.Errorf("exported %q", name)
		}
	}
	if entries, err := os.ReadDir(parent); err != nil || len(entries) != 1 {
		t.Errorf("beside the output: %v, %v", entries, err)
	}
}
