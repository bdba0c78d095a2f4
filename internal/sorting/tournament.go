package sorting

import "math"

// Tournament finds the source whose next value comes first, with one match for
// each level of a tree that remembers the losers.
type Tournament struct {
	keys  []uint64 // of each source's next value: the smaller comes first
	ended []bool
	// compare orders the next values of two sources whose keys are equal.
	compare func(a, b int) int
	// nodes holds the winner, then the loser of each match. Node i is fed by 2i and
	// 2i+1, and source s stands at len(nodes)+s.
	nodes []int
}

// NewTournament returns a tournament among sources. Ties go to the earlier source.
func NewTournament(sources int, compare func(a, b int) int) *Tournament {
	return &Tournament{
		keys: make([]uint64, sources), ended: make([]bool, sources), nodes: make([]int, sources), compare: compare,
	}
}

// End records that a source has no more values.
func (t *Tournament) End(source int) { t.keys[source], t.ended[source] = math.MaxUint64, true }

// Start plays all matches, once each source has its first key, and returns the
// winner. ok is false if all sources have ended.
func (t *Tournament) Start() (winner int, ok bool) {
	if len(t.nodes) == 0 {
		return 0, false
	}
	t.nodes[0] = t.play(1)
	return t.nodes[0], !t.ended[t.nodes[0]]
}

func (t *Tournament) play(node int) int {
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

// Next returns the new winner after the last one has moved on or ended.
func (t *Tournament) Next() (winner int, ok bool) {
	nodes, keys := t.nodes, t.keys
	winner = nodes[0]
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
	return winner, !t.ended[winner]
}

func (t *Tournament) winsTie(a, b int) bool {
	if t.ended[a] || t.ended[b] {
		return !t.ended[a]
	}
	order := t.compare(a, b)
	return order < 0 || order == 0 && a < b
}
