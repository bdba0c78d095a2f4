package delimited

import (
	"bytes"
	"slices"
	"strings"
)

// escapes says where a backslash changes the meaning of the next character.
type escapes uint8

const (
	// noEscapes is RFC 4180: a backslash is text, and a quote within quotes is doubled.
	noEscapes escapes = iota
	// quotedEscapes is how Spark and R write: within quotes, \" is a quote and \\ a backslash.
	quotedEscapes
	// allEscapes is how PostgreSQL and MySQL dump text. In any field, \t, \n and
	// the like are control characters, and a backslash makes text of a separator,
	// line end or other punctuation. The cell \N is null. A lone CR is text, since
	// MySQL does not escape it.
	allEscapes
)

// escapesNames holds the values of Dialect.Escapes, by escapes.
var escapesNames = []string{"none", "quoted", "all"}

func parseEscapes(name string) escapes { return escapes(max(0, slices.Index(escapesNames, name))) }

const (
	// Under allEscapes, a backslash and one of controlLetters is that one of controlChars.
	controlLetters = "bfnrtv0"
	controlChars   = "\b\f\n\r\t\v\x00"

	nullCell  = `\N`
	endOfDump = `\.` // the line that follows the rows in the output of pg_dump
)

// isEscaped reports whether an odd number of backslashes comes before text[at].
func isEscaped(text []byte, at int) bool {
	return (at-len(bytes.TrimRight(text[:at], `\`)))%2 == 1
}

// hasLoneBackslash reports whether a backslash escapes neither a quote nor a backslash.
func hasLoneBackslash(cell []byte) bool {
	for {
		_, rest, found := bytes.Cut(cell, []byte(`\`))
		if !found || len(rest) == 0 || rest[0] != '"' && rest[0] != '\\' {
			return found
		}
		cell = rest[1:]
	}
}

// changes reports whether a cell is written with escapes or doubled quotes.
func (e escapes) changes(cell []byte, quoted bool) bool {
	if e == noEscapes {
		return quoted && bytes.IndexByte(cell, '"') >= 0
	}
	return (quoted || e == allEscapes) && bytes.IndexByte(cell, '\\') >= 0
}

// appendUnescaped appends the value of a cell for which [escapes.changes] is true.
// A backslash that starts no escape is kept.
func (e escapes) appendUnescaped(dst, cell []byte) []byte {
	lead := byte('\\')
	if e == noEscapes {
		lead = '"'
	}
	for {
		i := bytes.IndexByte(cell, lead)
		if i < 0 || i+1 == len(cell) {
			return append(dst, cell...)
		}
		b := cell[i+1]
		dst, cell = append(dst, cell[:i]...), cell[i+2:]
		switch {
		case b == '"' || b == '\\':
		case e == allEscapes && strings.IndexByte(controlLetters, b) >= 0:
			b = controlChars[strings.IndexByte(controlLetters, b)]
		case e != allEscapes || isLetter(b) || isDigit(b) || b >= 0x80:
			dst = append(dst, '\\')
		}
		dst = append(dst, b)
	}
}

func isLetter(b byte) bool { return b|0x20-'a' < 26 }
