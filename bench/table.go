package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sheaf/sheaf/bench/workload"
	"github.com/sheaf/sheaf/reader"
)

// This file makes the table workload in each form that is read.

// A layout is the flags with which Sheaf converts the table.
type layout string

const (
	balanced layout = "--profile=balanced"
	fast     layout = "--profile=fast"
	compact  layout = "--profile=compact"
	arrow    layout = "--format=arrow"
)

func (s *session) tableCSV(rows int) (string, error) {
	return s.cached(fmt.Sprintf("table-%d.csv", rows), func(path string) error {
		f, err := os.Create(path)
		if err != nil {
			return err
		}
		return errors.Join(workload.Table(f, rows, 1), f.Close())
	})
}

// convertTable converts a .csv or .jsonl file, with a folder for the dataset that is new.
func (s *session) convertTable(csv, dir string, flags ...string) (r result, err error) {
	if err := os.RemoveAll(dir); err != nil {
		return r, err
	}
	if err := warm(csv); err != nil {
		return r, err
	}
	cmd := s.command(s.sheaf, append([]string{"convert", filepath.Ext(csv)[1:], csv, "-o", dir}, flags...)...)
	start := time.Now()
	if _, r.PeakBytes, err = capturePeak(cmd); err != nil {
		return r, err
	}
	r.Seconds = each(start, 1)
	r.DiskBytes, err = diskSize(dir)
	return r, err
}

func (s *session) tableDir(l layout) string { return filepath.Join(s.scratch, "table"+string(l)) }

// table returns the folder of the table in a layout.
func (s *session) table(l layout) (string, error) {
	dir := s.tableDir(l)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	csv, err := s.tableCSV(s.rows)
	if err == nil {
		_, err = s.convertTable(csv, dir, string(l))
	}
	return dir, err
}

// withDataset opens a dataset for one measurement.
func (s *session) withDataset(
	dir string, opts reader.Options, use func(*reader.Dataset) (result, error),
) (result, error) {
	ds, err := reader.Open(s.ctx, dir, opts)
	if err != nil {
		return result{}, err
	}
	defer ds.Close()
	return use(ds)
}
