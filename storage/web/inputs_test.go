package web_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/csv"
	"github.com/sheaf/sheaf/convert/jsonl"
	"github.com/sheaf/sheaf/convert/parquet"
	"github.com/sheaf/sheaf/convert/tar"
	"github.com/sheaf/sheaf/format"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/internal/testutil/noiseset"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/writer"
)

func TestRemoteInputsEqualLocalOnes(t *testing.T) {
	t.Setenv("SHEAF_CACHE_DIR", t.TempDir())
	dir, server, url := serve(t)
	for _, name := range []string{"molecules.csv", "chats.jsonl", "samples.tar"} {
		storagetest.Put(t, dir, name, ct.Must(os.ReadFile(testenv.Path(t, "testdata/"+name))))
	}
	noiseset.Write(t, filepath.Join(string(dir), "set"), 0, 300, writer.Options{ShardSize: 100 << 10})
	shard := "set/" + noiseset.Open(t, filepath.Join(string(dir), "set")).Manifest().Shards[0].Name
	fromParquet := func(in []string) convert.Source { return parquet.New(in, parquet.Options{}) }
	for name, source := range map[string]func([]string) convert.Source{
		"molecules.csv": func(in []string) convert.Source { return csv.New(in, csv.Options{}) },
		"chats.jsonl":   func(in []string) convert.Source { return jsonl.New(in, jsonl.Options{}) },
		"samples.tar":   func(in []string) convert.Source { return tar.New(in, tar.Options{}) },
		"set":           fromParquet, shard: fromParquet,
	} {
		local, remote := source([]string{filepath.Join(string(dir), name)}), source([]string{url + "/" + name + "?key=secret"})
		out := t.TempDir()
		want, got, parts := ct.Run(t, local, convert.Options{}), ct.RunIn(t, out, remote, convert.Options{}), ct.InParts(t, remote, 3)
		if got.ID() != want.ID() || strings.Contains(fmt.Sprint(got.Notices), "secret") {
			t.Errorf("%s: the shards differ, or a notice shows the query: %v", name, got.Notices)
		}
		for _, column := range parts.Schema().Names() {
			if diff := cmp.Diff(fmt.Sprint(ct.Values(t, want.Dataset, column)), fmt.Sprint(ct.Values(t, parts, column))); diff != "" {
				t.Errorf("%s in parts: %s", name, diff)
			}
		}
		if !ct.Must(convert.Run(t.Context(), remote, out, convert.Options{})).NothingToDo {
			t.Errorf("%s is converted again", name)
		}
		server.Misbehave(storagetest.InTurn(mishap{Status: 404}))
		if err := ct.Fails(t, remote); strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: the error shows the query: %v", name, err)
		}
		server.Misbehave(nil)
	}
}

func TestARemoteInputIsNotDownloadedToBeHashed(t *testing.T) {
	t.Setenv("SHEAF_CACHE_DIR", t.TempDir())
	dir, server, url := serve(t)
	text := "text\n" + strings.Repeat(strings.Repeat("x", 999)+"\n", 60_000)
	storagetest.Put(t, dir, "large.csv", []byte(text))
	source := csv.New([]string{url + "/large.csv"}, csv.Options{})
	ct.Must(convert.Run(t.Context(), source, t.TempDir(), convert.Options{Part: convert.Part{Index: 3, Count: 10}}))
	if sent := server.Sent.Load(); sent > int64(len(text))*4/5 { // The types come from a sample of fixed size.
		t.Errorf("a tenth of %d bytes takes a download of %d", len(text), sent)
	}
}

func TestColumnsAreFetchedTogether(t *testing.T) {
	t.Setenv("SHEAF_CACHE_DIR", t.TempDir())
	rows := new(format.Batch)
	for c := range 40 {
		rows.AddColumn(format.Field{Name: fmt.Sprint("c", c), Type: format.Int64}).Data = storagetest.Noise(uint64(c), 8*30_000)
	}
	files := http.FileServer(http.Dir(ct.Write(t, rows, writer.Options{}).Location()))
	var now, most atomic.Int64
	server := storagetest.NewServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		most.Store(max(most.Load(), now.Add(1)))
		time.Sleep(20 * time.Millisecond)
		now.Add(-1)
		files.ServeHTTP(w, r)
	}))
	var b format.Batch
	if must(t, noiseset.Open(t, server.URL).Row(t.Context(), 9, &b)); b.Columns[39].Int(0) != rows.Columns[39].Int(9) || most.Load() < 4 {
		t.Errorf("got %d with at most %d requests at once", b.Columns[39].Int(0), most.Load())
	}
}
