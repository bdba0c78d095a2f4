package delimited

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/sheaf/sheaf/convert/internal/textfile"
	"github.com/sheaf/sheaf/internal/option"
)

// Dialect overrides the guesses about how a table is written. Package convert/csv
// exports a struct with the same fields, and documents them.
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
	oneOf := func(field, value string, choices ...string) error {
		if value == "" || slices.Contains(choices, value) {
			return nil
		}
		return option.Errorf(field+" cannot be %q; it is %q or %q", value, choices[0], choices[1])
	}
	var sepErr, trimErr error
	if d.Delimiter != "" {
		_, sepErr = parseSeparator(d.Delimiter)
	}
	_, encodingErr := textfile.Canonical(d.Encoding)
	if d.Trim && d.KeepSpaces {
		trimErr = option.Errorf("{Trim} and {KeepSpaces} contradict each other; pass one")
	}
	return errors.Join(sepErr, encodingErr, trimErr,
		oneOf("{Quotes}", d.Quotes, "rfc4180", "none"),
		oneOf("{Decimal}", d.Decimal, ".", ","),
		oneOf("{DateOrder}", d.DateOrder, "dmy", "mdy"))
}

// noSeparator is the separator of a table of one column. It never splits a row,
// because line ends are looked for first.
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
		return 0, option.Errorf("{Delimiter} cannot be %q; it is one ASCII character other than a quote or line end, "+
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
