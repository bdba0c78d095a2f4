package workload

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/sheaf/sheaf/format/npy"
)

// The size of the image workload's photographs, which is that of most in MIT1003.
const (
	ImageHeight = 768
	ImageWidth  = 1024
)

// Saliency makes a folder with n JPEGs in stimuli/, about as many bytes each as
// a photograph, fixations.csv with 105 fixations an image, and template.npy.
func Saliency(dir string, n int, seed uint64) error {
	rng := rand.New(rand.NewPCG(seed, 2))
	if err := os.MkdirAll(filepath.Join(dir, "stimuli"), 0o777); err != nil {
		return err
	}
	table := []byte("image,subject,x,y\n")
	for i := range n {
		var file bytes.Buffer
		if err := jpeg.Encode(&file, clouds(rng), &jpeg.Options{Quality: 90}); err != nil {
			return err
		}
		name := fmt.Sprintf("%05d.jpg", i)
		if err := os.WriteFile(filepath.Join(dir, "stimuli", name), file.Bytes(), 0o666); err != nil {
			return err
		}
		for j := range 105 {
			table = fmt.Appendf(table, "%s,%d,%.1f,%.1f\n", name, j/7, (ImageWidth-1)*rng.Float64(), (ImageHeight-1)*rng.Float64())
		}
	}
	const side = 1024
	template := make([]float32, side*side)
	for i := range template {
		x, y := float32(i%side)/side-0.5, float32(i/side)/side-0.5
		template[i] = -10*x*x - 14*y*y
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "fixations.csv"), table, 0o666),
		os.WriteFile(filepath.Join(dir, "template.npy"), npy.Append(nil, template, side, side), 0o666))
}

// clouds returns an image with detail at every scale, and less of it at finer ones.
func clouds(rng *rand.Rand) *image.YCbCr {
	img := image.NewYCbCr(image.Rect(0, 0, ImageWidth, ImageHeight), image.YCbCrSubsampleRatio420)
	fractal(img.Y, img.YStride, 70, rng)
	fractal(img.Cb, img.CStride, 20, rng)
	fractal(img.Cr, img.CStride, 20, rng)
	return img
}

// fractal fills a plane by doubling a coarse one again and again, with noise
// that starts at the given strength.
func fractal(plane []byte, width int, strength float64, rng *rand.Rand) {
	height := len(plane) / width
	values := make([]float64, len(plane))
	for step := 128; step >= 1; step, strength = step/2, strength*0.7 {
		for y := 0; y < height; y += step {
			for x := 0; x < width; x += step {
				if (x|y)&step == 0 && step < 128 {
					continue // A coarser step has set it.
				}
				x0, y0 := x&^step, y&^step
				x1, y1 := (2*x-x0)%width, (2*y-y0)%height
				around := values[y0*width+x0] + values[y0*width+x1] + values[y1*width+x0] + values[y1*width+x1]
				values[y*width+x] = around/4 + strength*(2*rng.Float64()-1)
			}
		}
	}
	for i, v := range values {
		plane[i] = byte(min(max(128+v, 0), 255))
	}
}
