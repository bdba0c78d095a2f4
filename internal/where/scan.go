package where

import (
	"fmt"
	"strings"
)

const (
	spaces        = " \t\r\n"
	quotes        = "'\"`"
	operatorChars = "=!<>"
)

type tokenKind int

const (
	word tokenKind = iota
	quoted
	operator
)

type token struct {
	kind tokenKind
	text string
}

func (t token) is(keyword string) bool { return t.kind == word && strings.EqualFold(t.text, keyword) }

// String spells a token that is a value.
func (t token) String() string {
	if t.is("null") {
		return "null"
	}
	return quote(t.text, "'")
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

func join(tokens []token) string {
	texts := make([]string, len(tokens))
	for i, t := range tokens {
		texts[i] = t.text
	}
	return strings.Join(texts, " ")
}

// scan cuts an expression into tokens. With punctuated set, a bracket or a comma is a word of its own.
func scan(expr string, punctuated bool) (tokens []token, err error) {
	punctuation := ""
	if punctuated {
		punctuation = "(),"
	}
	for rest := strings.TrimLeft(expr, spaces); rest != ""; rest = strings.TrimLeft(rest, spaces) {
		var t token
		switch {
		case strings.Contains(quotes, rest[:1]):
			t.kind = quoted
			if t.text, rest, err = unquote(rest); err != nil {
				return nil, err
			}
		case strings.Contains(operatorChars, rest[:1]):
			after := strings.TrimLeft(rest, operatorChars)
			t, rest = token{operator, rest[:len(rest)-len(after)]}, after
		default:
			end := strings.IndexAny(rest, spaces+operatorChars+punctuation)
			if end < 0 {
				end = len(rest)
			}
			end = max(end, 1)
			t, rest = token{word, rest[:end]}, rest[end:]
		}
		tokens = append(tokens, t)
	}
	return tokens, nil
}

// unquote reads the quoted text at the start of s. As in SQL, a doubled quote
// stands for itself.
func unquote(s string) (text, rest string, err error) {
	mark, rest := s[:1], s[1:]
	var b strings.Builder
	for {
		part, after, closed := strings.Cut(rest, mark)
		if !closed {
			return "", "", fmt.Errorf("the quote that opens %s is never closed", s)
		}
		b.WriteString(part)
		var doubled bool
		if rest, doubled = strings.CutPrefix(after, mark); !doubled {
			return b.String(), rest, nil
		}
		b.WriteString(mark)
	}
}
