package sentencepiece

import (
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format/internal/subword"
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
	subword.Splitter
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func (m *Model) encode(dst []int32, text string, s *scratch) []int32 {
	s.normal = m.normalize(s.normal, text)
	normal := cast.String(s.normal)
	var tokens []subword.Token
	if m.isBPE {
		tokens = m.merge(normal, s)
	} else {
		tokens = s.Viterbi(&m.pieces, normal, subword.Unknown{ID: m.unknown, Score: float64(m.unknownScore)}, true)
	}
	for i, t := range tokens {
		switch {
		case t.ID != m.unknown:
			dst = append(dst, t.ID)
		case m.byteIDs != nil:
			for _, b := range s.normal[t.Start:t.End] {
				dst = append(dst, m.byteIDs[b])
			}
		case i == 0 || tokens[i-1].ID != m.unknown: // A run of unknowns is one id.
			dst = append(dst, m.unknown)
		}
	}
	return dst
}

// merge cuts text into characters, and joins neighbours into pieces, those of the highest score first.
func (m *Model) merge(text string, s *scratch) []subword.Token {
	s.Reset()
	for at := 0; at < len(text); {
		id, n := m.verbatim.Longest("", text[at:])
		if n == 0 {
			_, n = utf8.DecodeRuneInString(text[at:])
			if id, _ = m.pieces.Find(text[at : at+n]); id < 0 {
				id = m.unknown
			}
		}
		s.Add(subword.Token{ID: id, Start: int32(at), End: int32(at + n)})
		at += n
	}
	return s.Merge(func(a, b subword.Token) (int32, float64) {
		if m.userDefined[a.ID] || m.userDefined[b.ID] {
			return -1, 0
		}
		id, score := m.pieces.Find(text[a.Start:b.End])
		return id, -score
	})
}
