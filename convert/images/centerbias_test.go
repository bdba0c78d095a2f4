package images_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/images"
	"github.com/sheaf/sheaf/format/npy"
	"github.com/sheaf/sheaf/internal/cast"
)

// mapOf returns the map of a row.
func (r *result) mapOf(t testing.TB, row int) []float32 {
	t.Helper()
	for i := range r.maps.Len() {
		if r.maps.Column("id").Text(i) == r.rows.Column("centerbias").Text(row) {
			return cast.Slice[float32](r.maps.Column("map").Bytes(i))
		}
	}
	t.Fatalf("row %d has no map", row)
	return nil
}

// expectDensity checks that a map is the log of weights, scaled to sum to 1.
func expectDensity(t testing.TB, got []float32, weights ...float64) {
	t.Helper()
	total := 0.0
	for _, w := range weights {
		total += w
	}
	near := func(v float32, w float64) bool {
		want := math.Log(w / total)
		return float64(v) == want || math.Abs(float64(v)-want) < 1e-5
	}
	if !slices.EqualFunc(got, weights, near) {
		t.Errorf("got %v, want the log of %v over %v", got, weights, total)
	}
}

func logsOf(height, width int, values ...float64) string {
	var logs []float32
	for _, v := range values {
		logs = append(logs, float32(math.Log(v)))
	}
	return string(npy.Append(nil, logs, height, width))
}

func TestEachMapIsStoredOnce(t *testing.T) {
	all := files{}
	for i := range 30 {
		all[fmt.Sprintf("in/%02d.png", i)] = blank(2+i%2, 3-i%2) // The two maps have the same bytes.
	}
	enter(t, all)
	r := run(t, images.Options{Centerbias: images.Uniform}, convert.Options{Workers: 4})
	if r.maps.Len() != 2 {
		t.Errorf("%d maps for two shapes", r.maps.Len())
	}
	expectDensity(t, r.mapOf(t, 29), 1, 1, 1, 1, 1, 1)
}

func TestTemplateIsResizedAsInScipy(t *testing.T) {
	ramp := make([]float64, 1024)
	for i := range ramp {
		ramp[i] = float64(i + 1)
	}
	enter(t, files{"in/a.png": blank(2, 3), "in/b.png": blank(1, 55), "t.npy": logsOf(1, 1024, ramp...)})
	r := run(t, images.Options{Centerbias: "t.npy"}, convert.Options{})
	expectDensity(t, r.mapOf(t, 0), 1, 513, 1024, 1, 513, 1024)
	// The middle is exactly between two cells, and float64 rounding puts it in the lower.
	wide := r.mapOf(t, 1)
	if source := math.Round(math.Exp(float64(wide[len(wide)/2]-wide[0]))) - 1; source != 511 {
		t.Errorf("the middle reads cell %v", source)
	}
}

func TestFolderOfMaps(t *testing.T) {
	same := logsOf(1, 3, 0.25, 0.75, 0)
	enter(t, files{
		"in/a.1.png": blank(1, 3), "in/a.2.png": blank(1, 3), "in/sub/b.png": blank(1, 3),
		"maps/a.1.npy": same, "maps/a.2.NPY": logsOf(1, 3, 0.5, 0.25, 0.25), "maps/sub/b.npy": same,
		"maps/._a.1.npy": "fork",
	})
	r := run(t, images.Options{Centerbias: "maps"}, convert.Options{})
	expectDensity(t, r.mapOf(t, 1), 2, 1, 1)
	if expectDensity(t, r.mapOf(t, 2), 1, 3, 0); r.maps.Len() != 2 {
		t.Errorf("%d maps are stored, of two that differ", r.maps.Len())
	}
}

