package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/sheaf/sheaf/bench/measure"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
)

// This file runs the peers that keep a table in files of their own.

// A store is a peer's way of keeping a table. Its kind is the name that the
// peer's script has for it.
type store struct{ kind, title, env string }

var (
	// currentLances are the file versions of the current Lance, and lances adds those of 0.38.
	currentLances = []store{
		{"2.0", "Lance 13 (2.0)", lanceDBEnv}, {"2.1", "Lance 13 (2.1)", lanceDBEnv}, {"2.2", "Lance 13 (2.2)",
			lanceDBEnv},
	}
	lances = append([]store{
		{"lance2.0", "Lance 0.38 (2.0)", lanceEnv}, {"lance2.1", "Lance 0.38 (2.1)", lanceEnv},
	}, currentLances...)
	lmdbStore    = store{"lmdb", "LMDB", toolsEnv}
	pyarrowStore = store{"arrow", "pyarrow", toolsEnv}
)

// stored returns the path of a peer's copy of a CSV file or a dataset.
func (s *session) stored(in store, source string) (string, error) {
	return s.cached(filepath.Base(source)+"."+in.kind, func(path string) error {
		if in.env != lanceDBEnv {
			_, err := s.python(in.env, "tables.py", "prepare", in.kind, source, path)
			return err
		}
		table, err := s.stored(pyarrowStore, source)
		if err == nil {
			_, err = s.script(in.env, "node", "lance.js", "prepare", in.kind, table, path)
		}
		return err
	})
}

// peersTakes returns the side of each store, on its copy of source.
func (s *session) peersTakes(t takes, source string, callers int, stores []store) (sides []side) {
	for _, in := range stores {
		sides = append(sides, side{in.title, func() (result, error) { return s.peerTakes(t, in, source, callers) }})
	}
	return sides
}

func (s *session) peerTakes(t takes, in store, source string, callers int) (r result, err error) {
	path, err := s.stored(in, source)
	if err != nil {
		return r, err
	}
	rows, err := s.prepareTakes(t, path)
	if err != nil {
		return r, err
	}
	defer os.Remove(rows)
	cache := map[bool]string{false: "warm", true: "cold"}[t.cold]
	args := []string{"take", in.kind, path, rows, strconv.Itoa(t.batch), strconv.Itoa(callers), cache}
	if in.env != lanceDBEnv {
		return s.python(in.env, "tables.py", args...)
	}
	checked := filepath.Join(s.scratch, "checked.arrow")
	if r, err = s.script(in.env, "node", "lance.js", append(args, checked)...); err != nil {
		return r, err
	}
	values, err := s.withDataset(checked, reader.Options{}, func(ds *reader.Dataset) (result, error) {
		var all format.Batch
		err := ds.Slice(s.ctx, 0, ds.Len(), &all)
		return result{Digest: measure.Digest(&all)}, err
	})
	r.Digest = values.Digest
	return r, err
}

// reportSmallest reports the size of a dataset beside the smallest of the stores' copies of source.
func (s *session) reportSmallest(work, dir, source string, stores []store) error {
	var title, smallest string
	var least int64
	for _, in := range stores {
		path, err := s.stored(in, source)
		if err != nil {
			return err
		}
		size, err := diskSize(path)
		if err != nil {
			return fmt.Errorf("%s: %w", in.title, err)
		}
		if title == "" || size < least {
			title, smallest, least = in.title, path, size
		}
	}
	return reportSizes(work, dir, title, smallest)
}
