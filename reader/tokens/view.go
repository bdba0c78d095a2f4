package tokens

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/internal/tensor"
	"github.com/sheaf/sheaf/reader/sample"
)

// The columns of a batch beside input_ids.
const (
	labelsName = "labels"
	maskName   = "attention_mask"
)

// view fills the batches of a plan. Its lists have an entry for each dataset.
type view struct {
	limit      int
	padID      int32
	sets       []tokenSet
	ids, other []*reader.Dataset // input_ids alone; the other chosen columns, or nil if there are none
}

// tokenSet is a dataset's input_ids, followed by those of labels and attention_mask that it has.
type tokenSet struct {
	*reader.Dataset
	labels, mask int          // their positions, or 0 if there is none to pad
	classes      format.Field // labels, at position 1, if they are not one for each token
}

func isPerToken(t format.Type) bool {
	return t.IsList() && (t.Elem().IsInt() || t.Elem() == format.Bool)
}

func newView(datasets []*reader.Dataset, opts Options) (*view, error) {
	v := &view{limit: cmp.Or(opts.MaxLength, math.MaxInt), padID: opts.PadID}
	for _, ds := range datasets {
		if err := v.add(ds); err != nil {
			return nil, err
		}
	}
	return v, kinds.Match(v.ids)
}

func (v *view) add(ds *reader.Dataset) error {
	ids, err := ds.Select(kinds.InputIDs.Name)
	if err != nil {
		return option.Errorf("%w; converting with {Tokenize|tokenize COL} and {Tokenizer|tokenizer MODEL} adds it", err)
	}
	if t := ids.Schema()[0].Type; !t.IsList() || !t.Elem().IsInt() {
		return fmt.Errorf("%s: column %q has type %s, not a list of integers", ds.Location(), kinds.InputIDs.Name, t)
	}
	set, err := newTokenSet(ds)
	if err != nil {
		return err
	}
	v.ids, v.sets = append(v.ids, ids), append(v.sets, set)
	names := slices.DeleteFunc(ds.Schema().Names(), func(name string) bool { return name == ids.Schema()[0].Name })
	if len(names) == 0 {
		return nil
	}
	other, err := ds.Select(names...)
	v.other = append(v.other, other)
	return err
}

func newTokenSet(ds *reader.Dataset) (set tokenSet, err error) {
	stored, names := ds.Manifest().Schema, []string{kinds.InputIDs.Name}
	if i, err := stored.Find(labelsName); err == nil {
		if names = append(names, labelsName); isPerToken(stored[i].Type) {
			set.labels = 1
		} else {
			set.classes = format.Field{Name: labelsName, Type: stored[i].Type}
		}
	}
	if i, err := stored.Find(maskName); err == nil {
		if !isPerToken(stored[i].Type) {
			return set, fmt.Errorf("%s: column %q has type %s; store it as a list of integers or bools, or not at all",
				ds.Location(), stored[i].Name, stored[i].Type)
		}
		set.mask, names = len(names), append(names, maskName)
	}
	set.Dataset, err = ds.Select(names...)
	return set, err
}

// matchClasses checks that the labels of all datasets can be one column.
func (v *view) matchClasses() error {
	for _, set := range v.sets {
		if first := v.sets[0]; set.classes != first.classes {
			return fmt.Errorf("%s and %s have labels of different types, of which one is %s; sample them apart",
				first.Location(), set.Location(), cmp.Or(first.classes, set.classes).Type)
		}
	}
	return nil
}

// columns returns input_ids, labels and attention_mask, and then the other chosen columns.
func (v *view) columns() []sample.Column[Batch] {
	labels := tensor.Lists(labelsName, format.Int32, func(b *Batch) []int32 { return b.Labels })
	if classes := v.sets[0].classes; classes.Name != "" {
		labels = tensor.Column(labelsName, classes.Type, func(c *format.Column, b *Batch, i int) {
			c.AppendRange(&b.stored[b.Datasets[i]].Columns[1], b.places[i], b.places[i]+1)
		})
	}
	columns := []sample.Column[Batch]{
		tensor.Lists(kinds.InputIDs.Name, format.Int32, func(b *Batch) []int32 { return b.InputIDs }),
		labels,
		tensor.Lists(maskName, format.Int32, func(b *Batch) []int32 { return b.AttentionMask }),
	}
	for i := range columns {
		columns[i].Required = true
	}
	if v.other == nil {
		return columns
	}
	other := tensor.Stored(v.other[0].Schema(), func(b *Batch) *format.Batch { return &b.Other })
	return append(columns, slices.DeleteFunc(other, func(c sample.Column[Batch]) bool {
		return strings.EqualFold(c.Name, labelsName) || strings.EqualFold(c.Name, maskName)
	})...)
}

