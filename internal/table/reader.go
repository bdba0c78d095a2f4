package table

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
)

// Options chooses what a [Reader] reads. Names match in any letter case.
type Options struct {
	Columns []string               // the default is all, in the order of the first file
	Types   map[string]format.Type // by column
	Default format.Type            // of the other columns; 0 infers each
	Fill    map[string]string      // by column, the value of missing cells
	// Base, if set, is the schema that the rows must have.
	Base format.Schema
	// Limit, if positive, keeps later rows from bearing on the types. It is for the
	// caller to stop reading.
	Limit int64
	// Share, if set, picks the range of all the inputs' bytes to read. The schema
	// then comes from a sample, which is the same for every share.
	Share func(total int64) (from, to int64)
	// Hasty infers from a sample. [Reader.Parse] then fails with a [*Surprise] if a
	// row proves that wrong, and a reader that is not hasty must take over.
	Hasty   bool
	Workers int
}

// Reader reads the rows of a table as typed values. It is safe for concurrent use.
type Reader struct {
	Table
	opts      Options
	columns   []column
	hints     hints
	nullWords nullWords
	segments  []*segment
	span      Span
	final     bool // the readings hold for all rows
	quick     bool // no null word can pass for a value
}

// Reader surveys the rows and returns a reader of them.
func (t *Table) Reader(ctx context.Context, opts Options) (*Reader, error) {
	r := &Reader{Table: *t, opts: opts, nullWords: nullWords{t.dialect.Null}, quick: t.dialect.Null == nil}
	r.files = slices.Clone(t.files)
	r.hints.order = map[string]form{"dmy": dayFirst, "mdy": monthFirst}[t.dialect.DateOrder]
	r.hints.semicolons = slices.ContainsFunc(r.files, func(f file) bool { return f.sep == ';' })
	if t.dialect.Decimal != "" {
		r.hints.mark = t.dialect.Decimal[0]
	}
	if err := r.chooseColumns(); err != nil {
		return nil, err
	}
	everything, err := r.share(nil)
	if err != nil {
		return nil, err
	}
	if r.final, err = r.survey(ctx, everything, opts.Hasty || opts.Share != nil); err != nil {
		return nil, err
	}
	if r.segments, err = r.share(opts.Share); err != nil {
		return nil, err
	}
	if !r.final && !opts.Hasty {
		if err := r.confirmShare(ctx); err != nil {
			return nil, err
		}
	}
	for i := range r.files {
		f := &r.files[i]
		if f.voting = !r.final && !f.strictQuotes; !f.quotes && !f.strictQuotes {
			r.notice(f.Name + ": quotes are read as plain text, one row a line (--quotes rfc4180 makes them enclose fields)")
		}
	}
	for i := range r.columns {
		for _, line := range r.columns[i].notices(r) {
			r.notice(line)
		}
	}
	return r, nil
}

// chooseColumns applies the options to the headers.
func (r *Reader) chooseColumns() error {
	first := &r.files[0]
	find := func(name string) (string, error) {
		i, err := first.header.Find(strings.TrimSpace(name))
		if err != nil {
			return "", fmt.Errorf("%s: %w", first.Name, err)
		}
		return first.header[i].Name, nil
	}
	names, against := first.header.Names(), first.Name
	if len(r.opts.Columns) > 0 {
		names = nil
	}
	for _, chosen := range r.opts.Columns {
		name, err := find(chosen)
		if err != nil {
			return err
		}
		if slices.Contains(names, name) {
			return fmt.Errorf("--columns names %q twice", name)
		}
		names = append(names, name)
	}
	if base := r.opts.Base; base != nil {
		chosen := file{Input: Input{Name: "--columns"}}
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

	r.columns = make([]column, len(names))
	byName := map[string]*column{}
	for i, name := range names {
		r.columns[i] = column{name: name, given: r.opts.Default, named: r.opts.Default != 0}
		byName[first.header[first.sources[i]].Name] = &r.columns[i]
	}
	// A setting for a column that is not chosen does no harm.
	for _, key := range slices.Sorted(maps.Keys(r.opts.Types)) {
		name, err := find(key)
		if err != nil {
			return err
		}
		if c := byName[name]; c != nil {
			c.given, c.named = r.opts.Types[key], true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(r.opts.Fill)) {
		name, err := find(key)
		if err != nil {
			return err
		}
		if !utf8.ValidString(r.opts.Fill[key]) {
			return fmt.Errorf("--fill: the value for column %q is not UTF-8", name)
		}
		if c := byName[name]; c != nil {
			c.fillText = new(r.opts.Fill[key])
		}
	}
	for i, f := range r.opts.Base {
		c := &r.columns[i]
		if c.named && c.given != f.Type {
			return fmt.Errorf("column %q is %s in the dataset, and --append cannot make it %s", f.Name, f.Type, c.given)
		}
		c.given = f.Type
	}
	return nil
}

// confirmShare surveys the reader's own share. Other shares are being read as
// the sample said, so it fails unless that holds here too.
func (r *Reader) confirmShare(ctx context.Context) error {
	files, columns := slices.Clone(r.files), slices.Clone(r.columns)
	var err error
	if r.final, err = r.survey(ctx, r.segments, false); err != nil {
		return err
	}
	var reasons, flags, types []string
	for i := range files {
		if f := &r.files[i]; f.quotes != files[i].quotes {
			reasons = append(reasons, f.Name+": its quotes are not used as in its first rows")
			flags = append(flags, map[bool]string{false: "--quotes none", true: "--quotes rfc4180"}[f.quotes])
		}
	}
	for i, old := range columns {
		c := &r.columns[i]
		switch {
		case c.typ != old.typ:
			types = append(types, c.name+"="+c.typ.String())
		case c.mark != old.mark && old.mark != openMark:
			flags = append(flags, "--decimal ,")
		case c.order != old.order && old.order != 0:
			flags = append(flags, "--date-order")
		default:
			continue
		}
		for _, e := range c.examples {
			if r.hints.decide(old.seen|e.forms, old.given) != old.reading {
				reasons = append(reasons, fmt.Sprintf("%s: column %q: %s is unlike the first rows", e.at, c.name, excerpt(e.cell)))
				break
			}
		}
	}
	if len(types) > 0 {
		flags = append(flags, "--types "+shellWord(strings.Join(types, ",")))
	}
	if len(flags) == 0 {
		return nil
	}
	return fmt.Errorf("%s; all parts must read the table alike, so run every part again with %s",
		strings.Join(reasons, "; "), strings.Join(slices.Compact(flags), " "))
}

// Schema returns the columns of the rows.
func (r *Reader) Schema() format.Schema {
	schema := make(format.Schema, len(r.columns))
	for i := range r.columns {
		schema[i] = format.Field{Name: r.columns[i].name, Type: r.columns[i].typ}
	}
	return schema
}

// Span returns the bytes that the reader covers.
func (r *Reader) Span() Span { return r.span }

// Chunks reads the text in order. That is cheap: the work is in [Reader.Parse].
func (r *Reader) Chunks() iter.Seq2[*Chunk, error] { return r.chunks(r.segments, false) }
