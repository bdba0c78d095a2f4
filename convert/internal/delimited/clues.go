package delimited

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/internal/option"
)

// clues is a bit set of the evidence on whether a file's backslashes are escapes.
// As with the forms of a column, the union over all rows decides.
//
// A file is first read with no escapes. If the clues speak for some, it is read
// again with them, and one row that their writers would not have written rules
// them out for good.
type clues uint8

const (
	escapedQuote clues = 1 << iota // a row that holds \" goes wrong under RFC 4180
	escapedChar                    // \\, \t, \n and the like
	escapedNull                    // a cell is \N
	escapedBreak                   // a backslash before a separator or line end
	raggedRow                      // a row has the wrong number of fields without escapes

	notQuoted    // a row goes wrong under quotedEscapes
	notAll       // a row goes wrong under allEscapes, or a cell may be a Windows path
	strangeSlash // a backslash that no database would have written

	againstAll = notAll | strangeSlash
)

func (c clues) has(all clues) bool { return c&all == all }

// escapesFor returns the escapes that the clues call for. Text may well hold \n or \N,
// so it takes both, or a row that only escapes can mend, to show a database dump.
func (f *file) escapesFor(c clues) escapes {
	quoted := c&(escapedQuote|notQuoted) == escapedQuote && f.givenQuotes == ""
	dump := c.has(escapedBreak|raggedRow) || c.has(escapedNull) && (quoted || c.has(escapedChar) && !f.quotedDump)
	switch {
	case dump && c&againstAll == 0 && len(f.header) > 1:
		return allEscapes
	case quoted:
		return quotedEscapes
	}
	return noEscapes
}

// mayChangeEscapes reports whether the clues of a chunk that was not surveyed call
// for other escapes, alone or together with what other such chunks may hold.
func (f *file) mayChangeEscapes(late clues) bool {
	if !f.guessEscapes || late&^f.clues == 0 {
		return false
	}
	all := f.clues | late
	if late&^f.clues&(escapedNull|escapedBreak) != 0 {
		all |= escapedChar | raggedRow
	}
	return f.escapesFor(all) != f.escapes
}

// setEscapes sets the file's escapes, and the quoting that goes with them.
func (f *file) setEscapes(e escapes) {
	f.escapes = e
	f.quotes = f.givenQuotes != "none" && (e != allEscapes || f.quotedDump)
	f.strictQuotes = f.givenQuotes != "" || !f.mayLackQuoting() || e != noEscapes
}

// updateEscapes gives each file the escapes that its clues call for, and reports whether
// any changed. Parts of one Spark table need not all hold a quote, so they share that clue.
func (r *Reader) updateEscapes() (changed bool) {
	shared := map[separator]clues{}
	for i := range r.files {
		if f := &r.files[i]; f.escapes == quotedEscapes && f.clues&notQuoted == 0 {
			shared[f.separator] = escapedQuote
		}
	}
	for i := range r.files {
		f := &r.files[i]
		if f.clues&notQuoted == 0 {
			f.clues |= shared[f.separator]
		}
		if e := f.escapesFor(f.clues); f.guessEscapes && e != f.escapes {
			f.setEscapes(e)
			changed = true
		}
	}
	return changed
}

// backslashClues looks at each backslash of text, which starts at a row.
func (s syntax) backslashClues(text []byte) (c clues) {
	startsCell := func(at int) bool { return at == 0 || isLineEnd(text[at-1]) || text[at-1] == s.sep }
	for at := 0; c&strangeSlash == 0; at += 2 {
		gap := bytes.IndexByte(text[min(at, len(text)):], '\\')
		if at += gap; gap < 0 || at+1 == len(text) {
			break
		}
		whole := startsCell(at) && (at+2 == len(text) || s.endsField(text, at+2))
		switch b := text[at+1]; {
		case b == s.sep || isLineEnd(b):
			c |= escapedBreak
		case b == '\\':
			c |= escapedChar
		case strings.IndexByte(controlLetters, b) >= 0:
			if c |= escapedChar; at >= 2 && text[at-1] == ':' && isLetter(text[at-2]) && startsCell(at-2) {
				c |= notAll // C:\temp
			}
		case b == nullCell[1] && whole:
			c |= escapedNull
		case b == endOfDump[1] && whole, b == '"' && s.quotes:
		default:
			c |= strangeSlash
		}
	}
	return c
}

// doublesQuotes reports whether the rows follow RFC 4180 and some cell needs its doubled
// quotes, which no database dump has.
func (l *layout) doublesQuotes() bool {
	text := l.head.text
	doubled := func(c span) bool { return noEscapes.changes(text[c.from:c.to], c.quoted(text)) }
	return l.escapes == noEscapes && l.odd == 0 &&
		slices.ContainsFunc(l.rows, func(r headRow) bool { return slices.ContainsFunc(r.cells, doubled) })
}

// chunkClues returns the clues that do not depend on where the rows of text end.
func (f *file) chunkClues(text []byte) clues {
	if !f.guessEscapes || f.clues&strangeSlash != 0 {
		return 0
	}
	return syntax{separator: f.separator, quotes: f.quotedDump}.backslashClues(text)
}

// rowClues returns the clues of a row, given its text and how it was split.
func (f *file) rowClues(r *record, row []byte, fits bool) (c clues) {
	oddQuote := r.stray >= 0 || r.inner
	switch f.escapes {
	case noEscapes:
		if (oddQuote || r.quoted && !fits) && bytes.Contains(row, []byte(`\"`)) {
			c |= escapedQuote
		}
		if !fits {
			c |= raggedRow
		}
	case quotedEscapes:
		if oddQuote || !fits && bytes.Contains(row, []byte(`\"`)) {
			c |= notQuoted
		}
	case allEscapes:
		mayBeQuoted := !f.quotes && bytes.IndexByte(row, '"') >= 0
		if r.stray >= 0 || !fits && (mayBeQuoted || r.breaks > 0 || f.backslashClues(row)&escapedBreak != 0) {
			c |= notAll
		}
	}
	return c
}

// escapesNotice says how backslashes are read, if the clues show that it matters.
func (f *file) escapesNotice(c clues) string {
	switch {
	case !f.guessEscapes:
	case f.escapes == quotedEscapes:
		return option.Spell(`a backslash escapes quotes and backslashes within quotes, as Spark and R write them ` +
			`({Escapes none} keeps it as text)`)
	case f.escapes == allEscapes:
		return option.Spell(`backslash escapes such as \t, \n and \N are read as in a PostgreSQL or MySQL dump ` +
			`({Escapes none} keeps them as text)`)
	case c&escapedQuote != 0, c&(escapedChar|escapedNull|escapedBreak) != 0 && c&strangeSlash == 0:
		return option.Spell(`backslashes are kept as text, though they may be escapes ` +
			`({Escapes all} reads those of PostgreSQL and MySQL, {Escapes quoted} those of Spark)`)
	}
	return ""
}

// noticeEscapes gives each notice once, for the first file that needs it.
func (r *Reader) noticeEscapes() {
	var notices []string
	names := map[string][]string{}
	for i := range r.files {
		f := &r.files[i]
		if text := f.escapesNotice(f.clues); text != "" {
			if names[text] = append(names[text], f.Name); len(names[text]) == 1 {
				notices = append(notices, text)
			}
		}
	}
	for _, text := range notices {
		r.notice(fmt.Sprintf("%s: %s", someFiles(names[text]), text))
	}
}
