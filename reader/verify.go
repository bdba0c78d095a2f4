package reader

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/catalog"
	"github.com/sheaf/sheaf/internal/shard/foreign"
)

// Verify reads the whole dataset anew, side tables included, whichever view d is.
// It checks every byte against its checksum and decodes every value, and it looks
// for stray files, which tools that list the folder would take for shards.
//
// The error joins one error for each shard or file at fault; see [errors.Join].
func (d *Dataset) Verify(ctx context.Context) error {
	if err := d.begin(ctx); err != nil {
		return err
	}
	defer d.end()
	tables := []*table{d.main}
	for _, name := range slices.Sorted(maps.Keys(d.sides)) {
		tables = append(tables, d.sides[name])
	}
	var faults []error
	for _, t := range tables {
		found := make([]error, len(t.Shards))
		err := d.spread(min(d.idle(), maxScanWorkers), len(t.Shards), func(i int) error {
			if ctx.Err() == nil {
				entry := &t.Shards[i]
				found[i] = d.explain(entry, shard.Guard(func() error { return d.verifyShard(ctx, t, entry) }))
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
		faults = append(faults, found...)
	}
	for _, other := range d.beside {
		faults = append(faults, other.Verify(ctx))
	}
	return errors.Join(append(faults, d.findStrays(ctx, tables)...)...)
}

func (s *sharedState) verifyShard(ctx context.Context, t *table, entry *format.Shard) error {
	file, err := s.openFile(ctx, entry, true)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Verify(ctx); err != nil {
		return err
	}
	r, err := s.openReader(ctx, file, t, entry)
	if err != nil {
		return err
	}
	var b format.Batch
	for g, end := range r.Groups()[1:] {
		for column := range t.Schema {
			for from, to := range foreign.Pieces(ctx, r, []format.Path{{Column: column}}, r.Groups()[g], end) {
				b.Reset(t.Schema[column : column+1])
				if err := errors.Join(ctx.Err(), r.Slice(ctx, &b.Columns[0], column, from, to)); err != nil {
					return err
				}
				if err := b.Validate(); err != nil {
					return shard.Corruptf("in the rows from %d on: %v", from, err)
				}
			}
		}
	}
	return nil
}

// findStrays reports the files that the manifest does not list and that other
// tools would read. Among adopted files, it reports only new shards.
func (s *sharedState) findStrays(ctx context.Context, tables []*table) (strays []error) {
	listed := map[string]bool{}
	for _, t := range tables {
		for _, entry := range t.Shards {
			if entry.Checksum == "" {
				return nil // There is no manifest: the shards are those of a listing.
			}
			listed[entry.Name] = true
		}
	}
	files, err := s.found.Store.List(ctx, ".")
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	report := func(name, advice string) {
		if listed[name] {
			return
		}
		strays = append(strays, fmt.Errorf("%s: %s is an orphan: the manifest does not list it, "+
			"but pandas and Spark would read it; %s", s.location, name, advice))
	}
	if err == nil && catalog.IsIndex(s.main.Manifest) {
		now := *s.found
		now.Notices = nil
		if err = now.List(ctx, s.subset); err == nil {
			for _, f := range now.Files {
				report(f.Name, "run sheaf index again to take it in")
			}
		}
	} else {
		for _, f := range files {
			if !s.hidden(f.Name) {
				report(f.Name, "move it out of the folder, or run the conversion again if one was interrupted")
			}
		}
	}
	if err != nil && !errors.Is(err, catalog.ErrNoFiles) {
		strays = append(strays, fmt.Errorf("%s: looking for stray files: %w", s.location, err))
	}
	return strays
}

// hidden reports whether tools that read the main table or a side table skip a file.
func (s *sharedState) hidden(name string) bool {
	if folder, rest, _ := strings.Cut(name, "/"); folder[0] == '_' && s.sides[folder[1:]] != nil {
		name = rest
	}
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.HasPrefix(part, "_") || strings.HasPrefix(part, ".")
	})
}
