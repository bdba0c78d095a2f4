package tokenizer

import (
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/text/unicode/norm"

	"github.com/sheaf/sheaf/format/internal/subword"
)

// normalizer rewrites a text. moved says that the result no longer starts with what
// the text's first character became.
type normalizer func(text string) (normal string, moved bool)

func rewriting(rewrite func(string) string) normalizer {
	return func(text string) (string, bool) { return rewrite(text), false }
}

func inForm(form norm.Form) normalizer {
	return rewriting(func(text string) string { return normalForm(form, text) })
}

// mapping changes each character, or removes it if change gives -1.
func mapping(change func(rune) rune) normalizer {
	return func(text string) (string, bool) {
		first, _ := utf8.DecodeRuneInString(text)
		return strings.Map(change, text), change(first) < 0
	}
}

func without(c class) normalizer {
	return mapping(func(r rune) rune {
		if c.has(r) {
			return -1
		}
		return r
	})
}

func inTurn(steps ...normalizer) normalizer {
	return func(text string) (_ string, moved bool) {
		for _, step := range steps {
			var now bool
			text, now = step(text)
			moved = moved || now
		}
		return text, moved
	}
}

var normalForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func newNormalizer(spec *part) (normalizer, error) {
	if spec == nil {
		return inTurn(), nil
	}
	switch spec.Type {
	case "NFC", "NFD", "NFKC", "NFKD":
		return inForm(normalForms[spec.Type]), nil
	case "Lowercase":
		return rewriting(lowercase), nil
	case "StripAccents":
		return without(mark), nil
	case "Nmt":
		return mapping(cleanForTranslation), nil
	case "BertNormalizer":
		return bertNormalizer(spec), nil
	case "Strip":
		return stripping(spec.StripLeft, spec.StripRight), nil
	case "Prepend":
		return func(text string) (string, bool) {
			if text == "" {
				return "", false
			}
			return spec.Prepend + text, false
		}, nil
	case "Replace":
		return replacing(spec)
	case "Precompiled":
		rules, err := subword.ParseCharMap(spec.CharMap)
		return rewriting(func(text string) string { return precompiled(&rules, text) }), err
	case "Sequence":
		steps := make([]normalizer, len(spec.Normalizers))
		for i, inner := range spec.Normalizers {
			var err error
			if steps[i], err = newNormalizer(inner); err != nil {
				return nil, err
			}
		}
		return inTurn(steps...), nil
	}
	return nil, unsupported("the normalizer %q", spec.Type)
}

func stripping(left, right bool) normalizer {
	return func(text string) (string, bool) {
		size := len(text)
		if left {
			text = strings.TrimLeftFunc(text, space.has)
		}
		moved := len(text) < size
		if right {
			text = strings.TrimRightFunc(text, space.has)
		}
		return text, moved
	}
}

func replacing(spec *part) (normalizer, error) {
	find, err := newFinder(spec)
	return func(text string) (_ string, moved bool) {
		var out strings.Builder
		done := 0
		for from, to := range find(text) {
			if from == 0 && to > 0 {
				moved = spec.Content == "" || utf8.RuneCountInString(text[:to]) > 1
			}
			out.WriteString(text[done:from])
			out.WriteString(spec.Content)
			done = to
		}
		out.WriteString(text[done:])
		return out.String(), moved
	}, err
}

func cleanForTranslation(r rune) rune {
	switch {
	case strings.ContainsRune("\t\n\f\r\u1680\u200b\u200c\u200d\u200e\u200f\u2028\u2029\u2581\ufeff\ufffd", r):
		return ' '
	case 0 < r && r < ' ', r == 0x7f, r == 0x8f, r == 0x9f:
		return -1
	}
	return r
}

func bertNormalizer(spec *part) normalizer {
	var steps []normalizer
	if spec.CleanText {
		steps = append(steps, without(control), mapping(func(r rune) rune {
			if space.has(r) {
				return ' '
			}
			return r
		}))
	}
	if spec.Chinese {
		steps = append(steps, rewriting(spaceOutChinese))
	}
	if spec.StripAccents == nil && spec.Lowercase || spec.StripAccents != nil && *spec.StripAccents {
		steps = append(steps, inForm(norm.NFD), without(accent))
	}
	if spec.Lowercase {
		steps = append(steps, rewriting(lowercase))
	}
	return inTurn(steps...)
}

func spaceOutChinese(text string) string {
	if !strings.ContainsFunc(text, chinese.has) {
		return text
	}
	var out []byte
	for _, r := range text {
		if chinese.has(r) {
			out = append(utf8.AppendRune(append(out, ' '), r), ' ')
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}

// precompiled applies SentencePiece's rules as the library tokenizers does, which is not as
// SentencePiece does: a short grapheme is replaced whole by the shortest rule that starts
// it, and any other text a character at a time.
func precompiled(rules *subword.CharMap, text string) string {
	const shortGrapheme = 5
	out, seen := make([]byte, 0, len(text)), withStandIns(text)
	for at, state := 0, -1; at < len(text); {
		size := 1
		if text[at] == '\r' || text[at] >= utf8.RuneSelf || at+1 < len(text) && text[at+1] >= utf8.RuneSelf {
			var cluster string
			cluster, _, _, state = uniseg.FirstGraphemeClusterInString(seen[at:], state)
			size = len(cluster)
		} else {
			state = -1
		}
		for grapheme := text[at : at+size]; grapheme != ""; {
			_, n := utf8.DecodeRuneInString(grapheme)
			span := n
			if len(grapheme) == size && size <= shortGrapheme {
				span = size
			}
			if replacement, matched := rules.Match(grapheme[:span], false); matched > 0 {
				out, grapheme = append(out, replacement...), grapheme[span:]
			} else {
				out, grapheme = append(out, grapheme[:n]...), grapheme[n:]
			}
		}
		at += size
	}
	return string(out)
}
