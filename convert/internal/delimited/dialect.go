package delimited

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Dialect settles what would otherwise be guessed. Package convert/csv exports
// a twin of it, which documents the fields.
type Dialect struct {
	Delimiter, Quotes, Encoding string
	SkipRows                    int
	NoHeader                    bool
	Null                        []string
	Decimal, DateOrder          string

	Trim, KeepSpaces, KeepBlankRows, KeepTrailing, KeepRepeatedHeaders bool
}

// Validate checks the settings.
func (d *Dialect) Validate() error {
	oneOf := func(flag, value string, choices ...string) error {
		if value == "" || slices.Contains(choices, value) {
			return nil
		}
		return fmt.Errorf("%s cannot be %q; it is %q or %q", flag, value, choices[0], choices[1])
	}
	var sepErr, encodingErr, trimErr error
	if d.Delimiter != "" {
		_, sepErr = parseSeparator(d.Delimiter)
	}
	if d.Encoding != "" {
		_, encodingErr = canonicalEncoding(d.Encoding)
	}
	if d.Trim && d.KeepSpaces {
		trimErr = errors.New("--trim and --keep-spaces contradict each other; pass one")
	}
	return errors.Join(sepErr, encodingErr, trimErr,
		oneOf("--quotes", d.Quotes, "rfc4180", "none"),
		oneOf("--decimal", d.Decimal, ".", ","),
		oneOf("--date-order", d.DateOrder, "dmy", "mdy"))
}

// noSeparator is the separator of a table of one column. It is never taken for
// one, because a line end is looked for first.
const noSeparator = '\n'

var separatorNames = map[string]byte{
	"comma": ',', "semicolon": ';', "tab": '\t', "pipe": '|', "space": ' ', "none": noSeparator,
}

func parseSeparator(text string) (byte, error) {
	if text == `\t` {
		return '\t', nil
	}
	if sep, ok := separatorNames[strings.ToLower(text)]; ok {
		return sep, nil
	}
	if len(text) != 1 || text[0] > unicode.MaxASCII || strings.ContainsAny(text, "\"\r\n") {
		return 0, fmt.Errorf("--delimiter cannot be %q; it is one ASCII character other than a quote or line end, "+
			"or one of comma, semicolon, tab, pipe, space and none", text)
	}
	return text[0], nil
}

func separatorName(sep byte) string {
	for name, b := range separatorNames {
		if b == sep {
			return name
		}
	}
	return string(sep)
}

func describeSeparator(sep byte) string {
	if sep == noSeparator {
		return "no separator found, so each line is one value"
	}
	return fmt.Sprintf("read as %s-separated", separatorName(sep))
}
