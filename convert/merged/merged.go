// Package merged stores the merge of sorted datasets as a dataset of its own.
package merged

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/merge"
	"github.com/sheaf/sheaf/writer"
)

// Write stores the rows of a run at location. It sets the SortKey, Kind, Options,
// Features and Side of opts itself.
//
// The result has a sort key unless the run is reversed or leaves out the key's
// column. If the run has all columns, the result has the rows of the datasets'
// side tables, each once, and also their kind if they agree on that and on their
// converter's settings. Otherwise it is a plain table.
func Write(ctx context.Context, run *merge.Run, location string, opts writer.Options) error {
	datasets := run.Datasets()
	opts.SortKey, opts.Kind, opts.Options, opts.Features, opts.Side = "", "", nil, nil, nil
	if _, err := run.Schema().Lookup(run.Key().Name); err == nil && !run.Reversed() {
		opts.SortKey = run.Key().Name
	}
	if first := datasets[0].Manifest(); len(run.Schema()) == len(first.Schema) &&
		!slices.ContainsFunc(first.Schema, func(f format.Field) bool { return !slices.Contains(run.Schema(), f) }) {
		opts.Side = map[string]format.Schema{}
		agree := true
		for _, ds := range datasets {
			m := ds.Manifest()
			agree = agree && m.Kind == first.Kind && maps.Equal(m.Options, first.Options) &&
				reflect.DeepEqual(m.Features, first.Features)
			for name, side := range m.Side {
				opts.Side[name] = side.Schema
			}
		}
		if agree {
			opts.Kind, opts.Options, opts.Features = first.Kind, first.Options, first.Features
		}
	}

	w, err := writer.Create(ctx, location, run.Schema(), opts)
	if err != nil {
		return err
	}
	defer w.Abort()
	for b, err := range run.Scan(ctx) {
		if err != nil {
			return err
		}
		if err := w.Write(&b.Batch); err != nil {
			return err
		}
	}
	for _, table := range slices.Sorted(maps.Keys(opts.Side)) {
		seen := map[string]bool{}
		for _, ds := range datasets {
			if err := copySide(ctx, w, ds, table, seen); err != nil {
				return err
			}
		}
	}
	return w.Commit()
}

// copySide writes those rows of a dataset's side table whose ids are not yet seen.
func copySide(ctx context.Context, w *writer.Writer, ds *reader.Dataset, table string, seen map[string]bool) error {
	if _, ok := ds.Manifest().Side[table]; !ok {
		return nil
	}
	side, err := ds.Side(table)
	if err != nil {
		return err
	}
	unseen := format.NewBatch(side.Schema())
	for b, err := range side.Scan(ctx) {
		if err != nil {
			return err
		}
		unseen.Truncate(0)
		for row := range b.Len() {
			if id := fmt.Sprint(b.Columns[0].Value(row)); !seen[id] {
				seen[id] = true
				unseen.AppendRange(b, row, row+1)
			}
		}
		if err := w.WriteSide(table, unseen); err != nil {
			return fmt.Errorf("copying from %s: %w", ds.Location(), err)
		}
	}
	return nil
}
