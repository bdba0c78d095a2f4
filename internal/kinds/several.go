package kinds

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/reader"
)

// Match checks that there are datasets and that they have one schema, one
// unit for each duration and, if they read token ids, one tokenizer.
func Match(datasets []*reader.Dataset) error {
	if len(datasets) == 0 || slices.Contains(datasets, nil) {
		return errors.New("a dataset is missing: pass one or more from reader.Open")
	}
	first := datasets[0]
	for _, ds := range datasets[1:] {
		if !ds.Schema().Equal(first.Schema()) {
			return fmt.Errorf("the schemas do not match: %s", difference(first, ds))
		}
		if slices.Contains(ds.Schema(), InputIDs) && OtherTokenizers(first.Manifest(), ds.Manifest()) {
			return fmt.Errorf("%s and %s have the ids of different tokenizers; convert them with one --tokenizer and --preset",
				first.Location(), ds.Location())
		}
	}
	for _, f := range first.Schema() {
		if err := matchUnits(datasets, f.Name); err != nil {
			return err
		}
	}
	return nil
}

func matchUnits(datasets []*reader.Dataset, column string) error {
	var unit, location string
	for _, ds := range datasets {
		switch other := ds.Manifest().Options[foreign.UnitOption(column)]; {
		case unit == "":
			unit, location = other, ds.Location()
		case other != "" && other != unit:
			return fmt.Errorf("column %q is in %s in %s and in %s in %s; write them in one unit, or leave it out with --columns",
				column, unit, location, other, ds.Location())
		}
	}
	return nil
}

func difference(a, b *reader.Dataset) string {
	for _, f := range a.Schema() {
		i := slices.IndexFunc(b.Schema(), func(g format.Field) bool { return g.Name == f.Name })
		if i >= 0 && b.Schema()[i].Type != f.Type {
			return fmt.Sprintf("column %q is %s in %s and %s in %s; convert one again with --types",
				f.Name, f.Type, a.Location(), b.Schema()[i].Type, b.Location())
		}
	}
	return fmt.Sprintf("%s has (%s) and %s has (%s); name the columns that they share with --columns",
		a.Location(), a.Schema(), b.Location(), b.Schema())
}

// SelectEach returns views of the same stored columns of each dataset. A column may
// be named twice, and is then in the views once.
func SelectEach(datasets []*reader.Dataset, columns ...string) ([]*reader.Dataset, error) {
	views := make([]*reader.Dataset, len(datasets))
	for i, ds := range datasets {
		var names []string
		stored := ds.Manifest().Schema
		for _, name := range columns {
			at, err := stored.Find(name)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", ds.Location(), err)
			}
			if !slices.Contains(names, stored[at].Name) {
				names = append(names, stored[at].Name)
			}
		}
		var err error
		if views[i], err = ds.Select(names...); err != nil {
			return nil, err
		}
	}
	return views, Match(views)
}
