// Package midi reads and writes music as notes, in three forms: MIDI text,
// the tokens of that text, and Standard MIDI Files.
//
// MIDI text has one note a line: two digits of pitch, two of velocity, four of
// start tick and four of end tick. A line of twelve zeros opens each piece.
package midi

import (
	"bytes"
	"fmt"
	"iter"
	"unicode"
)

// Measures of time in MIDI text.
const (
	TicksPerQuarter = 96
	SegmentTicks    = 3072 // the length to which [ParseFile] cuts a song: eight bars of 4/4
	MaxTick         = 9999
)

// Note is one line of MIDI text. The zero Note is the line that opens a piece.
type Note struct {
	Pitch, Velocity int16
	Start, End      int16
}

// Valid reports whether MIDI text can hold n as a note. The functions that
// encode notes need valid ones.
func (n Note) Valid() bool {
	return n != Note{} && uint16(n.Pitch) <= 99 && uint16(n.Velocity) <= 99 && uint16(n.Start) <= MaxTick && uint16(n.End) <= MaxTick
}

const (
	lineDigits  = 12
	openingLine = "000000000000\n"
)

// AppendText appends the text of a piece to dst: its opening, then its notes.
func AppendText(dst []byte, piece []Note) []byte {
	dst = append(dst, openingLine...)
	for _, n := range piece {
		for _, pair := range [...]int16{n.Pitch, n.Velocity, n.Start / 100, n.Start % 100, n.End / 100, n.End % 100} {
			dst = append(dst, '0'+byte(pair/10), '0'+byte(pair%10))
		}
		dst = append(dst, '\n')
	}
	return dst
}

// LineError reports a line of MIDI text that is no note.
type LineError struct {
	Line   int // from 1
	Reason string
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// Notes yields each line of MIDI text as a note, or as the zero Note if it opens
// a piece. For a malformed line it yields a [*LineError] and goes on.
//
// Lines end in LF, CRLF or CR. Blank lines are skipped, and so are white space
// and byte order marks around the digits.
func Notes(text []byte) iter.Seq2[Note, error] {
	return func(yield func(Note, error) bool) {
		for number, rest := 1, text; len(rest) > 0; number++ {
			if len(rest) > lineDigits && rest[lineDigits] == '\n' {
				if n, ok := parseDigits(rest[:lineDigits]); ok {
					if rest = rest[lineDigits+1:]; !yield(n, nil) {
						return
					}
					continue
				}
			}
			var line []byte
			line, rest = cutLine(rest)
			if line = bytes.TrimFunc(line, isPadding); len(line) == 0 {
				continue
			}
			var err error
			n, ok := parseDigits(line)
			if !ok {
				err = &LineError{number, malformed(line)}
			}
			if !yield(n, err) {
				return
			}
		}
	}
}

// ParseText returns the pieces of MIDI text, read as by [Notes]. The first
// piece may lack its opening.
func ParseText(text []byte) ([][]Note, error) {
	var pieces [][]Note
	for n, err := range Notes(text) {
		if err != nil {
			return nil, err
		}
		if n == (Note{}) || len(pieces) == 0 {
			pieces = append(pieces, nil)
		}
		if n != (Note{}) {
			pieces[len(pieces)-1] = append(pieces[len(pieces)-1], n)
		}
	}
	return pieces, nil
}

func cutLine(text []byte) (line, rest []byte) {
	for i, b := range text {
		if b == '\r' && i+1 < len(text) && text[i+1] == '\n' {
			return text[:i], text[i+2:]
		}
		if b == '\r' || b == '\n' {
			return text[:i], text[i+1:]
		}
	}
	return text, nil
}

// isPadding covers the Ctrl-Z with which old Windows tools end a file.
func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\x1a' }

func parseDigits(line []byte) (Note, bool) {
	if len(line) != lineDigits {
		return Note{}, false
	}
	var pairs [lineDigits / 2]int16
	for i := range pairs {
		high, low := line[2*i]-'0', line[2*i+1]-'0'
		if high > 9 || low > 9 {
			return Note{}, false
		}
		pairs[i] = int16(high*10 + low)
	}
	return Note{pairs[0], pairs[1], pairs[2]*100 + pairs[3], pairs[4]*100 + pairs[5]}, true
}

func malformed(line []byte) string {
	const most = 40
	shown := fmt.Sprintf("%q", line[:min(len(line), most)])
	if len(line) > most {
		shown += "..."
	}
	fault := fmt.Sprintf("has %d digits", len(line))
	if bytes.ContainsFunc(line, func(r rune) bool { return r < '0' || r > '9' }) {
		fault = "holds more than digits"
	}
	return fmt.Sprintf("%s %s; a note is 12 digits, PPVVSSSSEEEE", shown, fault)
}
