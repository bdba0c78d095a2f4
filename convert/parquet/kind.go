package parquet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
)

// This file decides whether the result keeps a kind, its settings and its side tables.

// originals returns the datasets whose kind the result keeps, if any. That is the one that
// Like names, whose types main then gets, or else the inputs if they are of one kind.
func (s parquetSource) originals(
	ctx context.Context, req convert.Request, inputs []input, main *table,
) ([]input, error) {
	if s.opts.Like == "" {
		return ofOneKind(inputs, main.chosen(), req.Notice), nil
	}
	like, err := findInput(ctx, req, s.opts.Like, "")
	if err == nil && like.Manifest == nil {
		err = format.ErrNotDataset
	}
	if err != nil {
		return nil, option.Errorf("{Like %s}: %w", humanize.Location(s.opts.Like), err)
	}
	for _, f := range like.Manifest.Schema {
		if i := slices.Index(main.chosen().Names(), f.Name); i < 0 || !main.fits(i, f.Type) {
			return nil, option.Errorf("{Like %s} needs its column %q as %s, but the inputs have (%s); "+
				"write them again with that column as it was", humanize.Location(s.opts.Like), f.Name, f.Type,
				main.chosen())
		} else {
			main.retype(i, f.Type)
		}
	}
	// Its columns come first, in its order.
	rank := func(p format.Path) uint { return uint(slices.Index(like.Manifest.Schema, p.Field)) }
	slices.SortStableFunc(main.columns, func(a, b format.Path) int { return cmp.Compare(rank(a), rank(b)) })
	return []input{like}, nil
}

// ofOneKind returns the inputs if they are datasets of one kind with the same settings,
// and schema starts with all their columns.
func ofOneKind(inputs []input, schema format.Schema, notice func(string)) []input {
	first := inputs[0].Manifest
	sameSchema := func(a, b format.Table) bool { return a.Schema.Equal(b.Schema) }
	differs := func(in input) bool {
		m := in.Manifest
		return m == nil || m.Kind != first.Kind || !m.Schema.Equal(first.Schema) ||
			!m.Schema.Equal(schema[:min(len(m.Schema), len(schema))]) ||
			!maps.Equal(m.Options, first.Options) || !maps.EqualFunc(m.Side, first.Side, sameSchema)
	}
	if !slices.ContainsFunc(inputs, differs) {
		return inputs
	}
	for _, in := range inputs {
		m := in.Manifest
		if m != nil && first != nil && slices.Contains(schema, kinds.InputIDs) && kinds.OtherTokenizers(first, m) {
			notice("the inputs have the ids of different tokenizers, which the result does not tell apart")
		}
		if m != nil && !kinds.IsPlain(m.Kind) {
			notice(fmt.Sprintf("the result is a plain table and not of the kind %q, "+
				"which needs all the columns of datasets that were made alike", m.Kind))
		}
	}
	return nil
}

// keepKind gives the job the kind of the originals, and returns their side tables.
func keepKind(ctx context.Context, req convert.Request, job *convert.Job, originals []input) (sides []*table, _ error) {
	if len(originals) == 0 {
		return nil, nil
	}
	m := originals[0].Manifest
	job.Kind, job.Options, job.Side = m.Kind, m.Options, map[string]format.Schema{}
	for _, name := range slices.Sorted(maps.Keys(m.Side)) {
		side := &table{side: name}
		for _, in := range originals {
			side.files = append(side.files, in.entries(in.Manifest.Side[name])...)
		}
		if err := side.survey(ctx, req); err != nil {
			return nil, err
		}
		side.layout.Schema = m.Side[name].Schema
		if err := side.choose(nil); err != nil {
			return nil, err
		}
		job.Side[name], sides = side.chosen(), append(sides, side)
	}
	return sides, nil
}
