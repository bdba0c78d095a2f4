package delimited

import (
	"bytes"

	"github.com/sheaf/sheaf/convert/internal/textfile"
)

// cut returns the length of the complete rows at the start of text, which may end
// in the middle of a row.
func (s syntax) cut(text []byte) int {
	text = bytes.TrimSuffix(text, []byte("\r")) // It may be half of a CRLF.
	if !s.oneByte() || s.escapes == allEscapes {
		return s.cutBySplitting(text[:s.afterLastBreak(text)])
	}
	if !s.quotes {
		return afterLastLine(text)
	}
	// If quotes are common, those near the end show where a row starts.
	start := afterLastLine(text[:len(text)-min(len(text)/2, 4096)])
	if at, known := s.meet(text[start:], false); known {
		start += at
	} else {
		start = 0
	}
	return start + s.cutByQuotes(text[start:])
}

// afterLastBreak returns the offset after the last line end that no backslash escapes, or 0.
func (s syntax) afterLastBreak(text []byte) int {
	if s.escapes != allEscapes {
		return afterLastLine(text)
	}
	for {
		end := bytes.LastIndexByte(text, '\n')
		if end < 0 {
			return 0
		}
		if text = bytes.TrimSuffix(text[:end], []byte("\r")); !isEscaped(text, len(text)) {
			return end + 1
		}
	}
}

// cutBySplitting is cut for any syntax, given whole lines.
func (s syntax) cutBySplitting(text []byte) (at int) {
	if !s.quotes || bytes.IndexByte(text, '"') < 0 {
		return len(text)
	}
	for r := new(record); ; at = r.next {
		if s.split(r, text, at); r.unclosed || r.end == len(text) {
			return at
		}
	}
}

// cutByQuotes is cut by a walk from quote to quote, which is far cheaper than splitting.
func (s syntax) cutByQuotes(text []byte) int {
	var from, to int // the last stretch outside quotes that holds a line end
	for at := 0; at < len(text); {
		quote := len(text)
		if i := bytes.IndexByte(text[at:], '"'); i >= 0 {
			quote = at + i
		}
		if hasLineEnd(text[at:quote]) {
			from, to = at, quote
		}
		at = quote + 1
		if quote == len(text) || !s.startsField(text, quote) {
			continue
		}
		_, after, ok := s.closeQuote(text, at)
		if after == len(text) {
			break // What follows will show whether the field is quoted.
		}
		if ok {
			at = after
		}
	}
	return from + afterLastLine(text[from:to])
}

func (s syntax) startsField(text []byte, at int) bool {
	for at > 0 && text[at-1] == ' ' && s.sep != ' ' {
		at--
	}
	if before, ok := bytes.CutSuffix(text[:at], []byte(textfile.ByteOrderMark)); ok {
		return len(before) == 0 || isLineEnd(before[len(before)-1])
	}
	return at == 0 || s.endsField(text, at-1)
}

// meet finds a sure start of a row in text, which starts at a line that may or may
// not lie inside a quoted field. It follows both cases and returns the first start of a
// row that they share, or 0 if text cannot start inside quotes.
func (s syntax) meet(text []byte, atEOF bool) (at int, known bool) {
	_, after, ok := s.closeQuote(text, 0)
	if after == len(text) && !atEOF {
		return 0, false
	}
	if !ok {
		return 0, true
	}
	var r record
	// next returns the start of the row after the one that goes on at text[at].
	next := func(at int) (int, bool) {
		s.split(&r, text, at)
		return r.next, atEOF || r.next < len(text) && !r.unclosed
	}
	outside := 0
	inside, known := next(after)
	for known && outside != inside {
		if outside < inside {
			outside, known = next(outside)
		} else {
			inside, known = next(inside)
		}
	}
	return inside, known
}
