package blockcache_test

import (
	"net/http"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/noiseset"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/storage/internal/blockcache"
	_ "github.com/sheaf/sheaf/storage/web"
	"github.com/sheaf/sheaf/writer"
)

func TestWindowShuffleDownloadsEachByteOnce(t *testing.T) {
	const rows = 6000 // 24 shards
	dir := t.TempDir()
	noiseset.Write(t, dir, 0, rows, writer.Options{ShardSize: 250 << 10})
	blockcache.LimitMemory(t, 0)
	t.Setenv("SHEAF_CACHE_SIZE", "2MiB") // twice the window

	downloads := func(opts sample.Options) float64 {
		t.Setenv("SHEAF_CACHE_DIR", t.TempDir())
		server := storagetest.NewServer(t, http.FileServer(http.Dir(dir)))
		opts.Workers, opts.Prefetch = 2, 2 // Batches are large here for the size of a shard.
		size := noiseset.Epoch(t, server.URL, rows, opts)
		return float64(server.Sent.Load()) / float64(size)
	}
	window, full := downloads(sample.Options{ShardWindow: 4}), downloads(sample.Options{BatchSize: 500})
	t.Logf("an epoch downloads the dataset %.3f times with a window and %.1f times without", window, full)
	if window < 0.95 || window > 1.1 || full < 3 {
		t.Error("want about once with a window, and a cache too small to do without")
	}
}
