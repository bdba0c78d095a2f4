package delimited

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
)

// chooseLayout tries each separator and keeps the one under which the most rows
// match the header. If there are several, it may also find a rarer one.
func (f *file) chooseLayout(h *head, seps []separator, d *Dialect) (*layout, error) {
	guessing := len(seps) > 1
	var tried []*layout
	for _, sep := range seps {
		if !guessing || bytes.IndexByte(h.text, sep.sep) >= 0 {
			tried = append(tried, h.layouts(sep, d)...)
		}
	}
	best := bestOf(tried, guessing)
	if guessing && (best == nil || !best.even()) {
		if l := h.rareLayout(best, d); l != nil {
			best, tried = l, nil
		}
	}
	for _, l := range tried {
		if l.regular() && (best == nil || best.matches == 1 && len(l.rows) > 3) {
			return nil, f.unevenHeader(l, d)
		}
	}
	if best == nil {
		best = newLayout(h, syntax{noSeparator, d.Quotes != "none", parseEscapes(d.Escapes)}, d)
		f.otherSeparator = h.possibleSeparator(d)
	}
	if best.width() > format.MaxColumns {
		return nil, option.Errorf("%s: the table has %d columns and the limit is %d; "+
			"check {Delimiter} and the line ends", f.Name, best.width(), format.MaxColumns)
	}
	return best, nil
}

// layouts splits the head at a separator. If rows go wrong, it also tries the other
// quoting and escapes that the dialect leaves open.
func (h *head) layouts(sep separator, d *Dialect) []*layout {
	s := syntax{sep, d.Quotes != "none", parseEscapes(d.Escapes)}
	first := newLayout(h, s, d)
	all := []*layout{first}
	if first.odd == 0 && first.even() {
		return all
	}
	if d.Quotes == "" && sep.mayLackQuoting() && s.escapes != quotedEscapes {
		s.quotes = false
		all = append(all, newLayout(h, s, d))
	}
	if d.Escapes != "" {
		return all
	}
	if d.Quotes == "" && bytes.Contains(h.text, []byte(`\"`)) {
		if l := newLayout(h, syntax{sep, true, quotedEscapes}, d); l.odd == 0 {
			l.clues, all = escapedQuote, append(all, l)
		}
	}
	if s.escapes = allEscapes; s.backslashClues(h.text)&(escapedBreak|againstAll) == escapedBreak {
		if l := newLayout(h, s, d); l.even() && !slices.ContainsFunc(all, (*layout).even) {
			l.clues, all = escapedBreak|raggedRow, append(all, l)
		}
	}
	return all
}

// bestOf returns the first layout that no other beats, or nil.
func bestOf(layouts []*layout, severalColumns bool) (best *layout) {
	for _, l := range layouts {
		if (!severalColumns || l.width() > 1) && (best == nil || l.beats(best)) {
			best = l
		}
	}
	return best
}

// evenLayout returns the head split at a separator if every row then has the same
// number of fields, and that is several. Only comments may stand above the header.
func (h *head) evenLayout(sep separator, d *Dialect) *layout {
	l := bestOf(h.layouts(sep, d), true)
	if l == nil || len(l.rows) < 2 || l.skipped > 0 && h.text[0] != '#' ||
		slices.ContainsFunc(l.rows, func(r headRow) bool { return r.fields != l.width() }) {
		return nil
	}
	return l
}

// rareLayout tries separators that are also common within text, and so need
// more evidence. usual is the best layout so far, if any, and is uneven.
func (h *head) rareLayout(usual *layout, d *Dialect) *layout {
	if usual != nil {
		// In some row, at least, every separator must have its space.
		l := h.evenLayout(usual.spaced(), d)
		if l != nil && slices.ContainsFunc(usual.rows, func(r headRow) bool { return r.fields == l.width() }) {
			return l
		}
	}
	if l := h.evenLayout(doubleColon, d); l != nil && l.width() > 2 && l.typedBelow(0) {
		return l
	}
	if l := h.evenLayout(whitespace, d); l != nil && (l.quotedHeader() || usual == nil && l.aligned()) {
		return l
	}
	return nil
}

// possibleSeparator returns a separator that a file read as one column may have
// after all, or noSeparator.
func (h *head) possibleSeparator(d *Dialect) separator {
	if h.evenLayout(doubleColon, d) != nil {
		return doubleColon
	}
	l := newLayout(h, syntax{separator: whitespace, quotes: true}, d)
	if len(l.rows) < 2 || l.width() < 2 {
		return noSeparator
	}
	if l.even() || l.hasWideGap(l.rows[0]) || l.typedBelow(0) && (l.regular() || 2*l.matches > len(l.rows)) {
		return whitespace
	}
	return noSeparator
}

// unevenHeader is the error for rows that agree with each other but not with the first
// line. Only the user knows whether that is a title or a short header, or the file one column.
func (f *file) unevenHeader(l *layout, d *Dialect) error {
	top, first := l.rows[0], l.rows[slices.IndexFunc(l.rows, func(r headRow) bool { return r.fields == l.usual })]
	var more string
	if l.sep == ' ' && !l.runs {
		more = "; " + whitespace.advice()
	} else if l.usual == top.fields+1 && !d.NoHeader {
		more = "; " + option.Spell(rowNamesAdvice)
	}
	return option.Errorf("%s: the row has %s at each %s, as most do, but line %d has %d; "+
		"if a title stands above the header, pass {SkipRows %d}, and if each line is one value, {Delimiter none}%s",
		place{f.Name, first.line}, humanize.Count(l.usual, "field"), l.name(), top.line, top.fields, first.line-1, more)
}

// aligned reports whether rows split at whitespace look like padded columns rather than
// words: some gaps are wide, and a column holds numbers or all columns line up.
func (l *layout) aligned() bool {
	if !slices.ContainsFunc(l.rows, l.hasWideGap) {
		return false
	}
	body := l.rows[1:]
	for i := range l.width() {
		left, right := true, true
		for _, r := range body {
			from, to := l.screenSpan(r, i)
			firstFrom, firstTo := l.screenSpan(body[0], i)
			left, right = left && from == firstFrom, right && to == firstTo
		}
		if !left && !right || len(body) < 2 {
			return l.typedBelow(0)
		}
	}
	return true
}

// screenSpan returns the characters of its line that a cell takes up.
func (l *layout) screenSpan(r headRow, i int) (from, to int) {
	text, c := l.head.text, r.cells[min(i, len(r.cells)-1)]
	from = utf8.RuneCount(text[r.at:c.from])
	return from, from + utf8.RuneCount(text[c.from:c.to])
}

func (l *layout) hasWideGap(r headRow) bool {
	return bytes.Contains(bytes.TrimRight(l.head.text[r.at:r.end], " "), []byte("  "))
}
