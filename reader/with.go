package reader

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
)

// This file implements [Options.With].

// pair describes a table that is another with the columns of a second dataset beside it.
type pair struct {
	left  *table
	right *Dataset
	keys  []string // the columns that both have
}

// layBeside returns the table that has the columns of t, and then the others of right.
func (s *sharedState) layBeside(t *table, right *Dataset) (*table, error) {
	if right.Len() != t.Rows() {
		return nil, option.Errorf("{With}: %s has %s and %s has %s; they must have the same rows in the same order",
			s.location, humanize.Count(t.Rows(), "row"), right.location, humanize.Number(right.Len()))
	}
	m, p := *t.Manifest, &pair{left: t, right: right}
	m.Schema = slices.Clone(m.Schema)
	for _, f := range right.schema {
		if _, err := t.Schema.Find(f.Name); err == nil {
			p.keys = append(p.keys, f.Name)
			continue
		}
		m.Schema = append(m.Schema, f)
		if feature, ok := right.table.Features[f.Name]; ok {
			m.Features = maps.Collect(maps.All(m.Features))
			m.Features[f.Name] = feature
		}
	}
	id := func() string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(t.id()+right.ID()))) }
	return &table{Manifest: &m, starts: t.starts, id: sync.OnceValue(id), pair: p}, nil
}

// pairView reads a view of a pair through a view of each side.
type pairView struct {
	sides  [2]*Dataset // nil if there is nothing to read from one
	places [2][]int    // for each chosen column of a side, its place in the view
	keys   [][2]int    // the place of each key in the two sides
}

func (s *sharedState) viewOfPair(t *table, columns []format.Path) (v *pairView, err error) {
	v = new(pairView)
	var names [2][]string
	for i, c := range columns {
		side := min(c.Column/max(1, len(t.pair.left.Schema)), 1)
		names[side], v.places[side] = append(names[side], c.Name), append(v.places[side], i)
	}
	for _, key := range t.pair.keys {
		var places [2]int
		for side, schema := range []format.Schema{t.pair.left.Schema, t.pair.right.schema} {
			i, _ := schema.Find(key) // Both have it.
			if places[side] = slices.Index(names[side], schema[i].Name); places[side] < 0 {
				places[side], names[side] = len(names[side]), append(names[side], schema[i].Name)
			}
		}
		v.keys = append(v.keys, places)
	}
	if len(names[0]) > 0 {
		v.sides[0], err = s.view(t.pair.left, names[0])
	}
	if len(names[1]) > 0 && err == nil {
		v.sides[1], err = t.pair.right.Select(names[1]...)
	}
	return v, err
}

var pairBatches = sync.Pool{New: func() any { return new([2]format.Batch) }}

// read fills dst with what read gives for each side. It calls rowOf for the number of
// a row of dst whose keys differ.
func (v *pairView) read(dst *format.Batch, read func(*Dataset, *format.Batch) error, rowOf func(int) int64) error {
	both := pairBatches.Get().(*[2]format.Batch)
	defer pairBatches.Put(both)
	for side, ds := range v.sides {
		if ds != nil {
			if err := read(ds, &both[side]); err != nil {
				return err
			}
		}
	}
	for _, key := range v.keys {
		a, b := &both[0].Columns[key[0]], &both[1].Columns[key[1]]
		for i := range a.Len() {
			if !sameValue(a, b, i) {
				return option.Errorf("{With}: in row %d, column %q is %.60s in %s but %.60s in %s; "+
					"give them the same rows in the same order, or rename the column if it is not a key",
					rowOf(i), a.Name, shown(a, i), v.sides[0].location, shown(b, i), v.sides[1].location)
			}
		}
	}
	for side, places := range v.places {
		for i, place := range places {
			dst.Columns[place], both[side].Columns[i] = both[side].Columns[i], dst.Columns[place]
		}
	}
	return nil
}

// sameValue compares row i of two columns. Another tool may have given one a wider type.
func sameValue(a, b *format.Column, i int) bool {
	switch {
	case a.IsNull(i) || b.IsNull(i):
		return a.IsNull(i) == b.IsNull(i)
	case a.Type == b.Type && !a.Type.IsNested():
		return format.Compare(a, i, b, i) == 0
	case a.Type.IsFloat() && b.Type.IsFloat() && a.Float(i) == b.Float(i):
		return true
	}
	return bytes.Equal(emit.AppendText(nil, a, i), emit.AppendText(nil, b, i))
}

func shown(c *format.Column, i int) string {
	if c.IsNull(i) {
		return "null"
	}
	return fmt.Sprintf("%q", emit.AppendText(nil, c, i))
}
