package main

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/sheaf/sheaf/bench/workload"
	"github.com/sheaf/sheaf/internal/humanize"
)

func init() { suites["images"] = imagesSuite }

// imageCount makes the decoded pixels, and the peer's maps, too large for a CPU's cache.
const imageCount = 64

// imagesSuite reads 1024×768 JPEGs with a centerbias, on all cores.
func imagesSuite(s *session) error {
	source, err := s.cached("saliency", func(dir string) error { return workload.Saliency(dir, imageCount, 1) })
	if err != nil {
		return err
	}
	lmdb, err := s.cached("saliency.lmdb", func(path string) error {
		_, err := s.python(toolsEnv, "lmdb_images.py", "build", source, path)
		return err
	})
	if err != nil {
		return err
	}
	at := func(name string) string { return filepath.Join(s.scratch, name) }
	convert := []string{
		s.sheaf, "convert", "images", filepath.Join(source, "stimuli"),
		"--fixations", filepath.Join(source, "fixations.csv"), "--centerbias", filepath.Join(source, "template.npy"),
	}
	for _, line := range [][]string{
		{"go", "build", "-o", at("loop"), "./bench/imagesloop"},
		{"go", "build", "-tags", "libjpeg", "-o", at("loop-libjpeg"), "./bench/imagesloop"},
		slices.Concat(convert, []string{"-o", at("jpegs")}),
		slices.Concat(convert, []string{"-o", at("pixels"), "--pixels"}),
	} {
		if _, err := s.output(line[0], line[1:]...); err != nil {
			return err
		}
	}

	loop := func(name, program, dataset, view string, items int) side {
		return side{name, func() (r result, err error) {
			if err := warm(at(dataset)); err != nil {
				return r, err
			}
			out, err := s.output(at(program), at(dataset), view, strconv.Itoa(items))
			if err == nil {
				err = json.Unmarshal(out, &r)
			}
			return r, err
		}}
	}
	results, err := s.race(
		side{"LMDB + pickle + Pillow", func() (result, error) {
			return s.python(toolsEnv, "lmdb_images.py", "read", lmdb, "256")
		}},
		loop("An image and its centerbias, default build", "loop", "jpegs", "images", 512),
		loop("The same, built with `libjpeg`", "loop-libjpeg", "jpegs", "images", 512),
		loop("The same, converted with `--pixels`", "loop", "pixels", "images", 2048),
		loop("A fixation, default build, images cached", "loop", "jpegs", "fixations", 4096),
	)
	if err != nil {
		return err
	}
	for _, ours := range results[1:] {
		reportSpeed(ours.Name, ours, results[0])
	}

	ours, oursErr := diskSize(at("jpegs"))
	theirs, theirsErr := diskSize(lmdb)
	if err := errors.Join(oursErr, theirsErr); err != nil {
		return err
	}
	report("Size of "+strconv.Itoa(imageCount)+" images with their centerbias", humanize.Size(ours),
		"LMDB "+humanize.Size(theirs), ratio(float64(theirs)/float64(ours))+" as small")
	return nil
}
