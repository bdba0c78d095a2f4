package sentencepiece

import (
	"math/bits"
	"slices"
	"strings"
)

// trie finds the pieces with which a text starts. Its edges live in one hash
// table, and a node is known by the slot of the edge that leads to it, so a step
// costs about one load however large the vocabulary is.
type trie struct {
	slots []node
	shift uint
}

type node struct {
	edge  uint64 // parent and byte; 0 in a free slot
	score float64
	id    int32 // of the piece that ends here, or −1
}

type entry struct {
	text  string
	id    int32
	score float64
}

// root is the node of the empty text.
const root = -1

func newTrie(entries []entry) trie {
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.text, b.text) })
	nodes, previous := 1, ""
	for _, e := range entries {
		shared := 0
		for shared < len(previous) && previous[shared] == e.text[shared] {
			shared++
		}
		nodes, previous = nodes+len(e.text)-shared, e.text
	}
	order := uint(bits.Len(uint(2 * nodes)))
	t := trie{slots: make([]node, 1<<order), shift: 64 - order}
	for _, e := range entries {
		at := root
		for i := range len(e.text) {
			child, ok := t.step(at, e.text[i])
			if !ok {
				t.slots[child] = node{edge: edge(at, e.text[i]), id: -1}
			}
			at = child
		}
		t.slots[at].id, t.slots[at].score = e.id, e.score
	}
	return t
}

func edge(parent int, b byte) uint64 { return uint64(parent+2)<<8 | uint64(b) }

// step returns the child of parent for b, or else the slot where it would go.
func (t *trie) step(parent int, b byte) (int, bool) {
	want := edge(parent, b)
	for i := int(want * 0x9e3779b97f4a7c15 >> (t.shift & 63)); ; i = (i + 1) & (len(t.slots) - 1) {
		if got := t.slots[i].edge; got == want || got == 0 {
			return i, got != 0
		}
	}
}

// longest returns the length of the longest piece with which text starts, or 0.
func (t *trie) longest(text string) (n int) {
	for i, at := 0, root; i < len(text); i++ {
		var ok bool
		if at, ok = t.step(at, text[i]); !ok {
			break
		}
		if t.slots[at].id >= 0 {
			n = i + 1
		}
	}
	return n
}
