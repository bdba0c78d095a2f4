// Package sample divides the rows of datasets into batches for a training loop:
// shuffled, bucketed, mixed, shared among ranks and resumable at any batch.
//
// A [Plan] is a pure function of the datasets, the options, the seed and the
// epoch. Its order is the same on every machine and in every release, whatever the
// number of workers. Packages that turn rows into tensors build on it with [View]
// and [Transform], and [Plan.Table] gives the batches of any view as columns.
package sample

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader"
)

// Plan lists the batches of type B that one rank loads in one epoch, one in each
// step. It never changes, is safe for concurrent use, and is valid until one of its
// datasets is closed.
type Plan[B any] struct {
	schedule
	kind        kind[B]
	fill        func(context.Context, *B) error
	columns     []Column[B]
	transformed bool
}

// Batch is the rows of a step.
type Batch struct {
	Step
	format.Batch
}

// Bytes returns the size of the rows.
func (b *Batch) Bytes() int { return b.Size(0, b.Len()) }

// Shuffled returns a plan that shuffles one dataset. It is short for [New], which
// also takes the other orders, and a context for reading the columns that
// Where, BucketBy and Length name.
func Shuffled(ds *reader.Dataset, opts Options) (*Plan[Batch], error) {
	if opts.NoShuffle || opts.MergeBy != "" {
		return nil, errors.New("NoShuffle and MergeBy do not shuffle; pass them to sample.New")
	}
	return New(context.Background(), []*reader.Dataset{ds}, opts)
}

// New returns a plan over the rows of datasets that have one schema. It reads only
// the columns that the options name, which need not be among the chosen ones.
func New(ctx context.Context, datasets []*reader.Dataset, opts Options) (*Plan[Batch], error) {
	datasets = slices.Clone(datasets)
	return NewView(ctx, datasets, opts, View[Batch]{
		Name: "rows",
		Fill: func(ctx context.Context, b *Batch) error { return b.Take(ctx, datasets, &b.Batch) },
	})
}

// View describes a way to make batches of type B from datasets. What it samples are
// items: whole rows, or parts of rows, such as each fixation of an image.
type View[B any] struct {
	// Name is the view's name, such as "fixations". Settings spells out those of its
	// options that change the batches. A checkpoint records both, and a plan refuses
	// a checkpoint in which either differs.
	Name, Settings string
	// Counts[d][r] is the number of items in row r of dataset d. If Counts is nil, each
	// row is one item. All items of a row are in the same bucket and on the same side of
	// a split. The plan needs memory for each row, and for each item only if it has
	// buckets and an order other than the default shuffle.
	Counts [][]int64
	// Rows is for views in which few rows hold items. If it is not nil, Rows[d] lists
	// those rows of dataset d in ascending order, and Counts[d][i] is for row Rows[d][i].
	Rows [][]int64
	// Round is the number of consecutive steps that have the same items, as when a long
	// block is delivered in slices. [Step.Slice] numbers those steps, and one rank
	// takes them all. The default is 1.
	Round int
	// MaxLength, if positive, is the length to which Fill cuts longer rows.
	MaxLength int
	// Shapes and Lengths are for what only the view can tell from a row. If Shapes is not nil, rows
	// of a batch have one value in Shapes[d][r], beside those of BucketBy. If Lengths is not nil, it
	// takes the place of [Options.Length], and rows that are not shuffled keep their exact order.
	Shapes  [][]uint32
	Lengths [][]int64
	// Weigh, if set, tells about how many bytes the batch of a step will hold, so that
	// [Options.PrefetchBytes] holds before it is loaded. It is for large batches.
	Weigh func(*Step) int64
	// Packing, if set, makes the items sequences that are filled with rows.
	Packing *Packing
	// Fill loads the items that the batch's Step names. It runs on several
	// goroutines at once. The batch is zero or was filled before, so that its
	// memory can be reused. Fill must not change the Step.
	Fill func(ctx context.Context, batch *B) error
	// Columns lists the columns that [Plan.Table] can build from a batch. It may be empty.
	Columns []Column[B]
}

