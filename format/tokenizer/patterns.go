package tokenizer

import (
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// finder yields the start and the end of each match in a text.
type finder func(text string) iter.Seq2[int, int]

// The patterns of the common tokenizers. They match all of a text, a word at a time.
const (
	gpt2Pattern  = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`
	llamaStart   = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}`
	llamaEnd     = `| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`
	llamaPattern = llamaStart + `{1,3}` + llamaEnd
	qwenPattern  = llamaStart + llamaEnd
)

// wordEnds has those patterns by hand, which is over ten times as fast as their twins
// from [regexFinder]. Each returns the end of the word that starts at an offset.
var wordEnds = map[string]func(text string, at int) int{
	gpt2Pattern:  gpt2WordEnd,
	llamaPattern: func(text string, at int) int { return llamaWordEnd(text, at, 3) },
	qwenPattern:  func(text string, at int) int { return llamaWordEnd(text, at, 1) },
}

func newFinder(spec *part) (finder, error) {
	switch p := spec.Pattern; {
	case p.Regex != nil:
		return regexFinder(*p.Regex)
	case p.String == nil || *p.String == "":
		return nil, unsupported("%s with an empty pattern", spec.Type)
	}
	return textFinder(*spec.Pattern.String), nil
}

func textFinder(pattern string) finder {
	return func(text string) iter.Seq2[int, int] {
		return func(yield func(int, int) bool) {
			for at := 0; ; {
				i := strings.Index(text[at:], pattern)
				if at += i + len(pattern); i < 0 || !yield(at-len(pattern), at) {
					return
				}
			}
		}
	}
}

// classFinder matches each character of a class.
func classFinder(c class) finder {
	return func(text string) iter.Seq2[int, int] {
		return func(yield func(int, int) bool) {
			for at, r := range text {
				if c.has(r) && !yield(at, at+utf8.RuneLen(r)) {
					return
				}
			}
		}
	}
}

// otherSyntax matches what Oniguruma, which the library uses, reads in another way than regexp2.
var otherSyntax = regexp.MustCompile(`(^|[^\\])(\\\\)*(\\[wWbBhHRXK]|&&|\[\[:|\d\}\+|\(\?[a-z]*m)`)

func regexFinder(pattern string) (finder, error) {
	re, err := regexp2.Compile(pattern, regexp2.Multiline, regexp2.OptionMaxBacktrackingStackSize(-1))
	if err != nil || otherSyntax.MatchString(pattern) {
		return nil, unsupported("the regular expression %q", pattern)
	}
	return func(text string) iter.Seq2[int, int] {
		return func(yield func(int, int) bool) {
			matches, _ := re.FindAllStringIndex(withStandIns(text), -1) // It has no limit to run into.
			for _, m := range matches {
				if !yield(m[0], m[1]) {
					return
				}
			}
		}
	}, nil
}

// kinds are the classes that the patterns tell apart. Any other character has none of them.
const kinds = letter | number | space

// runEnd returns the end of the characters of one kind that start at an offset.
func runEnd(text string, at int, kind class) int {
	ascii := (*[256]class)(classes[:])
	for at < len(text) {
		c, n := ascii[text[at]], 1
		if text[at] >= utf8.RuneSelf {
			c, n = classAt(text, at)
		}
		if c&kinds != kind {
			break
		}
		at += n
	}
	return at
}

// contraction returns the length of the 's, 't, 're, 've, 'm, 'll or 'd that starts text, or 0.
func contraction(text string, anyCase bool) int {
	if anyCase && strings.HasPrefix(text, "'ſ") { // The long s is an s in any case.
		return len("'ſ")
	}
	for _, ending := range [...]string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"} {
		if start := text[:min(len(ending), len(text))]; start == ending || anyCase && strings.EqualFold(start, ending) {
			return len(ending)
		}
	}
	return 0
}

// spacesEnd is `\s+(?!\S)|\s+`: it leaves the last of several spaces for the word that follows.
func spacesEnd(text string, at, end int) int {
	if _, last := utf8.DecodeLastRuneInString(text[:end]); end < len(text) && end-last > at {
		return end - last
	}
	return end
}

func gpt2WordEnd(text string, at int) int {
	start := at
	if text[at] == '\'' {
		if n := contraction(text[at:], false); n > 0 {
			return at + n
		}
	} else if text[at] == ' ' && at+1 < len(text) {
		at++
	}
	c, n := classAt(text, at)
	if c&space != 0 {
		return spacesEnd(text, start, runEnd(text, at, space))
	}
	return runEnd(text, at+n, c&kinds)
}

func llamaWordEnd(text string, at, digits int) int {
	if text[at] == '\'' {
		if n := contraction(text[at:], true); n > 0 {
			return at + n
		}
	}
	c, n := classAt(text, at)
	next, size := classAt(text, at+n)
	switch {
	case c&letter != 0, c&number == 0 && next&letter != 0 && text[at] != '\r' && text[at] != '\n':
		return runEnd(text, at+n, letter)
	case c&number != 0:
		for ; digits > 0 && c&number != 0; digits-- {
			at += n
			c, n = classAt(text, at)
		}
		return at
	case c&space == 0, text[at] == ' ' && size > 0 && next&kinds == 0:
		return len(text) - len(strings.TrimLeft(text[runEnd(text, at+n, 0):], "\r\n"))
	}
	end := runEnd(text, at, space)
	if last := strings.LastIndexAny(text[at:end], "\r\n"); last >= 0 {
		return at + last + 1
	}
	return spacesEnd(text, at, end)
}