func TestBadMapsAreNamed(t *testing.T) {
	for _, tt := range []struct {
		data, want string
		template   bool // whether it is also bad as a template
	}{
		{logsOf(2, 1, 0.5, 0.5), "the map is 2 high and 1 wide, but the image is 1 high and 2 wide; transpose", false},
		{logsOf(1, 2, 0.1, 0.1), "not a log density: its logsumexp is -1.609", false},
		{logsOf(1, 2, 1, -1), "NaN in row 0, column 1", true},
		{logsOf(1, 2, 0, 0), "density", true},
		{string(npy.Append(nil, []float32{0.5, 0.5}, 1, 2)), "probabilities", true},
		{string(npy.Append(nil, []float32{0, 0}, 1, 2, 1)), "two dimensions", true},
		{logsOf(1, 2, 0.5, 0.5)[:130], "cut short", true},
	} {
		t.Run(tt.want, func(t *testing.T) {
			enter(t, files{"in/a.png": blank(1, 2), "in/b.png": blank(1, 1), "in/c.png": blank(1, 1),
				"maps/a.npy": tt.data, "maps/b.npy": logsOf(1, 1, 1)})
			_, err := try(t, images.Options{Centerbias: "maps"}, convert.Options{})
			contains(t, err, "maps/a.npy: ", tt.want)
			r := run(t, images.Options{Centerbias: "maps"}, convert.Options{SkipErrors: true})
			r.expect(t, "name", "[b.png]")
			contains(t, r.rejects, tt.want, "maps holds no c.npy")
			if _, err := try(t, images.Options{Centerbias: "maps/a.npy"}, convert.Options{}); tt.template {
				contains(t, err, tt.want)
			} else {
				must(t, err)
			}
		})
	}
}

// bell returns a template of 8 by 12 whose weights, from about 0.02 to 1, have passed through scale.
func bell(scale func(float64) float64) (file string, weights []float64) {
	var values []float32
	for i := range 8 * 12 {
		y, x := (float64(i/12)-3.5)/2.5, (float64(i%12)-5.5)/3.8
		weights = append(weights, math.Exp(-x*x-y*y))
		values = append(values, float32(scale(weights[i])))
	}
	return string(npy.Append(nil, values, 8, 12)), weights
}

func TestWeightsAreNotTakenForLogs(t *testing.T) {
	for _, factor := range []float64{1e-6, 1, 3.15, 10, 100, 255, 65535} {
		file, weights := bell(func(w float64) float64 { return w * factor })
		enter(t, files{"in/a.png": blank(8, 12), "maps/a.npy": file})
		for _, source := range []string{"maps/a.npy", "maps"} {
			_, err := try(t, images.Options{Centerbias: source}, convert.Options{})
			contains(t, err, "probabilities", "CenterbiasScale=linear")
			r := run(t, images.Options{Centerbias: source, CenterbiasScale: "linear"}, convert.Options{})
			expectDensity(t, r.mapOf(t, 0), weights...)
		}
		// The same file as logs is another conversion.
		run(t, images.Options{Centerbias: "maps/a.npy", CenterbiasScale: "linear"}, convert.Options{})
		if run(t, images.Options{Centerbias: "maps/a.npy", CenterbiasScale: "log"}, convert.Options{}).NothingToDo {
			t.Error("the scale is not among the settings")
		}
	}
}

func TestLogsMayHaveAnyOffset(t *testing.T) {
	for offset, doubtful := range map[float64]bool{-20: false, 0: false, 2: false, 4.1: true, 10: true, 100: true} {
		file, weights := bell(func(w float64) float64 { return math.Log(w) + offset })
		enter(t, files{"in/a.png": blank(8, 12), "t.npy": file})
		r := run(t, images.Options{Centerbias: "t.npy"}, convert.Options{})
		expectDensity(t, r.mapOf(t, 0), weights...)
		if strings.Contains(r.notices, "taken as logs") != doubtful {
			t.Errorf("offset %v: the notices are %q", offset, r.notices)
		}
	}
	enter(t, files{"in/a.png": blank(1, 2), "zeros.npy": logsOf(1, 2, 1, 1), "logs.npy": logsOf(1, 2, 0.5, 0.5)})
	expectDensity(t, run(t, images.Options{Centerbias: "zeros.npy"}, convert.Options{}).mapOf(t, 0), 1, 1)
	_, err := try(t, images.Options{Centerbias: "logs.npy", CenterbiasScale: "linear"}, convert.Options{})
	contains(t, err, "cannot be negative")
}

