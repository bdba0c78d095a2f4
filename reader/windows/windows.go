// Package windows samples context windows of tokens, with next-token targets,
// from datasets of MIDI pieces.
//
// A window starts at the opening of a uniformly drawn piece and runs on through
// the following ones, wrapping at the end of its dataset.
package windows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/midi"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
)

// Options describes the windows. The zero value works.
type Options struct {
	// Context is the tokens in a window. The default is [DefaultContext].
	Context int
	// Windows is the number of windows in an epoch, over all ranks. The default is
	// the number of pieces.
	Windows int64
	// TimeShift is the probability that all notes of a window are moved 768 or
	// 1,536 ticks later. A shift that would pass [midi.MaxTick] is not applied.
	TimeShift float64
}

// DefaultContext is the default of [Options.Context].
const DefaultContext = 2048

const (
	shiftTicks     = 8 * midi.TicksPerQuarter // two bars; a shift is this or twice this
	maxBatchTokens = 1 << 27
)

// Validate reports what is wrong with the options, beside those of the plan,
// whatever the datasets hold. [New] calls it.
func (o Options) Validate(plan sample.Options) error {
	switch rows, tokens := cmp.Or(plan.BatchSize, sample.DefaultBatchSize), cmp.Or(o.Context, DefaultContext); {
	case tokens < 0 || o.Windows < 0 || rows < 0:
		return errors.New("--context, --windows and --batch-size must be positive")
	case tokens > maxBatchTokens/rows:
		return fmt.Errorf("%d windows of %d tokens pass the limit of %d tokens a batch; lower --batch-size or --context", rows, tokens, maxBatchTokens)
	case !(o.TimeShift >= 0 && o.TimeShift <= 1):
		return fmt.Errorf("--time-shift is %v; it is a probability, from 0 to 1", o.TimeShift)
	case plan.MaxTokens > 0:
		return errors.New("all windows have one length; use --batch-size in place of --max-tokens")
	}
	return nil
}

// Batch is some windows. Its Step has the piece that each starts at.
type Batch struct {
	sample.Step
	// X holds Len rows of Context tokens, and Y the same rows one token later.
	X, Y    []int32
	Context int
	// Shifts holds the ticks that were added to the notes of each window.
	Shifts []int32
}

// Len returns the number of windows.
func (b *Batch) Len() int { return len(b.Shifts) }

// Row borrows window i of X and Y.
func (b *Batch) Row(i int) (x, y []int32) {
	from, to := i*b.Context, (i+1)*b.Context
	return b.X[from:to:to], b.Y[from:to:to]
}

// Bytes returns about how much memory the batch holds.
func (b *Batch) Bytes() int { return 4 * (len(b.X) + len(b.Y)) }

// New returns a plan of windows. They run only through the pieces that the
// plan's Where and Split keep. If it asks for an order, such as NoShuffle, the
// first pieces come in that order instead of being drawn with replacement.
func New(ctx context.Context, datasets []*reader.Dataset, plan sample.Options, opts Options) (*sample.Plan[Batch], error) {
	if err := opts.Validate(plan); err != nil {
		return nil, err
	}
	v := &view{context: cmp.Or(opts.Context, DefaultContext), shift: opts.TimeShift}
	plan.EpochSize = cmp.Or(opts.Windows, plan.EpochSize)
	plan.Replace = plan.Replace || !plan.NoShuffle && plan.ShardWindow == 0 && plan.MergeBy == ""

	var pieces int64
	for _, ds := range datasets {
		notes, err := kinds.Select(ds, kinds.MIDI, kinds.NotesSchema)
		if err != nil {
			return nil, err
		}
		v.notes, pieces = append(v.notes, notes), pieces+ds.Len()
	}
	if len(datasets) > 0 && pieces == 0 {
		return nil, fmt.Errorf("%s has no piece for a window to start at", datasets[0].Location())
	}
	p, err := sample.NewView(ctx, datasets, plan, sample.View[Batch]{
		Name: "windows", Settings: fmt.Sprintf("context %d, time shift %v", v.context, v.shift), Fill: v.fill,
	})
	if err != nil {
		return nil, err
	}
	if plan.Where != "" || plan.Split != "" {
		for d := range datasets {
			v.kept = append(v.kept, p.Kept(d))
		}
	}
	return p, nil
}

