package sample

import (
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/reader/sample/internal/order"
)

// schedule picks one rank's batches from an epoch. It counts in rounds, which are
// single steps unless [View.Round] is set.
type schedule struct {
	*population
	epoch *epoch

	startRound, startSlice int64 // of rank 0's first step
	steps                  int64 // that the rank takes
	end                    int64 // the steps that rank 0 takes
	part, parts            int64 // the plan has every parts-th of those steps
}

func (p *population) newSchedule(epochNumber int, start int64) (schedule, error) {
	s := schedule{population: p, epoch: p.newEpoch(epochNumber), parts: 1}
	s.startRound, s.startSlice = start/p.round, start%p.round
	if s.epoch.rounds > order.MaxLen/s.round-maxWorld {
		return s, fmt.Errorf("an epoch of %d rounds of %d steps is too long", s.epoch.rounds, s.round)
	}
	if s.startRound >= s.epoch.rounds { // With padding, ranks consume more batches than there are.
		s.startRound, s.startSlice = s.epoch.rounds, 0
	}
	s.steps, s.end = s.stepsOf(s.opts.Rank), s.stepsOf(0)
	return s, nil
}

func (s *schedule) stepsOf(rank int) int64 {
	left, world := s.epoch.rounds-s.startRound, int64(s.opts.World)
	switch s.opts.Tail {
	case Pad:
		left += world - 1
	case Keep:
		left += world - 1 - int64(rank)
	}
	return max(0, left/world*s.round-s.startSlice)
}

// position returns the round and slice that rank 0 is at after some steps.
func (s *schedule) position(steps int64) (round, slice int64) {
	steps += s.startSlice
	return s.startRound + steps/s.round*int64(s.opts.World), steps % s.round
}

func (s *schedule) checkpoint(steps int64) Checkpoint {
	round, slice := s.position(steps)
	c := Checkpoint{Epoch: s.epoch.number, Data: s.dataID, Options: s.optionsID}
	c.Batch = min(round, s.epoch.rounds)*s.round + slice
	if s.endless != nil {
		c.Mixture = s.endless.text
	}
	if slice > 0 {
		c.World = s.opts.World
	}
	return c
}

// describeStep sets dst to step i of the plan, reusing its memory. last is an
// earlier step or nil. If it is in the same round, its items are copied, not recomputed.
func (s *schedule) describeStep(i int64, dst, last *Step) {
	i = s.part + i*s.parts
	round, slice := s.position(i)
	round += int64(s.opts.Rank)
	sameRound := last != nil && last.Number/s.round == round
	dst.Number, dst.Slice, dst.Pad = round*s.round+slice, int(slice), round >= s.epoch.rounds
	dst.Checkpoint = s.checkpoint(i + 1)

	round %= s.epoch.rounds
	dst.key = s.epoch.key.At(augmentStream).At(round)
	if sameRound {
		dst.Rows, dst.Items = append(dst.Rows[:0], last.Rows...), append(dst.Items[:0], last.Items...)
		dst.Datasets, dst.Pieces = append(dst.Datasets[:0], last.Datasets...), append(dst.Pieces[:0], last.Pieces...)
		return
	}
	dst.Rows, dst.Datasets, dst.Items, dst.Pieces = dst.Rows[:0], dst.Datasets[:0], dst.Items[:0], dst.Pieces[:0]
	if s.endless != nil {
		s.endless.appendBatch(dst, round)
		return
	}
	from, to := s.epoch.cuts.bounds(s.epoch.batchOrder.At(round))
	s.appendItems(dst, s.epoch, from, to)
}

// appendItems appends the items at positions [from, to) of an epoch to a step.
func (s *population) appendItems(dst *Step, e *epoch, from, to int64) {
	if s.documents != nil {
		s.appendSequences(dst, e, from, to)
		return
	}
	before, n := len(dst.Rows), int(to-from)
	dst.Rows, dst.Datasets = slices.Grow(dst.Rows, n)[:before+n], slices.Grow(dst.Datasets, n)[:before+n]
	rows, datasets := dst.Rows[before:], dst.Datasets[before:]
	if e.items.Read(from, rows); s.index.spans != nil {
		for j, id := range rows {
			row, place := s.index.find(id)
			rows[j], dst.Items = row, append(dst.Items, place)
		}
	}
	if len(s.datasets) == 1 {
		clear(datasets)
		return
	}
	for j, row := range rows {
		datasets[j], rows[j] = s.rowSpans.Find(row)
	}
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
