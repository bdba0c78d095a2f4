package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sheaf/sheaf/bench/measure"
	"github.com/sheaf/sheaf/bench/workload"
	"github.com/sheaf/sheaf/reader"
)

func init() { suites["jsonl"] = jsonLines }

// prose returns lines of real prose, or without real data those of Go's source, and a name for them.
func (s *session) prose() (name string, lines [][]byte, err error) {
	name, read := "go-source", s.goSource
	if realData := os.Getenv("SHEAF_REAL_DATA"); realData != "" {
		name, read = "prose", func() ([]byte, error) {
			return os.ReadFile(filepath.Join(realData, "text/moby-dick.txt"))
		}
	}
	_, lines, err = s.textCSV(name, read)
	return name, lines, err
}

func (s *session) chats(rows int) (string, error) {
	name, lines, err := s.prose()
	if err != nil {
		return "", err
	}
	return s.cached(fmt.Sprintf("chats-%s-%d.jsonl", name, rows), func(path string) error {
		f, err := os.Create(path)
		if err != nil {
			return err
		}
		return errors.Join(workload.Chats(f, lines, rows, 1), f.Close())
	})
}

// jsonLines converts chats, and reads them back at random.
func jsonLines(s *session) error {
	rows := s.rows/10 + 1
	chats, err := s.chats(rows)
	if err != nil {
		return err
	}
	// The peers' copies are kept under this name, so it must tell the workloads apart.
	dir := filepath.Join(s.scratch, filepath.Base(chats)+".sheaf")
	defer os.RemoveAll(dir)
	sides := []side{{"Sheaf", func() (result, error) { return s.convertTable(chats, dir, string(compact)) }}}
	written := []string{dir}
	for _, tool := range []string{"polars", "DuckDB", "pyarrow"} {
		sides, written = append(sides, s.peerConversion(tool, "1", chats)), append(written, s.peerFile(tool))
	}
	r, err := s.race(sides...)
	if err == nil {
		err = s.checkSameRows(written)
	}
	if err != nil {
		return err
	}
	fastest := slices.MinFunc(r[1:], bySeconds)
	reportSpeed("Chats in JSON Lines to `compact`", r[0], fastest)
	reportSize("The same, size", r[0].DiskBytes, fastest.Name, fastest.DiskBytes)
	reportMemory("The same, peak memory", r[0].PeakBytes, fastest.Name, fastest.PeakBytes)

	tenth, err := s.chats(rows / 10)
	if err != nil {
		return err
	}
	small, err := s.convertTable(tenth, dir, string(compact))
	if err != nil {
		return err
	}
	reportMemory("The same, peak memory", r[0].PeakBytes, "a tenth of the rows", small.PeakBytes)
	if _, err := s.convertTable(chats, dir); err != nil {
		return err
	}
	if err := s.compareTakes("Shuffled batches of chats", newTakes(30_000, rows, batchRows), 1, dir, dir,
		currentLances...); err != nil {
		return err
	}
	return s.reportSmallest("Size of chats, `balanced`", dir, dir, currentLances)
}

// checkSameRows checks that some rows of the datasets or files have the same values.
func (s *session) checkSameRows(paths []string) error {
	var sides []side
	for _, path := range paths {
		sides = append(sides, side{path, func() (result, error) {
			return s.withDataset(path, reader.Options{}, func(ds *reader.Dataset) (r result, err error) {
				r.Digest, err = measure.Takes{Rows: workload.Rows(1000, ds.Len(), 1)}.Digest(s.ctx, ds)
				return r, err
			})
		}})
	}
	once := *s
	once.runs = 1
	_, err := once.race(sides...)
	return err
}
