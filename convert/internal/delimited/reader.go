package delimited

import (
	"context"
	"iter"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
)

// Options chooses what a [Reader] reads. Names match in any letter case.
type Options struct {
	Columns []string               // the default is all, in the order of the first file
	Types   map[string]format.Type // by column
	Default format.Type            // of the other columns; 0 infers each
	Fill    map[string]string      // by column, the value of missing cells
	// Base, if set, is the schema that the rows must have.
	Base format.Schema
	// Limit, if positive, is how many rows the types are inferred from. The caller
	// must stop reading there.
	Limit int64
	// Share, if set, picks the range of all the inputs' bytes to read. The schema
	// then comes from a sample, which is the same for every share.
	Share func(total int64) (from, to int64)
	// FromSample infers the schema from the first rows alone. If a later row does not fit it,
	// [Reader.Parse] fails with a [*SchemaMismatchError], and the caller starts over without it.
	FromSample bool
	Workers    int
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
	final     bool // the survey saw every row, so no row can contradict the schema
}

// Reader surveys the rows and returns a reader of them.
func (t *Table) Reader(ctx context.Context, opts Options) (*Reader, error) {
	r := &Reader{Table: *t, opts: opts, nullWords: nullWords{t.dialect.Null}}
	r.files = slices.Clone(t.files)
	r.hints.order = map[string]form{"dmy": dayFirst, "mdy": monthFirst}[t.dialect.DateOrder]
	r.hints.semicolons = slices.ContainsFunc(r.files, func(f file) bool { return f.sep == ';' })
	r.hints.mixed = r.hints.semicolons && slices.ContainsFunc(r.files, func(f file) bool { return f.sep != ';' })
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
	if r.final, err = r.survey(ctx, everything, opts.FromSample || opts.Share != nil); err != nil {
		return nil, err
	}
	if err := r.settle(); err != nil && !r.final && opts.Share == nil {
		opts.FromSample = false // The error may be due to the sample, so try all rows.
		return t.Reader(ctx, opts)
	} else if err != nil {
		return nil, err
	}
	if r.segments, err = r.share(opts.Share); err != nil {
		return nil, err
	}
	if !r.final && !opts.FromSample {
		if err := r.confirmShare(ctx); err != nil {
			return nil, err
		}
	}
	for i := range r.files {
		f := &r.files[i]
		if f.voting = !r.final && !f.strictQuotes; !f.quotes && !f.strictQuotes {
			r.notice(option.Sprintf("%s: quotes are read as plain text, one row a line "+
				"({Quotes rfc4180} makes them enclose fields)", f.Name))
		}
	}
	r.noticeEscapes()
	r.noticeColumns()
	return r, nil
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
