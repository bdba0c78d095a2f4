// Package windows samples context windows of tokens, with next-token targets,
// from datasets of MIDI pieces.
//
// A window starts at the opening of a uniformly drawn piece and runs on through
// the following ones, wrapping at the end of its dataset.
package windows

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/midi"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/internal/tensor"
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
	// CacheSize is about how many bytes of notes the plan and its later epochs keep
	// in memory, at 8 a note. The default is [DefaultCacheSize]; a negative size keeps none.
	CacheSize int64
}

// Defaults of [Options].
const (
	DefaultContext   = 2048
	DefaultCacheSize = 256 << 20
)

const (
	shiftTicks     = 8 * midi.TicksPerQuarter // two bars; a shift is this or twice this
	maxBatchTokens = 1 << 27
)

// Validate reports what is wrong with the options, alone or beside those of the
// plan, whatever the datasets hold. Making a plan calls it.
func (o Options) Validate(plan sample.Options) error {
	switch rows, tokens := cmp.Or(plan.BatchSize, sample.DefaultBatchSize), cmp.Or(o.Context, DefaultContext); {
	case tokens < 0 || o.Windows < 0 || rows < 0:
		return option.Errorf("{Context}, {Windows} and {BatchSize} must be positive")
	case tokens > maxBatchTokens/rows:
		return option.Errorf("%d windows of %d tokens pass the limit of %d tokens a batch; "+
			"lower {BatchSize} or {Context}", rows, tokens, maxBatchTokens)
	case !(o.TimeShift >= 0 && o.TimeShift <= 1):
		return option.Errorf("{TimeShift} is %v; it is a probability, from 0 to 1", o.TimeShift)
	case plan.MaxTokens > 0:
		return option.Errorf("all windows have one length; use {BatchSize} in place of {MaxTokens}")
	}
	return nil
}

// Batch is some windows. Its Step has the piece that each starts at.
type Batch struct {
	sample.Step
	// X holds Len rows of Width tokens, and Y the same rows one token later.
	// Width is [Options.Context].
	X, Y  []int32
	Width int
	// Shifts holds the ticks that were added to the notes of each window.
	Shifts []int32
}

// Len returns the number of windows.
func (b *Batch) Len() int { return len(b.Shifts) }

// Row borrows window i of X and Y.
func (b *Batch) Row(i int) (x, y []int32) {
	return tensor.Row(b.X, i, b.Width), tensor.Row(b.Y, i, b.Width)
}

// Bytes returns about how much memory the batch holds.
func (b *Batch) Bytes() int { return 4 * (len(b.X) + len(b.Y)) }

// New returns a plan of windows. They run only through the pieces that the
// plan's Where and Split keep. If it asks for an order, such as NoShuffle, the
// first pieces come in that order instead of being drawn with replacement.
func New(
	ctx context.Context, datasets []*reader.Dataset, plan sample.Options, opts Options,
) (*sample.Plan[Batch], error) {
	if err := opts.Validate(plan); err != nil {
		return nil, err
	}
	v := &view{context: cmp.Or(opts.Context, DefaultContext), shift: opts.TimeShift}
	plan.EpochSize = cmp.Or(opts.Windows, plan.EpochSize)
	plan.Replace = plan.Replace || !plan.NoShuffle && plan.ShardWindow == 0 && plan.MergeBy == ""

	var pieces int64
	budget := new(atomic.Int64)
	budget.Store(cmp.Or(opts.CacheSize, DefaultCacheSize))
	for _, ds := range datasets {
		notes, err := kinds.Select(ds, kinds.MIDI, kinds.NotesSchema)
		if err != nil {
			return nil, err
		}
		v.notes, v.caches, pieces = append(v.notes, notes), append(v.caches, newCache(notes, budget)), pieces+ds.Len()
	}
	if len(datasets) > 0 && pieces == 0 {
		return nil, fmt.Errorf("%s has no piece for a window to start at", datasets[0].Location())
	}
	p, err := sample.NewView(ctx, datasets, plan, sample.View[Batch]{
		Name: "windows", Settings: fmt.Sprintf("context %d, time shift %v", v.context, v.shift),
		Fill: v.fill, Columns: columns,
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

var columns = []sample.Column[Batch]{
	tensor.Lists("x", format.Int32, func(b *Batch) []int32 { return b.X }),
	tensor.Lists("y", format.Int32, func(b *Batch) []int32 { return b.Y }),
	tensor.Values("shift", format.Int32, func(b *Batch, i int) int32 { return b.Shifts[i] }),
}

type view struct {
	context int
	shift   float64
	notes   []*reader.Dataset
	caches  []*cache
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
	row     int64       // of the piece that it takes next
}

// scratch is the memory for filling one batch.
type scratch struct {
	windows []window
	open    []int       // the windows that miss tokens
	wanted  sample.Step // the piece that each of those takes next
	rows    format.Batch
	piece   []midi.Note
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
	b.X, b.Y, b.Shifts, b.Width = slices.Grow(b.X[:0], n), slices.Grow(b.Y[:0], n), b.Shifts[:0], v.context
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

// gather gives each window its notes. Where the cache has no room, it reads one
// more piece for every window that misses tokens, until none does.
func (v *view) gather(ctx context.Context, step *sample.Step, s *scratch) error {
	s.windows = tensor.Resize(s.windows, len(step.Rows))
	for i, w := range s.windows {
		s.windows[i] = window{w.notes[:0], w.ends[:0], v.context + 1, step.Rows[i]}
	}
	for wanted := &s.wanted; ; {
		s.open, wanted.Rows, wanted.Datasets = s.open[:0], wanted.Rows[:0], wanted.Datasets[:0]
		for i, dataset := range step.Datasets {
			for w := &s.windows[i]; w.missing > 0; {
				piece, ok, err := v.caches[dataset].piece(ctx, w.row, &s.rows)
				if err != nil {
					return err
				}
				if !ok {
					s.open = append(s.open, i)
					wanted.Rows, wanted.Datasets = append(wanted.Rows, w.row), append(wanted.Datasets, dataset)
					break
				}
				w.add(piece, v.next(dataset, w.row))
			}
		}
		if len(s.open) == 0 {
			return nil
		}
		err := wanted.Take(ctx, v.notes, &s.rows)
		if err != nil {
			return err
		}
		for j, i := range s.open {
			w, dataset := &s.windows[i], step.Datasets[i]
			if s.piece, err = kinds.Piece(s.piece[:0], &s.rows, j); err != nil {
				return kinds.AtRow(v.notes[dataset], w.row, err)
			}
			w.add(s.piece, v.next(dataset, w.row))
		}
	}
}

// add appends the notes of a piece that have a token in the window.
func (w *window) add(piece []midi.Note, next int64) {
	w.missing -= midi.OpeningTokens
	piece = piece[:min(len(piece), (w.missing+midi.NoteTokens-1)/midi.NoteTokens)]
	w.notes = append(w.notes, piece...)
	w.ends, w.missing, w.row = append(w.ends, len(w.notes)), w.missing-len(piece)*midi.NoteTokens, next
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
