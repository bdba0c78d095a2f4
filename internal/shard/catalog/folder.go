package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/arrowmeta"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/storage"
)

// hasExtension reports whether a name ends as those of Parquet and Arrow files do.
func hasExtension(name string) bool {
	extensions := []string{".parquet", ".parq", ".pqt", ".pq", ".arrow", ".arrows", ".feather", ".ipc"}
	name = strings.ToLower(name)
	// Some name the codec within the file last, as in df.parquet.gzip.
	codecs := []string{".gzip", ".gz", ".snappy", ".zstd", ".zst", ".brotli", ".br", ".lz4"}
	if codec := path.Ext(name); slices.Contains(codecs, codec) {
		name = strings.TrimSuffix(name, codec)
	}
	return slices.Contains(extensions, path.Ext(name))
}

// isHidden reports whether Spark would ignore a file, because of its name or a folder's.
func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_") && !strings.Contains(part, "=")
	})
}

// ErrNoFiles is the error for a folder that holds no data.
var ErrNoFiles = fmt.Errorf("%w: it has no %s and no Parquet or Arrow files; make one with sheaf convert",
	format.ErrNotDataset, format.ManifestName)

// List returns the catalog of the data files in a folder, whatever its manifest
// says: those that have a known extension, or have none and begin as such files do.
func List(ctx context.Context, store storage.Store) (*Catalog, error) {
	listing, err := store.List(ctx, ".")
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, fmt.Errorf("%w: it has no %s and cannot be listed; "+
			"name one file, or run sheaf index where the files are", format.ErrNotDataset, format.ManifestName)
	} else if err != nil {
		return nil, err
	}
	if dir, local := store.(storage.Dir); local && len(listing) == 0 {
		if _, err := os.Stat(string(dir)); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w: there is no such folder or file; check the path, or make it with sheaf convert",
				format.ErrNotDataset)
		}
	}
	c := &Catalog{Store: store}
	for _, file := range listing {
		if err := refuseFolder(file.Name); err != nil {
			return nil, err
		}
		c.LostManifest = c.LostManifest || strings.HasPrefix(file.Name, checksum.Folder+"/")
		isData := hasExtension(file.Name)
		if isHidden(file.Name) || !isData && path.Ext(file.Name) != "" {
			continue
		}
		if !isData {
			if isData, err = hasMagic(ctx, store, file); err != nil {
				return nil, err
			}
		}
		if isData && !utf8.ValidString(file.Name) {
			return nil, unsupported("the name %q is not UTF-8; rename the file", file.Name)
		}
		if isData {
			c.Files = append(c.Files, foreign.NewEntry(store, file))
		}
	}
	if len(c.Files) == 0 {
		return nil, ErrNoFiles
	}
	return c, nil
}

// refuseFolder fails if a name shows that the folder's files are not one table.
func refuseFolder(name string) error {
	const stale = "which keeps files of deleted rows; write its current rows out as plain Parquet"
	switch first, _, _ := strings.Cut(name, "/"); {
	case first == "_delta_log":
		return unsupported("it is a Delta Lake table, " + stale)
	case first == ".hoodie":
		return unsupported("it is a Hudi table, " + stale)
	case first == "metadata" && strings.HasSuffix(name, ".metadata.json"):
		return unsupported("it is an Iceberg table, " + stale)
	case first == "_staging" && name != "_staging/lock":
		return fmt.Errorf("%w: a conversion into it has not finished; "+
			"run it again, or sheaf commit if it was made in parts", format.ErrNotDataset)
	case path.Base(name) == format.ManifestName && name != format.ManifestName && !isHidden(path.Dir(name)):
		return fmt.Errorf("%w: but its folder %s is one; name that instead", format.ErrNotDataset, path.Dir(name))
	}
	return nil
}

func hasMagic(ctx context.Context, store storage.Store, file storage.Entry) (bool, error) {
	head := make([]byte, len(arrowmeta.Magic))
	if file.Size < int64(len(head)) {
		return false, nil
	}
	f, err := store.Open(ctx, file.Name)
	if err != nil {
		return false, err
	}
	defer f.Close()
	err = f.ReadAt(ctx, head, 0)
	return string(head) == arrowmeta.Magic || strings.HasPrefix(string(head), foreign.ParquetMagic), err
}

func unsupported(why string, args ...any) error {
	return fmt.Errorf("%w: %s", format.ErrUnsupported, fmt.Sprintf(why, args...))
}
