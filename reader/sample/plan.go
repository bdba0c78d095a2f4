// Package sample deals the rows of datasets to a training loop in batches:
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

// Plan is one rank's steps through one epoch, which load as batches of type B.
// It never changes, is safe for concurrent use, and is valid until one of its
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

// View describes a way to make batches of type B from datasets.
type View[B any] struct {
	// Name is the view's name, such as "fixations". Settings is its options as text,
	// as far as they change the batches. A checkpoint records both, and resumes only
	// a plan in which both are the same.
	Name, Settings string
	// Counts[d][r] is the number of items in row r of dataset d, such as the fixations
	// of an image. If Counts is nil, each row is one item. All items of a row are in the
	// same bucket and on the same side of a split. The plan's memory grows with the rows
	// and not the items, unless buckets are combined with an order other than the default.
	Counts [][]int64
	// Rows, if not nil, lists for each dataset the only rows that hold items, in
	// ascending order. Counts then has an entry for each of these.
	Rows [][]int64
	// Round, if above 1, makes each batch of items last for that many steps, which
	// [Step.Slice] counts. Ranks are dealt whole rounds.
	Round int
	// MaxLength, if positive, is the length to which Fill cuts longer rows.
	MaxLength int
	// Fill loads the items that the batch's Step names. It runs on several
	// goroutines at once. The batch is zero or was filled before, so that its
	// memory can be reused. Fill must not change the Step.
	Fill func(ctx context.Context, batch *B) error
	// Columns is what [Plan.Table] can make of a batch. A view needs none.
	Columns []Column[B]
}

// NewView returns a plan over the items of a view. The datasets have one schema.
func NewView[B any, P Loadable[B]](
	ctx context.Context, datasets []*reader.Dataset, opts Options, view View[B],
) (*Plan[B], error) {
	if err := kinds.Match(datasets); err != nil {
		return nil, err
	}
	if err := opts.Validate(len(datasets)); err != nil {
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
	if err := items.read(ctx, view.Counts, view.Rows, int64(view.MaxLength)); err != nil {
		return nil, err
	}
	s, err := items.newSchedule(epoch, start)
	if err != nil {
		return nil, err
	}
	return &Plan[B]{schedule: s, kind: kindOf[B, P](), fill: view.Fill, columns: slices.Clone(view.Columns)}, nil
}

// Epoch returns the plan for the whole of an epoch, or p itself if that is its
// epoch, so that a loop over epochs begins where a checkpoint says. It reads nothing.
func (p *Plan[B]) Epoch(epoch int) (*Plan[B], error) {
	if epoch == p.epoch.number {
		return p, nil
	}
	if epoch < 0 {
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
// load for one rank. Taken in turn, their batches are the plan's.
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

// Len returns the number of steps.
func (p *Plan[B]) Len() int64 { return max(0, p.steps-p.part+p.parts-1) / p.parts }

// Round returns the number of steps in a round, which is 1 for most views.
func (p *Plan[B]) Round() int { return int(p.round) }

// Pads reports whether the plan's tail is [Pad], given or by default.
func (p *Plan[B]) Pads() bool { return p.opts.Tail == Pad }

// Start returns the checkpoint before the first step.
func (p *Plan[B]) Start() Checkpoint { return p.checkpoint(0) }

// End returns the checkpoint after the last step. Under [Keep], it counts the step
// that only other ranks take.
func (p *Plan[B]) End() Checkpoint { return p.checkpoint(p.end) }

// Kept returns the rows of a dataset that Where and Split leave, in ascending order.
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
