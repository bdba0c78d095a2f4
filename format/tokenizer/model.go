package tokenizer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format/internal/subword"
)

// modelSpec is a model as the file has it.
type modelSpec struct {
	Type         string
	Vocab        json.RawMessage
	Merges       []mergeRule
	Dropout      float64
	UnkToken     *string `json:"unk_token"`
	UnkID        *int32  `json:"unk_id"`
	Prefix       string  `json:"continuing_subword_prefix"`
	Suffix       string  `json:"end_of_word_suffix"`
	FuseUnk      bool    `json:"fuse_unk"`
	ByteFallback bool    `json:"byte_fallback"`
	IgnoreMerges bool    `json:"ignore_merges"`
	LongestWord  *int    `json:"max_input_chars_per_word"`
}

// mergeRule is written as "a b" or as ["a", "b"].
type mergeRule [2]string

func (m *mergeRule) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[2]string)(m))
	}
	err := json.Unmarshal(data, &m[0])
	m[0], m[1], _ = strings.Cut(m[0], " ")
	return err
}

// scoredPiece is written as [text, score].
type scoredPiece subword.Piece

func (p *scoredPiece) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&p.Text, &p.Score})
}

// model cuts words into the tokens of a vocabulary.
type model struct {
	modelSpec
	split   func(e *encoder, word string)
	bytes   bool // whether words are first spelt in ByteLevel's characters
	ids     map[string]int32
	unknown subword.Unknown // with an ID of -1 if there is none
	byteIDs [256]int32      // of <0x00> and so on, or -1
	pieces  subword.Trie    // for Unigram and WordPiece
	merges  map[[2]int32]merged
}

type merged struct{ id, rank int32 }

func newModel(spec *modelSpec) (m *model, err error) {
	m = &model{modelSpec: *spec, unknown: subword.Unknown{ID: -1}}
	switch { // Older files do not name the type.
	case m.Type == "BPE", m.Type == "" && m.Merges != nil:
		m.split, err = m.splitBPE, cmp.Or(m.readVocabulary(), m.readMerges())
	case m.Type == "WordPiece" && m.LongestWord != nil, m.Type == "" && m.LongestWord != nil:
		m.split, err = m.splitWordPiece, m.readVocabulary()
		var pieces []subword.Piece
		for text, id := range m.ids {
			pieces = append(pieces, subword.Piece{Text: text, ID: id})
		}
		m.pieces = subword.NewTrie(pieces)
	case m.Type == "Unigram", m.Type == "" && strings.HasPrefix(string(m.Vocab), "["):
		m.split, err = m.splitUnigram, m.readScores()
	default:
		return nil, unsupported("the model %q", cmp.Or(m.Type, "WordLevel"))
	}
	if err != nil {
		return nil, fmt.Errorf("its model cannot be used: %w", err)
	}
	if m.merges == nil && m.unknown.ID < 0 {
		return nil, unsupported("a model without a token for unknown text")
	}
	for b := range m.byteIDs {
		id, ok := m.ids[fmt.Sprintf("<0x%02X>", b)]
		if m.byteIDs[b] = -1; ok && m.ByteFallback {
			m.byteIDs[b] = id
		}
	}
	m.Vocab, m.Merges = nil, nil
	return m, nil
}

func (m *model) readVocabulary() error {
	if err := json.Unmarshal(m.Vocab, &m.ids); err != nil {
		return err
	}
	for token, id := range m.ids {
		if id < 0 {
			return fmt.Errorf("the token %q has the id %d", token, id)
		}
	}
	if m.UnkToken != nil {
		if id, ok := m.ids[*m.UnkToken]; ok {
			m.unknown.ID = id
		}
	}
	return nil
}

func (m *model) readMerges() error {
	if m.Dropout > 0 {
		return unsupported("dropout, which makes the ids random,")
	}
	m.merges = make(map[[2]int32]merged, len(m.Merges))
	for rank, rule := range m.Merges {
		left, hasLeft := m.ids[rule[0]]
		right, hasRight := m.ids[rule[1]]
		id, hasBoth := m.ids[rule[0]+rule[1][min(len(m.Prefix), len(rule[1])):]]
		if !hasLeft || !hasRight || !hasBoth {
			return fmt.Errorf("the merge of %q and %q is not in the vocabulary", rule[0], rule[1])
		}
		m.merges[[2]int32{left, right}] = merged{id, int32(rank)}
	}
	return nil
}

