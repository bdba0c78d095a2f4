package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sheaf/sheaf/bench/workload"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/reader"
)

// These are as in peers/tables.py.
const (
	warmTime    = time.Second
	checkedRows = 1024
)

// takes is a run of random reads. Each side opens its files anew, reads other
// rows for warmTime, and is then timed on these.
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
	measure := func(ds *reader.Dataset) (r result, err error) {
		read := func(rows []int64) error {
			var b format.Batch
			for batch := range slices.Chunk(rows, t.batch) {
				if err := ds.Take(s.ctx, batch, &b); err != nil {
					return err
				}
			}
			return nil
		}
		for start, seed := time.Now(), uint64(3); !t.cold && time.Since(start) < warmTime; seed++ {
			if err := read(workload.Rows(16*t.batch, ds.Len(), seed)); err != nil {
				return r, err
			}
		}
		var group errgroup.Group
		start, before := time.Now(), bytesRead()
		for share := range slices.Chunk(t.rows, len(t.rows)/callers) {
			group.Go(func() error { return read(share) })
		}
		if err := group.Wait(); err != nil {
			return r, err
		}
		r.Seconds, r.ReadBytes = each(start, len(t.rows)), (bytesRead()-before)/int64(len(t.rows))
		var b format.Batch
		err = ds.Take(s.ctx, t.rows[:min(checkedRows, len(t.rows))], &b)
		r.Digest = tableDigest(&b)
		return r, err
	}
	return side{"Sheaf", func() (result, error) {
		if err := s.prepareCache(t, dir); err != nil {
			return result{}, err
		}
		return s.withDataset(dir, opts, measure)
	}}
}

// peerTakes is a peer's side, on its copy of source.
func (s *session) peerTakes(t takes, in store, source string, callers int) side {
	return side{in.title, func() (r result, err error) {
		path, err := s.stored(in, source)
		if err != nil {
			return r, err
		}
		rows := filepath.Join(s.scratch, "rows")
		if err := os.WriteFile(rows, cast.Slice[byte](t.rows), 0o666); err != nil {
			return r, err
		}
		if err := s.prepareCache(t, path); err != nil {
			return r, err
		}
		cache := map[bool]string{false: "warm", true: "cold"}[t.cold]
		return s.python(in.env, "tables.py", "take", in.kind, path, rows, strconv.Itoa(t.batch), strconv.Itoa(callers), cache)
	}}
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
	var peers []side
	for _, in := range stores {
		peers = append(peers, s.peerTakes(t, in, source, callers))
	}
	if callers > 1 {
		work += fmt.Sprintf(", %d callers", callers)
	}
	return s.compare(work, s.sheafTakes(t, dir, reader.Options{}, callers), peers...)
}
