package format

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/internal/humanize"
)

// Limits on what a dataset holds. Writers refuse what is past them.
const (
	MaxColumns   = 16384   // columns in a table, counting each leaf of a nested one
	MaxNameBytes = 4096    // bytes in a column's name
	MaxRowBytes  = 1 << 30 // bytes in all the values of one row
)

// Field is the name and type of a column.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// Schema lists the columns of a table in order.
type Schema []Field

// Names returns the names of the columns.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, f := range s {
		names[i] = f.Name
	}
	return names
}

// Find returns the position of the named column. An exact match comes first,
// then one in another letter case. The error lists the columns that there are.
func (s Schema) Find(name string) (int, error) {
	if i := s.index(name); i >= 0 {
		return i, nil
	}
	const most = 50
	var quoted []string
	for _, f := range s[:min(len(s), most)] {
		quoted = append(quoted, strconv.Quote(f.Name))
	}
	if len(s) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(s)-most))
	}
	return -1, fmt.Errorf("no column %q%s; the columns are %s",
		name, humanize.Hint(name, s.Names()), strings.Join(quoted, ", "))
}

func (s Schema) index(name string) int {
	return findName(len(s), func(i int) string { return s[i].Name }, name)
}

func findName(n int, nameOf func(int) string, name string) int {
	found := -1
	for i := range n {
		if nameOf(i) == name {
			return i
		}
		if found < 0 && strings.EqualFold(nameOf(i), name) {
			found = i
		}
	}
	return found
}

// Leaves returns the sum of [Type.Leaves] over the columns.
func (s Schema) Leaves() (n int) {
	for _, f := range s {
		n += f.Type.Leaves()
	}
	return n
}

// Version returns the lowest format version that has all the schema's types.
// Version 1 has no nested type but the list of one that is not nested.
func (s Schema) Version() int {
	if slices.ContainsFunc(s, func(f Field) bool { return f.Type&registered != 0 }) {
		return 2
	}
	return 1
}

// Equal reports whether the schemas have the same columns in the same order.
func (s Schema) Equal(other Schema) bool { return slices.Equal(s, other) }

// String returns the schema on one line, as in "id int64, name string".
func (s Schema) String() string {
	fields := make([]string, len(s))
	for i, f := range s {
		fields[i] = f.Name + " " + f.Type.String()
	}
	return strings.Join(fields, ", ")
}

// Validate checks that a dataset can be written with the schema. Names must
// differ by more than letter case, because Spark ignores it.
func (s Schema) Validate() error {
	if len(s) == 0 {
		return errors.New("the schema has no columns")
	}
	if s.Leaves() > MaxColumns {
		return fmt.Errorf("the schema has %d columns and the limit is %d; choose fewer, or store them as a list",
			s.Leaves(), MaxColumns)
	}
	seen := make(map[string]string, len(s))
	for i, f := range s {
		switch {
		case f.Name == "":
			return fmt.Errorf("column %d has no name", i+1)
		case len(f.Name) > MaxNameBytes:
			return fmt.Errorf("the name of column %d has %d bytes and the limit is %d", i+1, len(f.Name), MaxNameBytes)
		case !utf8.ValidString(f.Name):
			return fmt.Errorf("the name of column %d, %q, is not UTF-8", i+1, f.Name)
		case !f.Type.Valid():
			return fmt.Errorf("column %q has no valid type", f.Name)
		}
		folded := strings.ToLower(f.Name)
		if other, ok := seen[folded]; ok {
			return fmt.Errorf("columns %q and %q have the same name, letter case aside; rename one", other, f.Name)
		}
		seen[folded] = f.Name
	}
	return nil
}
