package kinds

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/shard/foreign"
)

// Match checks that there are datasets and that they have one schema, one
// unit for each duration and, if they read token ids, one tokenizer.
func Match[D Dataset[D]](datasets []D) error {
	if len(datasets) == 0 || slices.Contains(datasets, *new(D)) {
		return errors.New("a dataset is missing: pass one or more from reader.Open")
	}
	first := datasets[0]
	for _, ds := range datasets[1:] {
		if !ds.Schema().Equal(first.Schema()) {
			return fmt.Errorf("the schemas do not match: %w", difference(first, ds))
		}
		if slices.Contains(ds.Schema(), InputIDs) && OtherTokenizers(first.Manifest(), ds.Manifest()) {
			return option.Errorf("%s and %s have the ids of different tokenizers; "+
				"convert them with one {Tokenizer} and {TokenizerName|preset}",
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

func matchUnits[D Dataset[D]](datasets []D, column string) error {
	var unit, location string
	for _, ds := range datasets {
		switch other := ds.Manifest().Options[foreign.UnitOption(column)]; {
		case unit == "":
			unit, location = other, ds.Location()
		case other != "" && other != unit:
			return option.Errorf("column %q is in %s in %s and in %s in %s; "+
				"write them in one unit, or leave it out with {Columns}", column, unit, location, other, ds.Location())
		}
	}
	return nil
}

func difference[D Dataset[D]](a, b D) error {
	for _, f := range a.Schema() {
		i := slices.IndexFunc(b.Schema(), func(g format.Field) bool { return g.Name == f.Name })
		if i >= 0 && b.Schema()[i].Type != f.Type {
			return option.Errorf("column %q is %s in %s and %s in %s; convert one again with {Types}",
				f.Name, f.Type, a.Location(), b.Schema()[i].Type, b.Location())
		}
	}
	return option.Errorf("%s has (%s) and %s has (%s); name the columns that they share with {Columns}",
		a.Location(), a.Schema(), b.Location(), b.Schema())
}

// SelectEach returns views of the same stored columns of each dataset. A column may
// be named twice, and is then in the views once.
func SelectEach[D Dataset[D]](datasets []D, columns ...string) ([]D, error) {
	views := make([]D, len(datasets))
	for i, ds := range datasets {
		var names []string
		stored := ds.Manifest().Schema
		for _, name := range columns {
			at, err := stored.Lookup(name)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", ds.Location(), err)
			}
			if !slices.Contains(names, at.Name) {
				names = append(names, at.Name)
			}
		}
		var err error
		if views[i], err = ds.Select(names...); err != nil {
			return nil, err
		}
	}
	return views, Match(views)
}
