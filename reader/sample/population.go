package sample

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/where"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/merge"
	"github.com/sheaf/sheaf/reader/sample/internal/order"
)

// population is the items that a plan draws from. All its epochs share it.
type population struct {
	datasets          []*reader.Dataset
	opts              Options
	round             int64             // see [View.Round]
	packs             bool              // whether the view has Packing
	shaped            bool              // whether it has Shapes
	inOrder           bool              // whether batches with buckets must keep the order of the rows
	weigh             func(*Step) int64 // see [View.Weigh]
	filter            *where.Filter
	dataID, optionsID string

	rowSpans order.Spans // each dataset's range of row numbers
	index    itemIndex
	kept     []order.List // the rows of each dataset that Where and Split leave

	// For each dataset, rows lists the kept rows, numbered across all datasets, and items
	// the ids of their items. With MergeBy there is one list for all datasets.
	rows, items []order.List
	shares      order.Spans // each list's share of an epoch
	size        int64       // items in an epoch
	buckets     *buckets    // nil if batches are not bucketed
	documents   *documents  // nil if rows are not packed
	endless     *endless    // If it is set, its streams have the fields from rowSpans on, but for kept.
}

// viewItems is what a [View] says about its items.
type viewItems struct {
	counts, holders [][]int64
	maxLength       int64
	packing         *Packing
	shapes          [][]uint32
	lengths         [][]int64
}

func (v viewItems) check(datasets []*reader.Dataset) error {
	if !coversRows(v.shapes, datasets) || !coversRows(v.lengths, datasets) {
		return errors.New("the view's Shapes and Lengths must have an entry for each row of each dataset")
	}
	return nil
}

func coversRows[T any](lists [][]T, datasets []*reader.Dataset) bool {
	return lists == nil || slices.EqualFunc(lists, datasets, func(l []T, ds *reader.Dataset) bool {
		return int64(len(l)) == ds.Len()
	})
}

// of returns the part that is about one dataset.
func (v viewItems) of(d int) viewItems {
	v.counts, v.holders, v.shapes, v.lengths = only(v.counts, d), only(v.holders, d), only(v.shapes, d),
		only(v.lengths, d)
	return v
}

func only[T any](lists []T, i int) []T {
	if lists == nil {
		return nil
	}
	return lists[i : i+1]
}

func (s *population) bucketed() bool {
	return len(s.opts.BucketBy) > 0 || s.opts.MaxTokens > 0 || s.shaped
}

// describe checks the columns that the options name, and makes the fingerprints.
func (s *population) describe(view, viewSettings string) (err error) {
	o, first := &s.opts, s.datasets[0]
	stored := first.Manifest().Schema
	if o.Where != "" {
		if s.filter, err = where.Parse(o.Where, stored); err != nil {
			return option.Errorf("%s: {Where}: %w", first.Location(), err)
		}
	}
	// respell gives a name the letter case in which it is stored.
	respell := func(mention string, name *string, scalar bool) {
		path, missing := stored.Lookup(*name)
		switch {
		case missing != nil:
			err = option.Errorf("%s: "+mention+": %w", first.Location(), missing)
		case scalar && path.Type.IsNested(), path.Type.IsStruct():
			err = option.Errorf("%s: "+mention+": column %q is %s; name one that has a single value a row",
				first.Location(), *name, path.Type)
		default:
			*name = path.Name
		}
	}
	for i := range o.BucketBy {
		respell("{BucketBy}", &o.BucketBy[i], true)
	}
	if o.Length != "" {
		respell("{Length}", &o.Length, false)
	}
	if o.MergeBy != "" {
		respell("{MergeBy}", &o.MergeBy, true)
	}
	s.identify(view, viewSettings)
	return err
}

// read reads the columns that the plan depends on.
func (s *population) read(ctx context.Context, v viewItems) (err error) {
	s.rowSpans = order.NewSpans(len(s.datasets))
	for _, ds := range s.datasets {
		if ds.Len() > order.MaxLen-s.rowSpans.Total() {
			return errors.New("the datasets have more than 2^62 rows")
		}
		s.rowSpans.Add(ds.Len())
	}
	if s.index, err = newItemIndex(s.rowSpans, v.counts, v.holders); err != nil {
		return err
	}
	sets, err := s.choose(ctx)
	if err != nil {
		return err
	}
	if s.bucketed() {
		if s.buckets, err = s.readBuckets(ctx, sets, v); err != nil {
			return err
		}
	}
	if v.packing != nil {
		if s.documents, err = s.readDocuments(ctx, *v.packing, v.maxLength); err != nil {
			return err
		}
	}
	if s.opts.MergeBy != "" {
		if err := s.merge(ctx, sets); err != nil {
			return err
		}
	}
	for _, rows := range s.rows {
		s.items = append(s.items, s.index.expand(rows))
	}
	return s.share()
}

