package main

import (
	"context"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
)

// viewColumn is a column that "sample" makes from a view's batches of type B.
type viewColumn[B any] struct {
	name string
	kind format.Type
	// add appends item i of the batch to c.
	add func(c *format.Column, b *B, i int)
}

// tabulate turns a view's batches into rows, with all the given columns or those
// that --columns names. That flag may also name stored columns, which are read
// for each item's row.
func tabulate[B any](plan *sample.Plan[B], req viewRequest, columns []viewColumn[B]) (*sample.Plan[sample.Batch], format.Schema, error) {
	var offered format.Schema
	for _, c := range columns {
		offered = append(offered, format.Field{Name: c.name, Type: c.kind})
	}
	names := req.columns
	if len(names) == 0 {
		names = offered.Names()
	}
	for _, f := range req.datasets[0].Schema() {
		if !slices.Contains(offered.Names(), f.Name) {
			offered = append(offered, f)
		}
	}
	var (
		schema format.Schema
		picks  []int // positions in offered
		stored []string
	)
	for _, name := range names {
		i, err := offered.Find(name)
		if err != nil {
			return nil, nil, err
		}
		if slices.Contains(picks, i) {
			return nil, nil, usagef("--columns names %q twice", name)
		}
		if schema, picks = append(schema, offered[i]), append(picks, i); i >= len(columns) {
			stored = append(stored, offered[i].Name)
		}
	}
	var views []*reader.Dataset
	if len(stored) > 0 {
		var err error
		if views, err = kinds.SelectEach(req.datasets, stored...); err != nil {
			return nil, nil, err
		}
	}
	return sample.Transform(plan, func(ctx context.Context, in *B, out *sample.Batch) error {
		var rows format.Batch
		if views != nil {
			if err := out.Take(ctx, views, &rows); err != nil {
				return err
			}
		}
		out.Reset(schema)
		for c, pick := range picks {
			if pick >= len(columns) {
				out.Columns[c] = *rows.Column(schema[c].Name)
				continue
			}
			for i := range out.Rows {
				columns[pick].add(&out.Columns[c], in, i)
			}
		}
		return nil
	}), schema, nil
}

// itemOf returns item i of a flat tensor of n items.
func itemOf[T any](tensor []T, i, n int) []T {
	size := len(tensor) / n
	return tensor[i*size:][:size]
}