func (v *view) fill(ctx context.Context, b *Batch) error {
	if err := b.read(ctx, v.sets, b.Len(), func(i int) (int, int64) { return b.Datasets[i], b.Rows[i] }); err != nil {
		return err
	}
	b.Width = 0
	for i, d := range b.Datasets {
		b.Width = max(b.Width, min(listLen(&b.stored[d].Columns[0], b.places[i]), v.limit))
	}
	n := b.Len() * b.Width
	b.InputIDs, b.Labels = filled(b.InputIDs, n, v.padID), filled(b.Labels, n, PadLabel)
	b.AttentionMask = filled(b.AttentionMask, n, 0)
	for i, d := range b.Datasets {
		columns, place := b.stored[d].Columns, b.places[i]
		unpadded := func(matrix []int32) []int32 {
			return matrix[i*b.Width:][:min(listLen(&columns[0], place), b.Width)]
		}
		if err := v.sets[d].copyTokens(unpadded(b.InputIDs), unpadded(b.Labels), unpadded(b.AttentionMask), columns,
			place, 0); err != nil {
			return kinds.AtRow(v.ids[d], b.Rows[i], err)
		}
	}
	if v.other == nil {
		b.Other.Reset(nil)
		return nil
	}
	return b.Take(ctx, v.other, &b.Other)
}

// lists is the rows that a batch is made from.
type lists struct {
	stored []format.Batch // those that each dataset gives, with the columns of its tokenSet
	places []int          // where each row is in those
	wanted []int64
}

func (l *lists) size() (bytes int) {
	for i := range l.stored {
		bytes += l.stored[i].Size(0, l.stored[i].Len())
	}
	return bytes
}

// read reads n rows, each dataset's apart, because some may store labels or masks and others not.
func (l *lists) read(ctx context.Context, sets []tokenSet, n int, rowOf func(i int) (dataset int, row int64)) error {
	l.stored, l.places = tensor.Resize(l.stored, len(sets)), tensor.Resize(l.places, n)
	for d, set := range sets {
		l.wanted = l.wanted[:0]
		for i := range n {
			if dataset, row := rowOf(i); dataset == d {
				// The pieces of a long document follow each other.
				if len(l.wanted) == 0 || l.wanted[len(l.wanted)-1] != row {
					l.wanted = append(l.wanted, row)
				}
				l.places[i] = len(l.wanted) - 1
			}
		}
		if len(l.wanted) == 0 {
			continue
		}
		if err := set.Take(ctx, l.wanted, &l.stored[d]); err != nil {
			return err
		}
	}
	return nil
}

// copyTokens fills ids, labels and mask from a row of the set's columns, from one of its tokens on.
func (s *tokenSet) copyTokens(ids, labels, mask []int32, columns []format.Column, row, from int) error {
	tokens := listLen(&columns[0], row)
	if err := copyList(ids, &columns[0], row, from, tokens); err != nil {
		return err
	}
	if s.mask == 0 {
		filled(mask, len(mask), 1)
	} else if err := copyList(mask, &columns[s.mask], row, from, tokens); err != nil {
		return err
	}
	if s.labels > 0 {
		return copyList(labels, &columns[s.labels], row, from, tokens)
	}
	copy(labels, ids)
	for j := 0; s.mask > 0 && j < len(mask); j++ {
		if mask[j] == 0 {
			labels[j] = PadLabel
		}
	}
	return nil
}

func listLen(c *format.Column, row int) int { return c.Offsets[row+1] - c.Offsets[row] }

// copyList fills dst from a list, which must have a value for each token.
func copyList(dst []int32, c *format.Column, row, from, tokens int) error {
	if n := listLen(c, row); n != tokens {
		has := "is null"
		if !c.IsNull(row) {
			has = "has " + humanize.Count(n, "value")
		}
		return fmt.Errorf("column %q %s, but input_ids has %d; store one value for each token, "+
			"or sample plain rows and pad them yourself", c.Name, has, tokens)
	}
	elems, isBool := c.Elems, c.Type.Elem() == format.Bool
	if elems.Type == format.Int32 && len(elems.Nulls) == 0 {
		copy(dst, format.List[int32](c, row)[from:])
		return nil
	}
	for j := range dst {
		var value int64
		at := c.Offsets[row] + from + j
		if !isBool {
			value = elems.Int(at)
		} else if elems.Bool(at) {
			value = 1
		}
		if value != int64(int32(value)) || elems.IsNull(at) {
			return fmt.Errorf("token %d is null or does not fit 32 bits in column %q", from+j, c.Name)
		}
		dst[j] = int32(value)
	}
	return nil
}

// filled returns n copies of value, in the memory of s.
func filled(s []int32, n int, value int32) []int32 {
	s = tensor.Resize(s, n)
	if n > 0 {
		s[0] = value
	}
	for done := 1; done < n; done *= 2 {
		copy(s[done:], s[:done])
	}
	return s
}
