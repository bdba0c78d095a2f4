package sample

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader"
)

// Column is a column of a [Table] that a view makes from its batches of type B.
type Column[B any] struct {
	format.Field
	// Append adds one row to c, which is empty, for each item of the batch. It may take over
	// memory of the batch that no other column needs.
	Append func(c *format.Column, batch *B)
	// Required puts the column in every table, ahead of those that are asked for.
	Required bool
	// OnRequest leaves the column out of a table that does not name it.
	OnRequest bool
}

// Table is a plan whose batches are named columns with one row for each item, as
// 'sheaf sample' prints them. Package export writes it as an Arrow stream, JSON or CSV.
type Table struct {
	plan   *Plan[tableBatch]
	schema format.Schema
}

// tableBatch is a Batch whose columns borrow their memory from the other two fields.
type tableBatch struct {
	Batch
	stored, made format.Batch
}

// Table returns the plan's batches as the named columns. A name is one of
// [View.Columns], or else a stored column, which is read from each item's row. The
// default is all the view's columns, or if it has none, the datasets' chosen ones.
//
// After them come _batch and _row, also _dataset if there are several datasets, and
// _pad under [Pad]. A plan from [Transform] has no table.
func (p *Plan[B]) Table(columns ...string) (*Table, error) {
	if p.transformed {
		return nil, errors.New("a plan from Transform has no table: its batches' columns are unknown")
	}
	schema, made, stored, err := p.chooseColumns(columns)
	if err != nil {
		return nil, err
	}
	var views []*reader.Dataset
	if len(stored) > 0 {
		if views, err = kinds.SelectEach(p.datasets, stored.Names()...); err != nil {
			return nil, err
		}
	}
	from := *p
	if len(made) == 0 {
		from.fill = func(context.Context, *B) error { return nil }
	}
	for _, c := range p.stepColumns() {
		schema, made = append(schema, c.Field), append(made, c)
	}
	return &Table{schema: schema, plan: Transform(&from, func(ctx context.Context, in *B, out *tableBatch) error {
		if views != nil {
			if err := out.Take(ctx, views, &out.stored); err != nil {
				return err
			}
		}
		out.made.Reset(nil)
		for _, c := range made {
			c.Append(out.made.AddColumn(c.Field), in)
		}
		out.Columns = out.Columns[:0]
		nextStored, nextMade := out.stored.Columns, out.made.Columns
		for _, f := range schema {
			if len(nextStored) > 0 && nextStored[0].Name == f.Name {
				out.Columns, nextStored = append(out.Columns, nextStored[0]), nextStored[1:]
			} else {
				out.Columns, nextMade = append(out.Columns, nextMade[0]), nextMade[1:]
			}
		}
		return nil
	})}, nil
}

// chooseColumns returns the named columns: all in order, those that the view makes,
// and those that are stored.
func (p *Plan[B]) chooseColumns(names []string) (all format.Schema, made []Column[B], stored format.Schema, err error) {
	var offered format.Schema
	for _, c := range p.columns {
		if offered = append(offered, c.Field); c.Required || len(names) == 0 && !c.OnRequest {
			all, made = append(all, c.Field), append(made, c)
		}
	}
	if len(names) == 0 && len(made) == 0 {
		return slices.Clone(p.datasets[0].Schema()), nil, p.datasets[0].Schema(), nil
	}
	required := all.Names()
	for _, f := range p.datasets[0].Manifest().Schema {
		// A packed sequence has no one row to read from.
		if !p.packs && !slices.ContainsFunc(p.columns, func(c Column[B]) bool { return c.Name == f.Name }) {
			offered = append(offered, f)
		}
	}
	for _, name := range names {
		if slices.ContainsFunc(required, func(r string) bool { return strings.EqualFold(r, name) }) {
			continue
		}
		path, err := offered.Lookup(name)
		switch {
		case err != nil:
			return nil, nil, nil, err
		case slices.Contains(all, path.Field):
			return nil, nil, nil, option.Errorf("{Columns} names %q twice", name)
		case path.Column < len(p.columns) && path.Field == offered[path.Column]:
			made = append(made, p.columns[path.Column])
		default:
			stored = append(stored, path.Field)
		}
		all = append(all, path.Field)
	}
	return all, made, stored, nil
}

// stepColumns returns the columns that say where each item is from.
func (p *Plan[B]) stepColumns() (columns []Column[B]) {
	add := func(name string, t format.Type, appendItem func(c *format.Column, s *Step, i int)) {
		field := format.Field{Name: name, Type: t}
		columns = append(columns, Column[B]{Field: field, Append: func(c *format.Column, b *B) {
			step := p.kind.step(b)
			for i := range step.Rows {
				appendItem(c, step, i)
			}
		}})
	}
	add("_batch", format.Int64, func(c *format.Column, s *Step, _ int) { format.Append(c, s.Number) })
	add("_row", format.Int64, func(c *format.Column, s *Step, i int) { format.Append(c, s.Rows[i]) })
	if len(p.datasets) > 1 {
		add("_dataset", format.Int32, func(c *format.Column, s *Step, i int) { format.Append(c, int32(s.Datasets[i])) })
	}
	if p.Pads() {
		add("_pad", format.Bool, func(c *format.Column, s *Step, _ int) { format.Append(c, s.Pad) })
	}
	return columns
}

// Schema returns the columns of the batches.
func (t *Table) Schema() format.Schema { return t.schema }

// Load yields the batches with their steps, as [Plan.Load] does. It fails if a
// chosen column has the name of an added one, such as _row.
func (t *Table) Load(ctx context.Context) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		names := t.schema.Names()
		for i, name := range names {
			if slices.Contains(names[:i], name) {
				yield(nil, option.Errorf(
					"the dataset has a column %q, which sample would add too; leave it out with {Columns}", name))
				return
			}
		}
		for b, err := range t.plan.Load(ctx) {
			if err != nil {
				yield(nil, err)
			} else if !yield(&b.Batch, nil) {
				return
			}
		}
	}
}

// Scan is [Table.Load] without the steps.
func (t *Table) Scan(ctx context.Context) iter.Seq2[*format.Batch, error] {
	return func(yield func(*format.Batch, error) bool) {
		for b, err := range t.Load(ctx) {
			if err != nil {
				yield(nil, err)
			} else if !yield(&b.Batch, nil) {
				return
			}
		}
	}
}