func TestTemplateOfBytes(t *testing.T) {
	const header = "{'descr': '|u1', 'fortran_order': False, 'shape': (1, 3), }"
	enter(t, files{"in/a.png": blank(1, 3),
		"t.npy": fmt.Sprintf("\x93NUMPY\x01\x00%c\x00%s\x00\xff\x05", len(header), header)})
	_, err := try(t, images.Options{Centerbias: "t.npy"}, convert.Options{})
	contains(t, err, "from 0 to 255", "not logs")
	r := run(t, images.Options{Centerbias: "t.npy", CenterbiasScale: "linear"}, convert.Options{})
	expectDensity(t, r.mapOf(t, 0), 0, 255, 5)
}

func TestOtherKindsOfFileAreNamed(t *testing.T) {
	for content, want := range map[string][]string{
		"\x89HDF\r\n\x1a\n\x00\x00": {"this is an HDF5 file",
			"h5py and save"},
		"PK\x03\x04" + strings.Repeat("\x00", 22) + "\x05\x00\x00\x00a.npy":      {"(.npz)", "numpy.load and save"},
		"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n": {"Git LFS", "git lfs pull"},
	} {
		enter(t, files{"in/a.png": blank(1, 1), "data": content})
		for _, opts := range []images.Options{{Centerbias: "data"}, {Fixations: "data"}} {
			_, err := try(t, opts, convert.Options{})
			contains(t, err, want...)
		}
		files{"in/b.png": content}.write(t)
		_, err := try(t, images.Options{}, convert.Options{})
		contains(t, err, append(want, "in/b.png: ")...)
	}
}

// plainFit spreads each fixation, given as its row and column, by the definition of the blur.
func plainFit(height, width int, bandwidth, eps float64, cells ...[2]int) []float64 {
	spread := func(from, to, n int) (share float64) {
		sigma, total := bandwidth*float64(n), 0.0
		for radius, d := int(4*sigma+0.5), -int(4*sigma+0.5); d <= radius; d++ {
			weight, source := math.Exp(-float64(d*d)/(2*sigma*sigma)), to+d
			for source < 0 || source >= n {
				if source < 0 {
					source = -1 - source
				} else {
					source = 2*n - 1 - source
				}
			}
			if total += weight; source == from {
				share += weight
			}
		}
		return share / total
	}
	weights := make([]float64, height*width)
	for i := range weights {
		weights[i] = eps / float64(len(weights))
		for _, c := range cells {
			weights[i] += (1 - eps) * spread(c[0], i/width, height) * spread(c[1], i%width, width)
		}
	}
	return weights
}

func TestFitEqualsItsDefinition(t *testing.T) {
	enter(t, files{
		"in/a.png": blank(9, 14), "in/b.png": blank(20, 10), "in/c.png": blank(9, 14), "in/cut.png": blank(9, 14)[:50],
		"f.csv": "image,x,y\na,0.5,0.5\na,13.9,4.5\na,13.9,4.5\nb,5.5,19.9\nb,50,1\ncut,7,7\n",
	})
	ofA, ofB := [][2]int{{0, 0}, {4, 13}, {4, 13}}, [2]int{8, 7} // in a grid of 9 by 14
	for _, bandwidth := range []float64{0.02, 0.1, 0.9} {
		opts := images.Options{Fixations: "f.csv", Centerbias: images.Fit, Bandwidth: bandwidth}
		all := plainFit(9, 14, bandwidth, images.DefaultEps, append(ofA, ofB)...)
		expectDensity(t, run(t, opts, convert.Options{SkipErrors: true}).mapOf(t, 0), all...)

		opts.Centerbias = images.FitLOO
		r := run(t, opts, convert.Options{SkipErrors: true})
		expectDensity(t, r.mapOf(t, 0), plainFit(9, 14, bandwidth, images.DefaultEps, ofB)...)
		expectDensity(t, r.mapOf(t, 1),
			plainFit(20, 10, bandwidth, images.DefaultEps, [2]int{1, 0}, [2]int{10, 9}, [2]int{10, 9})...)
		expectDensity(t, r.mapOf(t, 2), all...)
	}
}
