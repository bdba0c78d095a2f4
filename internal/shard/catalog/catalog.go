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
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/humanize/filekind"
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
	// Notices says what a user should know of the files that were chosen.
	Notices []string

	location     string // of Store, or empty if that is not known
	lostManifest bool   // Files are Sheaf's own shards, and so perhaps only some of a dataset.
}

// SubsetOption is the option in which an index records the subset that it was made for.
const SubsetOption = "subset"

// maxMetadataBytes bounds the manifests and logs that are read whole.
const maxMetadataBytes = 1 << 30

// Find returns the catalog of a location, or of a subset of its splits. If store is
// not nil, it holds the dataset. The caller adds the location to any error.
func Find(ctx context.Context, location string, store storage.Store, subset string) (*Catalog, error) {
	c, err := Locate(ctx, location, store)
	if err != nil {
		return nil, err
	}
	whole := subset == "" || subset == All
	if c.IsFile && !whole {
		return nil, errNoSplits(subset)
	} else if c.IsFile {
		return c, c.refuseEnclosingTable(ctx, location)
	}
	m, err := ReadManifest(ctx, c.Store)
	if errors.Is(err, fs.ErrNotExist) {
		return c, c.List(ctx, subset)
	} else if err != nil {
		return nil, err
	}
	indexed := cmp.Or(m.Options[SubsetOption], All)
	switch {
	case !IsIndex(m) && !whole:
		return nil, errNoSplits(subset)
	case !IsIndex(m):
	case subset == "" && m.Options[SubsetOption] == "":
		c.noticeIndex(m)
	case subset != "" && subset != indexed:
		return c, c.findInIndex(ctx, m, subset, indexed == All)
	}
	c.Manifest = m
	return c, nil
}

// IsIndex reports whether a manifest lists only files that another tool wrote.
func IsIndex(m *format.Manifest) bool {
	return len(m.Shards) > 0 && !slices.ContainsFunc(m.Shards, func(s format.Shard) bool { return !s.Adopted })
}

// findInIndex sets c.Files to a subset of an indexed folder, with the checksums that the
// index has. If that is not complete, the subset's files may be outside it.
func (c *Catalog) findInIndex(ctx context.Context, m *format.Manifest, subset string, complete bool) error {
	shards := map[string]format.Shard{}
	// A web server gives no listing, so the files that describe splits are just tried.
	f := &folder{Catalog: c, listing: []storage.Entry{{Name: "README.md"}, {Name: "dataset_dict.json"}}}
	for _, s := range m.Shards {
		shards[s.Name], f.files = s, append(f.files, s.Name)
	}
	listing, err := c.Store.List(ctx, ".")
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		if err = f.chooseSubset(ctx, subset); !complete && subset == All {
			c.notice(fmt.Sprintf("only the split %s is indexed, and so only that is read", m.Options[SubsetOption]))
		}
	case err == nil && complete:
		f.listing = listing
		err = f.chooseSubset(ctx, subset)
	case err == nil:
		f.files, err = nil, c.List(ctx, subset)
	}
	for _, name := range f.files {
		c.Files = append(c.Files, foreign.NewEntry(c.Store, storage.Entry{Name: name}))
	}
	for _, e := range c.Files {
		if s, ok := shards[e.Name]; ok {
			e.Shard = s
		}
	}
	return err
}

func (c *Catalog) notice(text string) {
	if !slices.Contains(c.Notices, text) {
		c.Notices = append(c.Notices, text)
	}
}

// Locate is the first step of [Find]. The catalog of a folder has only its Store.
func Locate(ctx context.Context, location string, store storage.Store) (_ *Catalog, err error) {
	if store != nil {
		dir, _ := store.(storage.Dir)
		return &Catalog{Store: store, location: string(dir)}, nil
	}
	if file, err := findFile(ctx, location); file != nil || err != nil {
		return file, err
	}
	store, err = storage.Open(ctx, location)
	return &Catalog{Store: store, location: location}, err
}

// SplitURL returns the location of the folder that holds a remote file, with any query, and the file's name.
func SplitURL(location string) (folder, name string) {
	if !strings.HasPrefix(strings.ToLower(location), "http") {
		return path.Split(location)
	}
	address, query, _ := strings.Cut(location, "?")
	folder, name = path.Split(address)
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.TrimSuffix(folder+"?"+query, "?"), name
}

// findFile returns the catalog of a location that is one file, or nil if it is not.
func findFile(ctx context.Context, location string) (*Catalog, error) {
	folder, name := filepath.Split(location)
	if strings.Contains(location, "://") {
		if folder, name = SplitURL(location); !hasExtension(name) {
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
	data, err := storage.ReadFile(ctx, store, format.ManifestName, maxMetadataBytes)
	if err != nil {
		return nil, err
	}
	return format.DecodeManifest(data)
}

// Describe returns the catalog's manifest, which for files that have none it
// makes from their footers. The layout is empty if they have one.
func (c *Catalog) Describe(ctx context.Context, workers int) (*format.Manifest, *foreign.Layout, error) {
	switch {
	case c.Manifest != nil:
		return c.Manifest, new(foreign.Layout), nil
	case c.lostManifest:
		return nil, nil, fmt.Errorf("%w: its %s is missing; restore it from a copy, or take the shards "+
			"that are there as a plain table with sheaf index", format.ErrNotDataset, format.ManifestName)
	case c.IsFile && !hasExtension(c.Files[0].Name):
		head, err := ReadHead(ctx, c.Store, c.Files[0].Name)
		if err != nil {
			return nil, nil, err
		}
		if foreign.Begins(head) {
			break
		}
		// Most compressed files are tables, which sheaf convert reads as they are.
		if kind := filekind.Of(head); kind != nil && kind != filekind.Gzip && kind != filekind.Zstd {
			return nil, nil, fmt.Errorf("%w: %w", format.ErrNotDataset, kind.Mismatch("Parquet or Arrow"))
		}
		return nil, nil, fmt.Errorf(
			"%w: it is a file, and neither Parquet nor Arrow; make a dataset of it with sheaf convert",
			format.ErrNotDataset)
	}
	return c.Adopt(ctx, foreign.SurveyOptions{Workers: workers})
}

// Adopt surveys c.Files, and returns a manifest that lists them.
func (c *Catalog) Adopt(ctx context.Context, opts foreign.SurveyOptions) (*format.Manifest, *foreign.Layout, error) {
	layout, err := foreign.Survey(ctx, c.Files, opts)
	if err != nil {
		return nil, nil, err
	}
	m := &format.Manifest{Version: layout.Schema.Version(), Kind: "table", Format: c.Files[0].Format,
		Features: layout.Features}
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
