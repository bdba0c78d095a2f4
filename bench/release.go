package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/sheaf/sheaf/reader"
)

// This file makes the last release a peer.

func init() { suites["release"] = releasedFiles }

const lastRelease = "ae980afb8a79b040c96d8101dd9dc6419f58a8a0"

// released returns the path of a program built from the last release: sheaf or takeloop.
func (s *session) released(program string) (string, error) {
	dir, err := s.cached("release-"+lastRelease[:7], func(dir string) error {
		const script = `set -eo pipefail
			mkdir "$1" "$2" && git archive "$0" | tar -x -C "$1"
			cp -r bench/takeloop bench/measure bench/workload "$1/bench"
			go build -C "$1" -o "$2" ./cmd/sheaf ./bench/takeloop`
		if _, err := s.output("bash", "-c", script, lastRelease, dir+"-source", dir); err != nil {
			return fmt.Errorf("building the last release, which a shallow clone may lack: %w", err)
		}
		return nil
	})
	return filepath.Join(dir, program), err
}

// releasedDataset converts a table with the last release.
func (s *session) releasedDataset(csv string, flags ...string) (string, error) {
	sheaf, err := s.released("sheaf")
	if err != nil {
		return "", err
	}
	return s.cached(filepath.Base(csv)+".release-"+lastRelease[:7], func(dir string) error {
		_, err := s.output(sheaf, append([]string{"convert", "csv", csv, "-o", dir}, flags...)...)
		return err
	})
}

// releasedTakes is the last release's side, on a dataset that it wrote.
func (s *session) releasedTakes(t takes, dir string) side {
	return side{"the last release", func() (result, error) {
		takeloop, err := s.released("takeloop")
		if err != nil {
			return result{}, err
		}
		rows, err := s.prepareTakes(t, dir)
		if err != nil {
			return result{}, err
		}
		defer os.Remove(rows)
		return runPeer(s.command(takeloop, dir, rows, strconv.Itoa(t.batch)))
	}}
}

// releasedFiles reads the table as the last release wrote it, and as this one does.
func releasedFiles(s *session) error {
	csv, err := s.tableCSV(s.rows)
	if err != nil {
		return err
	}
	old, err := s.releasedDataset(csv)
	if err != nil {
		return err
	}
	dir, err := s.table(balanced)
	if err != nil {
		return err
	}
	t := newTakes(100_000, s.rows, batchRows)
	r, err := s.race(s.releasedTakes(t, old), s.sheafTakes(t, old, reader.Options{}, 1),
		s.sheafTakes(t, dir, reader.Options{}, 1))
	if err != nil {
		return err
	}
	reportSpeed("Shuffled batches of the last release's `balanced` files", r[1], r[0])
	reportSpeed("Shuffled batches, `balanced`", r[2], r[0])
	return reportSizes("Size, `balanced`", dir, r[0].Name, old)
}
