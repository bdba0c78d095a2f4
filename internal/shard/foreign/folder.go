package foreign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/arrowmeta"
	"github.com/sheaf/sheaf/storage"
)

// HasExtension reports whether a name ends as those of Parquet and Arrow files do.
func HasExtension(name string) bool {
	extensions := []string{".parquet", ".parq", ".pqt", ".pq", ".arrow", ".arrows", ".feather", ".ipc"}
	name = strings.ToLower(name)
	// Some name the codec within the file last, as in df.parquet.gzip.
	if codec := path.Ext(name); slices.Contains([]string{".gzip", ".gz", ".snappy", ".zstd", ".zst", ".brotli", ".br", ".lz4"}, codec) {
		name = strings.TrimSuffix(name, codec)
	}
	return slices.Contains(extensions, path.Ext(name))
}

// isHidden reports whether Spark would pass over a file for its name or a folder's.
func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_") && !strings.Contains(part, "=")
	})
}

// Find picks the data files from the listing of a store: those that have a known
// extension, or have none and begin as such files do.
func Find(ctx context.Context, store storage.Store, listing []storage.Entry) ([]*Entry, error) {
	var found []*Entry
	for _, file := range listing {
		if err := refuseFolder(file.Name); err != nil {
			return nil, err
		}
		isData := HasExtension(file.Name)
		if isHidden(file.Name) || !isData && path.Ext(file.Name) != "" {
			continue
		}
		if !isData {
			var err error
			if isData, err = hasMagic(ctx, store, file); err != nil {
				return nil, err
			}
		}
		if isData && !utf8.ValidString(file.Name) {
			return nil, unsupported("the name %q is not UTF-8; rename the file", file.Name)
		}
		if isData {
			found = append(found, NewEntry(store, file))
		}
	}
	return found, nil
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
		return fmt.Errorf("%w: a conversion into it has not finished; run it again, or sheaf commit if it was made in parts", format.ErrNotDataset)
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
	return string(head) == arrowmeta.Magic || strings.HasPrefix(string(head), parquetMagic), err
}

// FindFile returns the entry of a location that is one file, or nil if it is not.
func FindFile(ctx context.Context, location string) (*Entry, error) {
	folder, name := filepath.Split(location)
	if strings.Contains(location, "://") {
		folder, name = path.Split(location)
		if strings.HasPrefix(strings.ToLower(location), "http") {
			address, query, _ := strings.Cut(location, "?")
			folder, name = path.Split(address)
			folder, name = strings.TrimSuffix(folder+"?"+query, "?"), unescape(name)
		}
		if !HasExtension(name) {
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
	file := storage.Entry{Name: name, Size: f.Size()}
	if err := f.Close(); err != nil {
		return nil, err
	}
	if !HasExtension(name) {
		if ok, err := hasMagic(ctx, store, file); err != nil || !ok {
			return nil, cmp.Or(err, fmt.Errorf("%w: it is a file, and neither Parquet nor Arrow; make a dataset of it with sheaf convert", format.ErrNotDataset))
		}
	}
	return NewEntry(store, file), nil
}
