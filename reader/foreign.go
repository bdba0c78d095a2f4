package reader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/checksum"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/storage"
)

// openManifest returns the store and the manifest of a location. The store may
// be given.
func openManifest(ctx context.Context, location string, store storage.Store) (storage.Store, *format.Manifest, error) {
	if store == nil {
		var err error
		if store, err = storage.Open(ctx, location); err != nil {
			return nil, nil, err
		}
	}
	m, err := readManifest(ctx, store)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		err = fmt.Errorf("%w: it has no %s; make one with sheaf convert", format.ErrNotDataset, format.ManifestName)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", location, err)
	}
	return store, m, nil
}

// openAdopted opens a file that another tool wrote.
func (s *source) openAdopted(context.Context, *checksum.File, *table, *format.Shard) (shard.Reader, error) {
	return nil, fmt.Errorf("%w: files that other tools wrote", format.ErrUnsupported)
}
