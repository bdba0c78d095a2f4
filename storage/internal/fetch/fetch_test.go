package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/storage"
)

// origin serves one content under every name, with no network, so that tests can
// run on the clock of a synctest bubble.
type origin struct {
	latency time.Duration

	mu       sync.Mutex
	data     []byte
	etag     string
	modified time.Time
	noRanges bool
	alter    func(context.Context, *http.Response) error
	log      []Request
}

func (o *origin) URL(name string) string { return "test://" + name }

func (o *origin) Get(ctx context.Context, r Request) (*http.Response, error) {
	time.Sleep(o.latency)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.log = append(o.log, r)
	w, request := httptest.NewRecorder(), httptest.NewRequest("GET", "/", nil)
	if !o.noRanges {
		request.Header.Set("Range", r.Range())
	}
	w.Header().Set("ETag", o.etag)
	http.ServeContent(w, request, "f.bin", o.modified, bytes.NewReader(o.data))
	reply := w.Result()
	if o.alter != nil {
		if err := o.alter(ctx, reply); err != nil {
			return nil, err
		}
	}
	if reply.StatusCode >= 300 {
		return nil, StatusError(reply, "")
	}
	return reply, nil
}

// downloads returns the runs of blocks asked for since the last call.
func (o *origin) downloads() (runs [][2]int64) {
	synctest.Wait()
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, r := range o.log {
		if r.End > 1 {
			runs = append(runs, [2]int64{r.Off / blockSize, (r.End + blockSize - 1) / blockSize})
		}
	}
	o.log = nil
	slices.SortFunc(runs, func(a, b [2]int64) int { return int(a[0] - b[0]) })
	return runs
}

var noise = storagetest.Noise(1, 200*blockSize)

