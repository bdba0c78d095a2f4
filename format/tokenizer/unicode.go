package tokenizer

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The parts of the library tokenizers follow several versions of Unicode. To give its
// ids, whatever Go's version is, characters are classed by a table of its answers, which
// make_unicode.py prints.
//
//go:embed unicode.txt
var unicodeTable string

// class is a set of classes of character.
type class uint16

const (
	letter class = 1 << iota
	number
	space
	word
	numeric
	punctuation
	control     // what BERT removes
	accent      // what BERT strips
	mark        // what StripAccents strips
	chinese     // what BERT puts spaces around
	normalizing // takes part in the normal forms
	unknownToGo // has a stand-in
)

var (
	classes  *[utf8.MaxRune + 1]class
	standIns = map[rune]rune{} // of the same category and length in UTF-8
	lowers   = map[rune]rune{} // where unicode.ToLower does not know better
)

var loadUnicode = sync.OnceFunc(func() {
	names := strings.Fields("letter number space word numeric punctuation control accent mark chinese normalizing like")
	hex := func(digits string) rune {
		n, _ := strconv.ParseInt(digits, 16, 32) // The tests see the table.
		return rune(n)
	}
	classes = new([utf8.MaxRune + 1]class)
	for line := range strings.Lines(unicodeTable) {
		fields := strings.Fields(line)
		name, other, _ := strings.Cut(fields[0], "=")
		bit := slices.Index(names, name)
		for _, span := range fields[1:] {
			low, high, _ := strings.Cut(span, "-")
			for r, last := hex(low), max(hex(low), hex(high)); r <= last; r++ {
				if name == "lower" {
					lowers[r] = hex(other)
				} else if classes[r] |= 1 << bit; name == "like" {
					standIns[r] = hex(other)
				}
			}
		}
	}
})

func (c class) has(r rune) bool { return classes[r]&c != 0 }

// classAt returns the class and the length of the character at i, or zeros at the end of text.
func classAt(text string, i int) (class, int) {
	if i >= len(text) {
		return 0, 0
	} else if text[i] < utf8.RuneSelf {
		return classes[text[i]], 1
	}
	r, n := utf8.DecodeRuneInString(text[i:])
	return classes[r], n
}

// withStandIns returns text as libraries that have Go's tables should see it. Offsets stay the same.
func withStandIns(text string) string {
	return strings.Map(func(r rune) rune {
		if unknownToGo.has(r) {
			return standIns[r]
		}
		return r
	}, text)
}

// lowercase goes letter by letter, so a final sigma is no special case.
func lowercase(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && lowers[r] != 0 {
			return lowers[r]
		}
		return unicode.ToLower(r)
	}, strings.ReplaceAll(text, "İ", "i\u0307"))
}

// normalForm returns text in one of Unicode's normal forms.
func normalForm(form norm.Form, text string) string {
	if form.QuickSpanString(text) == len(text) {
		return text
	}
	var out strings.Builder
	for text != "" {
		rest := strings.TrimLeftFunc(text, normalizing.has)
		run := text[:len(text)-len(rest)]
		normal := form.String(run)
		if strings.Contains(normal, norm.GraphemeJoiner) {
			normal = withoutJoiners(form, run)
		}
		text = strings.TrimLeftFunc(rest, func(r rune) bool { return !normalizing.has(r) })
		out.WriteString(normal)
		out.WriteString(rest[:len(rest)-len(text)])
	}
	return out.String()
}

// withoutJoiners normalizes text that has over 30 marks in a row, which package norm would break up.
func withoutJoiners(form norm.Form, text string) string {
	decompose := map[norm.Form]norm.Form{norm.NFC: norm.NFD, norm.NFD: norm.NFD, norm.NFKC: norm.NFKD,
		norm.NFKD: norm.NFKD}[form]
	order := func(r rune) int { return int(norm.NFD.PropertiesString(string(r)).CCC()) }
	var runes []rune
	for _, r := range text {
		runes = append(runes, []rune(decompose.String(string(r)))...)
	}
	for start := 0; start < len(runes); start++ {
		from := start
		for start < len(runes) && order(runes[start]) > 0 {
			start++
		}
		slices.SortStableFunc(runes[from:start], func(a, b rune) int { return order(a) - order(b) })
	}
	if form == decompose {
		return string(runes)
	}
	out, base := runes[:0], -1
	for _, r := range runes {
		if last := len(out) - 1; base >= 0 && (last == base || order(out[last]) < order(r)) {
			if joined := []rune(norm.NFC.String(string(out[base]) + string(r))); len(joined) == 1 {
				out[base] = joined[0]
				continue
			}
		}
		if out = append(out, r); order(r) == 0 {
			base = len(out) - 1
		}
	}
	return string(out)
}
