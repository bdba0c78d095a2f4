package tokenizer

import (
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format/internal/subword"
)

// addedToken is a token that is matched whole, before the model sees the text.
type addedToken struct {
	ID             int32
	Content        string
	SingleWord     bool `json:"single_word"`
	Lstrip, Rstrip bool // whether it swallows the white space on that side
	Normalized     bool // whether it is matched in the normalized text
}

// cutAdded returns the stage that cuts out the added tokens, and normalizes the rest for next.
func (p *pipeline) cutAdded(tokens []addedToken, normalize normalizer, next stage) stage {
	var raw, normalized []addedToken
	p.added = map[string]int32{}
	nextID := int32(len(p.ids))
	for _, t := range tokens { // As in the library, the file's order gives the ids.
		id, known := p.ID(t.Content)
		if t.Content == "" {
			continue
		} else if !known {
			id = nextID
		}
		if t.ID, p.added[t.Content], nextID = id, id, max(nextID, id+1); t.Normalized {
			t.Content, _ = normalize(t.Content)
			normalized = append(normalized, t)
		} else {
			raw = append(raw, t)
		}
	}
	next = cutTokens(normalized, next)
	return cutTokens(raw, func(e *encoder, text string, first bool) {
		if text, moved := normalize(text); text != "" {
			next(e, text, first && !moved)
		}
	})
}

// cutTokens returns the stage that finds tokens, leftmost and longest, and passes on what lies between them.
func cutTokens(tokens []addedToken, next stage) stage {
	var (
		pieces []subword.Piece
		starts [256]bool
	)
	for i, t := range tokens {
		if t.Content != "" {
			pieces, starts[t.Content[0]] = append(pieces, subword.Piece{Text: t.Content, ID: int32(i)}), true
		}
	}
	if pieces == nil {
		return next
	}
	trie := subword.NewTrie(pieces)
	return func(e *encoder, text string, first bool) {
		done := 0
		for at := 0; at < len(text); at++ {
			if !starts[text[at]] {
				continue
			}
			i, n := trie.Longest("", text[at:])
			if n == 0 {
				continue
			}
			t, start, end := &tokens[i], at, at+n
			if at = end - 1; t.SingleWord && touchesWord(text[:start], text[end:]) {
				continue
			}
			if t.Lstrip && start > done {
				start = done + len(strings.TrimRightFunc(text[done:start], space.has))
			}
			if t.Rstrip {
				end = len(text) - len(strings.TrimLeftFunc(text[end:], space.has))
			}
			if done < start {
				next(e, text[done:start], first && done == 0)
			}
			e.ids, done = append(e.ids, t.ID), end
		}
		if done < len(text) {
			next(e, text[done:], first && done == 0)
		}
	}
}

func touchesWord(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := classAt(after, 0)
	return word.has(last) || next&word != 0
}