func (s *population) splitSeed() int64 {
	if s.opts.SplitSeed != nil {
		return *s.opts.SplitSeed
	}
	return s.opts.Seed
}

// choose applies Where and Split. It also returns the rows that they leave as a set
// for each dataset, or nil if it had no need to make the sets.
func (s *population) choose(ctx context.Context) ([]order.Set, error) {
	o := &s.opts
	// A plain shuffle can use a split's rows in any order. The others need them sorted, as a set gives them.
	lazy := !o.NoShuffle && o.ShardWindow == 0 && !s.bucketed()
	var sets []order.Set
	for d, ds := range s.datasets {
		rows := s.index.rows(s.rowSpans[d], s.rowSpans[d+1])
		if o.Split != "" {
			rows = rows.Shuffle(order.Key(0).At(s.splitSeed()).At(splitStream))
			val := (part(exact(o.ValFraction), 2*rows.Len) + 1) / 2 // rounded to the nearest
			if o.Split == Val {
				rows = rows.Slice(0, val)
			} else {
				rows = rows.Slice(val, rows.Len)
			}
		}
		if s.filter != nil || !lazy && (o.Split != "" || s.index.holders != nil) {
			sets = append(sets, order.NewSet(ds.Len(), rows))
		}
		s.kept = append(s.kept, rows)
	}
	if s.filter != nil {
		err := s.scan(ctx, s.filter.Columns(), func(d int, first int64, b *format.Batch) error {
			for i := range b.Len() {
				if row := first + int64(i); sets[d].Has(row) && !s.filter.Match(b, i) {
					sets[d].Remove(row)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for d, rows := range s.kept {
		// These go through all rows.
		if sets != nil && s.datasets[d].Len() <= maxBucketed && (s.bucketed() || s.packs) {
			rows = sets[d].Members()
		} else if sets != nil {
			rows = sets[d].List()
		}
		if s.kept[d] = rows; d > 0 {
			rows = order.Range(s.rowSpans[d], s.rowSpans[d+1]).Pick(rows)
		}
		s.rows = append(s.rows, rows)
	}
	return sets, nil
}

// scan passes some columns of all datasets to visit, with the number that each
// batch's first row has in its dataset.
func (s *population) scan(
	ctx context.Context, columns []string, visit func(dataset int, first int64, b *format.Batch) error,
) error {
	views, err := kinds.SelectEach(s.datasets, columns...)
	if err != nil {
		return err
	}
	for d, view := range views {
		var first int64
		for b, err := range view.Scan(ctx) {
			if err != nil {
				return err
			}
			if err := visit(d, first, b); err != nil {
				return err
			}
			first += int64(b.Len())
		}
	}
	return nil
}

// merge replaces s.rows with one list in merged order.
func (s *population) merge(ctx context.Context, sets []order.Set) error {
	keys, err := kinds.SelectEach(s.datasets, s.opts.MergeBy)
	if err != nil {
		return err
	}
	run, err := merge.New(keys, merge.Options{By: s.opts.MergeBy, Reverse: s.opts.Reverse})
	if err != nil {
		return err
	}
	rows := make([]int64, 0, order.Concat(s.rows).Len)
	for b, err := range run.Scan(ctx) {
		if err != nil {
			return err
		}
		for i, row := range b.Rows {
			if d := b.Datasets[i]; sets == nil || sets[d].Has(row) {
				rows = append(rows, s.rowSpans[d]+row)
			}
		}
	}
	s.rows = []order.List{order.Of(rows)}
	return nil
}

// share sets the size of an epoch and each dataset's share of it.
func (s *population) share() error {
	weights, sum := s.opts.Weights, new(big.Rat)
	for _, w := range weights {
		sum.Add(sum, exact(w))
	}
	s.shares = order.NewSpans(len(s.items))
	for d, items := range s.items {
		switch {
		case len(weights) == 0:
			s.shares.Add(items.Len)
		case weights[d] == 0:
			s.shares.Add(0)
			continue
		case items.Len == 0:
			return fmt.Errorf("%s has nothing to sample, yet its weight is %v; make that 0",
				s.datasets[d].Location(), weights[d])
		default:
			s.shares.Add(part(new(big.Rat).Quo(exact(weights[d]), sum), order.MaxLen))
		}
		s.size += items.Len
	}
	if s.opts.EpochSize > 0 {
		if s.size == 0 {
			return fmt.Errorf("%s has nothing to sample, so an epoch cannot have %d items",
				s.datasets[0].Location(), s.opts.EpochSize)
		}
		s.size = s.opts.EpochSize
	}
	if s.buckets != nil && s.opts.EpochSize > maxBucketed {
		return option.Errorf("{EpochSize} is %d and the limit with buckets is %d", s.size, maxBucketed)
	}
	return nil
}
