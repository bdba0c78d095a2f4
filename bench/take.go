package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/sheaf/sheaf/bench/measure"
	"github.com/sheaf/sheaf/bench/workload"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/reader"
)

// takes is a run of random reads. Each side opens its files anew, reads other
// rows for a second, and is then timed on these.
type takes struct {
	rows  []int64
	batch int
	cold  bool // The files are dropped from the page cache instead.
}

// newTakes draws about n rows, a number that batches and cores divide.
func newTakes(n, limit, batch int) takes {
	unit := batch * runtime.NumCPU()
	return takes{rows: workload.Rows((n+unit-1)/unit*unit, int64(limit), 2), batch: batch}
}

// sheafTakes is Sheaf's side, with callers that each read a share of the batches.
func (s *session) sheafTakes(t takes, dir string, opts reader.Options, callers int) side {
	timeReads := func(ds *reader.Dataset) (r result, err error) {
		reads := measure.Takes{Rows: t.rows, Batch: t.batch, Callers: callers}
		if !t.cold {
			if err := reads.Warm(s.ctx, ds); err != nil {
				return r, err
			}
		}
		before := bytesRead()
		if r.Seconds, err = reads.Time(s.ctx, ds); err != nil {
			return r, err
		}
		r.ReadBytes = (bytesRead() - before) / int64(len(t.rows))
		r.Digest, err = reads.Digest(s.ctx, ds)
		return r, err
	}
	return side{"Sheaf", func() (result, error) {
		if err := s.prepareCache(t, dir); err != nil {
			return result{}, err
		}
		return s.withDataset(dir, opts, timeReads)
	}}
}

// prepareTakes readies the files at path for a peer, and returns a file of the row numbers.
func (s *session) prepareTakes(t takes, path string) (string, error) {
	rows := filepath.Join(s.scratch, "rows")
	if err := os.WriteFile(rows, cast.Slice[byte](t.rows), 0o666); err != nil {
		return "", err
	}
	return rows, s.prepareCache(t, path)
}

// prepareCache drops files from the page cache, or reads them into it. All are
// dropped once, because pages that a writer left there map faster than those read
// from disk, and only one side's may be that fresh.
func (s *session) prepareCache(t takes, path string) error {
	if t.cold || !s.dropped[path] {
		s.dropped[path] = true
		settle()
		if err := eachFile(path, dropFromCache); err != nil || t.cold {
			return err
		}
	}
	return warm(path)
}

// warm waits for earlier writes and brings a file or a folder into the page cache.
func warm(path string) error {
	settle()
	return eachFile(path, func(f *os.File) error {
		_, err := io.Copy(io.Discard, f)
		return err
	})
}

// compareTakes reports Sheaf beside the best of the stores.
func (s *session) compareTakes(work string, t takes, callers int, dir, source string, stores ...store) error {
	if callers > 1 {
		work += fmt.Sprintf(", %d callers", callers)
	}
	return s.compare(work, s.sheafTakes(t, dir, reader.Options{}, callers), s.peersTakes(t, source, callers, stores)...)
}
