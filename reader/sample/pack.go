package sample

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader/sample/internal/order"
)

// Packing makes the items of a view sequences of one length, which are filled with
// rows, here called documents. [Step.Pieces] says with which.
type Packing struct {
	// Context is the length of a sequence.
	Context int
	// Fit cuts only the documents that are longer than a sequence, and fits the pieces
	// together. Without it, documents follow each other and are cut wherever a sequence ends.
	Fit bool
	// Length names the column of the documents' lengths: an integer or a list.
	Length string
}

// Piece is a stretch of a document within a packed sequence.
type Piece struct {
	Item    int // the sequence's place in the batch
	Dataset int
	Row     int64
	// From and To are the stretch, and Length is that of the whole document as the plan has it.
	From, To, Length int
}

// documents is a Packing with the length of each row.
type documents struct {
	Packing
	lengths []uint32
	// windows, if set, serves all epochs, which then have equally many sequences.
	windows *fitWindows
}

func (s *population) readDocuments(ctx context.Context, p Packing, maxLength int64) (*documents, error) {
	if s.bucketed() || s.index.spans != nil || p.Context < 1 {
		return nil, option.Errorf("packed sequences have one length, so {MaxTokens} and {BucketBy} do not go with them")
	}
	docs := &documents{Packing: p, lengths: make([]uint32, s.rowSpans.Total())}
	return docs, s.scan(ctx, []string{p.Length}, func(d int, first int64, b *format.Batch) error {
		c := &b.Columns[0]
		for i := range c.Len() {
			n := int64(-1)
			if c.Type.IsList() {
				n = int64(c.Offsets[i+1] - c.Offsets[i])
			} else if c.Type.IsInt() {
				n = c.Int(i)
			}
			if n < 0 || n > math.MaxInt32 {
				return kinds.AtRow(s.datasets[d], first+int64(i), fmt.Errorf("column %q holds no length", c.Name))
			}
			docs.lengths[s.rowSpans[d]+first+int64(i)] = uint32(min(n, cmp.Or(maxLength, n)))
		}
		return nil
	})
}

// each visits the documents at positions [from, to) of ids, until visit returns false.
func (d *documents) each(ids order.List, from, to int64, visit func(id, length int64) bool) {
	var block [markEvery]int64
	for ; from < to; from += markEvery {
		read := block[:min(markEvery, to-from)]
		ids.Read(from, read)
		for _, id := range read {
			if !visit(id, int64(d.lengths[id])) {
				return
			}
		}
	}
}

// stretch is a part of a document.
type stretch struct {
	id       int64
	from, to int32
}

// sequences is the packed sequences of an epoch.
type sequences struct {
	count int64
	// read visits the stretches of sequences [from, to), in order.
	read func(from, to int64, visit func(sequence int64, s stretch))
}

// markEvery is how many documents share a note of the tokens before them.
const markEvery = 64

// split lays the documents end to end and cuts them into sequences.
func (d *documents) split(ids order.List) sequences {
	marks := make([]int64, 0, ids.Len/markEvery+1)
	var position, total int64
	d.each(ids, 0, ids.Len, func(_, length int64) bool {
		if position%markEvery == 0 {
			marks = append(marks, total)
		}
		position, total = position+1, total+length
		return true
	})
	n := int64(d.Context)
	return sequences{(total + n - 1) / n, func(from, to int64, visit func(int64, stretch)) {
		next, end := from*n, to*n // as tokens
		mark := sort.Search(len(marks), func(i int) bool { return marks[i] > next }) - 1
		start := marks[mark]
		d.each(ids, int64(mark)*markEvery, ids.Len, func(id, length int64) bool {
			for next < min(start+length, end) {
				stop := min(start+length, (next/n+1)*n)
				visit(next/n, stretch{id, int32(next - start), int32(stop - start)})
				next = stop
			}
			start += length
			return next < end
		})
	}}
}

// A window of documents is fitted together. It ends once it has enough of both documents
// and tokens to leave little room, or has as many documents as memory should hold.
const (
	windowDocuments = 1 << 12
	windowSequences = 1 << 8
	largestWindow   = 1 << 18
)

// fitWindows cuts a list of documents into windows.
type fitWindows struct {
	ids       order.List
	positions order.Spans // in ids
	counts    []int64     // of each one's sequences, which depend on its lengths alone
}

func (d *documents) newWindows(ids order.List) *fitWindows {
	w := &fitWindows{ids: ids, positions: order.NewSpans(0)}
	var count, tokens int64
	var f fitter
	d.each(ids, 0, ids.Len, func(id, length int64) bool {
		f.add(id, length, d.Context)
		count, tokens = count+1, tokens+length
		if count >= windowDocuments && tokens >= windowSequences*int64(d.Context) || count == largestWindow ||
			w.positions.Total()+count == ids.Len {
			w.positions.Add(count)
			w.counts = append(w.counts, int64(len(f.fit(d.Context).starts)-1))
			count, tokens, f.loose = 0, 0, f.loose[:0]
		}
		return true
	})
	return w
}

