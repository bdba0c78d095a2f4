// Package catalog works out which files make up the dataset at a location: those
// that its manifest lists, those that another tool left in the folder, or the one
// file that is named. Reading, indexing and repacking all start here, so they agree.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/storage"
)

// Catalog is the files of a dataset. It has either a Manifest or Files.
type Catalog struct {
	Store    storage.Store
	Manifest *format.Manifest
	Files    []*foreign.Entry
	// IsFile is set if the location names one file, which is then the only one in Files.
	IsFile bool
	// LostManifest is set if Files are Sheaf's own shards, and so perhaps only some of a dataset.
	LostManifest bool
}

// Find returns the catalog of a location. If store is not nil, it holds the
// dataset. The caller adds the location to any error.
func Find(ctx context.Context, location string, store storage.Store) (*Catalog, error) {
	c, err := Locate(ctx, location, store)
	if err != nil || c.IsFile {
		return c, err
	}
	if c.Manifest, err = ReadManifest(ctx, c.Store); errors.Is(err, fs.ErrNotExist) {
		return List(ctx, c.Store)
	}
	return c, err
}

// Locate is the first step of [Find]. The catalog of a folder has only its Store.
func Locate(ctx context.Context, location string, store storage.Store) (_ *Catalog, err error) {
	if store == nil {
		if file, err := findFile(ctx, location); file != nil || err != nil {
			return file, err
		}
		store, err = storage.Open(ctx, location)
	}
	return &Catalog{Store: store}, err
}

// findFile returns the catalog of a location that is one file, or nil if it is not.
func findFile(ctx context.Context, location string) (*Catalog, error) {
	folder, name := filepath.Split(location)
	if strings.Contains(location, "://") {
		folder, name = path.Split(location)
		if strings.HasPrefix(strings.ToLower(location), "http") {
			address, query, _ := strings.Cut(location, "?")
			folder, name = path.Split(address)
			folder = strings.TrimSuffix(folder+"?"+query, "?")
			if plain, err := url.PathUnescape(name); err == nil {
				name = plain
			}
		}
		if !hasExtension(name) {
			return nil, nil
		}
	} else if info, err := os.Stat(location); err != nil || info.IsDir() {
		return nil, nil // Opening it as a folder says what is wrong.
	}
	store, err := storage.Open(ctx, cmp.Or(folder, "."))
	if err != nil {
		return nil, err
	}
	f, err := store.Open(ctx, name)
	if errors.Is(err, fs.ErrNotExist) { // Spark gives its folders such names.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	file := foreign.NewEntry(store, storage.Entry{Name: name, Size: f.Size()})
	file.Label = humanize.Location(location)
	return &Catalog{Store: store, Files: []*foreign.Entry{file}, IsFile: true}, f.Close()
}

// ReadManifest returns the manifest in a store. If there is none, the error
// wraps [fs.ErrNotExist].
func ReadManifest(ctx context.Context, store storage.Store) (*format.Manifest, error) {
	const maxBytes = 1 << 30
	data, err := storage.ReadFile(ctx, store, format.ManifestName, maxBytes)
	if err != nil {
		return nil, err
	}
	return format.DecodeManifest(data)
}

// Describe returns the catalog's manifest, which for files that have none it
// makes from their footers.
func (c *Catalog) Describe(ctx context.Context, workers int) (*format.Manifest, error) {
	if c.Manifest != nil {
		return c.Manifest, nil
	}
	if c.LostManifest {
		return nil, fmt.Errorf("%w: its %s is missing; restore it from a copy, "+
			"or take the shards that are there as a plain table with sheaf index", format.ErrNotDataset, format.ManifestName)
	}
	m, _, err := c.Adopt(ctx, foreign.SurveyOptions{Workers: workers})
	if errors.Is(err, foreign.ErrOtherFormat) && !hasExtension(c.Files[0].Name) {
		err = fmt.Errorf("%w: it is a file, and neither Parquet nor Arrow; make a dataset of it with sheaf convert",
			format.ErrNotDataset)
	}
	return m, err
}

// Adopt surveys c.Files, and returns a manifest that lists them.
func (c *Catalog) Adopt(ctx context.Context, opts foreign.SurveyOptions) (*format.Manifest, *foreign.Layout, error) {
	layout, err := foreign.Survey(ctx, c.Files, opts)
	if err != nil {
		return nil, nil, err
	}
	const version = 1 // Other tools' files need nothing that later versions add.
	m := &format.Manifest{Version: version, Kind: "table", Format: c.Files[0].Format}
	m.Schema, m.Unsupported = layout.Schema, layout.Unsupported
	for column, unit := range layout.Units {
		if m.Options == nil {
			m.Options = map[string]string{}
		}
		m.Options[foreign.UnitOption(column)] = unit
	}
	for _, f := range c.Files {
		if f.Format != m.Format {
			return nil, nil, fmt.Errorf(
				"%w: %s is %s but %s is %s; name one file, or keep each format in a folder of its own",
				format.ErrUnsupported, c.Files[0].Name, m.Format, f.Name, f.Format)
		}
		m.Shards = append(m.Shards, f.Shard)
	}
	return m, layout, nil
}
