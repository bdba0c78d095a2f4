package delimited

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
)

// chooseColumns applies the options to the headers.
func (r *Reader) chooseColumns() error {
	first := &r.files[0]
	names, against := first.header.Names(), first.Name
	if len(r.opts.Columns) > 0 {
		names = nil
	}
	for _, chosen := range r.opts.Columns {
		name, err := r.find(chosen)
		if err != nil {
			return err
		}
		if slices.Contains(names, name) {
			return option.Errorf("{Columns} names %q twice", name)
		}
		names = append(names, name)
	}
	if base := r.opts.Base; base != nil {
		chosen := file{Input: Input{Name: option.Spell("{Columns}")}}
		chosen.header, _ = nameColumns(names)
		names, against = base.Names(), "the dataset"
		if err := chosen.match(names, true, against); err != nil && len(r.opts.Columns) > 0 {
			return err
		}
	}
	for i := range r.files {
		if err := r.files[i].match(names, len(r.opts.Columns) == 0, against); err != nil {
			return err
		}
	}

	return r.makeColumns(names)
}

// find returns a column's name as the first file spells it.
func (r *Reader) find(name string) (string, error) {
	first := &r.files[0]
	i, err := first.header.Find(strings.TrimSpace(name))
	if err != nil {
		return "", fmt.Errorf("%s: %w", first.Name, err)
	}
	return first.header[i].Name, nil
}

// makeColumns gives the named columns their types and fill values.
func (r *Reader) makeColumns(names []string) error {
	first := &r.files[0]
	r.columns = make([]column, len(names))
	byName := map[string]*column{}
	for i, name := range names {
		r.columns[i] = column{name: name, given: r.opts.Default, named: r.opts.Default != 0}
		byName[first.header[first.sources[i]].Name] = &r.columns[i]
	}
	// A setting for a column that is not chosen does no harm.
	for _, key := range slices.Sorted(maps.Keys(r.opts.Types)) {
		name, err := r.find(key)
		if err != nil {
			return err
		}
		if c := byName[name]; c != nil {
			c.given, c.named = r.opts.Types[key], true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(r.opts.Fill)) {
		name, err := r.find(key)
		if err != nil {
			return err
		}
		if !utf8.ValidString(r.opts.Fill[key]) {
			return option.Errorf("{Fill}: the value for column %q is not UTF-8", name)
		}
		if c := byName[name]; c != nil {
			c.fillText = new(r.opts.Fill[key])
		}
	}
	for i, f := range r.opts.Base {
		c := &r.columns[i]
		if c.named && c.given != f.Type {
			return option.Errorf("column %q is %s in the dataset, and {Append} cannot make it %s",
				f.Name, f.Type, c.given)
		}
		c.given = f.Type
	}
	for _, c := range r.columns {
		if c.given != 0 && (format.Schema{{Type: c.given}}).Version() > 1 {
			return fmt.Errorf("column %q: a cell of delimited text cannot be read as %s; "+
				"make it a string, or convert the data from Parquet", c.name, c.given)
		}
	}
	return nil
}

// match finds the field of each named column. If all is set, the file may have no other.
func (f *file) match(names []string, all bool, against string) error {
	fields := make(map[string]int, len(f.header))
	for i, field := range f.header {
		fields[strings.ToLower(field.Name)] = i
	}
	const advice = "; choose the columns that they share with {Columns}"
	f.sources = make([]int, len(names))
	for i, name := range names {
		field, ok := fields[strings.ToLower(name)]
		if !ok {
			return option.Errorf("%s has no column %q, which %s has"+advice, f.Name, name, against)
		}
		f.sources[i] = field
	}
	if all && len(f.header) > len(names) {
		for i, field := range f.header {
			if !slices.Contains(f.sources, i) {
				return option.Errorf("%s has a column %q, which %s lacks"+advice, f.Name, field.Name, against)
			}
		}
	}
	return nil
}
