package files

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

// list reads one or more sample lists as one table.
type list struct {
	rows   *delimited.Reader
	path   int // the index of the column of paths
	finder *finder
	notice func(string)
}

func (s filesSource) listJob(ctx context.Context, req convert.Request) (*convert.Job, error) {
	job := &convert.Job{Kind: kinds.Files}
	job.Settings = []any{s.opts.PathColumn, s.opts.Types, s.opts.DefaultType, s.opts.Dialect}
	l, err := s.openLists(ctx, req, job)
	if err != nil {
		return nil, err
	}
	anySound := false
	for row, err := range fileset.Rows(l.rows) {
		if err != nil {
			return nil, err
		}
		if row.Reason != "" {
			continue // Its task rejects it.
		}
		f := l.file(row)
		if f.Err != nil && !req.SkipErrors { // Better now than hours into the conversion.
			row.Reason = f.Shown + ": " + f.Err.Error()
			if s.opts.PathColumn == "" && isMissing(f) {
				row.Reason += l.suggestColumn(row)
			}
			return nil, &row.RecordError
		}
		fileset.AddInputs(job, f)
		anySound = anySound || isSound(f)
	}

	own := newLayout(req, anySound)
	job.Schema = own.schema()
	for i, field := range l.rows.Schema() {
		if i == l.path {
			continue
		}
		stored := format.Field{Name: kinds.StoredName(field.Name), Type: field.Type}
		if job.Schema = append(job.Schema, stored); stored != field {
			req.Notice(fmt.Sprintf("the list's column %q is stored as %q", field.Name, stored.Name))
		}
	}
	job.Options = map[string]string{kinds.PathColumnOption: l.rows.Schema()[l.path].Name}
	if req.Base != nil {
		job.Options, job.Schema = req.Base.Options, inOrderOf(req.Base.Schema, job.Schema)
	}
	job.Tasks = l.tasks(own)
	return job, nil
}

// openLists opens the lists and counts them among the job's inputs.
func (s filesSource) openLists(ctx context.Context, req convert.Request, job *convert.Job) (*list, error) {
	if len(s.inputs) == 0 {
		return nil, errors.New("no sample list was given")
	}
	l := &list{finder: &finder{root: s.opts.Root, folders: map[string]map[string]string{}}, notice: req.Notice}
	dialect := delimited.Dialect(s.opts.Dialect)
	dialect.NoHeader = dialect.NoHeader || s.lacksHeader(ctx, req, l.finder)
	t, inputs, err := fileset.OpenTable(req, s.inputs, dialect, saveList)
	if err != nil {
		return nil, err
	}
	job.Inputs = inputs
	header := t.Header()
	if l.path, err = header.Find(cmp.Or(s.opts.PathColumn, header[0].Name)); err != nil {
		return nil, option.Errorf("%s: {PathColumn}: %w", s.inputs[0], err)
	}
	types := map[string]format.Type{}
	maps.Copy(types, s.opts.Types)
	if req.Base != nil {
		for _, field := range header {
			if i, err := req.Base.Schema.Find(kinds.StoredName(field.Name)); err == nil {
				types[field.Name] = req.Base.Schema[i].Type
			}
		}
	}
	types[header[l.path].Name] = format.String
	l.rows, err = t.Reader(ctx, delimited.Options{Types: types, Default: s.opts.DefaultType})
	return l, err
}

// inOrderOf returns base if schema has the same columns in any order, or else schema.
func inOrderOf(base, schema format.Schema) format.Schema {
	if len(base) != len(schema) || schema.Validate() != nil {
		return schema
	}
	for _, field := range schema {
		if i, err := base.Find(field.Name); err != nil || base[i].Type != field.Type {
			return schema
		}
	}
	return base
}

// file finds the file that a row of a list names.
func (l *list) file(row fileset.Row) fileset.File {
	paths := &row.Batch.Columns[l.path]
	name := paths.Text(row.Index)
	if name == "" {
		return fileset.File{Shown: fmt.Sprintf("column %q", paths.Name), Err: errors.New("the path is empty")}
	}
	m := l.finder.find(row.File, name)
	if m.Err == nil && m.subfolder != "" {
		l.notice(fmt.Sprintf("%s: its files are not beside it, but were found in %s", row.File, m.subfolder))
	}
	if m.Err == nil && m.extension != "" {
		l.notice(fmt.Sprintf("%s: added %s to the names that lack it", row.File, m.extension))
	}
	return m.File
}

// suggestColumn returns the end of a message that points to another column of row that names a file, or "".
func (l *list) suggestColumn(row fileset.Row) string {
	for i := range row.Batch.Columns {
		c := &row.Batch.Columns[i]
		if i != l.path && c.Type == format.String && !isMissing(l.finder.find(row.File, c.Text(row.Index)).File) {
			return option.Sprintf("; if the paths are not in the first column, pass {PathColumn %s}", c.Name)
		}
	}
	return ""
}

func (l *list) tasks(own layout) iter.Seq2[convert.Task, error] {
	return func(yield func(convert.Task, error) bool) {
		for row, err := range fileset.Rows(l.rows) {
			if err != nil {
				yield(convert.Task{}, err)
				return
			}
			if !yield(l.task(own, row), nil) {
				return
			}
		}
	}
}

// task returns the task that stores a row of a list, or rejects its line.
func (l *list) task(own layout, row fileset.Row) convert.Task {
	listFile := fileset.File{Shown: row.File}
	if row.Reason != "" {
		return listFile.Reject(row.Position, errors.New(row.Reason))
	}
	f := l.file(row)
	return listFile.Task(f.Size, func(out *convert.Output) error {
		err := own.add(out, f)
		if fault, ok := errors.AsType[*fileset.Fault](err); ok {
			return &fileset.Fault{Position: row.Position, Reason: f.Shown + ": " + fault.Reason}
		} else if err != nil {
			return err
		}
		for c := range row.Batch.Columns {
			if from := &row.Batch.Columns[c]; c != l.path {
				out.Rows.Column(kinds.StoredName(from.Name)).AppendRange(from, row.Index, row.Index+1)
			}
		}
		return nil
	})
}
