package tokenizer

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file holds the pre-tokenizers, which cut a text into words.

// preTokenize returns the stage that cuts normalized text into words and encodes them.
func (p *pipeline) preTokenize(spec *part) (next stage, err error) {
	steps := flatten(spec)
	// Where nothing follows ByteLevel, only the words that are not cached need its characters.
	p.bytes = len(steps) > 0 && steps[len(steps)-1].Type == "ByteLevel"
	if next = p.encodeWord; !p.bytes && p.neverJoinsAt(spaceMark) {
		next = cutBeforeMarks(next)
	}
	for i, step := range slices.Backward(steps) {
		if following := next; step.Type == "ByteLevel" && i < len(steps)-1 {
			next = func(e *encoder, text string, first bool) { following(e, string(appendByteChars(nil, text)), first) }
		}
		if next, err = newPreTokenizer(step, next); err != nil {
			return nil, err
		}
	}
	return next, nil
}

func flatten(spec *part) (steps []*part) {
	if spec == nil {
		return nil
	} else if spec.Type != "Sequence" {
		return []*part{spec}
	}
	for _, inner := range spec.Pretokenizers {
		steps = append(steps, flatten(inner)...)
	}
	return steps
}

func newPreTokenizer(spec *part, next stage) (stage, error) {
	switch spec.Type {
	case "ByteLevel":
		if orTrue(spec.UseRegex) {
			next = cutWords(gpt2WordEnd, next)
		}
		return prefixed(" ", orTrue(spec.AddPrefixSpace), false, next), nil
	case "Split":
		if pattern := spec.Pattern.Regex; pattern != nil && wordEnds[*pattern] != nil &&
			(spec.Behavior == "Isolated" || spec.Behavior == "Removed" && spec.Invert) {
			return cutWords(wordEnds[*pattern], next), nil
		}
		find, err := newFinder(spec)
		if err != nil {
			return nil, err
		}
		return splitting(find, spec.Behavior, spec.Invert, next)
	case "Metaspace":
		return metaspace(spec, next)
	case "WhitespaceSplit":
		return splitting(classFinder(space), "Removed", false, next)
	case "CharDelimiterSplit":
		return splitting(textFinder(cmp.Or(spec.Delimiter, " ")), "Removed", false, next)
	case "Whitespace": // \w+|[^\w\s]+
		next, _ = splitting(classFinder(word), "Contiguous", false, next)
		return splitting(classFinder(space), "Removed", false, next)
	case "BertPreTokenizer":
		next, _ = splitting(classFinder(punctuation), "Isolated", false, next)
		return splitting(classFinder(space), "Removed", false, next)
	case "Punctuation":
		return splitting(classFinder(punctuation), cmp.Or(spec.Behavior, "Isolated"), false, next)
	case "Digits":
		return splitting(classFinder(numeric), map[bool]string{true: "Isolated",
			false: "Contiguous"}[spec.IndividualDigits], false, next)
	}
	return nil, unsupported("the pre-tokenizer %q", spec.Type)
}

func cutWords(wordEnd func(string, int) int, next stage) stage {
	return func(e *encoder, text string, first bool) {
		for at := 0; at < len(text); first = false {
			end := wordEnd(text, at)
			next(e, text[at:end], first)
			at = end
		}
	}
}

// prefixed puts a prefix before the pieces that lack it: before all, or before the first.
func prefixed(prefix string, always, ifFirst bool, next stage) stage {
	return func(e *encoder, text string, first bool) {
		if (always || ifFirst && first) && !strings.HasPrefix(text, prefix) {
			text = prefix + text
		}
		next(e, text, first)
	}
}

func metaspace(spec *part, next stage) (_ stage, err error) {
	scheme := cmp.Or(spec.PrependScheme, "always")
	if !orTrue(spec.AddPrefixSpace) {
		scheme = "never"
	}
	if spec.Replacement == "" || !slices.Contains([]string{"always", "first", "never"}, scheme) {
		return nil, unsupported("Metaspace with the replacement %q and the scheme %q", spec.Replacement, scheme)
	}
	if orTrue(spec.Split) {
		next, err = splitting(textFinder(spec.Replacement), "MergedWithNext", false, next)
	}
	next = prefixed(spec.Replacement, scheme == "always", scheme == "first", next)
	return func(e *encoder, text string, first bool) {
		next(e, strings.ReplaceAll(text, " ", spec.Replacement), first)
	}, err
}

// spaceMark stands for a space in the vocabularies that come from SentencePiece.
const spaceMark = "▁"

// cutBeforeMarks cuts a text before each run of space marks. A model that joins nothing
// across such a place then gets words that can be cached, and not the whole text.
func cutBeforeMarks(next stage) stage {
	return cutWords(func(text string, at int) int {
		at = len(text) - len(strings.TrimLeft(text[at:], spaceMark))
		if i := strings.Index(text[at:], spaceMark); i >= 0 {
			return at + i
		}
		return len(text)
	}, next)
}

// span is a match, or the text between two.
type span struct {
	from, to int
	matches  bool
}

func spans(find finder, text string, invert bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		done := 0
		for from, to := range find(text) {
			if done < from && !yield(span{done, from, invert}) || !yield(span{from, to, !invert}) {
				return
			}
			done = to
		}
		if done < len(text) {
			yield(span{done, len(text), invert})
		}
	}
}

// joins says, for each way of splitting, whether a span stays with the one before it, given which of them match.
var joins = map[string]func(before, this bool) bool{
	"Removed":            func(bool, bool) bool { return false },
	"Isolated":           func(bool, bool) bool { return false },
	"Contiguous":         func(before, this bool) bool { return before == this },
	"MergedWithPrevious": func(before, this bool) bool { return this && !before },
	"MergedWithNext":     func(before, this bool) bool { return before && !this },
}

func splitting(find finder, behavior string, invert bool, next stage) (stage, error) {
	joins, removes := joins[behavior], behavior == "Removed"
	if joins == nil {
		return nil, unsupported("splitting with the behavior %q", behavior)
	}
	return func(e *encoder, text string, first bool) {
		var open span // its matches is that of its last part
		pass := func() {
			if open.from < open.to && (!removes || !open.matches) {
				next(e, text[open.from:open.to], first && open.from == 0)
			}
		}
		for s := range spans(find, text, invert) {
			if joins(open.matches, s.matches) {
				s.from = open.from
			} else {
				pass()
			}
			open = s
		}
		pass()
	}, nil
}

// byteChars has the printable character by which ByteLevel spells each byte.
var byteChars = func() (chars [256]rune) {
	next := rune(256)
	for b := range rune(256) {
		if chars[b] = b; b <= ' ' || 0x7f <= b && b <= 0xa0 || b == 0xad {
			chars[b], next = next, next+1
		}
	}
	return chars
}()

func appendByteChars(dst []byte, text string) []byte {
	for i := range len(text) {
		dst = utf8.AppendRune(dst, byteChars[text[i]])
	}
	return dst
}
