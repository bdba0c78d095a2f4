package reader

import (
	"context"
	"iter"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/where"
)

// Selection is the rows of a dataset that pass a filter. It is valid until the dataset is closed.
type Selection struct {
	schema format.Schema
	filter *where.Filter
	view   *Dataset // the filter's columns, and then the other chosen ones
}

// Where returns the rows that pass an expression, which is as for sample.Options.Where.
// The columns that it names need not be among the chosen ones.
func (d *Dataset) Where(expr string) (*Selection, error) {
	filter, err := where.Parse(expr, d.table.Schema)
	if err != nil {
		return nil, option.Errorf("%s: {Where}: %w", d.location, err)
	}
	others := slices.DeleteFunc(d.schema.Names(), func(name string) bool {
		return slices.Contains(filter.Columns(), name)
	})
	view, err := d.Select(slices.Concat(filter.Columns(), others)...)
	return &Selection{d.schema, filter, view}, err
}

// Schema returns the dataset's chosen columns.
func (s *Selection) Schema() format.Schema { return slices.Clone(s.schema) }

// Scan yields the rows in order, as [Dataset.Scan] does.
func (s *Selection) Scan(ctx context.Context) iter.Seq2[*format.Batch, error] {
	return func(yield func(*format.Batch, error) bool) {
		var rows []int
		kept := new(format.Batch)
		for b, err := range s.view.Scan(ctx) {
			if err != nil {
				yield(nil, err)
				return
			}
			rows = s.filter.Matches(rows[:0], b)
			kept.Reset(s.schema)
			for i := range kept.Columns {
				kept.Columns[i].AppendRows(b.Column(kept.Columns[i].Name), rows)
			}
			if len(rows) > 0 && !yield(kept, nil) {
				return
			}
		}
	}
}
