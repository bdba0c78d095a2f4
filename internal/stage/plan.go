package stage

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/option"
)

// firstVersion is the format version of a dataset that needs no later one.
const firstVersion = 1

// neededVersion returns the lowest format version that describes a dataset.
func neededVersion(m *format.Manifest) int {
	version := firstVersion
	if m.Kind == imageset.Kind && imageset.Stores(m, imageset.HistoryOnly) {
		version = 2 // The first release would take those fixations for items.
	}
	for _, table := range Tables(m) {
		version = max(version, table.Schema.Version())
		for _, s := range table.Shards {
			version = max(version, s.Version)
		}
	}
	return version
}

// Base returns the dataset that a writer in that mode adds to, or nil.
func (f *Folder) Base(mode Mode) *format.Manifest {
	if mode == Append {
		return f.Old
	}
	return nil
}

// Allows reports why the folder cannot be written in that mode, if it cannot.
func (f *Folder) Allows(mode Mode) error {
	switch {
	case f.damage != nil && (mode != Overwrite || errors.Is(f.damage, format.ErrVersion)):
		return f.damage
	case f.Old != nil && mode == Create:
		return f.InTheWay("")
	case f.Old != nil && mode == Append && IsAdopted(f.Old):
		return fmt.Errorf("%s holds files that another tool wrote, so it cannot be appended to; "+
			"repack it with `sheaf convert parquet` and append to the result", f.Location)
	case f.Dir == wholeDir && mode != Overwrite && len(f.Parts()) > 0:
		return fmt.Errorf("%s holds parts of a conversion that is not committed; run `sheaf commit`, "+
			"or remove %s/%s to drop them", f.Location, f.Location, stagingDir)
	}
	return nil
}

// InTheWay returns the error for a dataset that a writer may not change. It wraps
// [fs.ErrExist]. The origin, if any, continues the words "holds a dataset".
func (f *Folder) InTheWay(origin string) error {
	return existsError{option.Errorf("%s already holds a dataset%s; "+
		"pass {Overwrite} to replace it or {Append} to add to it, or choose another folder", f.Location, origin)}
}

type existsError struct{ error }

func (e existsError) Unwrap() []error { return []error{e.error, fs.ErrExist} }

// Draft completes and checks the description of the rows about to be written.
// The result has no shards. What m leaves empty comes from the dataset being
// appended to, which the rest must match, or else from the defaults. Its Version
// is the highest that the shards may need; [Folder.Publish] lowers it to what they do.
func (f *Folder) Draft(m format.Manifest, side map[string]format.Schema, mode Mode) (*format.Manifest, error) {
	m.Version, m.Schema, m.Options = format.Version, slices.Clone(m.Schema), maps.Clone(m.Options)
	m.Side = map[string]format.Table{}
	for name, schema := range side {
		m.Side[name] = format.Table{Schema: slices.Clone(schema)}
	}
	if base := f.Base(mode); base != nil {
		if err := inherit(&m, base); err != nil {
			return nil, fmt.Errorf("cannot append to %s: %w", f.Location, err)
		}
	}
	m.Kind = cmp.Or(m.Kind, "table")
	m.Format, m.Profile = cmp.Or(m.Format, format.Parquet), cmp.Or(m.Profile, format.Balanced)
	return &m, checkDraft(&m)
}

func inherit(m, base *format.Manifest) error {
	m.Version, m.Kind = base.Version, cmp.Or(m.Kind, base.Kind)
	m.Format, m.Profile = cmp.Or(m.Format, base.Format), cmp.Or(m.Profile, base.Profile)
	if m.Options == nil {
		m.Options = base.Options
	}
	switch {
	case m.Kind != base.Kind:
		return fmt.Errorf("its kind is %s, not %s; write to another folder", base.Kind, m.Kind)
	case m.Format != base.Format:
		return option.Errorf("its format is %s, not %s; leave out {Format}", base.Format, m.Format)
	case m.Profile != base.Profile:
		return option.Errorf("its profile is %s, not %s; leave out {Profile}", base.Profile, m.Profile)
	case !m.Schema.Equal(base.Schema):
		return option.Errorf("%s; an append cannot change the schema, "+
			"so convert all the inputs together with {Overwrite}",
			SchemaDifference(base.Schema, m.Schema, "the dataset", "the new rows"))
	}
	for _, options := range []map[string]string{base.Options, m.Options} {
		for _, key := range slices.Sorted(maps.Keys(options)) {
			if was, now := base.Options[key], m.Options[key]; was != now {
				return fmt.Errorf("its option %s is %q, not %q; pass the options that it was made with", key, was, now)
			}
		}
	}
	for name, side := range m.Side {
		if !side.Schema.Equal(base.Side[name].Schema) {
			return fmt.Errorf("it has no side table %q with the columns %s", name, side.Schema)
		}
	}
	for name, side := range base.Side {
		m.Side[name] = format.Table{Schema: side.Schema}
	}
	return inheritFeatures(m, base)
}

// SchemaDifference says how two schemas that are not equal differ.
func SchemaDifference(a, b format.Schema, aName, bName string) string {
	if slices.Equal(a.Names(), b.Names()) {
		for i := range a {
			if a[i] != b[i] {
				return fmt.Sprintf("column %q is %s in %s and %s in %s", a[i].Name, a[i].Type, aName, b[i].Type, bName)
			}
		}
	}
	return fmt.Sprintf("the columns are %q in %s and %q in %s", a.Names(), aName, b.Names(), bName)
}

func checkDraft(m *format.Manifest) error {
	if m.Format != format.Parquet && m.Format != format.Arrow {
		return fmt.Errorf("unknown format %q; the formats are parquet and arrow", m.Format)
	}
	if m.Profile != format.Balanced && m.Profile != format.Fast && m.Profile != format.Compact {
		return fmt.Errorf("unknown profile %q; the profiles are balanced, fast and compact", m.Profile)
	}
	if err := cmp.Or(m.Schema.Validate(), checkFeatures(m)); err != nil {
		return err
	}
	for name, side := range m.Side {
		if err := checkSideName(name); err != nil {
			return err
		}
		if err := side.Schema.Validate(); err != nil {
			return fmt.Errorf("side table %q: %w", name, err)
		}
		if id := side.Schema[0]; id.Type.IsNested() {
			return fmt.Errorf("side table %q: its first column, %q, is its id and cannot be nested", name, id.Name)
		}
	}
	if m.SortKey == "" {
		return nil
	}
	key, err := m.Schema.Lookup(m.SortKey)
	if err != nil {
		return fmt.Errorf("cannot sort: %w", err)
	}
	if m.SortKey = key.Name; key.Type.IsNested() {
		return fmt.Errorf("cannot sort by %q, which is %s; choose a column of single values", m.SortKey, key.Type)
	}
	return nil
}

// CheckBatch checks that b is valid and has the schema.
func CheckBatch(b *format.Batch, schema format.Schema) error {
	if !slices.EqualFunc(b.Columns, schema, func(c format.Column, f format.Field) bool { return c.Field == f }) {
		return errors.New(SchemaDifference(schema, b.Schema(), "the table", "the batch"))
	}
	return b.Validate()
}
