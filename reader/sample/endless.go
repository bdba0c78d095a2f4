package sample

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader/sample/internal/order"
)

// This file implements [Options.Endless]. Each dataset is a stream of units: the items
// of its own epochs 0, 1, 2 and so on, or with buckets their batches.

// stream is one dataset of an endless plan.
type stream struct {
	*population
	units  int64 // in each epoch
	epochs recent[*epoch]
}

// mixture says how the streams take turns from some batch on. Checkpoints carry it as text.
type mixture struct {
	start   int64
	sources []source // the plan's datasets, then those that earlier mixtures had
}

type source struct {
	id     string // of the dataset
	taken  int64  // the units that came before the mixture's start
	weight int64
}

// endless is what an endless plan has in place of an epoch.
type endless struct {
	streams []*stream
	mixture
	text    string      // of the mixture
	weights order.Spans // of the streams
	perStep int64       // units
}

// endlessSteps is where an endless plan ends after all: at a million steps a second, after two years.
const endlessSteps = 1 << 46

// readEndless is [population.read] for an endless plan that starts at the given batch.
func (s *population) readEndless(ctx context.Context, v viewItems, start int64) error {
	e := &endless{perStep: int64(s.opts.BatchSize)}
	if s.bucketed() {
		e.perStep = 1
	}
	if s.round > 1 || v.counts != nil && len(v.counts) != len(s.datasets) || v.holders != nil &&
		len(v.holders) != len(v.counts) {
		return option.Errorf("{Endless} does not go with this view")
	}
	for d := range s.datasets {
		st, err := s.newStream(ctx, d, v)
		if err != nil {
			return err
		}
		e.streams, s.kept = append(e.streams, st), append(s.kept, st.kept[0])
	}
	if err := s.mix(e); err != nil {
		return err
	}
	if c := s.opts.Resume; c != nil {
		if err := e.continueFrom(c.Mixture, start); err != nil {
			return fmt.Errorf("%w: %w", ErrCheckpoint, err)
		}
	}
	s.endless, e.text = e, e.String()
	return nil
}

func (s *population) newStream(ctx context.Context, d int, v viewItems) (*stream, error) {
	own := *s
	own.datasets, own.kept, own.opts.Weights, own.opts.Endless = s.datasets[d:d+1], nil, nil, false
	if err := own.read(ctx, v.of(d)); err != nil {
		return nil, err
	}
	if docs := own.documents; docs != nil && docs.Fit {
		docs.windows = docs.newWindows(own.sequence(own.epochKey(0)))
	}
	st := &stream{population: &own}
	st.epochs.make = func(number int64) *epoch { return own.newEpoch(int(number)) }
	if st.units = st.epochs.get(0).items.Len; s.bucketed() {
		st.units = st.epochs.get(0).cuts.batches
	}
	return st, nil
}

// mix gives e the mixture that the options ask for, from batch 0.
func (s *population) mix(e *endless) error {
	weights, sum := make([]*big.Rat, len(e.streams)), new(big.Rat)
	for d, st := range e.streams {
		if weights[d] = big.NewRat(st.units, 1); len(s.opts.Weights) > 0 {
			weights[d] = exact(s.opts.Weights[d])
		}
		if sum.Add(sum, weights[d]); st.units == 0 && (weights[d].Sign() > 0 || d == len(weights)-1 &&
			sum.Sign() == 0) {
			return fmt.Errorf("%s has nothing to sample; leave it out, or make its weight 0", s.datasets[d].Location())
		}
	}
	for d, ds := range s.datasets {
		id := ds.ID()
		for slices.ContainsFunc(e.sources, func(s source) bool { return s.id == id }) {
			id += "+" // The same dataset is given again.
		}
		e.sources = append(e.sources, source{id: id, weight: part(weights[d].Quo(weights[d], sum), order.MaxLen)})
	}
	e.weights = e.spans()
	return nil
}

func (m *mixture) spans() order.Spans {
	spans := order.NewSpans(len(m.sources))
	for _, s := range m.sources {
		if s.weight >= 0 {
			spans.Add(s.weight)
		}
	}
	return spans
}

// dropped is the weight of a dataset that the plan no longer has.
const dropped = -1

// continueFrom makes e go on at a batch from where the mixture of a checkpoint has come by then.
func (e *endless) continueFrom(text string, batch int64) error {
	old, ok := parseMixture(text)
	if !ok || batch < old.start || batch > min(endlessSteps, order.MaxLen/e.perStep) {
		return errors.New(`its "mixture" is not as Sheaf wrote it, or starts after its "batch"`)
	}
	sameShare := func(a, b source) bool { return a.id == b.id && a.weight == b.weight }
	if n := old.spans().Count(); slices.EqualFunc(old.sources[:n], e.sources, sameShare) {
		e.mixture = old
		return nil
	}
	e.start = batch
	counts, shared := old.spans().Deal((batch-old.start)*e.perStep), false
	for i, s := range old.sources {
		if i < len(counts) {
			s.taken += counts[i]
		}
		if d := slices.IndexFunc(e.sources, func(now source) bool { return now.id == s.id }); d >= 0 {
			e.sources[d].taken, shared = s.taken, true
		} else {
			e.sources = append(e.sources, source{s.id, s.taken, dropped})
		}
	}
	if !shared {
		return errors.New("it was made on other datasets, or before these changed")
	}
	return nil
}

// String returns the start, and for each source its id, the units taken and its weight.
func (m *mixture) String() string {
	parts := []string{fmt.Sprint("from batch ", m.start)}
	for _, s := range m.sources {
		parts = append(parts, fmt.Sprintf("%s taken %d weight %d", s.id, s.taken, s.weight))
	}
	return strings.Join(parts, settingsSeparator)
}

func parseMixture(text string) (m mixture, ok bool) {
	parts := strings.Split(text, settingsSeparator)
	_, err := fmt.Sscanf(parts[0], "from batch %d", &m.start)
	ok = err == nil && m.start >= 0
	var sum int64
	for i, part := range parts[1:] {
		var s source
		_, err := fmt.Sscanf(part, "%s taken %d weight %d", &s.id, &s.taken, &s.weight)
		inOrder := s.weight < 0 || i == 0 || m.sources[i-1].weight >= 0
		ok = ok && err == nil && inOrder && 0 <= s.taken && s.taken < order.MaxLen/2 && s.weight <= order.MaxLen-sum
		m.sources, sum = append(m.sources, s), sum+max(s.weight, 0)
	}
	return m, ok && sum > 0
}

// appendBatch appends the items of a batch to a step.
func (e *endless) appendBatch(dst *Step, batch int64) {
	first := (batch - e.start) * e.perStep
	for i := first; i < first+e.perStep; i++ {
		d, unit := e.weights.Turn(i)
		st, unit := e.streams[d], unit+e.sources[d].taken
		epoch, from := st.epochs.get(unit/st.units), unit%st.units
		to := from + 1
		if st.buckets != nil {
			from, to = epoch.cuts.bounds(epoch.batchOrder.At(from))
		}
		items, pieces := len(dst.Rows), len(dst.Pieces)
		st.appendItems(dst, epoch, from, to)
		for j := items; j < len(dst.Datasets); j++ {
			dst.Datasets[j] = d
		}
		for j := pieces; j < len(dst.Pieces); j++ {
			dst.Pieces[j].Dataset = d
		}
	}
}
