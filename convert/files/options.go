package files

import (
	"errors"
	"reflect"

	"github.com/sheaf/sheaf/convert/csv"
	"github.com/sheaf/sheaf/format"
)

// Options configures a conversion. The zero value takes files and folders.
type Options struct {
	// List says that the inputs are sample lists: tables that name the files, in
	// their order. A file's name is then its path as listed, with the extension
	// of a sound file added if the list leaves it out. A column of the list that
	// is named like one of Sheaf's own gets the prefix "list_". A first line that
	// names a file is a row, and the columns are then column_1, column_2 and so on.
	//
	// All the other options are about those lists.
	List bool
	// PathColumn names the column of paths. The default is the first column.
	PathColumn string
	// Root is the folder that relative paths start from. The default is the folder of each list.
	Root string
	// Types fixes the types of other columns, by name, and DefaultType those of
	// the rest. If it is zero they are inferred.
	Types       map[string]format.Type
	DefaultType format.Type
	// Dialect overrides guesses about the form of the lists.
	Dialect csv.Dialect
}

// Validate reports what is wrong with the options, whatever the inputs hold. A
// conversion calls it.
func (o Options) Validate() error {
	if !o.List && !reflect.ValueOf(o).IsZero() {
		return errors.New("the options are for sample lists; set List if the inputs are such lists")
	}
	return csv.Options{Dialect: o.Dialect, Types: o.Types, DefaultType: o.DefaultType}.Validate()
}