// NewView returns a plan over the items of a view. The datasets have one schema.
func NewView[B any, P Loadable[B]](
	ctx context.Context, datasets []*reader.Dataset, opts Options, view View[B],
) (*Plan[B], error) {
	if err := kinds.Match(datasets); err != nil {
		return nil, err
	}
	checked := opts
	if view.Lengths != nil {
		checked.Length = "the view's own"
	}
	if err := checked.Validate(len(datasets)); err != nil {
		return nil, err
	}
	if view.Fill == nil {
		return nil, fmt.Errorf("view %q has no Fill", view.Name)
	}
	items := &population{datasets: slices.Clone(datasets), opts: opts.withDefaults(), round: int64(max(view.Round, 1))}
	if err := items.describe(view.Name, view.Settings); err != nil {
		return nil, err
	}
	epoch, start, err := items.startingPoint()
	if err != nil {
		return nil, err
	}
	v := viewItems{view.Counts, view.Rows, int64(view.MaxLength), view.Packing, view.Shapes, view.Lengths}
	if err := v.check(datasets); err != nil {
		return nil, err
	}
	items.shaped, items.inOrder, items.weigh = v.shapes != nil, v.lengths != nil && items.opts.NoShuffle, view.Weigh
	if items.packs = v.packing != nil; opts.Endless {
		err = items.readEndless(ctx, v, start)
	} else {
		err = items.read(ctx, v)
	}
	if err != nil {
		return nil, err
	}
	s, err := items.newSchedule(epoch, start)
	if err != nil {
		return nil, err
	}
	return &Plan[B]{schedule: s, kind: kindOf[B, P](), fill: view.Fill, columns: slices.Clone(view.Columns)}, nil
}

// Epoch returns the plan for another epoch, from its first batch. For p's own epoch
// it returns p, so a loop over epochs that was resumed starts at the checkpoint.
// It reads no data.
func (p *Plan[B]) Epoch(epoch int) (*Plan[B], error) {
	if epoch == p.epoch.number {
		return p, nil
	}
	if p.endless != nil {
		return nil, option.Errorf("a plan with {Endless} has no epochs")
	} else if epoch < 0 {
		return nil, option.Errorf("{Epoch} cannot be %d", epoch)
	}
	s, err := p.newSchedule(epoch, 0)
	if err != nil {
		return nil, err
	}
	q := *p
	q.schedule = s
	q.part, q.parts = p.part, p.parts
	return &q, nil
}

// Part returns steps i, i+n, i+2n and so on of the plan, so that n processes can
// load for one rank. One batch from each part in turn gives the plan's order.
func (p *Plan[B]) Part(i, n int) (*Plan[B], error) {
	if i < 0 || i >= n || int64(n) > maxWorld/p.parts {
		return nil, fmt.Errorf("there is no part %d of %d: parts count from 0, and there are at most %d",
			i, n, maxWorld)
	}
	q := *p
	q.part, q.parts = p.part+int64(i)*p.parts, p.parts*int64(n)
	return &q, nil
}

// First returns the plan cut to its first n steps.
func (p *Plan[B]) First(n int64) *Plan[B] {
	q := *p
	if n = max(n, 0); n <= p.Len() {
		q.steps, q.end = min(p.steps, n*p.parts), min(p.end, n*p.parts)
	}
	return &q
}

// Len returns the number of steps. That of an endless plan is more than any run takes.
func (p *Plan[B]) Len() int64 { return max(0, p.steps-p.part+p.parts-1) / p.parts }

// Round returns the number of steps in a round, which is 1 for most views.
func (p *Plan[B]) Round() int { return int(p.round) }

// Pads reports whether the plan's tail is [Pad], given or by default.
func (p *Plan[B]) Pads() bool { return p.opts.Tail == Pad }

// Start returns the checkpoint before the first step.
func (p *Plan[B]) Start() Checkpoint { return p.checkpoint(0) }

// End returns the checkpoint after the last step. It is the same on every rank, even
// if [Keep] gives some ranks one step more.
func (p *Plan[B]) End() Checkpoint { return p.checkpoint(p.end) }

// Kept returns the rows of a dataset that pass Where and Split, in ascending order.
func (p *Plan[B]) Kept(dataset int) []int64 {
	rows := make([]int64, p.kept[dataset].Len)
	p.kept[dataset].Read(0, rows)
	slices.Sort(rows)
	return rows
}

// Steps yields the steps without reading any data. A step is valid until the next one.
func (p *Plan[B]) Steps() iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		var step Step
		for i := range p.Len() {
			if p.describeStep(i, &step, nil); !yield(&step) {
				return
			}
		}
	}
}
