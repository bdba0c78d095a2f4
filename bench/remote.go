package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"time"

	"github.com/sheaf/sheaf/bench/workload"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/storage/web"
	"github.com/sheaf/sheaf/writer"
)

func init() { suites["remote"] = remoteReads }

// serve returns the options that read a folder from a server on this machine, through a new cache.
func (s *session) serve(
	dir string, latency time.Duration, requests *atomic.Int64,
) (_ reader.Options, stop func(), _ error) {
	files := http.FileServer(http.Dir(dir))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		time.Sleep(latency)
		files.ServeHTTP(w, r)
	}))
	cache, err := os.MkdirTemp(s.scratch, "cache")
	if err != nil {
		return reader.Options{}, server.Close, err
	}
	store, err := web.Open(s.ctx, server.URL, web.Options{RemoteOptions: storage.RemoteOptions{CacheDir: cache}})
	return reader.Options{Store: store}, server.Close, err
}

func remoteReads(s *session) error {
	var requests atomic.Int64
	for _, l := range []layout{balanced, fast} {
		dir, err := s.table(l)
		if err != nil {
			return err
		}
		opts, stop, err := s.serve(dir, 0, &requests)
		defer stop()
		if err != nil {
			return err
		}
		t := newTakes(200_000, s.rows, batchRows)
		cached, local := s.sheafTakes(t, dir, opts, 1), s.sheafTakes(t, dir, reader.Options{}, 1)
		if _, err := cached.run(); err != nil { // This fills the cache.
			return err
		}
		r, err := s.race(cached, local)
		if err != nil {
			return err
		}
		report("Shuffled batches from a warm cache, "+l.String(), duration(r[0].Seconds),
			"a local folder "+duration(r[1].Seconds), ratio(r[0].Seconds/r[1].Seconds)+" the time")
	}
	rows := s.rows/65 + 1
	dir, err := s.write("wide", workload.Measurements(rows, 1), writer.Options{})
	if err != nil {
		return err
	}
	r, err := s.race(side{"Sheaf", func() (result, error) {
		opts, stop, err := s.serve(dir, 20*time.Millisecond, &requests)
		defer stop()
		if requests.Store(0); err != nil {
			return result{}, err
		}
		start := time.Now()
		return s.withDataset(dir, opts, func(ds *reader.Dataset) (result, error) {
			err := ds.Take(s.ctx, workload.Rows(32, int64(rows), 1), new(format.Batch))
			return result{Seconds: each(start, 1)}, err
		})
	}})
	if err == nil {
		report("A first batch of 1,000 columns, 20 ms away", duration(r[0].Seconds), fmt.Sprint(requests.Load(),
			" requests"), "")
	}
	return err
}