// fit returns the sequences of the windows. With shuffled set, the key orders the
// windows, and the documents and then the sequences of each.
func (d *documents) fit(w *fitWindows, key order.Key, shuffled bool) sequences {
	arrange := func(l order.List, key order.Key) order.List {
		if shuffled {
			return l.Shuffle(key)
		}
		return l
	}
	windows, spans := order.Range(0, int64(len(w.counts))), order.NewSpans(len(w.counts))
	if d.windows != nil {
		windows = arrange(windows, key.At(0))
	}
	for i := range windows.Len {
		spans.Add(w.counts[windows.At(i)])
	}
	made := &recent[*fitted]{make: func(i int64) *fitted {
		var f fitter
		window := windows.At(i)
		ids := arrange(w.ids.Slice(w.positions[window], w.positions[window+1]), key.At(1).At(i))
		d.each(ids, 0, ids.Len, func(id, length int64) bool {
			f.add(id, length, d.Context)
			return true
		})
		result := f.fit(d.Context)
		result.order = arrange(order.Range(0, w.counts[window]), key.At(2).At(i))
		return result
	}}
	return sequences{spans.Total(), func(from, to int64, visit func(int64, stretch)) {
		for ; from < to; from++ {
			i, place := spans.Find(from)
			f := made.get(int64(i))
			sequence := f.order.At(place)
			for _, s := range f.stretches[f.starts[sequence]:f.starts[sequence+1]] {
				visit(from, s)
			}
		}
	}}
}

// fitter fits stretches into sequences, the longest first.
type fitter struct {
	loose  []stretch
	unused []int32 // leads from each stretch to the next one that has no sequence yet
	result fitted
}

// fitted is the sequences of a window.
type fitted struct {
	stretches []stretch
	starts    []int32 // of each sequence in stretches, and then their number
	order     order.List
}

func (f *fitter) add(id, length int64, context int) {
	for from := int64(0); from < length; from += int64(context) {
		f.loose = append(f.loose, stretch{id, int32(from), int32(min(from+int64(context), length))})
	}
}

// fit fills one sequence after another, each time with the longest stretch that has room in it.
// The result is valid until the next call.
func (f *fitter) fit(context int) *fitted {
	loose, r := f.loose, &f.result
	slices.SortStableFunc(loose, func(a, b stretch) int { return int((b.to - b.from) - (a.to - a.from)) })
	f.unused, r.stretches, r.starts = resize(f.unused, len(loose)+1), r.stretches[:0], append(r.starts[:0], 0)
	for i := range f.unused {
		f.unused[i] = int32(i)
	}
	for room := int32(context); len(r.stretches) < len(loose); {
		i := int32(sort.Search(len(loose), func(i int) bool { return loose[i].to-loose[i].from <= room }))
		for ; f.unused[i] != i; i = f.unused[i] {
			f.unused[i] = f.unused[f.unused[i]]
		}
		if int(i) < len(loose) {
			r.stretches, room, f.unused[i] = append(r.stretches, loose[i]), room-(loose[i].to-loose[i].from), i+1
		}
		if int(i) == len(loose) || len(r.stretches) == len(loose) {
			r.starts, room = append(r.starts, int32(len(r.stretches))), int32(context)
		}
	}
	return r
}

// recent keeps the last few of some numbered values that are costly to make. It is safe for concurrent use.
type recent[T any] struct {
	make  func(number int64) T
	mu    sync.Mutex
	slots [3]struct {
		number int64
		value  func() T
	}
}

func (r *recent[T]) get(number int64) T {
	r.mu.Lock()
	slot := &r.slots[number%int64(len(r.slots))]
	if slot.value == nil || slot.number != number {
		slot.number, slot.value = number, sync.OnceValue(func() T { return r.make(number) })
	}
	value := slot.value
	r.mu.Unlock()
	return value()
}

// pack returns the sequences of the epoch that has the given key.
func (s *population) pack(key order.Key) sequences {
	docs := s.documents
	if !docs.Fit {
		return docs.split(s.sequence(key))
	}
	windows := docs.windows
	if windows == nil {
		windows = docs.newWindows(s.sequence(key))
	}
	return docs.fit(windows, key.At(packStream), !s.opts.NoShuffle)
}

// appendSequences appends sequences [from, to) of an epoch to a step.
func (s *population) appendSequences(dst *Step, e *epoch, from, to int64) {
	last := int64(-1)
	e.packed.read(from, to, func(sequence int64, part stretch) {
		dataset, row := s.rowSpans.Find(part.id)
		if sequence != last {
			dst.Rows, dst.Datasets, last = append(dst.Rows, row), append(dst.Datasets, dataset), sequence
		}
		dst.Pieces = append(dst.Pieces, Piece{
			Item: len(dst.Rows) - 1, Dataset: dataset, Row: row,
			From: int(part.from), To: int(part.to), Length: int(s.documents.lengths[part.id]),
		})
	})
}
