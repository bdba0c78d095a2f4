package parquet

import (
	"context"
	"errors"
	"slices"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/internal/where"
	"github.com/sheaf/sheaf/reader"
)

// table is the files of the main table or of a side table, and what to take from them.
type table struct {
	side    string
	files   []*foreign.Entry
	skipped map[*foreign.Entry]error
	layout  *foreign.Layout // whose Schema the files are read as
	with    *reader.Dataset // the files with the columns of [Options.With], which is read in their place; or nil

	columns  []format.Path // those to keep, under the names that the files use
	filter   *where.Filter // or nil
	filtered []format.Path // the columns that it reads
}

func (t *table) survey(ctx context.Context, req convert.Request) (err error) {
	t.skipped = map[*foreign.Entry]error{}
	skip := func(e *foreign.Entry, err error) bool {
		t.skipped[e] = err
		return req.SkipErrors && t.side == "" && isBadInput(err) && len(t.skipped) < len(t.files)
	}
	t.layout, err = foreign.Survey(ctx, t.files, foreign.SurveyOptions{Workers: req.Workers, Thorough: true,
		Skip: skip})
	return err
}

func isBadInput(err error) bool {
	return errors.Is(err, format.ErrCorrupt) || errors.Is(err, format.ErrUnsupported)
}

// choose sets the columns to keep. No names mean all.
func (t *table) choose(names []string) (err error) {
	if t.columns, err = t.layout.Choose(names); len(names) == 0 && t.side == "" {
		return t.layout.Refusal()
	}
	return err
}

func (t *table) setFilter(expr string) (err error) {
	if t.filter, err = where.Parse(expr, t.layout.Schema); err != nil {
		return option.Errorf("{Where}: %w", err)
	}
	t.filtered, err = t.layout.Choose(t.filter.Columns())
	return err
}

func (t *table) chosen() format.Schema { return fieldsOf(t.columns) }

func fieldsOf(paths []format.Path) (schema format.Schema) {
	for _, p := range paths {
		schema = append(schema, p.Field)
	}
	return schema
}

// fits reports whether chosen column i can be read as the given type.
func (t *table) fits(i int, as format.Type) bool {
	p := t.columns[i]
	isWhole := p.Name == t.layout.Schema[p.Column].Name
	return p.Type == as || isWhole && t.with == nil && t.layout.Fits(p.Column, as)
}

// retype has chosen column i read as a type that it fits.
func (t *table) retype(i int, as format.Type) {
	if p := &t.columns[i]; p.Type != as {
		p.Type, t.layout.Schema[p.Column].Type = as, as
	}
}

// fit gives the table the order and types of the dataset that it is appended to,
// if it has the same columns and those types hold its values.
func (t *table) fit(job *convert.Job, base format.Schema) {
	var order []int
	for _, f := range base {
		i := slices.Index(job.Schema.Names(), f.Name)
		if i < 0 || len(base) != len(job.Schema) || !t.fits(i, f.Type) {
			return
		}
		order = append(order, i)
	}
	var fitted []format.Path
	for j, i := range order {
		t.retype(i, base[j].Type)
		fitted = append(fitted, t.columns[i])
	}
	t.columns, job.Schema = fitted, base
}

// piece is rows [from, to) of a file, whose first row has the number first in the table.
type piece struct {
	shard.Reader
	first, from, to int64
}

// appendRows appends to dst the rows of a piece that pass the filter.
func (t *table) appendRows(ctx context.Context, dst *format.Batch, p piece) error {
	if t.filter == nil {
		return t.read(ctx, dst, t.columns, p)
	}
	b := format.NewBatch(fieldsOf(t.filtered))
	if err := t.read(ctx, b, t.filtered, p); err != nil {
		return err
	}
	rows := t.filter.Matches(nil, b)
	if len(rows) == 0 {
		return nil
	}
	b.Reset(t.chosen())
	err := t.read(ctx, b, t.columns, p)
	if err == nil {
		dst.AppendRows(b, rows)
	}
	return err
}

// read appends some columns of a piece to dst.
func (t *table) read(ctx context.Context, dst *format.Batch, columns []format.Path, p piece) error {
	if t.with != nil {
		view, err := t.with.Select(fieldsOf(columns).Names()...)
		var b format.Batch
		if err == nil {
			err = view.Slice(ctx, p.first+p.from, p.first+p.to, &b)
		}
		if err == nil {
			dst.AppendRange(&b, 0, b.Len())
		}
		return err
	}
	for i := range columns {
		c := &columns[i]
		err := c.Fill(&dst.Columns[i], func(pruned *format.Column) error {
			return p.Slice(ctx, pruned, c.Column, p.from, p.to)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