// bubble runs a test on a file of so many blocks. Each call of open is like
// another process that shares the cache.
func bubble(t *testing.T, blocks int, test func(t *testing.T, o *origin, open func(name string) storage.File)) {
	synctest.Test(t, func(t *testing.T) {
		o, dir := &origin{data: noise[:blocks*blockSize-7], etag: `"1"`}, t.TempDir()
		test(t, o, func(name string) storage.File {
			c, err := NewClient(o, "test", storage.RemoteOptions{CacheDir: dir, CacheSize: 1 << 30})
			must(t, err)
			f, err := c.Open(t.Context(), name)
			must(t, err)
			t.Cleanup(func() { _ = f.Close() })
			return f
		})
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// read reads a little of a block and compares it with the noise.
func read(ctx context.Context, f storage.File, block int64) error {
	p, off := make([]byte, 4096), block*blockSize+8192
	if err := f.ReadAt(ctx, p, off); err != nil {
		return err
	}
	if !bytes.Equal(p, noise[off:][:len(p)]) {
		return fmt.Errorf("block %d is wrong", block)
	}
	return nil
}

func pages(blocks ...int64) (ranges []storage.Range) {
	for _, block := range blocks {
		ranges = append(ranges, storage.Range{Off: block*blockSize + 8192, Len: 4096})
	}
	return ranges
}

// apart returns n blocks that are too far apart to be merged.
func apart(n int64) (blocks []int64) {
	for i := range n {
		blocks = append(blocks, 4*i)
	}
	return blocks
}

func expectRuns(t *testing.T, o *origin, want ...[2]int64) {
	t.Helper()
	if got := o.downloads(); !slices.Equal(got, want) {
		t.Errorf("downloaded the blocks %v, want %v", got, want)
	}
}

func TestRangesAreMergedAndFetchedOnce(t *testing.T) {
	bubble(t, 100, func(t *testing.T, o *origin, open func(string) storage.File) {
		f := open("f")
		must(t, read(t.Context(), f, 21))
		expectRuns(t, o, [2]int64{21, 22})

		blocks := []int64{9, 1, 2, 2, 5, 20, 22}
		f.Prefetch(t.Context(), append(pages(blocks...), storage.Range{Off: 60 * blockSize, Len: 1 << 40})...)
		for _, block := range blocks {
			must(t, read(t.Context(), f, block))
		}
		expectRuns(t, o, [][2]int64{{1, 6}, {9, 10}, {20, 21}, {22, 23}, {60, 92}, {92, 100}}...)

		f = open("f")
		f.Prefetch(t.Context(), pages(blocks...)...)
		must(t, read(t.Context(), f, 3))
		expectRuns(t, o)
		f.(storage.Cached).Forget(pages(3)[0])
		must(t, read(t.Context(), f, 3))
		expectRuns(t, o, [2]int64{3, 4})
	})
}

func TestRangesAreFetchedInParallel(t *testing.T) {
	bubble(t, 200, func(t *testing.T, o *origin, open func(string) storage.File) {
		o.latency = time.Second
		f, blocks, start := open("f"), apart(Requests+1), time.Now()
		f.Prefetch(t.Context(), pages(blocks...)...)
		for _, block := range blocks {
			must(t, read(t.Context(), f, block))
		}
		if trips := time.Since(start) / o.latency; trips != 2 {
			t.Errorf("took %d round trips, want 2", trips)
		}
	})
}

func TestSequentialReadsRunAhead(t *testing.T) {
	bubble(t, 30, func(t *testing.T, o *origin, open func(string) storage.File) {
		f := open("f")
		for block := range int64(30) {
			must(t, read(t.Context(), f, block))
		}
		expectRuns(t, o, [][2]int64{{0, 1}, {1, 3}, {3, 7}, {7, 15}, {15, 30}}...)
	})
}

func TestServerWithoutRangesSendsTheFileOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := &origin{data: noise[:70*blockSize], noRanges: true}
		o.alter = func(_ context.Context, r *http.Response) error { r.ContentLength = -1; return nil }
		c, err := NewClient(o, "test", storage.RemoteOptions{CacheSize: -1})
		must(t, err)
		f, err := c.Open(t.Context(), "f")
		must(t, err)
		defer f.Close()
		f.Prefetch(t.Context(), pages(31, 32, 69)...)
		for _, block := range []int64{32, 69, 31, 0} {
			must(t, read(t.Context(), f, block))
		}
		expectRuns(t, o, [2]int64{0, 70})

		o.alter = func(_ context.Context, r *http.Response) error { r.ContentLength = 1 << 40; return nil }
		huge, err := c.Open(t.Context(), "huge")
		must(t, err)
		defer huge.Close()
		if err := read(t.Context(), huge, 0); err == nil || !strings.Contains(err.Error(), "SHEAF_CACHE_SIZE") {
			t.Errorf("got %v, want advice on the cache's size", err)
		}
	})
}

func TestChangeIsNoticed(t *testing.T) {
	other := storagetest.Noise(2, 4*blockSize-7)
	for name, change := range map[string]func(*origin){
		"etag":  func(o *origin) { o.data, o.etag = other, `"2"` },
		"time":  func(o *origin) { o.data, o.etag, o.modified = other, "", o.modified.Add(time.Second) },
		"size":  func(o *origin) { o.data = other[:len(other)-1] },
		"short": func(o *origin) { o.data = other[:9] },
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, 4, func(t *testing.T, o *origin, open func(string) storage.File) {
				o.modified = time.Now()
				f := open("f")
				must(t, read(t.Context(), f, 0))
				change(o)
				if err := read(t.Context(), f, 2); !errors.Is(err, storage.ErrChanged) {
					t.Errorf("got %v, want ErrChanged", err)
				}
				p := make([]byte, 9)
				if err := open("f").ReadAt(t.Context(), p, 0); err != nil || !bytes.Equal(p, other[:9]) {
					t.Errorf("the new version reads as %x, %v", p, err)
				}
			})
		})
	}
}

func TestManifestReplacedWhileOpening(t *testing.T) {
	bubble(t, 1, func(t *testing.T, o *origin, open func(string) storage.File) {
		o.alter = func(context.Context, *http.Response) error { o.data, o.etag = []byte("new"), `"2"`; return nil }
		if size := open(format.ManifestName).Size(); size != 3 {
			t.Errorf("got %d bytes, want the new 3", size)
		}
		if slices.ContainsFunc(o.log, func(r Request) bool { return !r.Fresh }) {
			t.Errorf("a proxy may answer one of %v", o.log)
		}
	})
}

