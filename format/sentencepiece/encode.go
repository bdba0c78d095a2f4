package sentencepiece

import (
	"slices"
	"sync"

	"github.com/sheaf/sheaf/internal/cast"
)

// The ids that the iupac preset puts around a name.
const (
	iupacStart = 2
	iupacEnd   = 1
)

// Encode appends the ids of text to dst. Bytes that are not UTF-8 count as
// U+FFFD. It allocates only to grow dst.
func (m *Model) Encode(dst []int32, text string) []int32 {
	s := scratchPool.Get().(*scratch)
	defer scratchPool.Put(s)
	if !m.iupac {
		return m.encode(dst, text, s)
	}
	s.input = append(s.input[:0], text...)
	for i, b := range s.input {
		if b == ' ' {
			s.input[i] = '_'
		}
	}
	first := len(dst)
	dst = m.encode(dst, cast.String(s.input), s)
	return append(slices.Replace(dst, first, min(first+1, len(dst)), iupacStart), iupacEnd)
}

type scratch struct {
	input, normal []byte
	best          []path
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// path is the best known way to cover a text up to some byte, by its last piece.
type path struct {
	score  float32
	id     int32
	length int32 // 0 while no way is known
}

func (m *Model) encode(dst []int32, text string, s *scratch) []int32 {
	s.normal = m.normalize(s.normal, text)
	s.best = slices.Grow(s.best[:0], len(s.normal)+1)[:len(s.normal)+1]
	m.search(s.normal, s.best)

	first := len(dst)
	for end := len(s.normal); end > 0; {
		p := s.best[end]
		start := end - int(p.length)
		switch {
		case p.id != m.unknown:
			dst = append(dst, p.id)
		case m.byteIDs != nil:
			for _, b := range slices.Backward(s.normal[start:end]) {
				dst = append(dst, m.byteIDs[b])
			}
		case len(dst) == first || dst[len(dst)-1] != m.unknown: // A run of unknowns is one id.
			dst = append(dst, m.unknown)
		}
		end = start
	}
	slices.Reverse(dst[first:])
	return dst
}

// search fills best by the Viterbi algorithm.
//
// Equally good paths are common and rounding decides between them, so the
// precision of each step is part of the result: pieces are added and compared
// in float64, the unknown piece is added in float32, and sums are kept as float32.
func (m *Model) search(text []byte, best []path) {
	clear(best)
	for start := 0; start < len(text); {
		char := min(int(charBytes[text[start]>>4]), len(text)-start)
		before, known := best[start].score, false
		for end, at := start+1, root; end <= len(text); end++ {
			var ok bool
			if at, ok = m.pieces.step(at, text[end-1]); !ok {
				break
			}
			piece := &m.pieces.slots[at]
			if piece.id < 0 {
				continue
			}
			if score, p := piece.score+float64(before), &best[end]; p.length == 0 || score > float64(p.score) {
				*p = path{float32(score), piece.id, int32(end - start)}
			}
			known = known || end-start == char
		}
		if score, p := m.unknownScore+before, &best[start+char]; !known && (p.length == 0 || score > p.score) {
			*p = path{score, m.unknown, int32(char)}
		}
		start += char
	}
}

// charBytes gives the length of a UTF-8 character by the high half of its first byte.
var charBytes = [16]uint8{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4}
