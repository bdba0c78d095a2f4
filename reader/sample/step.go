package sample

import (
	"context"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample/internal/order"
)

// Step says which items make up a batch. Every type of batch embeds one.
type Step struct {
	// Number is the batch's place in the epoch among those of all ranks, from 0.
	Number int64
	// Rows holds the row number of each item, and Datasets the position of its
	// dataset among the plan's.
	Rows     []int64
	Datasets []int
	// Items holds each item's place within its row, if the view has Counts.
	Items []int64
	// Pieces lists the parts of each item in turn, if the view has Packing. Rows and Datasets
	// then name the first.
	Pieces []Piece
	// Slice is the step's place in its round, from 0. All steps of a round have the
	// same items.
	Slice int
	// Pad marks a batch that repeats an earlier one, only so that all ranks take the
	// same number of steps. Leave it out of metrics.
	Pad bool
	// Checkpoint continues after this step. It is the same on every rank.
	Checkpoint Checkpoint

	key order.Key
}

func (s *Step) step() *Step { return s }

// Rand returns the random numbers of item i of the batch. They depend on the seed,
// the epoch and the item's position in it, so augmentation that draws from them
// is the same after a resume and for any number of ranks or workers.
func (s *Step) Rand(i int) *Rand { return &Rand{key: s.key.At(int64(i))} }

// Take reads the step's rows into dst. The datasets are those of the plan, or
// views of them, in the same order and with one schema.
func (s *Step) Take(ctx context.Context, datasets []*reader.Dataset, dst *format.Batch) error {
	if len(s.Rows) == 0 {
		dst.Reset(datasets[0].Schema())
		return nil
	}
	first := s.Datasets[0]
	if len(datasets) == 1 || !slices.ContainsFunc(s.Datasets, func(d int) bool { return d != first }) {
		return datasets[first].Take(ctx, s.Rows, dst)
	}
	m := mixers.Get().(*mixer)
	defer mixers.Put(m)
	m.joined.Reset(datasets[0].Schema())
	m.picks = resize(m.picks, len(s.Rows))
	for d, ds := range datasets {
		m.rows = m.rows[:0]
		taken := m.joined.Len()
		for i, of := range s.Datasets {
			if of == d {
				m.picks[i], m.rows = taken+len(m.rows), append(m.rows, s.Rows[i])
			}
		}
		if len(m.rows) == 0 {
			continue
		}
		if err := ds.Take(ctx, m.rows, &m.part); err != nil {
			return err
		}
		m.joined.AppendRange(&m.part, 0, len(m.rows))
	}
	dst.Reset(datasets[0].Schema())
	dst.AppendRows(&m.joined, m.picks)
	return nil
}

// mixer is the memory for reading a batch from several datasets.
type mixer struct {
	rows         []int64
	part, joined format.Batch
	picks        []int // for each item, its row in joined
}

var mixers = sync.Pool{New: func() any { return new(mixer) }}

// Rand is a source of random numbers that are the same in every release. It is
// not safe for concurrent use. For other distributions, pass it to
// [math/rand/v2.New], whose results may change with Go's version.
type Rand struct {
	key   order.Key
	drawn int64
}

// Uint64 returns 64 random bits.
func (r *Rand) Uint64() uint64 {
	r.drawn++
	return uint64(r.key.At(r.drawn - 1))
}

// Below returns a number from 0 to n-1, for n above 0.
func (r *Rand) Below(n int64) int64 { return order.Key(r.Uint64()).Below(n) }

// Float64 returns a number that is at least 0 and less than 1.
func (r *Rand) Float64() float64 { return float64(r.Uint64()>>11) / (1 << 53) }
