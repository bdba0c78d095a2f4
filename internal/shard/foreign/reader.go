package foreign

import (
	"context"
	"fmt"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/dremel"
)

// Reader reads a [File] as a shard of a table.
type Reader struct {
	*File
	fields []field
}

// A field says where the values of one of the table's columns are.
type field struct {
	position int            // in the file, if constant is nil
	column   *column        // how to read what is there
	constant *format.Column // one row: a partition's value, or a null
}

// OpenReader opens a file as the shard that entry describes, in a table of the given schema.
func OpenReader(
	ctx context.Context, src Source, entry *format.Shard, schema format.Schema, cache *Cache,
) (shard.Reader, error) {
	f, err := Open(ctx, src, cache)
	if err != nil {
		return nil, err
	}
	if f.Rows() != entry.Rows {
		return nil, corrupt("it has %d rows and not %d, so the file has changed", f.Rows(), entry.Rows)
	}
	return f.Reader(entry.Name, schema)
}

// Reader returns the file's columns as those of a table's schema. A column that
// the file lacks takes its value from the key=value folders in name, or else is null.
func (f *File) Reader(name string, schema format.Schema) (*Reader, error) {
	positions := make(map[string]int, len(f.columns))
	for i, c := range f.columns {
		positions[c.name] = i
	}
	keys := partitionOf(name)
	r := &Reader{File: f, fields: make([]field, len(schema))}
	for i, want := range schema {
		var ok bool
		if position, found := positions[want.Name]; found && !f.columns[position].isVoid() {
			c := &f.columns[position]
			r.fields[i], ok = field{position: position, column: c}, c.refusal == "" && c.becomes(want.Type, false)
		} else {
			r.fields[i].constant, ok = keys.constant(want)
		}
		if !ok {
			return nil, corrupt("column %q cannot be read as %s, so the file has changed", want.Name, want.Type)
		}
	}
	return r, nil
}

// Groups returns the rows at which a scan should slice.
func (r *Reader) Groups() []int64 { return r.cuts }

// SlowPages describes the columns whose pages are too large for random reads.
type SlowPages struct {
	// Column is the one for which a row costs most, or empty if there is none.
	Column string
	// PageBytes is about how much is decoded for a row of it.
	PageBytes int64
	// RowBytes is about the decoded size of a row of all such columns.
	RowBytes float64
}

// SlowPages looks at the given columns in the file's first row group or batch.
func (r *Reader) SlowPages(ctx context.Context, columns []int) (slow SlowPages, err error) {
	const smallPage, fewRows = 32 << 10, 8
	for _, i := range columns {
		f := r.fields[i]
		if f.constant != nil || len(r.groups) == 0 {
			continue
		}
		for _, chunk := range r.groups[0].chunks[f.position] {
			cost, err := chunk.cost(ctx)
			if err != nil {
				return slow, fmt.Errorf("column %q: %w", f.column.name, err)
			}
			if cost.bytes <= smallPage || cost.rows <= fewRows {
				continue
			}
			slow.RowBytes += float64(cost.whole) / float64(r.groups[0].len())
			if cost.bytes > slow.PageBytes {
				slow.Column, slow.PageBytes = f.column.name, cost.bytes
			}
		}
	}
	return slow, nil
}

// scratch is the working memory of one read.
type scratch struct {
	spans []span
	spent []span // a copy, which reading one leaf overwrites
	raw   format.Column
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Gather appends the given rows, which ascend, to dst.
func (r *Reader) Gather(ctx context.Context, dst *format.Column, column int, rows []int64) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.spans = s.spans[:0]
	for _, row := range rows {
		s.spans = append(s.spans, span{row, row + 1})
	}
	return r.appendSpans(ctx, dst, column, s)
}

// Slice appends rows [from, to) to dst.
func (r *Reader) Slice(ctx context.Context, dst *format.Column, column int, from, to int64) error {
	if from == to {
		return nil
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.spans = append(s.spans[:0], span{from, to})
	return r.appendSpans(ctx, dst, column, s)
}

func (r *Reader) appendSpans(ctx context.Context, dst *format.Column, column int, s *scratch) error {
	f := r.fields[column]
	if f.constant != nil {
		for _, rows := range s.spans {
			for range rows.len() {
				if f.constant.IsNull(0) { // Unlike the constant, dst may lack some fields.
					dst.AppendNull()
				} else {
					dst.AppendRange(f.constant, 0, 1)
				}
			}
		}
		return nil
	}
	err := dremel.Read(dst, func(l *dremel.Leaf, branch *format.Column) error {
		return r.appendConverted(ctx, branch, l.Values(), f.position, s)
	})
	if err != nil {
		return fmt.Errorf("column %q: %w", f.column.name, err)
	}
	return nil
}

// appendConverted appends s.spans of one of the file's columns to a branch whose
// values have type t.
func (f *File) appendConverted(
	ctx context.Context, branch *format.Column, t format.Type, column int, s *scratch,
) error {
	leaf, same := f.columns[column].find(branch.Type)
	how, before := leaf.stored, branch.Len()
	if leaf.storage != nil && !how.holds(t) { // The first release indexed extension types as their storage.
		how = *leaf.storage
	}
	raw := branch
	if !same || !how.isDirect(t) {
		raw = &s.raw
		raw.Reset(format.Field{Type: leaf.rawBranch})
	}
	s.spent = append(s.spent[:0], s.spans...)
	err := f.read(ctx, raw, column, leaf.number, s.spent)
	for n := leaf; n != nil && err == nil; n = n.parent {
		if n.axes != nil {
			err = transpose(n.in(raw), n.axes)
		}
	}
	if err == nil && raw != branch {
		err = mapRows(branch, raw, 0, raw.Len(), how.convert)
	}
	if err != nil {
		return err
	}
	return checkText(branch, before)
}
