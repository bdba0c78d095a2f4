// Package samplelist reads the tables that name a dataset's files, and whose other
// columns, such as transcripts or captions, are stored beside them.
package samplelist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/delimited"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
)

const saveList = "save the list as CSV, with a column of paths"

// Options says how to read the lists. Package files documents the first five fields.
type Options struct {
	PathColumn, Root string
	Types            map[string]format.Type
	DefaultType      format.Type
	Dialect          delimited.Dialect

	SharedTypes bool           // Types may name columns of another table
	Extensions  []string       // that a list may leave out of a name
	Own         kinds.Reserved // the dataset's own columns
}

// List reads one or more sample lists as one table.
type List struct {
	Inputs  []convert.Input // the lists themselves
	Columns format.Schema   // all but that of the paths, under the names that they are stored by

	opts   Options
	req    convert.Request
	rows   *delimited.Reader
	path   int // the index of the column of paths
	finder *finder
}

// Open surveys the lists.
func Open(ctx context.Context, req convert.Request, lists []string, opts Options) (*List, error) {
	if len(lists) == 0 {
		return nil, errors.New("no sample list was given")
	}
	l := &List{opts: opts, req: req, finder: &finder{opts.Root, opts.Extensions, map[string]map[string]string{}}}
	opts.Dialect.NoHeader = opts.Dialect.NoHeader || l.lacksHeader(ctx, lists[0])
	t, inputs, err := fileset.OpenTable(req, lists, opts.Dialect, saveList)
	if err != nil {
		return nil, err
	}
	header := t.Header()
	if l.path, err = header.Find(cmp.Or(opts.PathColumn, header[0].Name)); err != nil {
		return nil, option.Errorf("%s: {PathColumn}: %w", lists[0], err)
	}
	types := map[string]format.Type{}
	maps.Copy(types, opts.Types)
	maps.DeleteFunc(types, func(name string, _ format.Type) bool {
		_, err := header.Find(name)
		return err != nil && opts.SharedTypes
	})
	if req.Base != nil {
		for _, field := range header {
			if i, err := req.Base.Schema.Find(opts.Own.Stored(field.Name)); err == nil {
				types[field.Name] = req.Base.Schema[i].Type
			}
		}
	}
	types[header[l.path].Name] = format.String
	if l.rows, err = t.Reader(ctx, delimited.Options{Types: types, Default: opts.DefaultType}); err != nil {
		return nil, err
	}
	for i, field := range l.rows.Schema() {
		if i == l.path {
			continue
		}
		stored := format.Field{Name: opts.Own.Stored(field.Name), Type: field.Type}
		if l.Columns = append(l.Columns, stored); stored != field {
			req.Notice(fmt.Sprintf("the list's column %q is stored as %q", field.Name, stored.Name))
		}
	}
	l.Inputs = inputs
	return l, nil
}

// Header returns the columns of the lists as they name them.
func (l *List) Header() format.Schema { return l.rows.Schema() }

// Describe completes a job whose schema ends in the list's columns. For an append
// it gives them the order that the dataset has.
func (l *List) Describe(job *convert.Job) {
	if job.Options == nil {
		job.Options = map[string]string{}
	}
	job.Options[kinds.PathColumnOption] = l.Header()[l.path].Name
	base := l.req.Base
	if base == nil {
		return
	}
	if job.Options[kinds.PathColumnOption] = base.Options[kinds.PathColumnOption]; base.Options[kinds.PathColumnOption] == "" {
		delete(job.Options, kinds.PathColumnOption)
	}
	if len(base.Schema) != len(job.Schema) || job.Schema.Validate() != nil {
		return
	}
	for _, field := range job.Schema {
		if i, err := base.Schema.Find(field.Name); err != nil || base.Schema[i].Type != field.Type {
			return
		}
	}
	job.Schema = base.Schema
}

// Files yields the file of each row that can be parsed. Unless errors are skipped, a
// file that cannot be read ends it: better now than hours into the conversion.
func (l *List) Files(yield func(fileset.File, error) bool) {
	for row, err := range fileset.Rows(l.rows) {
		if err != nil {
			yield(fileset.File{}, err)
			return
		}
		if row.Reason != "" {
			continue // Its task rejects it.
		}
		f := l.file(row)
		if f.Err != nil && !l.req.SkipErrors {
			if row.Reason = f.Shown + ": " + f.Err.Error(); l.opts.PathColumn == "" && isMissing(f) {
				row.Reason += l.suggestColumn(row)
			}
			yield(f, &row.RecordError)
			return
		}
		if !yield(f, nil) {
			return
		}
	}
}

// file finds the file that a row of a list names.
func (l *List) file(row fileset.Row) fileset.File {
	paths := &row.Batch.Columns[l.path]
	name := paths.Text(row.Index)
	if name == "" {
		return fileset.File{Shown: fmt.Sprintf("column %q", paths.Name), Err: errors.New("the path is empty")}
	}
	m := l.finder.find(row.File, name)
	if m.Err == nil && m.subfolder != "" {
		l.req.Notice(fmt.Sprintf("%s: its files are not beside it, but were found in %s", row.File, m.subfolder))
	}
	if m.Err == nil && m.extension != "" {
		l.req.Notice(fmt.Sprintf("%s: added %s to the names that lack it", row.File, m.extension))
	}
	return m.File
}

// suggestColumn returns the end of a message that points to another column of row that names a file, or "".
func (l *List) suggestColumn(row fileset.Row) string {
	for i := range row.Batch.Columns {
		c := &row.Batch.Columns[i]
		if i != l.path && c.Type == format.String && !isMissing(l.finder.find(row.File, c.Text(row.Index)).File) {
			return option.Sprintf("; if the paths are not in the first column, pass {PathColumn %s}", c.Name)
		}
	}
	return ""
}

// Tasks yields a task for each line. Given a file and its place among [List.Files], newTask returns
// one that adds the dataset's own columns of a row, or returns a [*fileset.Fault].
func (l *List) Tasks(newTask func(f fileset.File, i int) convert.Task) iter.Seq2[convert.Task, error] {
	return func(yield func(convert.Task, error) bool) {
		files := 0
		for row, err := range fileset.Rows(l.rows) {
			var task convert.Task
			if err == nil && row.Reason != "" {
				task = fileset.File{Shown: row.File}.Reject(row.Position, errors.New(row.Reason))
			} else if err == nil {
				f := l.file(row)
				task, files = l.withColumns(newTask(f, files), f, row), files+1
			}
			if !yield(task, err) || err != nil {
				return
			}
		}
	}
}

// withColumns makes a task add the row's other columns too, and blame a fault on the row's line.
func (l *List) withColumns(task convert.Task, f fileset.File, row fileset.Row) convert.Task {
	run := task.Run
	task.Run = func(ctx context.Context, out *convert.Output) error {
		err := run(ctx, out)
		if fault, ok := errors.AsType[*fileset.Fault](err); ok {
			return out.Reject(row.File, row.Position, f.Shown+": "+fault.Reason)
		} else if err != nil {
			return err
		}
		for c := range row.Batch.Columns {
			if from := &row.Batch.Columns[c]; c != l.path {
				out.Rows.Column(l.opts.Own.Stored(from.Name)).AppendRange(from, row.Index, row.Index+1)
			}
		}
		return nil
	}
	return task
}
