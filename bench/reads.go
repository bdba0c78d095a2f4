package main

import (
	"fmt"
	"io"
	"runtime"
	"strconv"
	"time"

	"github.com/sheaf/sheaf/bench/measure"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
)

func init() {
	suites["reads"] = randomReads
	suites["scans"] = scans
	suites["stream"] = stream
}

const batchRows = 256

func randomReads(s *session) error {
	csv, err := s.tableCSV(s.rows)
	if err != nil {
		return err
	}
	oneAndAll := []int{1, runtime.NumCPU()}
	for _, c := range []struct {
		work    string
		layout  layout
		takes   takes
		callers []int
		peers   []store
	}{
		{"Shuffled batches, `balanced`", balanced, newTakes(50_000, s.rows, batchRows), oneAndAll, lances},
		{"One row at a time, `balanced`", balanced, newTakes(2_000, s.rows, 1), []int{1}, lances},
		{"Shuffled batches, `fast`", fast, newTakes(1_000_000, s.rows, batchRows), oneAndAll, []store{lmdbStore}},
		{"Shuffled batches, Arrow shards",
			arrow, newTakes(2_000_000, s.rows, batchRows), oneAndAll, []store{pyarrowStore}},
	} {
		dir, err := s.table(c.layout)
		if err != nil {
			return err
		}
		for _, callers := range c.callers {
			if err := s.compareTakes(c.work, c.takes, callers, dir, csv, c.peers...); err != nil {
				return err
			}
		}
	}
	return s.reportSmallest("Size, `balanced`", s.tableDir(balanced), csv, lances)
}

func reportSizes(work, dir, peer, peerPath string) error {
	ours, err := diskSize(dir)
	if err != nil {
		return err
	}
	theirs, err := diskSize(peerPath)
	if err == nil {
		reportSize(work, ours, peer, theirs)
	}
	return err
}

func reportSize(work string, ours int64, peer string, theirs int64) {
	report(work, threeDigits(float64(ours)/1e6)+" MB", peer+" "+threeDigits(float64(theirs)/1e6)+" MB",
		ratio(float64(ours)/float64(theirs))+" the size")
}

func scans(s *session) error {
	csv, err := s.tableCSV(s.rows)
	if err != nil {
		return err
	}
	own, err := s.cached(fmt.Sprintf("table-%d.parquet", s.rows), func(path string) error {
		_, err := s.python(toolsEnv, "tables.py", "convert", "pyarrow", "1", csv, path)
		return err
	})
	if err != nil {
		return err
	}
	compactDir, err := s.table(compact)
	if err != nil {
		return err
	}
	balancedDir, err := s.table(balanced)
	if err != nil {
		return err
	}
	pyarrow := func(name, path string) side {
		return side{name, func() (result, error) { return s.python(toolsEnv, "tables.py", "scan", path) }}
	}
	ours := side{"Sheaf", func() (result, error) {
		if err := warm(compactDir); err != nil {
			return result{}, err
		}
		return s.withDataset(compactDir, reader.Options{}, s.timeScan)
	}}
	r, err := s.race(ours, pyarrow("pyarrow", own), pyarrow("pyarrow", compactDir), pyarrow("pyarrow", balancedDir))
	if err != nil {
		return err
	}
	reportSpeed("Full scan, `compact`; pyarrow on its own zstd file", r[0], r[1])
	reportSpeed("Full scan, `compact`; pyarrow on the same files", r[0], r[2])
	report("pyarrow scanning `balanced` files", duration(r[3].Seconds), "its own file "+duration(r[1].Seconds),
		ratio(r[3].Seconds/r[1].Seconds)+" the time")
	return nil
}

// timeScan times the first scan of a dataset, in which every block is checked.
func (s *session) timeScan(ds *reader.Dataset) (r result, err error) {
	start := time.Now()
	for _, err := range ds.Scan(s.ctx) {
		if err != nil {
			return r, err
		}
	}
	r.Seconds = each(start, 1)
	r.Digest, err = measure.ScanDigest(s.ctx, ds)
	return r, err
}

// stream compares what Python receives with what a Go program does. Both start
// from an unopened dataset.
func stream(s *session) error {
	dir, err := s.table(balanced)
	if err != nil {
		return err
	}
	if err := warm(dir); err != nil {
		return err
	}
	steps := min(2000, s.rows/batchRows)
	command := side{"Sheaf", func() (result, error) {
		cmd := s.command(s.sheaf, "sample", dir, "--emit=arrow", "--batch-size", strconv.Itoa(batchRows), "--steps",
			strconv.Itoa(steps))
		cmd.Stdout = io.Discard // through a pipe
		start := time.Now()
		err := cmd.Run()
		return result{Seconds: each(start, steps*batchRows)}, err
	}}
	library := side{"the library", func() (result, error) {
		return s.withDataset(dir, reader.Options{}, func(ds *reader.Dataset) (result, error) {
			start := time.Now()
			plan, err := sample.Shuffled(ds, sample.Options{BatchSize: batchRows})
			if err != nil {
				return result{}, err
			}
			for b, err := range plan.Load(s.ctx) {
				if err != nil {
					return result{}, err
				}
				if b.Number+1 == int64(steps) {
					break
				}
			}
			return result{Seconds: each(start, steps*batchRows)}, nil
		})
	}}
	return s.compare("`sheaf sample --emit arrow`, `balanced`", command, library)
}
