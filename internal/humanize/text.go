// Package humanize prints values for people and reads what they type: sizes,
// counts, text that is safe for a terminal, and suggestions for mistyped words.
package humanize

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line replaces with Go escapes all that a terminal would act on rather than
// show: control characters, overrides of the writing direction, and bytes that
// are not UTF-8.
func Line(s string) string { return escape(s, "") }

// Text is like [Line] but keeps tabs and line feeds.
func Text(s string) string { return escape(s, "\t\n") }

func escape(s, keep string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case unicode.IsControl(r) && !strings.ContainsRune(keep, r), overridesDirection(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

func overridesDirection(r rune) bool {
	return r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// Number returns n with its digits in groups of three, as in "1,234,567".
func Number[T int | int64](n T) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Count returns n and a noun with a regular plural, as in "1 row" or "6,105 rows".
func Count[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Location returns a folder's path as it is, and a URL without what may be
// secret: its user and password, and the query of a web address.
func Location(location string) string {
	scheme, rest, isURL := strings.Cut(location, "://")
	if !isURL {
		return location
	}
	if i := strings.IndexAny(rest, "?#"); i >= 0 && !strings.EqualFold(scheme, "s3") {
		rest = rest[:i]
	}
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + rest[strings.LastIndexByte(host, '@')+1:]
}

// ShellWord quotes a word, if need be, so that advice can be pasted into a POSIX shell.
func ShellWord(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\r\n'\"\\$`!&|;<>()[]{}*?#~") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