func TestBackOff(t *testing.T) {
	bubble(t, 200, func(t *testing.T, o *origin, open func(string) storage.File) {
		f, start := open("f"), time.Now()
		o.alter = func(_ context.Context, r *http.Response) error { r.StatusCode = 503; return nil }
		blocks := apart(50)
		f.Prefetch(t.Context(), pages(blocks...)...)
		err := read(t.Context(), f, blocks[49])
		if err == nil || !strings.Contains(err.Error(), "test://f: the server answers 503 Service Unavailable (gave up after 10 attempts") {
			t.Errorf("got %v", err)
		}
		const whole = 511 * 50 * time.Millisecond
		if took := time.Since(start); took < whole/2 || took > whole {
			t.Errorf("gave up after %v, want one series of waits", took)
		}
		time.Sleep(whole)
		if n := len(o.downloads()); n != 10*Requests {
			t.Errorf("made %d requests, want none for the downloads that were queued", n)
		}

		start = time.Now()
		o.alter = func(_ context.Context, r *http.Response) error {
			r.StatusCode, r.Header["Retry-After"], o.alter = 429, []string{"7"}, nil
			return nil
		}
		must(t, read(t.Context(), f, 9))
		if took := time.Since(start); took != 7*time.Second {
			t.Errorf("waited %v, want the 7 s that the server asked for", took)
		}
	})
}

// silence is a body that never comes.
type silence struct{ ctx context.Context }

func (s silence) Read([]byte) (int, error) { <-s.ctx.Done(); return 0, s.ctx.Err() }

func TestStalledReplyIsResumed(t *testing.T) {
	bubble(t, 1, func(t *testing.T, o *origin, open func(string) storage.File) {
		f := open("f")
		var calls atomic.Int64
		o.alter = func(ctx context.Context, r *http.Response) error {
			switch calls.Add(1) {
			case 1:
				r.Body = io.NopCloser(io.MultiReader(io.LimitReader(r.Body, 9000), silence{ctx}))
			case 2:
				<-ctx.Done()
				return ctx.Err()
			}
			return nil
		}
		must(t, read(t.Context(), f, 0))
		if last := o.log[len(o.log)-1]; calls.Load() != 3 || last.Off != 9000 {
			t.Errorf("the requests were %v", o.log)
		}
	})
}

func TestCancelledReaderLeavesTheDownloadToOthers(t *testing.T) {
	bubble(t, 1, func(t *testing.T, o *origin, open func(string) storage.File) {
		f := open("f")
		o.latency = time.Second
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := read(ctx, f, 0); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		must(t, read(t.Context(), f, 0))
		expectRuns(t, o, [2]int64{0, 1})
	})
}

func TestWrongRepliesAreRefused(t *testing.T) {
	for _, header := range [][2]string{
		{"Content-Encoding", "gzip"}, {"Content-Range", ""}, {"Content-Range", "bytes 0-9/*"},
		{"Content-Range", fmt.Sprintf("bytes 5-9/%d", blockSize-7)},
	} {
		bubble(t, 1, func(t *testing.T, o *origin, open func(string) storage.File) {
			f := open("f")
			o.alter = func(_ context.Context, r *http.Response) error { r.Header.Set(header[0], header[1]); return nil }
			if err := read(t.Context(), f, 0); err == nil || !strings.Contains(err.Error(), "the server sends") {
				t.Errorf("%q: got %v", header, err)
			}
		})
	}
}

func FuzzContentRange(f *testing.F) {
	for _, seed := range []string{"bytes 0-0/1", "bytes 5-9/10", "bytes 0--1/0", "bytes */9", "bytes 0-9/*", "bytes -5-9/10"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var b body
		err := b.parse(&http.Response{StatusCode: http.StatusPartialContent, Header: http.Header{"Content-Range": {text}}})
		if err == nil && (b.off < 0 || b.off >= b.size) {
			t.Errorf("%q gives the offset %d in %d bytes", text, b.off, b.size)
		}
	})
}
