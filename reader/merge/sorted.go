package merge

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/sheaf/sheaf/internal/sorting"
)

// Sorted interleaves sequences that each ascend by key. Ties go to the earlier
// sequence. It reads one value ahead in each, and ends after the first error,
// which wraps [ErrUnsorted] if a sequence turns out not to ascend.
func Sorted[T any, K cmp.Ordered](key func(T) K, sources ...iter.Seq2[T, error]) iter.Seq2[T, error] {
	return SortedFunc(key, cmp.Compare[K], sources...)
}

// SortedFunc is like [Sorted], with keys in the order of compare. To merge
// descending sequences, swap the arguments of compare.
func SortedFunc[T, K any](key func(T) K, compare func(a, b K) int, sources ...iter.Seq2[T, error]) iter.Seq2[T, error] {
	type head struct {
		next  func() (T, error, bool)
		value T
		key   K
		read  int64
	}
	return func(yield func(T, error) bool) {
		heads := make([]head, len(sources))
		t := sorting.NewTournament(len(sources), func(a, b int) int { return compare(heads[a].key, heads[b].key) })
		advance := func(i int) bool {
			h := &heads[i]
			value, err, ok := h.next()
			if !ok {
				t.End(i)
				return true
			}
			if err == nil {
				last := h.key
				h.value, h.key = value, key(value)
				if h.read++; h.read == 1 || compare(last, h.key) <= 0 {
					return true
				}
				err = fmt.Errorf("sequence %d is %w: value %d has the key %v, after %v",
					i, ErrUnsorted, h.read-1, h.key, last)
			}
			var zero T
			yield(zero, err)
			return false
		}
		for i, source := range sources {
			next, stop := iter.Pull2(source)
			defer stop()
			if heads[i].next = next; !advance(i) {
				return
			}
		}
		for i, ok := t.Start(); ok; i, ok = t.Next() {
			if !yield(heads[i].value, nil) || !advance(i) {
				return
			}
		}
	}
}
