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
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/memory"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/catalog"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/storage"
)

// Options configures [Open]. The zero value reads all columns on all cores.
type Options struct {
	// Columns names the columns to read, in order. The default is all of them.
	// A path into structs, such as "meta.lang", gives a column of that name, and
	// nothing else of "meta" is read; see [format.Schema.Lookup].
	Columns []string
	// SkipUnsupported makes "all columns" leave out those that another tool wrote
	// and Sheaf cannot read, such as unions. Without it they are an error.
	SkipUnsupported bool
	// Subset names one split of a Hugging Face folder, as "train" or, where it has
	// several configurations, "CONFIG/SPLIT". A folder that has several splits does
	// not open without it. "all" reads them as one table.
	Subset string
	// With names other datasets that have as many rows, such as scores that were computed
	// elsewhere. Their columns come after this one's. A column that two have is a key:
	// reading a row in which they differ is an error.
	With []string
	// Notice, if set, is told in one line of anything that Open finds odd in other
	// tools' files, such as files that it leaves out or a type that it does not know.
	Notice func(text string)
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
)

// Dataset is an open dataset, or a view of some of its columns or of a side
// table. It is safe for concurrent use, and it keeps showing the rows that it had
// when it was opened, whatever is appended.
type Dataset struct {
	*sharedState
	table   *table
	schema  format.Schema
	columns []format.Path // where each column of schema is in the table
	pair    *pairView     // set if the table is a pair

	rowNanos atomic.Int64 // about how long reading a random row takes
}

// sharedState is the open shards and the caches, which all views of a dataset share.
type sharedState struct {
	location  string
	found     *catalog.Catalog
	subset    string // of the folder's splits
	workers   int
	remote    bool
	cacheSize int64
	budget    *cache.Budget
	pages     *foreign.Cache
	main      *table
	sides     map[string]*table
	shards    *shard.Pool
	beside    []*Dataset   // those of Options.With
	busy      atomic.Int32 // goroutines that are reading

	mu     sync.RWMutex // held for reading by each call, so that Close waits
	closed bool
}

// Open opens the dataset at a location: a folder, or a URL whose subpackage of
// storage the program imports. It also opens a folder of Parquet or Arrow files
// that another tool wrote, or one such file.
func Open(ctx context.Context, location string, opts Options) (*Dataset, error) {
	shown := humanize.Location(location)
	if opts.Workers < 0 {
		return nil, at(shown, option.Errorf("{Workers} cannot be negative"))
	}
	found, err := catalog.Find(ctx, location, opts.Store, opts.Subset)
	if err != nil {
		return nil, at(shown, err)
	}
	workers := cmp.Or(opts.Workers, defaultWorkers(found.Store))
	m, layout, err := found.Describe(ctx, workers)
	if err != nil {
		return nil, at(shown, err)
	}
	cacheSize := max(cmp.Or(opts.CacheSize, memory.Budget(defaultCacheSize)), 0)
	s := &sharedState{
		location: shown, found: found, workers: workers, main: newTable(m), sides: map[string]*table{},
		cacheSize: cacheSize, budget: cache.NewBudget(cacheSize), shards: shard.NewPool(cacheSize),
	}
	_, local := found.Store.(storage.Dir)
	s.remote = !local
	s.subset = cmp.Or(opts.Subset, m.Options[catalog.SubsetOption], catalog.All)
	s.pages = foreign.NewCache(s.budget)
	for name, side := range m.Side {
		s.sides[name] = newTable(&format.Manifest{
			Version: m.Version, Kind: "table", Format: m.Format, Profile: m.Profile, Options: m.Options, Table: side,
		})
	}
	if err := s.main.layout().Refusal(); err != nil && len(opts.Columns) == 0 && !opts.SkipUnsupported {
		return nil, at(shown, err)
	}
	d, err := s.viewWith(ctx, opts)
	if err != nil {
		return nil, errors.Join(err, (&Dataset{sharedState: s}).Close())
	}
	if opts.Notice != nil {
		for _, text := range append(found.Notices, layout.Notices(d.schema)...) {
			opts.Notice(shown + ": " + text)
		}
	}
	return d, nil
}

// viewWith opens the datasets of opts.With, and returns the view of opts.Columns.
func (s *sharedState) viewWith(ctx context.Context, opts Options) (*Dataset, error) {
	t := s.main
	for _, location := range opts.With {
		right, err := Open(ctx, location, Options{Notice: opts.Notice, Workers: opts.Workers,
			CacheSize: opts.CacheSize})
		if err != nil {
			return nil, option.Errorf("{With}: %w", err)
		}
		s.beside = append(s.beside, right)
		if t, err = s.layBeside(t, right); err != nil {
			return nil, err
		}
	}
	return s.view(t, opts.Columns)
}

// at puts a location before an error that does not already begin with it.
func at(location string, err error) error {
	if err == nil || strings.HasPrefix(err.Error(), location+": ") {
		return err
	}
	return fmt.Errorf("%s: %w", location, err)
}

func defaultWorkers(store storage.Store) int {
	if _, local := store.(storage.Dir); local {
		return runtime.GOMAXPROCS(0)
	}
	return max(runtime.GOMAXPROCS(0), remoteWorkers)
}

func (s *sharedState) view(t *table, names []string) (*Dataset, error) {
	columns, err := t.layout().Choose(names)
	if err != nil {
		return nil, at(s.location, err)
	}
	d := &Dataset{sharedState: s, table: t, columns: columns, schema: make(format.Schema, len(columns))}
	for i, column := range columns {
		d.schema[i] = column.Field
	}
	if t.pair != nil {
		d.pair, err = s.viewOfPair(t, columns)
	}
	return d, err
}

// Select returns a view of the named columns or paths, which may be any that are
// stored, or of all columns if none is named. It shares d's memory and is closed
// with it.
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

// Manifest borrows the dataset's manifest, which must not be changed. For the view
// of a side table, it describes that table alone, as a dataset of the kind "table".
// Its schema includes the columns of [Options.With].
func (d *Dataset) Manifest() *format.Manifest { return d.table.Manifest }

// Location returns where the dataset was opened, for messages: a URL comes
// without its user, password and query.
func (d *Dataset) Location() string { return d.location }

// ID returns a fingerprint of the shards of the table that d reads. A copy has the
// same one, and an append changes it.
func (d *Dataset) ID() string { return d.table.id() }

// Close waits for running reads and then releases the dataset and all its views.
// Batches that were read stay valid, and later reads fail with [fs.ErrClosed].
func (d *Dataset) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	err := d.shards.Close()
	for _, other := range d.beside {
		err = errors.Join(err, other.Close())
	}
	return err
}

// begin starts a read, unless the dataset is closed. The caller must then call end.
func (s *sharedState) begin(ctx context.Context) error {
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

func (s *sharedState) end() {
	s.busy.Add(-1)
	s.mu.RUnlock()
}

var errNilBatch = errors.New("the batch to read into is nil; pass new(format.Batch)")
