package delimited

import (
	"bytes"

	"github.com/sheaf/sheaf/convert/internal/textfile"
	"github.com/sheaf/sheaf/format"
)

// syntax says where fields and rows end.
//
// A row ends at LF, CR or CRLF, and a byte order mark at its start, which joined
// files leave, is no part of it. A field is quoted if it starts with a quote and the
// next quote that is not doubled or escaped ends it, spaces on the outside aside.
// Any other quote is an ordinary character, so a stray one never takes in the rows
// that follow it. Whether it is also an error is for the caller to say.
type syntax struct {
	separator
	quotes  bool
	escapes escapes
}

// span is the place of a cell in a text, without its quotes.
type span struct{ from, to uint32 }

// quoted reports whether the cell stood in quotes. No other cell follows a quote.
func (c span) quoted(text []byte) bool { return c.from > 0 && text[c.from-1] == '"' }

// record is one row, split into fields.
type record struct {
	cells  []span // at most maxCells of them; quotes within are still doubled or escaped
	fields int
	end    int // offset of the line end
	next   int // offset of the next row
	breaks int // line ends within fields
	stray  int // offset of the first quote that starts a field but does not close it, or -1

	unclosed bool // the text ended while looking for a closing quote
	quoted   bool // some field is quoted
	inner    bool // some unquoted field has a quote after its start
	marked   bool // the row starts with a byte order mark
	overflow bool // a field beyond maxCells is not blank
}

// maxCells keeps a huge line of separators from taking many times its size.
const maxCells = 2 * format.MaxColumns

// split reads the row that starts at text[at] into r. The scanner calls it for
// every row that its fast path cannot take.
func (s *syntax) split(r *record, text []byte, at int) {
	*r = record{cells: r.cells[:0], stray: -1}
	if r.marked = hasMark(text[at:]); r.marked {
		at += len(textfile.ByteOrderMark)
	}
	for at = s.skipRun(text, at); ; {
		from, to, end := s.field(r, text, at)
		if r.fields++; r.fields <= maxCells {
			r.cells = append(r.cells, span{uint32(from), uint32(to)})
		} else if len(trim(text[from:to])) > 0 {
			r.overflow = true
		}
		if end = s.skipRun(text, end); end == len(text) || isLineEnd(text[end]) && s.endsField(text, end) {
			r.end, r.next = end, skipLineEnd(text, end)
			return
		}
		if at = end; !s.runs {
			at += 1 + len(s.tail)
		}
	}
}

func hasMark(text []byte) bool { return bytes.HasPrefix(text, []byte(textfile.ByteOrderMark)) }

// field returns the bounds of the cell at text[at], and the offset that ends it.
func (s *syntax) field(r *record, text []byte, at int) (from, to, end int) {
	end = s.skipSpaces(text, at)
	if s.quotes && end < len(text) && text[end] == '"' {
		quote, after, ok := s.closeQuote(text, end+1)
		if ok {
			r.quoted = true
			r.breaks += CountLines(text[end:quote])
			return end + 1, quote, after
		}
		r.unclosed = r.unclosed || after == len(text)
		if r.stray < 0 {
			r.stray = end
		}
	}
	for ; end < len(text); end++ {
		switch b := text[end]; {
		case (b == s.sep || b <= '\r') && s.endsField(text, end):
			return at, end, end
		case b == '"':
			r.inner = true
		case s.escapes == allEscapes && (b == '\\' || b == '\r'):
			from := end
			if b == '\\' {
				end = skipLineEnd(text, end+1) - 1 // That also skips any one other byte.
			}
			r.breaks += CountLines(text[from : end+1])
		}
	}
	return at, end, end
}

// closeQuote finds the quote that closes a field, given an offset within it, and
// the first byte after that which is no space. It reports whether the field ends there.
func (s *syntax) closeQuote(text []byte, at int) (quote, after int, ok bool) {
	for {
		i := bytes.IndexByte(text[at:], '"')
		if i < 0 {
			return len(text), len(text), false
		}
		quote = at + i
		switch at = quote + 1; {
		case s.escapes != noEscapes && isEscaped(text, quote):
		case s.escapes == noEscapes && at < len(text) && text[at] == '"':
			at++
		default:
			after = s.skipSpaces(text, at)
			return quote, after, after == len(text) || s.endsField(text, after)
		}
	}
}

// endsField reports whether a separator or the end of a row starts at text[at].
func (s *syntax) endsField(text []byte, at int) bool {
	if text[at] == '\r' {
		return s.escapes != allEscapes || at+1 == len(text) || text[at+1] == '\n'
	}
	return text[at] == '\n' || s.startsAt(text, at)
}

// skipSpaces skips the spaces that are no part of a separator.
func (s *syntax) skipSpaces(text []byte, at int) int {
	for at < len(text) && text[at] == ' ' && !s.startsAt(text, at) {
		at++
	}
	return at
}

// skipRun skips spaces and tabs if their runs are the separator.
func (s *syntax) skipRun(text []byte, at int) int {
	for s.runs && at < len(text) && isSpace(text[at]) {
		at++
	}
	return at
}

// blank reports whether the row holds nothing but separators and spaces.
func (r *record) blank(text []byte) bool { return !r.quoted && !r.overflow && allBlank(text, r.cells) }

func allBlank(text []byte, cells []span) bool {
	for _, c := range cells {
		if len(trim(text[c.from:c.to])) > 0 {
			return false
		}
	}
	return true
}

func isLineEnd(b byte) bool { return b == '\n' || b == '\r' }

func hasLineEnd(text []byte) bool {
	if len(text) == 1 {
		return isLineEnd(text[0])
	}
	return bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0
}

// skipLineEnd returns the offset after the line end at text[at], if there is one.
func skipLineEnd(text []byte, at int) int {
	if at+1 < len(text) && text[at] == '\r' && text[at+1] == '\n' {
		return at + 2
	}
	return min(at+1, len(text))
}

// afterLastLine returns the offset after the last line end, or 0.
func afterLastLine(text []byte) int {
	n := len(text)
	for n > 0 && !isLineEnd(text[n-1]) {
		n--
	}
	return n
}

// CountLines counts the line ends in text.
func CountLines(text []byte) int {
	n := bytes.Count(text, []byte("\n"))
	for {
		i := bytes.IndexByte(text, '\r')
		if i < 0 {
			return n
		}
		if text = text[i+1:]; len(text) == 0 || text[0] != '\n' {
			n++
		}
	}
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' }

func trim(cell []byte) []byte {
	for len(cell) > 0 && isSpace(cell[0]) {
		cell = cell[1:]
	}
	for len(cell) > 0 && isSpace(cell[len(cell)-1]) {
		cell = cell[:len(cell)-1]
	}
	return cell
}
