package order

import "sort"

// MaxLen is the length of the longest List.
const MaxLen = 1 << 62

// List is an unchanging sequence of numbers. It is safe for concurrent use.
type List struct {
	Len int64
	At  func(i int64) int64 // for i from 0 to Len-1

	// many, if set, does what lookUp does, faster than At can.
	many func(positions []int64)
}

// Read fills dst with the elements that start at from.
func (l List) Read(from int64, dst []int64) {
	for i := range dst {
		dst[i] = from + int64(i)
	}
	l.lookUp(dst)
}

// lookUp replaces each position with the element there.
func (l List) lookUp(positions []int64) {
	if l.many != nil {
		l.many(positions)
		return
	}
	for i, position := range positions {
		positions[i] = l.At(position)
	}
}

// Range returns the numbers [from, to).
func Range(from, to int64) List {
	return List{Len: to - from, At: func(i int64) int64 { return from + i }, many: func(positions []int64) {
		for i := range positions {
			positions[i] += from
		}
	}}
}

// Of returns a list that borrows values.
func Of[T int64 | uint32](values []T) List {
	return List{Len: int64(len(values)), At: func(i int64) int64 { return int64(values[i]) },
		many: func(positions []int64) {
			for i, position := range positions {
				positions[i] = int64(values[position])
			}
		}}
}

// Pick returns the elements of l at the given positions.
func (l List) Pick(positions List) List {
	return List{Len: positions.Len, At: func(i int64) int64 { return l.At(positions.At(i)) }, many: func(is []int64) {
		positions.lookUp(is)
		l.lookUp(is)
	}}
}

// Slice returns the elements [from, to).
func (l List) Slice(from, to int64) List { return l.Pick(Range(from, to)) }

// Shuffle returns the elements in a random order.
func (l List) Shuffle(key Key) List { return l.Pick(Permutation(l.Len, key)) }

// Cycle returns n elements, starting over whenever l runs out.
func (l List) Cycle(n int64) List {
	if n <= l.Len {
		l.Len = n
		return l
	}
	return List{Len: n, At: func(i int64) int64 { return l.At(i % l.Len) }}
}

// Draw returns n elements, drawn uniformly with replacement.
func (l List) Draw(n int64, key Key) List {
	return List{Len: n, At: func(i int64) int64 { return l.At(key.At(i).Below(l.Len)) }}
}

// Search returns how many elements of an ascending list are less than value.
func (l List) Search(value int64) int64 {
	return int64(sort.Search(int(l.Len), func(i int) bool { return l.At(int64(i)) >= value }))
}

// Concat returns the lists one after another.
func Concat(lists []List) List {
	if len(lists) == 1 {
		return lists[0]
	}
	spans := NewSpans(len(lists))
	for _, l := range lists {
		spans.Add(l.Len)
	}
	return List{Len: spans.Total(), At: func(i int64) int64 {
		which, offset := spans.Find(i)
		return lists[which].At(offset)
	}}
}

// Interleave returns the elements of all lists, each list in its own order and
// spread evenly over the whole.
func Interleave(lists []List) List {
	if len(lists) == 1 {
		return lists[0]
	}
	first, rest := lists[0], Interleave(lists[1:])
	n := first.Len + rest.Len
	return List{Len: n, At: func(i int64) int64 {
		before := scale(i, first.Len, n-1, n) // rounded up, so that first comes first
		if scale(i+1, first.Len, n-1, n) > before {
			return first.At(before)
		}
		return rest.At(i - before)
	}}
}

// Spans cuts the numbers from 0 into consecutive spans. It holds where each one
// starts, and then where the last one ends.
type Spans []int64

// NewSpans returns no spans, with room for n.
func NewSpans(n int) Spans { return make(Spans, 1, n+1) }

// Add adds a span of n numbers.
func (s *Spans) Add(n int64) { *s = append(*s, s.Total()+n) }

// Count returns the number of spans.
func (s Spans) Count() int { return len(s) - 1 }

// Len returns the length of span i.
func (s Spans) Len(i int) int64 { return s[i+1] - s[i] }

// Total returns the length of all spans.
func (s Spans) Total() int64 { return s[len(s)-1] }

// Find returns the span that holds a number below Total, and its offset there.
func (s Spans) Find(number int64) (span int, offset int64) {
	for n := s.Count(); n > 1; n -= n / 2 {
		span += n / 2 &^ int((number-s[span+n/2])>>63) // onwards unless that span starts too late
	}
	return span, number - s[span]
}

// Share divides n among the spans in proportion to their lengths. Each share is
// rounded up or down at random, so that it is exact on average.
func (s Spans) Share(n int64, key Key) []int64 {
	shares, total := make([]int64, s.Count()), s.Total()
	if total == 0 {
		return shares
	}
	offset := key.Below(total)
	for i := range shares {
		shares[i] = scale(s[i+1], n, offset, total) - scale(s[i], n, offset, total)
	}
	return shares
}

// Turn deals the numbers from 0 up to the spans, in proportion to their lengths and as
// evenly as it can. It returns the span that gets number i, and how many it got before.
//
// The spans are cut into two halves, which share the numbers as [Interleave] would, and so on.
func (s Spans) Turn(i int64) (span int, before int64) {
	for len(s) > 2 {
		half := s.Count() / 2
		first, next := s.firstHalfOf(i), s.firstHalfOf(i+1)
		if next > first {
			s, i = s[:half+1], first
		} else {
			s, i, span = s[half:], i-first, span+half
		}
	}
	return span, i
}

// firstHalfOf returns how many of the first n numbers go to the first half of the spans.
func (s Spans) firstHalfOf(n int64) int64 {
	total := max(1, s.Total()-s[0])
	return scale(n, s[s.Count()/2]-s[0], total-1, total)
}

// Deal returns how many of the first n numbers [Spans.Turn] gives to each span.
func (s Spans) Deal(n int64) []int64 {
	if len(s) == 2 {
		return []int64{n}
	}
	half, first := s.Count()/2, s.firstHalfOf(n)
	return append(s[:half+1].Deal(first), s[half:].Deal(n-first)...)
}
