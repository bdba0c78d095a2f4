package main

import (
	"fmt"
	"strconv"
)

func init() { suites["python"] = pythonReads }

// pythonReads compares the Python package with Hugging Face datasets on its mapped Arrow files.
func pythonReads(s *session) error {
	dir, err := s.table(balanced)
	if err != nil {
		return err
	}
	saved, err := s.cached(fmt.Sprintf("table-%d.datasets", s.rows), func(path string) error {
		_, err := s.python(torchEnv, "loaders.py", "prepare", dir, path)
		return err
	})
	if err != nil {
		return err
	}
	for _, c := range []struct {
		work, how string
		rows      int
	}{
		{"Shuffled batches as NumPy arrays, through `Loader`", "batches", 2000 * batchRows},
		{"`DataLoader` over `Dataset`", "dataloader", 500 * batchRows},
		{"`ds[i]`", "items", 100 * batchRows},
	} {
		of := func(name, path string) side {
			return side{name, func() (result, error) {
				if err := s.prepareCache(takes{}, path); err != nil {
					return result{}, err
				}
				rows := strconv.Itoa(min(c.rows, s.rows/2))
				return s.python(torchEnv, "loaders.py", c.how, name, path, rows, s.sheaf, dir)
			}}
		}
		if err := s.compare(c.work, of("Sheaf", dir), of("datasets", saved)); err != nil {
			return err
		}
	}
	return reportSizes("Size, `balanced`", dir, "datasets", saved)
}
