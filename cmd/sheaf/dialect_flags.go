package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert/csv"
)

// dialectFlags defines the flags that override the guesses of the table reader.
// It gives them a heading, and "Input" to any flags before them that lack one.
func dialectFlags(flags *pflag.FlagSet, d *csv.Dialect) {
	heading(flags, "Input")
	checked := func(p *string) func(string) error {
		return func(value string) error {
			*p = value
			if err := d.Validate(); err != nil {
				_, why, _ := strings.Cut(err.Error(), " ") // The caller names the flag.
				return fmt.Errorf("it %s", why)
			}
			return nil
		}
	}
	flags.Func("delimiter", "the `CHARS` between cells, or comma, semicolon, tab, pipe, space, whitespace or none",
		checked(&d.Delimiter))
	choiceVar(flags, &d.Quotes, "quotes", "", "whether quotes enclose fields or are plain text", "rfc4180", "none")
	choiceVar(flags, &d.Escapes, "escapes", "",
		"where a backslash escapes: within quotes (Spark), or in all cells (PostgreSQL, MySQL)",
		"none", "quoted", "all")
	flags.Func("encoding", "the `NAME` of the encoding, such as utf-8, utf-16, windows-1252 or shift_jis",
		checked(&d.Encoding))
	flags.Func("skip-rows", "skip `N` lines above the header", func(value string) error {
		n, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			return fmt.Errorf("%q is not a number of lines", value)
		}
		d.SkipRows = cmp.Or(int(n), -1)
		return nil
	})
	flags.BoolVar(&d.NoHeader, "no-header", false, "the first row is data; the columns are column_1, column_2, ...")
	flags.BoolVar(&d.RowNames, "row-names", false, "rows start with a name that the header lacks, as R writes them")
	flags.Func("null", "the cells `WORD,...` are null, in text too (default NA, NULL and the like, outside text)",
		func(value string) error {
			d.Null = append(d.Null, strings.Split(value, ",")...)
			return nil
		})
	flags.Func("decimal", "the decimal `MARK`, a point or a comma; the other may group thousands", checked(&d.Decimal))
	choiceVar(flags, &d.DateOrder, "date-order", "", "whether 01/02/2024 has the day or the month first", "dmy", "mdy")
	flags.BoolVar(&d.Trim, "trim", false, "drop the spaces around text that is not in quotes")
	flags.BoolVar(&d.KeepSpaces, "keep-spaces", false, "keep them, even if a space follows each separator")
	flags.BoolVar(&d.KeepBlankRows, "keep-blank-rows", false, "make a row of a line of bare separators")
	flags.BoolVar(&d.KeepTrailing, "keep-trailing", false,
		"make a column of the empty field after a trailing separator")
	flags.BoolVar(&d.KeepRepeatedHeaders, "keep-repeated-headers", false,
		"make a row of a line that repeats the header")
	heading(flags, "Table layout (guessed unless given)")
}
