package main

import (
	"os"
	"time"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/images"
	"github.com/sheaf/sheaf/reader/sample"
)

func init() { suites["crops"] = randomCrops }

// randomCrops scales real photographs to 224 pixels, then crops and flips them, on all cores.
func randomCrops(s *session) error {
	realData := os.Getenv("SHEAF_REAL_DATA")
	if realData == "" {
		report("Random crops", "needs SHEAF_REAL_DATA", "", "")
		return nil
	}
	folder, err := s.cached("crops", func(path string) error {
		photos, err := findPhotos(realData, "saliency/stimuli")
		if err == nil {
			_, err = s.python(torchEnv, "crops.py", append([]string{"prepare", path}, photos...)...)
		}
		return err
	})
	if err != nil {
		return err
	}
	dir, _, err := s.convertKind("images", folder, "--labels=folders")
	if err != nil {
		return err
	}
	load := func(ds *reader.Dataset) (r result, _ error) {
		opts := images.Options{Size: images.Shape{Height: 224, Width: 224}, Crop: images.Random, Flip: 0.5}
		for epoch := range 2 {
			start := time.Now()
			plan, err := images.New(s.ctx, []*reader.Dataset{ds}, sample.Options{BatchSize: 64, Epoch: epoch}, opts)
			if err != nil {
				return r, err
			}
			for _, err := range plan.Load(s.ctx) {
				if err != nil {
					return r, err
				}
			}
			r.Seconds = each(start, int(ds.Len()))
		}
		return r, nil
	}
	return s.compare("A JPEG of about 500×375 to a random crop of 224×224",
		side{"Sheaf", func() (result, error) { return s.withDataset(dir, reader.Options{}, load) }},
		side{"DataLoader with Pillow", func() (result, error) {
			return s.python(torchEnv, "crops.py", "load",
				folder)
		}})
}
