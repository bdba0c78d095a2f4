package blocks

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader/sample"
)

// span is the chunks that hold some consecutive slices of a round. The workers
// that fill those slices share it.
type span struct {
	users int // guarded by spans.mu, as are round and from while it is 0
	round sample.Step
	from  int64 // where in each block the span starts

	mu     sync.Mutex
	loaded bool
	order  []extent
	wanted sample.Step // the rows of the chunks
	chunks format.Batch
	starts []int // where each block's share starts in the chunks' bytes
	names  []string
}

// spans keeps the latest spans, and reuses the memory of older ones.
type spans struct {
	mu     sync.Mutex
	recent []*span // oldest first
}

// acquire returns the span of a round from the given byte on. shared says that
// other steps will ask for it too.
func (c *spans) acquire(step *sample.Step, from int64, shared bool) *span {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.recent {
		if r := &s.round; s.from == from && slices.Equal(r.Items, step.Items) && slices.Equal(r.Rows, step.Rows) && slices.Equal(r.Datasets, step.Datasets) {
			s.users++
			return s
		}
	}
	var s *span
	if idle := slices.IndexFunc(c.recent, func(s *span) bool { return s.users == 0 }); idle < 0 || shared && len(c.recent) <= runtime.GOMAXPROCS(0) {
		s = new(span)
	} else {
		s = c.recent[idle]
		c.recent = slices.Delete(c.recent, idle, idle+1)
	}
	r := &s.round
	r.Items, r.Rows, r.Datasets = append(r.Items[:0], step.Items...), append(r.Rows[:0], step.Rows...), append(r.Datasets[:0], step.Datasets...)
	s.users, s.from, s.loaded = 1, from, false
	c.recent = append(c.recent, s)
	return s
}

func (c *spans) release(s *span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s.users--
}

// load reads size bytes of each block, unless another user of s has.
func (s *span) load(ctx context.Context, v *view, size int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded {
		return nil
	}
	w := s.want(v, size)
	if err := w.Take(ctx, v.data, &s.chunks); err != nil {
		return err
	}

	// A block's chunks lie end to end in the column, so it needs no joining.
	ends := s.chunks.Columns[0].Offsets
	for i, first := range s.starts {
		index := v.indexes[s.round.Datasets[i]]
		skip := (s.round.Items[i] + s.from) % index.chunk
		full := int((skip + size - 1) / index.chunk) // all its chunks but the last
		s.starts[i] = ends[first] + int(skip)
		if ends[first+full]-ends[first] != full*int(index.chunk) || s.starts[i]+int(size) > ends[first+full+1] {
			return kinds.AtRow(index.data, w.Rows[first], kinds.ErrChunkOrder)
		}
	}
	s.loaded = true
	return nil
}

// want lists the chunks to read, each once and in order, which saves the reader
// a copy. It sets starts to the place of each block's first chunk among them.
func (s *span) want(v *view, size int64) *sample.Step {
	r, w := &s.round, &s.wanted
	s.order, s.names = s.order[:0], s.names[:0]
	for i, d := range r.Datasets {
		index, offset := v.indexes[d], r.Items[i]+s.from
		s.order = append(s.order, extent{i, d, r.Rows[i] + offset/index.chunk, r.Rows[i] + (offset+size-1)/index.chunk})
		s.names = append(s.names, index.name(r.Rows[i]))
	}
	slices.SortFunc(s.order, func(a, b extent) int { return cmp.Or(a.dataset-b.dataset, cmp.Compare(a.first, b.first)) })

	w.Rows, w.Datasets, s.starts = w.Rows[:0], w.Datasets[:0], slices.Grow(s.starts[:0], len(s.order))[:len(s.order)]
	for _, e := range s.order {
		next, n := e.first, len(w.Rows)
		if n > 0 && w.Datasets[n-1] == e.dataset {
			next = max(next, w.Rows[n-1]+1)
		}
		for s.starts[e.block] = n - int(next-e.first); next <= e.last; next++ {
			w.Rows, w.Datasets = append(w.Rows, next), append(w.Datasets, e.dataset)
		}
	}
	return w
}

// extent is the rows that hold one block's share of a span.
type extent struct {
	block, dataset int
	first, last    int64
}
