// Package jsonl converts JSON Lines, or JSON arrays of objects, plain or compressed.
// Each key is a column; arrays become lists and objects structs.
//
// Types are chosen from the first rows. If a later row does not fit, all rows are
// surveyed and the conversion starts over once, so every value has room.
package jsonl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/convert/internal/jsonvalue"
	"github.com/sheaf/sheaf/convert/internal/textfile"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
)

// Options says what to take from the rows. The zero value takes everything and
// chooses the types. Names match in any letter case.
type Options struct {
	// Columns lists the keys, or paths such as "meta.lang", to keep, in order. The default is all.
	Columns []string
	// Types gives the types of some columns or paths. A string takes any value, as its
	// JSON unless it is a string. Binary is base64, and dates and times are ISO 8601.
	// A value that its type cannot hold makes a bad row.
	Types map[string]format.Type
	// DefaultType is the type of the other columns. If it is 0, each is chosen from its values.
	DefaultType format.Type
	// Limit, if positive, is the most rows to convert.
	Limit int64
	// Encoding is a name from the WHATWG Encoding Standard. The default is UTF-8, or
	// UTF-16 if that has a byte order mark.
	Encoding string
}

// Validate reports what is wrong with the options, whatever the inputs hold. A
// conversion calls it.
func (o Options) Validate() error {
	if o.Limit < 0 {
		return option.Errorf("{Limit} cannot be %d; it is a number of rows", o.Limit)
	}
	for name, t := range o.Types {
		if !t.Valid() {
			return option.Errorf("{Types}: the type of %q is not valid", name)
		}
	}
	if o.DefaultType != 0 && !o.DefaultType.Valid() {
		return errors.New("the default type is not valid")
	}
	_, err := textfile.Canonical(o.Encoding)
	return err
}

// New returns a source of the rows of the given files, in order. A folder stands for its
// JSON files, "-" for standard input, and a name such as "part-{00..15}.jsonl" for several.
func New(inputs []string, opts Options) convert.Source { return jsonSource{inputs, opts} }

type jsonSource struct {
	paths []string
	opts  Options
}

var jsonFiles = fileset.Filter{What: "JSON files", Name: fileset.HasPackedExtension(".jsonl", ".ndjson", ".json")}

func (s jsonSource) Open(ctx context.Context, req convert.Request) (*convert.Job, error) {
	if err := s.opts.Validate(); err != nil {
		return nil, err
	}
	files, err := fileset.ListStreams(req, s.paths, jsonFiles)
	if err != nil {
		return nil, err
	}
	in := &input{files: files, encoding: s.opts.Encoding, chunkBytes: chunkBytes}
	t, err := s.table(ctx, req, in)
	if err != nil {
		return nil, err
	}
	job := fileset.StreamJob(files, req.Part)
	job.Kind, job.Schema, job.Options, job.Settings, job.Limit = kinds.JSONL, t.schema, t.options, s.opts, s.opts.Limit
	if req.Base != nil && kinds.IsPlain(req.Base.Kind) {
		job.Kind = req.Base.Kind
	}
	job.Bytes = int64(float64(job.Bytes) * in.unpacking)
	job.Tasks = func(yield func(convert.Task, error) bool) {
		for c, err := range in.chunks(*job.Span) {
			if err != nil { // As a task, the failure waits its turn and may lie beyond the limit.
				yield(convert.Task{Run: func(context.Context, *convert.Output) error { return err }}, nil)
				return
			}
			run := func(_ context.Context, out *convert.Output) error { return t.parse(c, out) }
			if !yield(convert.Task{Bytes: int64(len(c.data)), Run: run}, nil) {
				return
			}
		}
	}
	return job, nil
}

// table says how rows become columns.
type table struct {
	plan    *jsonvalue.Plan
	parsed  format.Schema // the plan's columns
	schema  format.Schema // of the dataset
	options map[string]string
	// sources has, for each column of schema, where it is in parsed, or nil if nowhere.
	// It is nil if the two schemas are equal.
	sources []*format.Path
}

// worker is the memory for parsing one chunk.
type worker struct {
	jsonvalue.Parser
	parsed format.Batch
}

var workers = sync.Pool{New: func() any { return new(worker) }}

// parse adds the rows of a chunk to out.
func (t *table) parse(c *chunk, out *convert.Output) error {
	defer c.release()
	w := workers.Get().(*worker)
	defer workers.Put(w)
	w.Reset()
	dst := out.Rows
	if t.sources != nil {
		dst = &w.parsed
		dst.Reset(t.parsed)
	}
	rows := 0
	for line, record := range c.records {
		err := c.fault
		if err == nil {
			err = w.Row(dst.Columns, t.plan, record)
		}
		if err == nil {
			rows++
			continue
		}
		dst.Truncate(rows)
		rows = t.deliver(out.Rows, dst, rows)
		if errors.Is(err, jsonvalue.ErrGuess) {
			return &convert.RestartError{Reason: fmt.Sprintf("%s:%d: %v", c.file, c.linesBefore()+line, err)}
		}
		if err := out.Reject(c.file, c.linesBefore()+line, err.Error()); err != nil {
			return err
		}
	}
	if t.deliver(out.Rows, dst, rows); w.Repeated != "" {
		out.Notice("repeated", fmt.Sprintf("%s: an object has the key %q twice; the last value is kept", c.file,
			w.Repeated))
	}
	return nil
}

// deliver moves the parsed rows to dst, unless they are there. It returns how many are left in parsed.
func (t *table) deliver(dst, parsed *format.Batch, rows int) int {
	for i, source := range t.sources {
		if source != nil {
			dst.Columns[i].AppendRange(source.In(parsed), 0, rows)
			continue
		}
		for range rows {
			dst.Columns[i].AppendNull()
		}
	}
	if t.sources == nil {
		return rows
	}
	parsed.Truncate(0)
	return 0
}

// arrange sets the table's schema: the chosen columns, or those of the dataset being appended to.
func (t *table) arrange(columns []string, base *format.Manifest) error {
	var chosen []*format.Path
	for i, f := range t.parsed {
		chosen = append(chosen, &format.Path{Field: f, Column: i})
	}
	if len(columns) > 0 {
		chosen = nil
	}
	for _, name := range columns {
		p, err := t.parsed.Lookup(name)
		if err != nil && base == nil {
			return missingError{option.Errorf("{Columns}: %w", err)}
		} else if err == nil {
			chosen = append(chosen, &p)
		}
	}
	t.schema = nil
	for _, p := range chosen {
		t.schema = append(t.schema, p.Field)
	}
	if base != nil {
		all := make([]*format.Path, len(base.Schema))
		for _, p := range chosen {
			i := slices.Index(base.Schema, p.Field)
			if i < 0 {
				return option.Errorf("the rows have %q as %s, and {Append} cannot add or change columns; "+
					"leave it out with {Columns}, or convert all the inputs with {Overwrite}", p.Name, p.Type)
			}
			all[i] = p
		}
		t.schema, chosen = base.Schema, all
	}
	if t.sources = chosen; t.schema.Equal(t.parsed) {
		t.sources = nil
	}
	if len(t.schema) == 0 {
		return missingError{errors.New(`the input has no keys to make columns of; each row must be an object, as in {"text": "a"}`)}
	}
	return t.schema.Validate()
}
