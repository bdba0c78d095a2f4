package csv

import (
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/convert/internal/delimited"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
)

// Options says what to take from a table. The zero value takes everything and
// infers the types. Names of columns match in any letter case.
type Options struct {
	Dialect Dialect

	// Columns lists the columns to keep, in order. The default is all.
	Columns []string
	// Types gives the types of some columns. Binary cells are base64 and lists
	// are JSON arrays. A cell that its type cannot hold makes a bad row.
	Types map[string]format.Type
	// DefaultType is the type of the other columns. If it is 0, each is inferred.
	DefaultType format.Type
	// Fill gives, by column, the value that stands in for null and empty cells.
	Fill map[string]string
	// Limit, if positive, is the most rows to convert.
	Limit int64

	// Tokenize names a text column. Its ids under Tokenizer go into the added
	// columns input_ids and num_tokens. It need not be among Columns.
	Tokenize  string
	Tokenizer Tokenizer `json:"-"`
	// TokenizerName tells this tokenizer from others; see [convert.TokenizeOptions].
	TokenizerName string
}

// Dialect says how a table is written. What it leaves at zero is guessed for
// each file, and the guess is reported as a notice.
type Dialect struct {
	// Delimiter is one or more ASCII characters, or "comma", "semicolon", "tab", "pipe",
	// "space", "whitespace" for any run of spaces and tabs, or "none" for one value a line.
	Delimiter string
	// Quotes is "rfc4180" if quotes enclose fields, or "none" if they are plain text.
	Quotes string
	// Encoding is a name from the WHATWG Encoding Standard, such as "utf-8",
	// "utf-16" or "windows-1252".
	Encoding string
	// SkipRows is the number of lines above the table. A negative one skips none.
	SkipRows int
	// NoHeader makes the first row data. The columns are column_1, column_2 and so on.
	NoHeader bool
	// Null lists the cells that are null in any column, text too unless it is in
	// quotes. If it is nil, words such as NA and NULL are null outside text columns.
	Null []string
	// Decimal is the decimal mark, "." or ",". The other may group thousands.
	Decimal string
	// DateOrder is "dmy" or "mdy", for dates such as 01/02/2024.
	DateOrder string

	// Trim drops the spaces around text that is not in quotes.
	Trim bool
	// KeepSpaces keeps them, even if a space follows each separator.
	KeepSpaces bool
	// KeepBlankRows makes a row of a line of bare separators.
	KeepBlankRows bool
	// KeepTrailing makes a column of the empty field after a separator that ends each row.
	KeepTrailing bool
	// KeepRepeatedHeaders makes a row of a line that repeats the header.
	KeepRepeatedHeaders bool

	// Escapes says what a backslash does. With "none" it is text. With "quoted" it
	// escapes a quote or backslash within quotes, as Spark writes them. With "all" it
	// starts the escapes of PostgreSQL's and MySQL's text dumps, such as \t and \N.
	Escapes string
	// RowNames says that each row starts with a field that the header does not name,
	// as R's write.table writes it. That column is column_1.
	RowNames bool
}

// Validate checks the settings without reading any file.
func (d Dialect) Validate() error { return (*delimited.Dialect)(&d).Validate() }

// Validate reports what is wrong with the options, whatever the inputs hold. A
// conversion calls it.
func (o Options) Validate() error {
	switch {
	case o.Limit < 0:
		return option.Errorf("{Limit} cannot be %d; it is a number of rows", o.Limit)
	case (o.Tokenize == "") != (o.Tokenizer == nil):
		return option.Errorf("{Tokenize|tokenize COL} and {Tokenizer|tokenizer MODEL} go together")
	case o.DefaultType != 0 && !o.DefaultType.Valid():
		return errors.New("the default type is not valid")
	}
	for name, t := range o.Types {
		if !t.Valid() {
			return fmt.Errorf("the type of column %q is not valid", name)
		}
	}
	return o.Dialect.Validate()
}