func (m *model) readScores() error {
	var scored []scoredPiece
	if err := json.Unmarshal(m.Vocab, &scored); err != nil {
		return err
	}
	pieces, lowest := make([]subword.Piece, len(scored)), math.Inf(1)
	m.ids = make(map[string]int32, len(scored))
	for id, p := range scored {
		p.ID, m.ids[p.Text], lowest = int32(id), int32(id), min(lowest, p.Score)
		pieces[id] = subword.Piece(p)
	}
	if m.pieces = subword.NewTrie(pieces); m.UnkID != nil && int(*m.UnkID) < len(scored) {
		m.unknown = subword.Unknown{ID: *m.UnkID, Score: lowest - 10}
	}
	return nil
}

// neverJoinsAt reports whether a text gives the same ids if it is cut before each run of a character.
func (m *model) neverJoinsAt(char string) bool {
	if _, known := m.ids[char]; !known || m.merges == nil || m.IgnoreMerges || m.Prefix+m.Suffix != "" {
		return false
	}
	for token := range m.ids {
		if strings.Contains(strings.TrimLeft(token, char), char) {
			return false
		}
	}
	return true
}

// hasBytes reports whether text can fall back to tokens for its bytes.
func (m *model) hasBytes(text string) bool {
	return !slices.ContainsFunc([]byte(text), func(b byte) bool { return m.byteIDs[b] < 0 })
}

func (m *model) splitBPE(e *encoder, word string) {
	if id, whole := m.ids[word]; whole && m.IgnoreMerges {
		e.ids = append(e.ids, id)
		return
	}
	e.Reset()
	unknowns := 0 // that wait for the next known character
	flush := func() {
		for ; unknowns > 0; unknowns-- {
			e.Add(subword.Token{ID: m.unknown.ID})
		}
	}
	for at, r := range word {
		end := at + utf8.RuneLen(r)
		char := word[at:end]
		if at > 0 {
			char = m.Prefix + char
		}
		if end == len(word) {
			char += m.Suffix
		}
		switch id, known := m.ids[char]; {
		case known:
			flush()
			e.Add(subword.Token{ID: id})
		case m.hasBytes(char):
			for i := range len(char) {
				e.Add(subword.Token{ID: m.byteIDs[char[i]]})
			}
		case m.unknown.ID >= 0:
			if !m.FuseUnk {
				flush()
			}
			unknowns = 1
		}
	}
	flush()
	join := func(a, b subword.Token) (int32, float64) {
		if rule, ok := m.merges[[2]int32{a.ID, b.ID}]; ok {
			return rule.id, float64(rule.rank)
		}
		return -1, 0
	}
	for _, t := range e.Merge(join) {
		e.ids = append(e.ids, t.ID)
	}
}

// splitWordPiece takes the longest token again and again. If it gets stuck, the whole word is unknown.
func (m *model) splitWordPiece(e *encoder, word string) {
	first, prefix := len(e.ids), ""
	for tooLong := utf8.RuneCountInString(word) > *m.LongestWord; word != ""; prefix = m.Prefix {
		id, n := m.pieces.Longest(prefix, word)
		if n == 0 || tooLong {
			e.ids = append(e.ids[:first], m.unknown.ID)
			return
		}
		e.ids, word = append(e.ids, id), word[n:]
	}
}

func (m *model) splitUnigram(e *encoder, word string) {
	tokens := e.Viterbi(&m.pieces, word, m.unknown, false)
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		if t.ID == m.unknown.ID { // A run of unknown characters is one token.
			for i+1 < len(tokens) && tokens[i+1].ID == t.ID {
				i++
			}
			run := word[t.Start:tokens[i].End]
			if id, known := m.ids[run]; known {
				t.ID = id
			} else if m.hasBytes(run) {
				for j := range len(run) {
					e.ids = append(e.ids, m.byteIDs[run[j]])
				}
				continue
			}
		}
		e.ids = append(e.ids, t.ID)
	}
}
