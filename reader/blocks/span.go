package blocks

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader/internal/tensor"
	"github.com/sheaf/sheaf/reader/sample"
)

// span is some consecutive slices of a round, which are read together. Each is laid
// out as its batch's Data, so a batch takes the memory over and copies nothing.
type span struct {
	// These are guarded by spans.mu.
	key     spanKey
	users   int
	claimed []bool // for each slice, whether a batch has taken it or is about to
	left    int    // slices that are not claimed

	mu      sync.Mutex
	loaded  bool
	slices  [][]byte
	names   []string // of each block's file
	extents []extent
	rows    []int64 // the chunks to read from one dataset
}

// spanKey tells the spans of a plan apart.
type spanKey struct {
	epoch int
	round int64 // the number of its first batch
	from  int64 // where in each block the span starts
}

// extent is the chunks that hold one block's share of a span.
type extent struct {
	block, dataset int
	row            int64 // of the first chunk
	skip           int   // bytes of that chunk before the span
	at, chunks     int   // the range of span.rows that they are
}

// spans keeps the latest spans, and reuses the memory of older ones.
type spans struct {
	mu     sync.Mutex
	recent []*span // oldest first
}

// claim returns a span of n slices, of which slice i is the caller's to take.
func (c *spans) claim(key spanKey, i, n int) *span {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.IndexFunc(c.recent, func(s *span) bool { return s.key == key && !s.claimed[i] })
	if at < 0 {
		s := c.spare()
		s.key, s.claimed, s.left, s.loaded = key, tensor.Resize(s.claimed, n), n, false
		clear(s.claimed)
		at, c.recent = len(c.recent), append(c.recent, s)
	}
	s := c.recent[at]
	s.users, s.claimed[i], s.left = s.users+1, true, s.left-1
	return s
}

// spare removes and returns a span that is used up. If there is none it makes one, or
// if there are many, gives up the oldest: other processes may be loading its other slices.
func (c *spans) spare() *span {
	at := slices.IndexFunc(c.recent, func(s *span) bool { return s.users == 0 && s.left == 0 })
	if at < 0 && len(c.recent) > runtime.GOMAXPROCS(0) {
		at = slices.IndexFunc(c.recent, func(s *span) bool { return s.users == 0 })
	}
	if at < 0 {
		return new(span)
	}
	s := c.recent[at]
	c.recent = slices.Delete(c.recent, at, at+1)
	return s
}

func (c *spans) release(s *span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s.users--
}

// load reads size bytes of each block of a step, unless another user of s has.
func (s *span) load(ctx context.Context, v *view, step *sample.Step, from int64, size int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded {
		return nil
	}
	width := int(v.slice)
	s.slices = tensor.Resize(s.slices, (size+width-1)/width)
	for i := range s.slices {
		s.slices[i] = tensor.Resize(s.slices[i], len(step.Rows)*min(width, size-i*width))
	}
	s.extents, s.names = s.extents[:0], s.names[:0]
	for i, d := range step.Datasets {
		index, offset := v.indexes[d], step.Items[i]+from
		skip := offset % index.chunk
		s.extents = append(s.extents, extent{
			block: i, dataset: d, row: step.Rows[i] + offset/index.chunk,
			skip: int(skip), chunks: int((skip+int64(size)-1)/index.chunk) + 1,
		})
		s.names = append(s.names, index.name(step.Rows[i]))
	}
	slices.SortFunc(s.extents, func(a, b extent) int { return cmp.Or(a.dataset-b.dataset, cmp.Compare(a.row, b.row)) })
	for rest := s.extents; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].dataset == rest[0].dataset {
			n++
		}
		if err := s.read(ctx, v.indexes[rest[0].dataset], rest[:n], width, size); err != nil {
			return err
		}
		rest = rest[n:]
	}
	s.loaded = true
	return nil
}

// read copies the sorted extents of one dataset into the slices. It reads each chunk once.
func (s *span) read(ctx context.Context, x *index, extents []extent, width, size int) error {
	s.rows = s.rows[:0]
	for i := range extents {
		e, next := &extents[i], extents[i].row
		if n := len(s.rows); n > 0 {
			next = max(next, s.rows[n-1]+1)
		}
		for e.at = len(s.rows) - int(next-e.row); next < e.row+int64(e.chunks); next++ {
			s.rows = append(s.rows, next)
		}
	}
	var short error
	err := x.data.Borrow(ctx, s.rows, func(first int, chunks [][]byte) {
		for _, e := range extents {
			for j := max(e.at, first); j < min(e.at+e.chunks, first+len(chunks)); j++ {
				chunk, start := chunks[j-first], (j-e.at)*int(x.chunk)-e.skip // its place in the span
				from, to := max(0, -start), min(int(x.chunk), size-start)
				if len(chunk) < to || len(chunk) > int(x.chunk) {
					short = kinds.AtRow(x.data, e.row, kinds.ErrChunkOrder)
					return
				}
				s.scatter(chunk[from:to], e.block, start+from, width, size)
			}
		}
	})
	return cmp.Or(err, short)
}

// scatter copies bytes of a block, which start at the given place in the span, to their slices.
func (s *span) scatter(data []byte, block, at, width, size int) {
	for i, offset := at/width, at%width; len(data) > 0; i, offset = i+1, 0 {
		row := tensor.Row(s.slices[i], block, min(width, size-i*width))
		data = data[copy(row[offset:], data):]
	}
}
