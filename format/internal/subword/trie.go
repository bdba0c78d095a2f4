// Package subword holds the algorithms that tokenizers share, whichever file describes them.
package subword

import (
	"math/bits"
	"slices"
	"strings"
)

// Trie finds the pieces with which a text starts. Its edges live in one hash
// table, and a node is known by the slot of the edge that leads to it, so a step
// costs about one load however large the vocabulary is.
type Trie struct {
	slots []node
	shift uint
}

type node struct {
	edge  uint64 // parent and byte; 0 in a free slot
	score float64
	id    int32 // of the piece that ends here, or −1
}

// Piece is an entry of a vocabulary.
type Piece struct {
	Text  string
	ID    int32
	Score float64
}

// root is the node of the empty text.
const root = -1

// NewTrie returns the trie of the pieces, which it sorts. Of equal ones the last counts.
func NewTrie(entries []Piece) Trie {
	slices.SortStableFunc(entries, func(a, b Piece) int { return strings.Compare(a.Text, b.Text) })
	nodes, previous := 1, ""
	for _, e := range entries {
		shared := 0
		for shared < len(previous) && previous[shared] == e.Text[shared] {
			shared++
		}
		nodes, previous = nodes+len(e.Text)-shared, e.Text
	}
	order := uint(bits.Len(uint(2 * nodes)))
	t := Trie{slots: make([]node, 1<<order), shift: 64 - order}
	for _, e := range entries {
		at := root
		for i := range len(e.Text) {
			child, ok := t.step(at, e.Text[i])
			if !ok {
				t.slots[child] = node{edge: edge(at, e.Text[i]), id: -1}
			}
			at = child
		}
		if at != root {
			t.slots[at].id, t.slots[at].score = e.ID, e.Score
		}
	}
	return t
}

func edge(parent int, b byte) uint64 { return uint64(parent+2)<<8 | uint64(b) }

// step returns the child of parent for b, or else the slot where it would go.
func (t *Trie) step(parent int, b byte) (int, bool) {
	want := edge(parent, b)
	for i := int(want * 0x9e3779b97f4a7c15 >> (t.shift & 63)); ; i = (i + 1) & (len(t.slots) - 1) {
		if got := t.slots[i].edge; got == want || got == 0 {
			return i, got != 0
		}
	}
}

// walk returns the node that text leads to from another, if there is one.
func (t *Trie) walk(at int, text string) (_ int, ok bool) {
	for i := range len(text) {
		if at, ok = t.step(at, text[i]); !ok {
			return at, false
		}
	}
	return at, true
}

// Find returns the id of the piece that is text, or -1, and its score.
func (t *Trie) Find(text string) (id int32, score float64) {
	if at, ok := t.walk(root, text); ok && at != root {
		return t.slots[at].id, t.slots[at].score
	}
	return -1, 0
}

// Longest returns the longest piece that is prefix and then the first n bytes of text.
// If there is none, n is 0.
func (t *Trie) Longest(prefix, text string) (id int32, n int) {
	at, ok := t.walk(root, prefix)
	for i := 0; ok && i < len(text); i++ {
		if at, ok = t.step(at, text[i]); ok && t.slots[at].id >= 0 {
			id, n = t.slots[at].id, i+1
		}
	}
	return id, n
}
