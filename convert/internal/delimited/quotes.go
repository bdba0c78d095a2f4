package delimited

import "bytes"

// quoteVotes counts the evidence on whether a file's quotes enclose fields. Programs
// that write tab or pipe files often quote nothing, so there a quote may be plain text.
type quoteVotes struct {
	badQuoted int  // rows that go wrong if quotes enclose fields
	badPlain  int  // lines that go wrong if they do not
	suspect   bool // a quote stands inside an unquoted field, or a pair of quotes spans whole rows
	quoted    bool // some field looks quoted
}

const doubtfulQuoteReason = "a quote here may be plain text"

// mayLackQuoting reports whether files with this separator are often written without quoting.
func (s separator) mayLackQuoting() bool { return s.sep != ',' && s.sep != ';' && !s.runs }

// plain reports whether quotes are better read as ordinary characters.
func (v quoteVotes) plain() bool {
	return v.badQuoted > v.badPlain || v.badQuoted == v.badPlain && v.suspect
}

// vote adds the votes of text, which holds whole rows.
func (f *file) vote(text []byte) {
	if bytes.IndexByte(text, '"') < 0 {
		return
	}
	var row, line record
	v := &f.votes
	quoting, plain := syntax{separator: f.separator, quotes: true}, syntax{separator: f.separator}
	for at := 0; at < len(text); at = row.next {
		quoting.split(&row, text, at)
		f.clues |= f.rowClues(&row, text[at:row.end], f.fits(&row, text)) & escapedQuote
		v.suspect, v.quoted = v.suspect || row.inner, v.quoted || row.quoted
		if !row.quoted && row.stray < 0 {
			continue
		}
		if joins := f.joinsRows(&row, text, at); joins || row.stray >= 0 || !f.fits(&row, text) {
			v.badQuoted++
			v.suspect = v.suspect || joins
		}
		for start := at; start < row.end; start = line.next {
			if plain.split(&line, text, start); !f.fits(&line, text) {
				v.badPlain++
			}
		}
	}
}

// joinsRows reports whether the row at text[at] spans lines of which the first
// and the last are each a whole row, as when two stray quotes happen to pair up.
func (f *file) joinsRows(r *record, text []byte, at int) bool {
	if r.breaks == 0 || len(f.header) == 1 {
		return false
	}
	var first, last record
	plain := syntax{separator: f.separator}
	plain.split(&first, text, at)
	plain.split(&last, text, afterLastLine(text[:r.end]))
	return f.fits(&first, text) && f.fits(&last, text)
}

// fits reports whether a row has a field for each column and nothing more.
func (f *file) fits(r *record, text []byte) bool {
	n := len(f.header)
	return r.fields == n || f.trailing && r.fields > n && r.fields <= maxCells && allBlank(text, r.cells[n:])
}
