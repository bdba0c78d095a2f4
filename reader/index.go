package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/parallel"
	"github.com/sheaf/sheaf/internal/shard/catalog"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/storage"
)

// IndexOptions configures [Index]. The zero value uses all cores.
type IndexOptions struct {
	// Workers is the most files that are read at once, as in [Options].
	Workers int
	// Store holds the files, instead of the storage that the location names.
	Store storage.Store
	// Subset chooses among the folder's splits, as in [Options]. The folder then opens
	// as that subset. The default is the subset of the manifest that Index replaces.
	Subset string
}

// IndexSummary says what [Index] did.
type IndexSummary struct {
	Manifest *format.Manifest
	// Native is set if Sheaf itself wrote the dataset, which is left as it is.
	Native bool
	// Added, Changed and Removed name the files that differ from the manifest
	// that Index replaced. They are empty if there was none.
	Added, Changed, Removed []string
	// AsText names the timestamp columns that are read as strings, because they
	// have digits past microseconds.
	AsText []string
	// Notices holds the lines that [Options.Notice] would be given.
	Notices []string
}

// Index adds a manifest to a folder of Parquet or Arrow files that another tool
// wrote, and changes nothing else. The folder then opens without reading each
// file, and any later change to one is an error for whoever reads it.
//
// The manifest fixes which files are the dataset. Call Index again to take in
// files that were added, rewritten or removed on purpose.
func Index(ctx context.Context, location string, opts IndexOptions) (*IndexSummary, error) {
	shown := humanize.Location(location)
	if opts.Workers < 0 {
		return nil, at(shown, option.Errorf("{Workers} cannot be negative"))
	}
	found, err := catalog.Locate(ctx, location, opts.Store)
	if err != nil {
		return nil, at(shown, err)
	}
	if found.IsFile {
		return nil, fmt.Errorf("%s is one file, which opens as it is; "+
			"to give it checksums, index a folder that holds it", shown)
	}
	summary, err := index(ctx, found, opts.Subset, cmp.Or(opts.Workers, defaultWorkers(found.Store)))
	if err != nil {
		return nil, at(shown, err)
	}
	return summary, nil
}

func index(ctx context.Context, found *catalog.Catalog, subset string, workers int) (_ *IndexSummary, err error) {
	store := found.Store
	// Taking the lock would create a folder that is not there.
	if listing, err := store.List(ctx, "."); err != nil {
		return nil, err
	} else if len(listing) == 0 {
		return nil, fmt.Errorf("%w; make one with sheaf convert", catalog.ErrNoFiles)
	}
	unlock, err := store.Lock(ctx, "_staging/lock")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, unlock()) }()

	old, err := catalog.ReadManifest(ctx, store)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if old != nil && slices.ContainsFunc(old.Shards, func(s format.Shard) bool { return !s.Adopted }) {
		return &IndexSummary{Manifest: old, Native: true}, nil
	}
	if old != nil {
		subset = cmp.Or(subset, old.Options[catalog.SubsetOption])
	}
	if err := found.List(ctx, subset); err != nil {
		return nil, err
	}
	// The checksums come first, so that the survey reads the bytes that they cover.
	if err := addSums(ctx, found.Files, workers); err != nil {
		return nil, err
	}
	m, layout, err := found.Adopt(ctx, foreign.SurveyOptions{Workers: workers, Thorough: true})
	if err != nil {
		return nil, err
	}
	if subset != "" {
		m.Options = maps.Collect(maps.All(m.Options)) // It may be nil.
		m.Options[catalog.SubsetOption] = subset
	}
	data, err := m.Encode()
	if err != nil {
		return nil, err
	}
	summary := &IndexSummary{Manifest: m, AsText: layout.AsText, Notices: append(found.Notices,
		layout.Notices(m.Schema)...)}
	if old != nil {
		summary.compare(old)
	}
	return summary, storage.WriteFile(ctx, store, format.ManifestName, data)
}

func (r *IndexSummary) compare(old *format.Manifest) {
	before := map[string]string{}
	for _, s := range old.Shards {
		before[s.Name] = s.Checksum
	}
	for _, s := range r.Manifest.Shards {
		if sum, ok := before[s.Name]; !ok {
			r.Added = append(r.Added, s.Name)
		} else if sum != s.Checksum {
			r.Changed = append(r.Changed, s.Name)
		}
		delete(before, s.Name)
	}
	r.Removed = slices.Sorted(maps.Keys(before))
}

// sumBlockSize is the block size of an adopted file's checksums. They live in the
// manifest, so they are coarse: a terabyte of files has 16 MiB of them.
const sumBlockSize = 256 << 10

func addSums(ctx context.Context, files []*foreign.Entry, workers int) error {
	sum := func(ctx context.Context, i int) (struct{}, error) {
		return struct{}{}, files[i].Guard(func() error { return sumFile(ctx, files[i]) })
	}
	for _, err := range parallel.Map(ctx, parallel.Range(len(files)), parallel.Options{Workers: workers}, sum) {
		if err != nil {
			return err
		}
	}
	return nil
}

func sumFile(ctx context.Context, e *foreign.Entry) error {
	f, err := e.Store.Open(ctx, e.Name)
	if err != nil {
		return err
	}
	defer f.Close()
	e.Bytes = f.Size()
	w := checksum.NewWriter(io.Discard, sumBlockSize)
	buf := make([]byte, min(e.Bytes, 4<<20))
	for w.Size() < e.Bytes {
		piece := buf[:min(int64(len(buf)), e.Bytes-w.Size())]
		if err := errors.Join(ctx.Err(), f.ReadAt(ctx, piece, w.Size())); err != nil {
			return err
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	e.Sums = w.Table()
	e.Checksum = checksum.Digest(e.Sums)
	return nil
}
