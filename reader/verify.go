package reader

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/checksum"
	"github.com/sheaf/sheaf/internal/shard"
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
				found[i] = d.verifyShard(ctx, t, &t.Shards[i])
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
		faults = append(faults, found...)
	}
	return errors.Join(append(faults, d.findStrays(ctx, tables)...)...)
}

func (s *source) verifyShard(ctx context.Context, t *table, entry *format.Shard) (err error) {
	defer s.guard(entry, debug.SetPanicOnFault(true), &err)
	file, err := checksum.OpenShard(ctx, s.store, entry, true)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Verify(ctx); err != nil {
		return err
	}
	r, err := s.openReader(ctx, file.File, t, entry)
	if err != nil {
		return err
	}
	var b format.Batch
	for rows := range cutGroups(r.Groups(), entry) {
		for column := range t.Schema {
			b.Reset(t.Schema[column : column+1])
			if err := errors.Join(ctx.Err(), r.Slice(ctx, &b.Columns[0], column, rows.from, rows.to)); err != nil {
				return err
			}
			if err := b.Validate(); err != nil {
				return shard.Corruptf("in the rows from %d on: %v", rows.from, err)
			}
		}
	}
	return nil
}

// findStrays reports the files that the manifest does not list and that other
// tools would not pass over. Among adopted files, it reports only new shards.
func (s *source) findStrays(ctx context.Context, tables []*table) (strays []error) {
	listed, adopted, indexed := map[string]bool{}, false, true
	for _, t := range tables {
		for _, entry := range t.Shards {
			listed[entry.Name] = true
			adopted, indexed = adopted || entry.Adopted, indexed && entry.Checksum != ""
		}
	}
	if !indexed {
		return nil // The listing is where the shards came from.
	}
	files, err := s.store.List(ctx, ".")
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	} else if err != nil {
		return []error{fmt.Errorf("%s: looking for stray files: %w", s.location, err)}
	}
	for _, f := range files {
		name, advice := f.Name, "move it out of the folder, or run the conversion again if one was interrupted"
		if folder, rest, _ := strings.Cut(name, "/"); folder[0] == '_' && s.sides[folder[1:]] != nil {
			name = rest
		}
		if adopted {
			advice = "run sheaf index again to take it in"
		}
		hidden := slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
			return strings.HasPrefix(part, "_") || strings.HasPrefix(part, ".")
		})
		if !listed[f.Name] && !hidden && (!adopted || path.Ext(name) == path.Ext(s.main.Shards[0].Name)) {
			strays = append(strays, fmt.Errorf("%s: %s is an orphan: the manifest does not list it, but pandas and Spark would read it; %s",
				s.location, f.Name, advice))
		}
	}
	return strays
}
