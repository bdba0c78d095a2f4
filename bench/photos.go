package main

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/sheaf/sheaf/format/picture"
)

func init() { suites["photos"] = photosSuite }

// photoRounds is how many times a run decodes each photograph.
const photoRounds = 10

// photosSuite decodes real JPEG photographs on one core, beside Pillow.
func photosSuite(s *session) error {
	realData := os.Getenv("SHEAF_REAL_DATA")
	if realData == "" {
		report("Decode a real photograph", "needs SHEAF_REAL_DATA", "", "")
		return nil
	}
	realData, err := filepath.Abs(realData)
	if err != nil {
		return err
	}
	for _, set := range []struct {
		work    string
		folders []string
	}{
		{"Decode a real photograph of 800×600, one core", []string{"saliency/stimuli"}},
		{"Decode a real photograph of up to 1800×1200, one core", []string{"images/photos", "images/exif"}},
	} {
		paths, err := findPhotos(realData, set.folders...)
		if err != nil {
			return err
		}
		if err := comparePhotos(s, set.work, paths); err != nil {
			return err
		}
		copies := filepath.Join(s.scratch, "progressive", set.folders[0])
		if _, err := s.python(toolsEnv, "pillow_jpeg.py", append([]string{"progressive", copies},
			paths...)...); err != nil {
			return err
		}
		if paths, err = findPhotos(copies, "."); err != nil {
			return err
		}
		if err := comparePhotos(s, "The same as a progressive JPEG", paths); err != nil {
			return err
		}
	}
	return nil
}

// findPhotos returns the paths of the JPEGs in some folders of root.
func findPhotos(root string, folders ...string) (paths []string, err error) {
	for _, folder := range folders {
		dir := filepath.Join(root, folder)
		found, err := filepath.Glob(filepath.Join(dir, "*.jpg"))
		if err != nil || len(found) == 0 {
			return nil, fmt.Errorf("no JPEG files in %s", dir)
		}
		paths = append(paths, found...)
	}
	return paths, nil
}

func comparePhotos(s *session, work string, paths []string) error {
	args := append([]string{"decode", strconv.Itoa(photoRounds)}, paths...)
	return s.compare(work,
		side{"Sheaf", func() (result, error) { return decodePhotos(paths) }},
		side{"Pillow", func() (result, error) { return s.python(toolsEnv, "pillow_jpeg.py", args...) }})
}

// decodePhotos times the decode of some JPEGs, after a pass that takes their digest.
func decodePhotos(paths []string) (_ result, err error) {
	var pixels []byte
	decode := func(data []byte) error {
		h, err := picture.ParseHeader(data)
		if err != nil {
			return err
		}
		pixels = slices.Grow(pixels[:0], 3*h.Height*h.Width)[:3*h.Height*h.Width]
		return picture.Decode(pixels, data)
	}
	files, digest := make([][]byte, len(paths)), uint32(0)
	for i, path := range paths {
		if files[i], err = os.ReadFile(path); err != nil {
			return result{}, err
		}
		if err := decode(files[i]); err != nil {
			return result{}, fmt.Errorf("%s: %w", path, err)
		}
		digest = crc32.Update(digest, crc32.IEEETable, pixels)
	}
	start := time.Now()
	for _, data := range slices.Repeat(files, photoRounds) {
		if err := decode(data); err != nil {
			return result{}, err
		}
	}
	return result{Seconds: each(start, photoRounds*len(files)), Digest: fmt.Sprint(digest)}, nil
}
