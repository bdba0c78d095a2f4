// Package reader reads the rows of a dataset, in any order.
//
// [Open] reads only the manifest. Shards open on first use, and every byte is
// checked against its checksum before a value is made from it. The subpackages
// add what training needs: sampling plans, merging, and a view for each kind of
// data.
package reader

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/storage"
)

// Options configures [Open]. The zero value reads all columns on all cores.
type Options struct {
	// Columns names the columns to read, in order. The default is all of them.
	Columns []string
	// SkipUnsupported makes "all columns" leave out those that another tool wrote
	// and Sheaf cannot read, such as structs. Without it they are an error.
	SkipUnsupported bool
	// Workers is the most goroutines that share one call's work. The default is
	// GOMAXPROCS, and at least 16 for remote storage, where they mostly wait.
	Workers int
	// CacheSize bounds the bytes of page indexes, dictionaries and decoded large
	// pages that are kept for reuse. The default, 256 MiB, holds the indexes of
	// 30 GB of shards or more. The footers of open shards have a bound of the same
	// size. A negative size keeps only the last one used.
	CacheSize int64
	// Store holds the dataset, instead of the storage that the location names.
	Store storage.Store
}

const (
	defaultCacheSize = 256 << 20
	remoteWorkers    = 16
	maxManifestBytes = 1 << 30
)

// Dataset is an open dataset, or a view of some of its columns or of a side
// table. It is safe for concurrent use, and it keeps showing the rows that it had
// when it was opened, whatever is appended.
type Dataset struct {
	*source
	table   *table
	schema  format.Schema
	columns []int // the position in the table of each column of schema

	rowNanos atomic.Int64 // about how long reading a random row takes
}

// source is what all the views of a dataset share.
type source struct {
	location string
	store    storage.Store
	manifest *format.Manifest
	workers  int
	budget   *cache.Budget
	pages    *foreign.Cache
	main     *table
	sides    map[string]*table
	id       func() string
	shards   openShards
	busy     atomic.Int32 // goroutines that are reading

	mu     sync.RWMutex // held for reading by each call, so that Close waits
	closed bool
}

// Open opens the dataset at a location: a folder, or a URL whose subpackage of
// storage the program imports. It also opens a folder of Parquet or Arrow files
// that another tool wrote, or one such file.
func Open(ctx context.Context, location string, opts Options) (*Dataset, error) {
	if opts.Workers < 0 {
		return nil, fmt.Errorf("%s: Workers cannot be negative", humanize.Location(location))
	}
	store, manifest, err := openManifest(ctx, location, opts.Store)
	if err != nil {
		return nil, err
	}
	cacheSize := max(cmp.Or(opts.CacheSize, defaultCacheSize), 0)
	s := &source{
		location: humanize.Location(location), store: store, manifest: manifest, workers: cmp.Or(opts.Workers, defaultWorkers(store)),
		budget: cache.NewBudget(cacheSize), main: newTable(manifest.Table), sides: map[string]*table{},
		id: sync.OnceValue(func() string { return fingerprint(manifest) }),
	}
	s.shards.free, s.pages = cacheSize, foreign.NewCache(s.budget)
	for name, side := range manifest.Side {
		s.sides[name] = newTable(side)
	}
	if err := s.main.layout().Refusal(); err != nil && len(opts.Columns) == 0 && !opts.SkipUnsupported {
		return nil, fmt.Errorf("%s: %w", s.location, err)
	}
	return s.view(s.main, opts.Columns)
}

func defaultWorkers(store storage.Store) int {
	if _, local := store.(storage.Dir); local {
		return runtime.GOMAXPROCS(0)
	}
	return max(runtime.GOMAXPROCS(0), remoteWorkers)
}

// readManifest returns the manifest in a store. If there is none, the error
// wraps [fs.ErrNotExist].
func readManifest(ctx context.Context, store storage.Store) (*format.Manifest, error) {
	data, err := storage.ReadFile(ctx, store, format.ManifestName, maxManifestBytes)
	if err != nil {
		return nil, err
	}
	return format.DecodeManifest(data)
}

func (s *source) view(t *table, names []string) (*Dataset, error) {
	d := &Dataset{source: s, table: t}
	if len(names) == 0 {
		d.schema = t.Schema
		for i := range t.Schema {
			d.columns = append(d.columns, i)
		}
	}
	for _, name := range names {
		i, err := t.layout().Find(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.location, err)
		}
		if slices.Contains(d.columns, i) {
			return nil, fmt.Errorf("%s: column %q is chosen twice", s.location, name)
		}
		d.columns, d.schema = append(d.columns, i), append(d.schema, t.Schema[i])
	}
	return d, nil
}

// Select returns a view of the named columns, which may be any that are stored,
// or of all if none is named. It shares d's memory and is closed with it.
func (d *Dataset) Select(columns ...string) (*Dataset, error) { return d.view(d.table, columns) }

// Side returns a view of a side table. It shares d's memory and is closed with it.
func (d *Dataset) Side(name string) (*Dataset, error) {
	t, ok := d.sides[name]
	if !ok {
		return nil, fmt.Errorf("%s: no side table %q; it has %q", d.location, name, slices.Sorted(maps.Keys(d.sides)))
	}
	return d.view(t, nil)
}

// Len returns the number of rows.
func (d *Dataset) Len() int64 { return d.table.starts[len(d.table.Shards)] }

// Schema returns the columns that d reads.
func (d *Dataset) Schema() format.Schema { return slices.Clone(d.schema) }

// Manifest borrows the dataset's manifest, which must not be changed.
func (d *Dataset) Manifest() *format.Manifest { return d.manifest }

// Location returns where the dataset was opened, for messages: a URL comes
// without its user, password and query.
func (d *Dataset) Location() string { return d.location }

// ID returns a fingerprint of the dataset's shards. A copy has the same one, and
// an append changes it.
func (d *Dataset) ID() string { return d.id() }

func fingerprint(m *format.Manifest) string {
	h := sha256.New()
	for _, s := range m.Shards {
		fmt.Fprintln(h, s.Rows, s.Bytes, cmp.Or(s.Checksum, s.Name))
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:16])
}

// Close waits for running reads and then releases the dataset and all its views.
// Batches that were read stay valid, and later reads fail with [fs.ErrClosed].
func (d *Dataset) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	return d.shards.closeAll()
}

// begin admits a read, which must call end.
func (s *source) begin(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.RLock()
	if s.closed {
		s.mu.RUnlock()
		return fmt.Errorf("%s: %w", s.location, fs.ErrClosed)
	}
	s.busy.Add(1)
	return nil
}

func (s *source) end() {
	s.busy.Add(-1)
	s.mu.RUnlock()
}

var errNilBatch = errors.New("the batch to read into is nil; pass new(format.Batch)")