type view struct {
	context int
	shift   float64
	notes   []*reader.Dataset
	kept    [][]int64 // the rows of each dataset that windows may use; nil for all
}

// next returns the row that follows another in a window.
func (v *view) next(dataset int, row int64) int64 {
	if v.kept == nil {
		return (row + 1) % v.notes[dataset].Len()
	}
	kept := v.kept[dataset]
	i, _ := slices.BinarySearch(kept, row)
	return kept[(i+1)%len(kept)]
}

// window is the notes of one window while they are gathered.
type window struct {
	notes   []midi.Note // of all its pieces, end to end
	ends    []int       // of each piece in notes
	missing int         // tokens
}

// scratch is the memory for filling one batch.
type scratch struct {
	windows []window
	open    []int       // the windows that miss tokens
	wanted  sample.Step // the piece that each of those takes next
	rows    format.Batch
	tokens  []int32
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func (v *view) fill(ctx context.Context, b *Batch) error {
	s := scratchPool.Get().(*scratch)
	defer scratchPool.Put(s)
	if err := v.gather(ctx, &b.Step, s); err != nil {
		return err
	}
	n := len(s.windows) * v.context
	b.X, b.Y, b.Shifts, b.Context = slices.Grow(b.X[:0], n), slices.Grow(b.Y[:0], n), b.Shifts[:0], v.context
	for i := range s.windows {
		w, shift := &s.windows[i], int16(0)
		if rng := b.Rand(i); rng.Float64() < v.shift {
			shift = w.shift(shiftTicks * int16(1+rng.Below(2)))
		}
		tokens, from := s.tokens[:0], 0
		for _, end := range w.ends {
			tokens, from = midi.Encode(tokens, w.notes[from:end]), end
		}
		b.X, b.Y = append(b.X, tokens[:v.context]...), append(b.Y, tokens[1:v.context+1]...)
		b.Shifts, s.tokens = append(b.Shifts, int32(shift)), tokens
	}
	return nil
}

// gather reads one more piece for every window that misses tokens, until none does.
func (v *view) gather(ctx context.Context, step *sample.Step, s *scratch) error {
	s.windows, s.open = slices.Grow(s.windows[:0], len(step.Rows))[:len(step.Rows)], s.open[:0]
	for i, w := range s.windows {
		s.windows[i], s.open = window{w.notes[:0], w.ends[:0], v.context + 1}, append(s.open, i)
	}
	wanted := &s.wanted
	wanted.Rows, wanted.Datasets = append(wanted.Rows[:0], step.Rows...), append(wanted.Datasets[:0], step.Datasets...)
	for len(s.open) > 0 {
		if err := wanted.Take(ctx, v.notes, &s.rows); err != nil {
			return err
		}
		still := 0
		for j, i := range s.open {
			w, dataset, row := &s.windows[i], wanted.Datasets[j], wanted.Rows[j]
			if err := w.add(&s.rows, j); err != nil {
				return fmt.Errorf("%s: row %d: %w", v.notes[dataset].Location(), row, err)
			}
			if w.missing > 0 {
				s.open[still], wanted.Datasets[still], wanted.Rows[still] = i, dataset, v.next(dataset, row)
				still++
			}
		}
		s.open, wanted.Datasets, wanted.Rows = s.open[:still], wanted.Datasets[:still], wanted.Rows[:still]
	}
	return nil
}

// add appends the notes of row i that have a token in the window.
func (w *window) add(rows *format.Batch, i int) (err error) {
	before := len(w.notes)
	w.missing -= midi.OpeningTokens
	w.notes, err = kinds.Piece(w.notes, rows, i, (w.missing+midi.NoteTokens-1)/midi.NoteTokens)
	w.ends, w.missing = append(w.ends, len(w.notes)), w.missing-(len(w.notes)-before)*midi.NoteTokens
	return err
}

// shift moves all notes later and returns ticks, or 0 if one would pass the last tick.
func (w *window) shift(ticks int16) int16 {
	if slices.ContainsFunc(w.notes, func(n midi.Note) bool { return max(n.Start, n.End)+ticks > midi.MaxTick }) {
		return 0
	}
	for i := range w.notes {
		w.notes[i].Start += ticks
		w.notes[i].End += ticks
	}
	return ticks
}
