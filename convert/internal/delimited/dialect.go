package delimited

import (
	"cmp"
	"errors"
	"slices"
	"strings"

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

	Escapes  string
	RowNames bool
}

// Validate checks the settings.
func (d *Dialect) Validate() error {
	oneOf := func(field, value string, choices ...string) error {
		if value == "" || slices.Contains(choices, value) {
			return nil
		}
		last := len(choices) - 1
		return option.Errorf(field+` cannot be %q; it is "%s" or %q`,
			value, strings.Join(choices[:last], `", "`), choices[last])
	}
	const contradict = " contradict each other; pass one"
	var clash error
	switch {
	case d.Trim && d.KeepSpaces:
		clash = option.Errorf("{Trim} and {KeepSpaces}" + contradict)
	case d.RowNames && d.NoHeader:
		clash = option.Errorf("{RowNames} and {NoHeader}" + contradict)
	case d.Escapes == "quoted" && d.Quotes == "none":
		clash = option.Errorf("{Escapes quoted} and {Quotes none}" + contradict)
	}
	_, sepErr := parseSeparator(cmp.Or(d.Delimiter, "none"))
	_, encodingErr := textfile.Canonical(d.Encoding)
	return errors.Join(sepErr, encodingErr, clash,
		oneOf("{Escapes}", d.Escapes, escapesNames...),
		oneOf("{Quotes}", d.Quotes, "rfc4180", "none"),
		oneOf("{Decimal}", d.Decimal, ".", ","),
		oneOf("{DateOrder}", d.DateOrder, "dmy", "mdy"))
}
