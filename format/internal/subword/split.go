package subword

import "slices"

// Token is a piece at its place in a text.
type Token struct{ ID, Start, End int32 }

// Splitter cuts texts into tokens, reusing its memory. The tokens that it returns are
// valid until its next call.
type Splitter struct {
	tokens []Token
	best   []path
	links  []link
	pairs  []pair // a heap
}

// path is the best known way to cover a text up to some byte, by its last piece.
type path struct {
	score  float64
	id     int32
	length int32 // 0 while no way is known
}

// Unknown is the piece for a character that has none.
type Unknown struct {
	ID    int32
	Score float64
}

// charBytes gives the length of a UTF-8 character by the high half of its first byte.
var charBytes = [16]uint8{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4}

// Viterbi returns the pieces of a unigram model whose scores have the highest sum.
//
// Equally good paths are common and rounding decides between them, so the precision
// of each step is part of the result. With narrow set it is SentencePiece's: pieces are
// added and compared in float64, the unknown piece in float32, and sums are kept as float32.
func (s *Splitter) Viterbi(pieces *Trie, text string, unknown Unknown, narrow bool) []Token {
	round := func(score float64) float64 {
		if narrow {
			return float64(float32(score))
		}
		return score
	}
	s.best = append(s.best[:0], make([]path, len(text)+1)...)
	best := s.best
	for start := 0; start < len(text); {
		char := min(int(charBytes[text[start]>>4]), len(text)-start)
		before, known := best[start].score, false
		for end, at := start+1, root; end <= len(text); end++ {
			var ok bool
			if at, ok = pieces.step(at, text[end-1]); !ok {
				break
			}
			piece := &pieces.slots[at]
			if piece.id < 0 {
				continue
			}
			if score, p := piece.score+before, &best[end]; p.length == 0 || score > p.score {
				*p = path{round(score), piece.id, int32(end - start)}
			}
			known = known || end-start == char
		}
		if score, p := round(unknown.Score+before), &best[start+char]; !known && (p.length == 0 || score > p.score) {
			*p = path{score, unknown.ID, int32(char)}
		}
		start += char
	}
	s.Reset()
	for end := int32(len(text)); end > 0; end -= best[end].length {
		s.Add(Token{best[end].id, end - best[end].length, end})
	}
	slices.Reverse(s.tokens)
	return s.tokens
}

// Reset forgets the tokens that were added.
func (s *Splitter) Reset() { s.tokens = s.tokens[:0] }

// Add adds a token for Merge to start from.
func (s *Splitter) Add(t Token) { s.tokens = append(s.tokens, t) }

// link places a token among those that are left. A next of 0 marks one that is gone.
type link struct{ previous, next int32 }

// pair is a token and its right neighbour, which could be joined when they were looked at.
type pair struct {
	rank     float64
	left, id int32
}

func (p pair) before(q pair) bool { return p.rank < q.rank || p.rank == q.rank && p.left < q.left }

// Merge is byte-pair encoding: it joins neighbours among the added tokens for as long as any can
// be, the lowest rank first and then the leftmost. join returns what two make, or an id of -1.
func (s *Splitter) Merge(join func(a, b Token) (id int32, rank float64)) []Token {
	tokens, end := s.tokens, int32(len(s.tokens))
	s.links, s.pairs = s.links[:0], s.pairs[:0]
	for i := range end {
		s.links = append(s.links, link{i - 1, i + 1})
	}
	links := s.links
	look := func(left int32) pair {
		if left < 0 || links[left].next == 0 || links[left].next == end {
			return pair{id: -1}
		}
		id, rank := join(tokens[left], tokens[links[left].next])
		return pair{rank, left, id}
	}
	for i := range end {
		s.push(look(i))
	}
	for len(s.pairs) > 0 {
		p := s.pop()
		if look(p.left).id != p.id { // One of the two has been joined to another since.
			continue
		}
		right := links[p.left].next
		tokens[p.left].ID, tokens[p.left].End = p.id, tokens[right].End
		if links[p.left].next, links[right].next = links[right].next, 0; links[p.left].next < end {
			links[links[p.left].next].previous = p.left
		}
		s.push(look(links[p.left].previous))
		s.push(look(p.left))
	}
	s.Reset()
	for i := int32(0); i < end; i = links[i].next {
		s.Add(tokens[i])
	}
	return s.tokens
}

// push and pop are those of container/heap, which would allocate for each pair.
func (s *Splitter) push(p pair) {
	if p.id < 0 {
		return
	}
	s.pairs = append(s.pairs, p)
	i := len(s.pairs) - 1
	for ; i > 0 && p.before(s.pairs[(i-1)/2]); i = (i - 1) / 2 {
		s.pairs[i] = s.pairs[(i-1)/2]
	}
	s.pairs[i] = p
}

func (s *Splitter) pop() pair {
	n := len(s.pairs) - 1
	heap, first, last, i := s.pairs, s.pairs[0], s.pairs[n], 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(last) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i], s.pairs = last, heap[:n]
	return first
}
