// Package fetch turns a server's range requests into a [storage.File]. It merges
// them, runs them in parallel, repeats those that fail, notices when the file
// changes and caches what arrives.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/storage/internal/blockcache"
)

// Requests is the most downloads that a client runs at once.
const Requests = 32

const (
	defaultCacheSize = 10 << 30
	maxManifestSize  = 1 << 30
)

// Origin is a folder on a server.
type Origin interface {
	// Get makes one request. It marks with [Transient] the errors that are worth
	// another try.
	Get(ctx context.Context, r Request) (*http.Response, error)
	// URL returns where a file is, for messages. It holds no secrets.
	URL(name string) string
}

// Client reads the files of an origin. It is safe for concurrent use.
type Client struct {
	// Attempts is how often a request is made before it counts as failed.
	Attempts int

	origin       Origin
	id           string
	cache        *blockcache.Cache
	slots        chan struct{} // one for each running download
	delay, stall time.Duration
	toldUntil    atomic.Int64          // the end of the last wait that was logged, in Unix seconds
	reached      atomic.Bool           // The server has answered at least once.
	gaveUp       atomic.Pointer[error] // the last failure that outlasted all attempts
}

// NewClient returns a client. The id tells the origin from all others that use
// the same cache.
func NewClient(origin Origin, id string, opts storage.RemoteOptions) (*Client, error) {
	if opts.RetryDelay < 0 {
		return nil, fmt.Errorf("the retry delay %v is negative", opts.RetryDelay)
	}
	cache, err := openCache(opts)
	if err != nil {
		return nil, err
	}
	return &Client{
		Attempts: 10,
		origin:   origin,
		id:       id,
		cache:    cache,
		slots:    make(chan struct{}, Requests),
		delay:    cmp.Or(opts.RetryDelay, 50*time.Millisecond),
		stall:    30 * time.Second,
	}, nil
}

func openCache(opts storage.RemoteOptions) (*blockcache.Cache, error) {
	size := cmp.Or(opts.CacheSize, defaultCacheSize)
	if text := os.Getenv("SHEAF_CACHE_SIZE"); text != "" && opts.CacheSize == 0 {
		var err error
		if size, err = humanize.ParseSize(text); err != nil {
			return nil, fmt.Errorf("SHEAF_CACHE_SIZE: %w", err)
		}
	}
	dir := cmp.Or(opts.CacheDir, os.Getenv("SHEAF_CACHE_DIR"))
	if base, err := os.UserCacheDir(); dir == "" && err == nil {
		dir = filepath.Join(base, "sheaf")
	}
	return blockcache.New(dir, size), nil
}

// Open opens a file. It always asks the server which version is the current one.
func (c *Client) Open(ctx context.Context, name string) (storage.File, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	// The manifest is the one file that is replaced in place, and a web server
	// cannot tell two versions of one size from within one second.
	if path.Base(name) == format.ManifestName {
		data, err := c.readFresh(ctx, name)
		if err != nil {
			return nil, c.wrap(name, err)
		}
		return wholeFile(data), nil
	}
	v, ranges, err := c.stat(ctx, name, false)
	if err != nil {
		return nil, c.wrap(name, err)
	}
	return newFile(c, name, v, ranges), nil
}

func (c *Client) wrap(name string, err error) error {
	return fmt.Errorf("%s: %w", c.origin.URL(name), err)
}

// CheckName refuses a name that could lead outside the store.
func CheckName(name string) error {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." || strings.ContainsAny(part, "\\\x00") {
			return fmt.Errorf("%q is not a name inside the dataset", name)
		}
	}
	return nil
}

// stat asks for a file's first byte, which unlike a HEAD request also shows
// whether the server honours ranges.
func (c *Client) stat(ctx context.Context, name string, fresh bool) (v version, ranges bool, err error) {
	err = c.Retry(ctx, func() error {
		b, err := c.get(ctx, Request{Name: name, End: 1, Opens: true, Fresh: fresh})
		if errors.Is(err, errPastEnd) {
			v = version{}
			return nil
		} else if err != nil {
			return err
		}
		defer b.Close()
		if v, ranges = b.version, b.partial; ranges {
			_, _ = io.CopyN(io.Discard, b, 2) // The connection is reused once the end is seen.
		} else if v.size < 0 {
			v.size, err = io.Copy(io.Discard, b)
		}
		return err
	})
	return v, ranges, err
}

// readFresh reads the current version of a file past all caches.
func (c *Client) readFresh(ctx context.Context, name string) (data []byte, err error) {
	for range c.Attempts {
		var v version
		if v, _, err = c.stat(ctx, name, true); err != nil {
			return nil, err
		}
		if v.size > maxManifestSize {
			return nil, fmt.Errorf("the file has %d bytes and the limit is %d", v.size, maxManifestSize)
		}
		s := c.stream(ctx, Request{Name: name, End: v.size, Fresh: true}, v)
		data, err = io.ReadAll(s)
		s.Close()
		if !errors.Is(err, storage.ErrChanged) {
			break
		}
	}
	return data, err
}

// wholeFile is a file that was read when it was opened.
type wholeFile []byte

func (f wholeFile) Size() int64                                { return int64(len(f)) }
func (f wholeFile) Prefetch(context.Context, ...storage.Range) {}
func (f wholeFile) Close() error                               { return nil }

func (f wholeFile) ReadAt(_ context.Context, p []byte, off int64) error {
	if off < 0 || int64(len(p)) > f.Size()-off {
		return io.ErrUnexpectedEOF
	}
	copy(p, f[off:])
	return nil
}
