package fastjpeg_test

import (
	"bytes"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/sheaf/sheaf/format/picture/internal/fastjpeg"
)

// distance returns the greatest difference between two images' samples.
func distance(a, b image.Image) (most int) {
	samples := func(img image.Image, x, y int) [3]byte {
		if m, ok := img.(*image.YCbCr); ok {
			c := m.YCbCrAt(x, y)
			return [3]byte{c.Y, c.Cb, c.Cr}
		}
		return [3]byte{img.(*image.Gray).GrayAt(x, y).Y}
	}
	for y := range a.Bounds().Dy() {
		for x := range a.Bounds().Dx() {
			p, q := samples(a, x, y), samples(b, x, y)
			for i := range p {
				most = max(most, int(p[i])-int(q[i]), int(q[i])-int(p[i]))
			}
		}
	}
	return most
}

func TestEqualsImageJPEGButForRounding(t *testing.T) {
	var d fastjpeg.Decoder // one for all, so that what a file leaves behind would show
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 200 {
		bounds := image.Rect(0, 0, 1+rng.IntN(50), 1+rng.IntN(50))
		color := image.NewRGBA(bounds)
		for j, contrast := 0, 1+rng.IntN(256); j < len(color.Pix); j++ {
			color.Pix[j] = byte(j/4%bounds.Dx()*i/20 + rng.IntN(contrast))
		}
		var src image.Image = color
		if i%3 == 0 {
			src = &image.Gray{Pix: color.Pix, Stride: bounds.Dx(), Rect: bounds}
		}
		var file bytes.Buffer
		if err := jpeg.Encode(&file, src, &jpeg.Options{Quality: 1 + rng.IntN(100)}); err != nil {
			t.Fatal(err)
		}
		got := d.Decode(file.Bytes(), bounds.Dy(), bounds.Dx())
		want, err := jpeg.Decode(&file)
		if err != nil || got == nil || got.Bounds() != bounds || distance(got, want) > 1 {
			t.Fatalf("image %d differs: %v", i, err)
		}
	}
}

// FuzzDecode checks that a decoder's samples do not depend on the file before.
func FuzzDecode(f *testing.F) {
	paths, err := filepath.Glob("../../testdata/*.jpg")
	if err != nil || len(paths) == 0 {
		f.Fatal("no seeds: ", err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	var used fastjpeg.Decoder
	f.Fuzz(func(t *testing.T, data []byte) {
		got, want := used.Decode(data, 11, 19), new(fastjpeg.Decoder).Decode(data, 11, 19)
		if (got == nil) != (want == nil) || got != nil && distance(got, want) > 0 {
			t.Fatal("a used decoder differs from a new one")
		}
	})
}
