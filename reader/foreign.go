package reader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/storage"
)

// openManifest returns the store and the manifest of a location. The store may
// be given. Files that have no manifest get one made from their footers.
func openManifest(ctx context.Context, location string, store storage.Store) (_ storage.Store, m *format.Manifest, err error) {
	shown := humanize.Location(location)
	if store == nil {
		file, err := foreign.FindFile(ctx, location)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", shown, err)
		}
		if file != nil {
			file.Label = shown
			m, _, err = adopt(ctx, []*foreign.Entry{file}, foreign.SurveyOptions{})
			return file.Store, m, err
		}
		if store, err = storage.Open(ctx, location); err != nil {
			return nil, nil, err
		}
	}
	if m, err = readManifest(ctx, store); errors.Is(err, fs.ErrNotExist) {
		m, err = adoptFolder(ctx, store)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", shown, err)
	}
	return store, m, nil
}

var errNoFiles = fmt.Errorf("%w: it has no %s and no Parquet or Arrow files; make one with sheaf convert", format.ErrNotDataset, format.ManifestName)

func adoptFolder(ctx context.Context, store storage.Store) (*format.Manifest, error) {
	listing, err := store.List(ctx, ".")
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, fmt.Errorf("%w: it has no %s and cannot be listed; name one file, or run sheaf index where the files are",
			format.ErrNotDataset, format.ManifestName)
	} else if err != nil {
		return nil, err
	}
	if dir, local := store.(storage.Dir); local && len(listing) == 0 {
		if _, err := os.Stat(string(dir)); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w: there is no such folder or file; check the path, or make it with sheaf convert", format.ErrNotDataset)
		}
	}
	files, err := foreign.Find(ctx, store, listing)
	if err != nil {
		return nil, err
	}
	// Sheaf's own shards without their manifest may be only some of a dataset.
	if slices.ContainsFunc(listing, func(e storage.Entry) bool { return strings.HasPrefix(e.Name, checksum.Folder+"/") }) {
		return nil, fmt.Errorf("%w: its %s is missing; restore it from a copy, or take the shards that are there as a plain table with sheaf index",
			format.ErrNotDataset, format.ManifestName)
	}
	m, _, err := adopt(ctx, files, foreign.SurveyOptions{Workers: defaultWorkers(store)})
	return m, err
}

// adopt returns a manifest for files of one store.
func adopt(ctx context.Context, files []*foreign.Entry, opts foreign.SurveyOptions) (*format.Manifest, *foreign.Layout, error) {
	if len(files) == 0 {
		return nil, nil, errNoFiles
	}
	layout, err := foreign.Survey(ctx, files, opts)
	if err != nil {
		return nil, nil, err
	}
	m := &format.Manifest{Version: format.Version, Kind: "table", Format: files[0].Format}
	m.Schema, m.Unsupported = layout.Schema, layout.Unsupported
	for column, unit := range layout.Units {
		if m.Options == nil {
			m.Options = map[string]string{}
		}
		m.Options[foreign.UnitOption(column)] = unit
	}
	for _, f := range files {
		if f.Format != m.Format {
			return nil, nil, fmt.Errorf("%w: %s is %s but %s is %s; name one file, or keep each format in a folder of its own",
				format.ErrUnsupported, files[0].Name, m.Format, f.Name, f.Format)
		}
		m.Shards = append(m.Shards, f.Shard)
	}
	return m, layout, nil
}

// openAdopted opens a file that another tool wrote.
func (s *source) openAdopted(ctx context.Context, f *checksum.File, t *table, entry *format.Shard) (shard.Reader, error) {
	file, err := foreign.Open(ctx, f, s.pages)
	if err != nil {
		return nil, err
	}
	return file.Reader(entry.Name, t.Schema)
}

func (t *table) layout() *foreign.Layout {
	return &foreign.Layout{Schema: t.Schema, Unsupported: t.Unsupported}
}

// SlowReads says why random reads of the dataset are slow, as in `a row of column
// "text" costs a page of about 1.0 MiB`, or returns "" if its layout suits them.
// Of files that another tool wrote, it looks at the largest.
func (d *Dataset) SlowReads(ctx context.Context) (why string, err error) {
	if d.manifest.Profile == format.Compact {
		return "the compact profile has large pages", nil
	}
	shards, largest := d.table.Shards, 0
	if len(shards) == 0 {
		return "", nil
	}
	for i := range shards {
		if shards[i].Bytes > shards[largest].Bytes {
			largest = i
		}
	}
	if !shards[largest].Adopted {
		return "", nil
	}
	if err := d.begin(ctx); err != nil {
		return "", err
	}
	defer d.end()
	err = d.withShard(ctx, d.table, largest, func(r shard.Reader) error {
		column, bytes, err := r.(*foreign.Reader).SlowPages(ctx)
		if column != "" {
			why = fmt.Sprintf("a row of column %q costs a page of about %s", column, humanize.Size(bytes))
		}
		return err
	})
	return why, err
}
