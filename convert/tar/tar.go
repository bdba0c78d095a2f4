// Package tar converts tar archives in WebDataset's layout, plain or compressed.
//
// Consecutive members whose names agree up to the first dot are one row. The column
// key holds that much of the name, and each extension is a column: txt is a string,
// cls an integer, json is parsed as package jsonl would, and the others are binary.
package tar

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/convert/internal/jsonvalue"
	"github.com/sheaf/sheaf/convert/internal/textfile"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
)

// Options says what to take from the samples. The zero value takes everything.
type Options struct {
	// Columns lists the extensions to keep, in order. The column key always comes first.
	Columns []string
	// Types gives the types of some extensions, or of paths into JSON members. An
	// extension that is neither binary nor a string is parsed as JSON.
	Types map[string]format.Type
	// Limit, if positive, is the most rows to convert.
	Limit int64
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
	return nil
}

// New returns a source of the samples in the given tars, in order. A folder stands for
// its tars, "-" for standard input, and a name such as "train-{000..099}.tar" for several.
func New(inputs []string, opts Options) convert.Source { return tarSource{inputs, opts} }

type tarSource struct {
	paths []string
	opts  Options
}

var tarFiles = fileset.Filter{What: "tar archives", Name: fileset.HasPackedExtension(".tar", ".tgz")}

func (s tarSource) Open(ctx context.Context, req convert.Request) (*convert.Job, error) {
	if err := s.opts.Validate(); err != nil {
		return nil, err
	}
	files, err := fileset.ListStreams(req, s.paths, tarFiles)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(files, func(f fileset.File) bool { return f.Size == 0 }); i >= 0 {
		return nil, fmt.Errorf("%s: the file is empty; copy or download it again", files[i].Shown)
	}
	// Parts must agree on the columns, so each looks at all samples.
	whole := req.Restarted || req.Part.Count > 1 && req.Base == nil
	t, err := s.survey(ctx, req, files, whole)
	if errors.Is(err, errUnseen) && !whole {
		t, err = s.survey(ctx, req, files, true)
	}
	if err != nil {
		return nil, err
	}
	job := fileset.StreamJob(files, req.Part)
	job.Kind, job.Schema, job.Options, job.Settings, job.Limit = kinds.Tar, t.schema, t.options, s.opts, s.opts.Limit
	if req.Base != nil && kinds.IsPlain(req.Base.Kind) {
		job.Kind = req.Base.Kind
	}
	job.Tasks = func(yield func(convert.Task, error) bool) {
		for c, err := range chunks(files, *job.Span) {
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

var keyColumn = format.Field{Name: "key", Type: format.String}

// columnName returns the name of an extension's column.
func columnName(field string) string {
	if field == keyColumn.Name {
		return field + "_2"
	}
	return field
}

// wants reports whether an extension is to be kept.
func (o Options) wants(field string) bool {
	return len(o.Columns) == 0 || slices.ContainsFunc(o.Columns, func(name string) bool {
		return strings.EqualFold(name, field)
	})
}

// table says how samples become rows.
type table struct {
	Options
	schema  format.Schema
	options map[string]string
	byName  map[string]int    // the columns of the extensions
	plans   []*jsonvalue.Plan // by column, for those that hold JSON
	guessed []bool            // by column, whether another look could change its type
}

// parse adds the samples of a chunk to out.
func (t *table) parse(c *chunk, out *convert.Output) error {
	for reason, n := range c.skipped {
		out.Count(reason, n)
	}
	var p jsonvalue.Parser
	for _, s := range c.samples {
		rows := out.Rows.Len()
		err := t.appendSample(out.Rows, &p, c, s)
		if err == nil {
			continue
		}
		out.Rows.Truncate(rows)
		reason := fmt.Sprintf("sample %.200q: %v", s.key, err)
		if errors.Is(err, jsonvalue.ErrGuess) {
			return &convert.RestartError{Reason: c.file + ": " + reason}
		}
		if err := out.Reject(c.file, s.number, reason); err != nil {
			return err
		}
	}
	return nil
}

// check returns what is wrong with a sample, whatever its members hold.
func (s sample) check() error {
	isBad := func(m member) bool { return !utf8.ValidString(m.field) || len(m.field) > format.MaxNameBytes }
	switch {
	case s.fault != "":
		return errors.New(s.fault)
	case !utf8.ValidString(s.key) || slices.ContainsFunc(s.members, isBad):
		return errors.New("its name is not UTF-8, or its extension is too long")
	}
	return nil
}

func (t *table) appendSample(dst *format.Batch, p *jsonvalue.Parser, c *chunk, s sample) error {
	if err := s.check(); err != nil {
		return err
	}
	dst.Columns[0].AppendText(s.key)
	for _, m := range s.members {
		i, known := t.byName[columnName(m.field)]
		if !t.wants(m.field) {
			continue
		} else if !known {
			return fmt.Errorf("the new extension %q %w", m.field, jsonvalue.ErrGuess)
		}
		if err := t.appendMember(&dst.Columns[i], i, p, c.data[m.from:m.to]); err != nil {
			return fmt.Errorf("%s: %w", m.field, err)
		}
	}
	for i := range dst.Columns {
		if dst.Columns[i].Len() < dst.Len() {
			dst.Columns[i].AppendNull()
		}
	}
	return nil
}

func (t *table) appendMember(c *format.Column, column int, p *jsonvalue.Parser, data []byte) error {
	switch plan := t.plans[column]; {
	case plan != nil:
		return p.Value(c, plan, withoutMark(data))
	case c.Type == format.Int64:
		label, ok := parseLabel(data)
		if !ok && t.guessed[column] {
			return fmt.Errorf("%.40q %w", data, jsonvalue.ErrGuess)
		} else if !ok {
			return fmt.Errorf("%.40q is not an integer", data)
		}
		format.Append(c, label)
	case c.Type == format.String && !utf8.Valid(data):
		return option.Errorf("it is not UTF-8; {Types} can make the column binary")
	default:
		c.AppendBytes(data)
	}
	return nil
}

func withoutMark(data []byte) []byte { return bytes.TrimPrefix(data, []byte(textfile.ByteOrderMark)) }

func parseLabel(data []byte) (int64, bool) {
	label, err := strconv.ParseInt(string(bytes.TrimSpace(data)), 10, 64)
	return label, err == nil
}

// everything is the span of all files.
var everything = convert.Span{To: math.MaxInt64}
