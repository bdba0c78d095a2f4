package fastjpeg

import (
	"bytes"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/sheaf/sheaf/format/picture/internal/ycbcr"
)

// decode returns a file's pixels, or nil if d declines it or they are many.
func decode(d *Decoder, data []byte) []byte {
	height, width, ok := Size(data)
	if !ok || height > 1<<16/width {
		return nil
	}
	if pixels := make([]byte, 3*height*width); d.Decode(pixels, data, height, width) {
		return pixels
	}
	return nil
}

// samples returns baseline and progressive files of every kind that a Decoder takes.
func samples(t testing.TB) (files [][]byte) {
	t.Helper()
	paths, err := filepath.Glob("../../testdata/variants/*.jpg")
	if err != nil || len(paths) == 0 {
		t.Fatal("no samples: ", err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, data)
	}
	return files
}

// pixelsOf lays out what image/jpeg has decoded as Decode does.
func pixelsOf(img image.Image) []byte {
	height, width := img.Bounds().Dy(), img.Bounds().Dx()
	pixels := make([]byte, 3*height*width)
	for y := range height {
		r, g, b := pixels[y*width:][:width], pixels[(height+y)*width:], pixels[(2*height+y)*width:]
		switch m := img.(type) {
		case *image.YCbCr:
			ycbcr.From(m).JPEGRow(r, g, b, y)
		case *image.Gray:
			copy(r, m.Pix[y*m.Stride:])
			copy(g, r)
			copy(b, r)
		}
	}
	return pixels
}

func TestEqualsImageJPEGButForRounding(t *testing.T) {
	var d Decoder // one for all, so that what a file leaves behind would show
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 200 {
		bounds := image.Rect(0, 0, 1+rng.IntN(100), 1+rng.IntN(50))
		color := image.NewRGBA(bounds)
		for j, contrast := 0, 1+rng.IntN(256); j < len(color.Pix); j++ {
			color.Pix[j] = byte(j/4%bounds.Dx()*i/20 + rng.IntN(contrast))
		}
		var src image.Image = color
		tolerance := 3 // a level of luma and one of chroma
		if i%3 == 0 {
			src, tolerance = &image.Gray{Pix: color.Pix, Stride: bounds.Dx(), Rect: bounds}, 1
		}
		var file bytes.Buffer
		if err := jpeg.Encode(&file, src, &jpeg.Options{Quality: 1 + rng.IntN(100)}); err != nil {
			t.Fatal(err)
		}
		got := decode(&d, file.Bytes())
		img, err := jpeg.Decode(&file)
		if err != nil || len(got) != 3*bounds.Dx()*bounds.Dy() {
			t.Fatalf("image %d is declined: %v", i, err)
		}
		for j, want := range pixelsOf(img) {
			if max(got[j], want)-min(got[j], want) > byte(tolerance) {
				t.Fatalf("image %d: byte %d is %d, want %d", i, j, got[j], want)
			}
		}
	}
}

func TestUsualFilesAreTakenWithoutAllocating(t *testing.T) {
	var d Decoder
	for i, data := range samples(t) {
		pixels := decode(&d, data)
		if pixels == nil {
			t.Fatalf("sample %d is declined", i)
		}
		height, width, _ := Size(data)
		if n := testing.AllocsPerRun(3, func() { d.Decode(pixels, data, height, width) }); n > 0 {
			t.Errorf("sample %d: %v allocations", i, n)
		}
	}
}

func TestASmallFileCannotClaimMuchMemory(t *testing.T) {
	for i, data := range samples(t) {
		frame := max(bytes.Index(data, []byte{0xff, markerBaseline}), bytes.Index(data, []byte{0xff, markerProgressive}))
		copy(data[frame+5:], "\xff\xff\xff\xff")
		if d := new(Decoder); d.Decode(nil, data, 0xffff, 0xffff) || d.height != 0xffff || cap(d.blocks) > 0 {
			t.Errorf("sample %d took %d blocks", i, cap(d.blocks))
		}
	}
}

// FuzzDecode checks that pixels do not depend on the file before, and that Size agrees with image/jpeg.
func FuzzDecode(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	var used Decoder
	f.Fuzz(func(t *testing.T, data []byte) {
		if !bytes.Equal(decode(&used, data), decode(new(Decoder), data)) {
			t.Fatal("a used decoder differs from a new one")
		}
		if height, width, ok := Size(data); ok {
			if c, err := jpeg.DecodeConfig(bytes.NewReader(data)); err != nil || c.Height != height || c.Width != width {
				t.Fatalf("Size is %d by %d, and image/jpeg says %+v, %v", width, height, c, err)
			}
		}
	})
}
