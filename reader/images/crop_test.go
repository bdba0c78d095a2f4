package images_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/files"
	source "github.com/sheaf/sheaf/convert/images"
	"github.com/sheaf/sheaf/format/npy"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/images"
	"github.com/sheaf/sheaf/reader/sample"
)

// marked returns a folder of black images that each have one white pixel. Their maps
// peak there, and their two fixations lie there, the first as history only.
func marked(t *testing.T) string {
	all, table := map[string]string{}, "image,history_only,x,y,t\n"
	for i := range 24 {
		height, width := 40+i*7%50, 40+i*13%70
		y, x := 3+i*11%(height-6), 3+i*17%(width-6)
		img, weights := image.NewGray(image.Rect(0, 0, width, height)), slices.Repeat([]float32{1e-6}, height*width)
		img.SetGray(x, y, color.Gray{255})
		weights[y*width+x] = 1
		var file bytes.Buffer
		must(t, png.Encode(&file, img))
		all[fmt.Sprint("in/", i, ".png")], all[fmt.Sprint("maps/", i, ".npy")] = file.String(), string(npy.Append(nil, weights, height, width))
		table += fmt.Sprintf("%d,1,%d.5,%d.5,0.25\n%[1]d,0,%[2]d.5,%[3]d.5,0.75\n", i, x, y)
	}
	all["f.csv"] = table
	return ct.Folder(t, all)
}

func TestImageMapAndFixationsAgreeAfterEachTransform(t *testing.T) {
	dir := marked(t)
	sets := dataset(t, source.Options{Fixations: filepath.Join(dir, "f.csv"), Centerbias: filepath.Join(dir, "maps"), CenterbiasScale: "linear"}, filepath.Join(dir, "in"))
	for _, opts := range []images.Options{
		{Flip: 0.5}, {Size: images.Shape{Height: 24, Width: 30}}, {Size: images.Shape{Height: 150, Width: 120}, Crop: images.Random, Flip: 0.5},
		{Area: images.Shape{Height: 32, Width: 32}, Step: 8, Crop: images.Random, Flip: 1}, {Size: images.Shape{Height: 7, Width: 30}, Crop: images.Random},
	} {
		opts.Mask = images.Dense
		kept := map[bool]int{}
		for byFixation, plan := range map[bool]*sample.Plan[images.Batch]{
			false: ct.Must(images.New(t.Context(), sets, sample.Options{BatchSize: 5}, opts)),
			true:  ct.Must(images.NewFixations(t.Context(), sets, sample.Options{BatchSize: 5}, opts)),
		} {
			for b, err := range plan.Load(t.Context()) {
				size := ct.Must(b, err).Height * b.Width
				for i := range b.Len() {
					red, density, mask := b.Pixels[3*i*size:][:size], b.Centerbias[i*size:][:size], b.Mask[i*size:][:size]
					total := 0.0
					for _, v := range density {
						total += math.Exp(float64(v))
					}
					if math.Abs(total-1) > 1e-4 || float64(slices.Max(mask)) != b.Weights[i] {
						t.Fatalf("%+v: %s has a map of mass %v, the weight %v and a mask up to %d", opts, b.Names[i], total, b.Weights[i], slices.Max(mask))
					}
					if b.Weights[i] == 0 {
						continue
					}
					kept[byFixation]++
					x, y := b.X[b.Offsets[i]], b.Y[b.Offsets[i]]
					at := int(y)*b.Width + int(x)
					if red[at] == 0 || red[at] < slices.Max(red)-2 || density[at] < slices.Max(density)-0.01 || mask[at] != 1 {
						t.Errorf("%+v: %s has %d of %d and %v of %v under its fixation", opts, b.Names[i], red[at], slices.Max(red), density[at], slices.Max(density))
					}
					if byFixation && (int32(b.XHist[2*i]) != x || int32(b.YHist[2*i]) != y || b.Histories[0][2*i] != 0.25 || b.Attributes.Column("t").Float(i) != 0.75) {
						t.Errorf("%+v: the fixation at %d, %d has the history %v, %v at time %v", opts, x, y, b.XHist[2*i], b.YHist[2*i], b.Histories[0][2*i])
					}
				}
			}
		}
		if min(kept[false], kept[true]) < 3 || max(kept[false], kept[true]) > 24 {
			t.Errorf("%+v keeps %v fixations", opts, kept)
		}
	}
}

func TestAnyDatasetOfFilesGivesTheSameCropsOnAnyRank(t *testing.T) {
	in := filepath.Join(marked(t), "in")
	own, plain := dataset(t, source.Options{}, in), []*reader.Dataset{ct.Run(t, files.New([]string{in}, files.Options{}), convert.Options{}).Dataset}
	for _, opts := range []images.Options{{}, {Area: images.Shape{Height: 40, Width: 40}, Step: 8, Crop: images.Random, Flip: 0.5}} {
		want := map[int64]string{}
		for b, err := range ct.Must(images.New(t.Context(), own, sample.Options{BatchSize: 3}, opts)).Load(t.Context()) {
			want[ct.Must(b, err).Number] = fmt.Sprint(b.Names, b.Width, string(b.Pixels))
		}
		for rank := range 3 {
			for b, err := range ct.Must(images.New(t.Context(), plain, sample.Options{BatchSize: 3, Rank: rank, World: 3, Tail: sample.Keep}, opts)).Load(t.Context()) {
				if fmt.Sprint(ct.Must(b, err).Names, b.Width, string(b.Pixels)) != want[b.Number] || b.Other.Column("size").Len() != b.Len() {
					t.Errorf("%+v: batch %d differs", opts, b.Number)
				}
				delete(want, b.Number)
			}
		}
		if len(want) > 0 {
			t.Errorf("%+v: %d batches are missing", opts, len(want))
		}
	}
}

func TestAreaGivesTheNearestAspect(t *testing.T) {
	ds := dataset(t, source.Options{}, filepath.Join(marked(t), "in"))[0]
	want := map[images.Shape]int64{}
	widths := ct.Values(t, ds, "width")
	for i, height := range ct.Values(t, ds, "height") {
		best, least := images.Shape{}, math.Inf(1)
		for h := 400; h > 0; h -= 16 {
			for w := 16; w <= 400; w += 16 {
				off := math.Abs(math.Log(float64(w) / float64(h) * float64(height.(int64)) / float64(widths[i].(int64))))
				if h*w <= 96*96 && 4*h*w >= 3*96*96 && off < least-1e-12 {
					best, least = images.Shape{Height: h, Width: w}, off
				}
			}
		}
		want[best]++
	}
	got := ct.Must(images.Buckets(t.Context(), ds, images.Options{Area: images.Shape{Height: 96, Width: 96}, Step: 16}))
	if len(got) != len(want) || slices.ContainsFunc(got, func(b images.Bucket) bool { return want[b.Shape] != b.Images }) {
		t.Errorf("got %+v, want %v", got, want)
	}
}

func TestSplitOfAFitGetsANotice(t *testing.T) {
	dir := marked(t)
	for _, folds := range []int{0, 3} {
		from := source.New([]string{filepath.Join(dir, "in")}, source.Options{Fixations: filepath.Join(dir, "f.csv"), Centerbias: source.Fit})
		var said string
		sets := []*reader.Dataset{ct.Run(t, from, convert.Options{Folds: folds}).Dataset}
		ct.Must(images.New(t.Context(), sets, sample.Options{Split: sample.Val, ValFraction: 0.5}, images.Options{Notice: func(text string) { said += text }}))
		if strings.Contains(said, "both sides") != (folds == 0) {
			t.Errorf("with %d folds it says %q", folds, said)
		}
	}
}
