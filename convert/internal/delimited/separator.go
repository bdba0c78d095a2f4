package delimited

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
)

// separator is what stands between the fields of a row.
type separator struct {
	sep  byte   // its first byte
	tail string // the rest of a separator of several characters
	runs bool   // any run of spaces and tabs, which at the ends of a line separates nothing
}

var (
	// noSeparator is the separator of a table of one column. It never splits a
	// row, because line ends are looked for first.
	noSeparator = separator{sep: '\n'}
	whitespace  = separator{sep: ' ', runs: true}
	doubleColon = separator{sep: ':', tail: ":"}

	// usualSeparators are tried on every file. A tie goes to the one that is rarer in text.
	usualSeparators = []separator{{sep: '\t'}, {sep: '|'}, {sep: ';'}, {sep: ','}}

	separatorNames = map[string]separator{
		"comma": {sep: ','}, "semicolon": {sep: ';'}, "tab": {sep: '\t'}, "pipe": {sep: '|'}, "space": {sep: ' '},
		"whitespace": whitespace, "none": noSeparator,
	}

	// badSeparator also matches a misspelt name, and a pattern such as \s+.
	badSeparator = regexp.MustCompile(`[^[:ascii:]]|["\r\n]|^[[:alpha:]]{2,}$|\\[[:alpha:]]|^$`)
)

func parseSeparator(text string) (separator, error) {
	if s, ok := separatorNames[strings.ToLower(text)]; ok {
		return s, nil
	}
	chars := strings.ReplaceAll(text, `\t`, "\t")
	if badSeparator.MatchString(chars) {
		return separator{}, option.Errorf("{Delimiter} cannot be %q; it is ASCII characters other than quotes and "+
			"line ends, or one of comma, semicolon, tab, pipe, space, whitespace and none", text)
	}
	return separator{sep: chars[0], tail: chars[1:]}, nil
}

// oneByte reports whether the separator is one character, as the fast paths need.
func (s separator) oneByte() bool { return s.tail == "" && !s.runs }

// spaced returns a separator of one character followed by a space.
func (s separator) spaced() separator { return separator{sep: s.sep, tail: " "} }

// startsAt reports whether the separator starts at text[at].
func (s *separator) startsAt(text []byte, at int) bool {
	if text[at] != s.sep {
		return s.runs && text[at] == '\t'
	}
	return s.tail == "" || bytes.HasPrefix(text[at+1:], []byte(s.tail))
}

// name returns the separator as a user would give it.
func (s separator) name() string {
	for name, other := range separatorNames {
		if other == s {
			return name
		}
	}
	if s.tail == "" {
		return string(s.sep)
	}
	return "'" + humanize.Line(string(s.sep)+s.tail) + "'"
}

// advice suggests the separator in a message.
func (s separator) advice() string {
	if s.runs {
		return option.Spell("if columns are aligned or separated by runs of spaces, pass {Delimiter whitespace}")
	}
	return option.Sprintf("if the separator is %[1]s, pass {Delimiter %[1]s}", s.name())
}
