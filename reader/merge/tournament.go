package merge

import "math"

// tournament finds the source whose next value comes first, with one match for
// each level of a tree that remembers the losers.
type tournament struct {
	keys  []uint64 // of each source's next value: the smaller comes first
	ended []bool
	// compare orders the next values of two sources whose keys are equal.
	compare func(a, b int) int
	// nodes holds the winner, then the loser of each match. Node i is fed by 2i and
	// 2i+1, and source s stands at len(nodes)+s.
	nodes []int
}

func newTournament(sources int, compare func(a, b int) int) *tournament {
	return &tournament{
		keys: make([]uint64, sources), ended: make([]bool, sources), nodes: make([]int, sources), compare: compare,
	}
}

// end records that a source has no more values.
func (t *tournament) end(source int) { t.keys[source], t.ended[source] = math.MaxUint64, true }

// start plays all matches, once each source has its first key, and returns the winner.
func (t *tournament) start() int {
	t.nodes[0] = t.play(1)
	return t.nodes[0]
}

func (t *tournament) play(node int) int {
	if node >= len(t.nodes) {
		return node - len(t.nodes)
	}
	a, b := t.play(2*node), t.play(2*node+1)
	if t.keys[b] < t.keys[a] || t.keys[b] == t.keys[a] && t.winsTie(b, a) {
		a, b = b, a
	}
	t.nodes[node] = b
	return a
}

// next returns the new winner after the last one has moved on or ended.
func (t *tournament) next() int {
	nodes, keys := t.nodes, t.keys
	winner := nodes[0]
	key := keys[winner]
	for node := (len(nodes) + winner) / 2; node > 0; node /= 2 {
		rival := nodes[node]
		rivalKey := keys[rival]
		swap := 0 // All ones if the rival wins. A branch on that would often be mispredicted.
		if rivalKey < key {
			swap = -1
		}
		if rivalKey == key && t.winsTie(rival, winner) {
			swap = -1
		}
		swap &= winner ^ rival
		nodes[node], winner, key = rival^swap, winner^swap, min(key, rivalKey)
	}
	nodes[0] = winner
	return winner
}

func (t *tournament) winsTie(a, b int) bool {
	if t.ended[a] || t.ended[b] {
		return !t.ended[a]
	}
	order := t.compare(a, b)
	return order < 0 || order == 0 && a < b
}
