package web_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/noiseset"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/writer"
)

const rows = 1000

// serveDataset serves a dataset of three shards, to readers with a new cache.
func serveDataset(t *testing.T, f format.FileFormat) (dir string, server *storagetest.Server, url string) {
	t.Setenv("SHEAF_CACHE_DIR", t.TempDir())
	t.Setenv("SHEAF_CACHE_SIZE", "")
	folder, server, url := serve(t)
	noiseset.Write(t, string(folder), 0, rows, writer.Options{Format: f, ShardSize: 400 << 10})
	return string(folder), server, url
}

func TestSecondEpochComesFromTheCache(t *testing.T) {
	for _, f := range []format.FileFormat{format.Parquet, format.Arrow} {
		_, server, url := serveDataset(t, f)
		size := noiseset.Epoch(t, url, rows, sample.Options{})
		first := server.Sent.Swap(0)
		noiseset.Epoch(t, url, rows, sample.Options{Epoch: 1})
		if second := server.Sent.Load(); first > size+size/100 || second > size/100 {
			t.Errorf("%s: of %d bytes, downloaded %d and then %d", f, size, first, second)
		}
	}
}

func TestEpochOnBadServer(t *testing.T) {
	_, server, url := serveDataset(t, format.Parquet)
	server.Misbehave(storagetest.InTurn(mishap{Status: 503}, mishap{}, mishap{CutAfter: 500}, mishap{IgnoreRange: true}, mishap{}))
	noiseset.Epoch(t, url, rows, sample.Options{})
}

func TestOutageIsNotDamage(t *testing.T) {
	_, server, url := serveDataset(t, format.Parquet)
	ds, err := reader.Open(t.Context(), url, reader.Options{Store: open(t, url, quick(t))})
	must(t, err)
	defer ds.Close()
	var b format.Batch
	must(t, ds.Row(t.Context(), 0, &b))
	for _, row := range []int64{200, 900} {
		server.Misbehave(storagetest.InTurn(mishap{Status: 503}))
		if err := ds.Row(t.Context(), row, &b); err == nil || errors.Is(err, format.ErrCorrupt) {
			t.Errorf("row %d: got %v, want the server's error", row, err)
		}
		server.Misbehave(nil)
		must(t, ds.Row(t.Context(), row, &b))
		noiseset.Check(t, &b, row)
	}
}

func TestBadDownloadDoesNotStay(t *testing.T) {
	for _, suffix := range []string{".parquet", ".crc32c"} {
		_, server, url := serveDataset(t, format.Parquet)
		server.Misbehave(func(r *http.Request) mishap { return mishap{Flip: strings.HasSuffix(r.URL.Path, suffix)} })
		if err := noiseset.Open(t, url).Verify(t.Context()); !errors.Is(err, format.ErrCorrupt) {
			t.Errorf("%s: got %v, want ErrCorrupt", suffix, err)
		}
		server.Misbehave(nil)
		noiseset.Epoch(t, url, rows, sample.Options{})
	}
}

func TestVerifyLooksPastTheCache(t *testing.T) {
	dir, _, url := serveDataset(t, format.Parquet)
	ds := noiseset.Open(t, url)
	must(t, ds.Verify(t.Context()))

	name := ds.Manifest().Shards[1].Name
	path := filepath.Join(dir, name)
	info, errStat := os.Stat(path)
	data, errRead := os.ReadFile(path)
	must(t, errors.Join(errStat, errRead))
	data[len(data)/2] ^= 1
	must(t, errors.Join(os.WriteFile(path, data, 0o666), os.Chtimes(path, info.ModTime(), info.ModTime())))
	if err := ds.Verify(t.Context()); !errors.Is(err, format.ErrCorrupt) || !strings.Contains(err.Error(), name) {
		t.Errorf("got %v, want %s found damaged", err, name)
	}
}

// A server that gives every file one date cannot tell a dataset from one of the
// same size that took its place.
func TestReplacedDatasetIsNotReadFromTheCache(t *testing.T) {
	t.Setenv("SHEAF_CACHE_DIR", t.TempDir())
	dir := filepath.Join(t.TempDir(), "data")
	server := storagetest.NewServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f, err := os.Open(filepath.Join(dir, r.URL.Path)); err == nil {
			defer f.Close()
			http.ServeContent(w, r, "", time.Unix(1, 0), f)
		}
	}))
	for _, first := range []int64{0, 5000} {
		must(t, os.RemoveAll(dir))
		noiseset.Write(t, dir, first, 100, writer.Options{Format: format.Arrow})
		var b format.Batch
		must(t, noiseset.Open(t, server.URL).Take(t.Context(), []int64{99, 0}, &b))
		noiseset.Check(t, &b, first+99, first)
	}
}

func TestSecretsReachTheServerAndNoMessage(t *testing.T) {
	t.Setenv("SHEAF_CACHE_DIR", t.TempDir())
	dir := t.TempDir()
	noiseset.Write(t, filepath.Join(dir, "data"), 0, 10, writer.Options{})
	server := storagetest.NewServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "secret" || r.URL.Query().Get("token") != "secret/2" {
			http.Error(w, "", http.StatusForbidden)
			return
		}
		http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
	}))
	address := func(name string) string {
		return strings.Replace(server.URL, "://", "://me:secret@", 1) + "/" + name + "?token=secret/2"
	}
	var failures []error
	for _, name := range []string{"data", "data/part-00000000.parquet"} {
		ds, b := noiseset.Open(t, address(name)), new(format.Batch)
		must(t, ds.Row(t.Context(), 9, b))
		noiseset.Check(t, b, 9)
		failures = append(failures, ds.Row(t.Context(), 10, b))
	}
	_, errOpen := reader.Open(t.Context(), address("none"), reader.Options{})
	_, errIndex := reader.Index(t.Context(), address("none"), reader.IndexOptions{})
	_, errWrite := writer.Create(t.Context(), address("data"), format.Schema{{Name: "a", Type: format.Bool}}, writer.Options{})
	for _, err := range append(failures, errOpen, errIndex, errWrite) {
		if err == nil || strings.Contains(err.Error(), "secret") || !strings.Contains(err.Error(), server.URL) {
			t.Errorf("got %v, want an error that has the address and no secret", err)
		}
	}
}
