package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/delimited"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
)

// list reads one or more sample lists as one table.
type list struct {
	rows *delimited.Reader
	path int    // the index of the column of paths
	root string // as in Options
}

func (s filesSource) listJob(ctx context.Context, req convert.Request) (*convert.Job, error) {
	job := &convert.Job{Kind: kinds.Files}
	job.Settings = []any{s.opts.PathColumn, s.opts.Types, s.opts.DefaultType, s.opts.Dialect}
	l, err := s.openLists(ctx, req, job)
	if err != nil {
		return nil, err
	}
	anyWAV := false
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
			return nil, &row.RecordError
		}
		fileset.AddInputs(job, f)
		anyWAV = anyWAV || isWAV(f)
	}

	own := newLayout(req, anyWAV)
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
	t, inputs, err := fileset.OpenTable(req, s.inputs, delimited.Dialect(s.opts.Dialect))
	if err != nil {
		return nil, err
	}
	job.Inputs = inputs
	header := t.Header()
	l := &list{root: s.opts.Root}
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
	find := func(name string) fileset.File {
		if filepath.IsAbs(name) {
			return fileset.Stat(name, name)
		}
		// Joining would clean the path, which misreads ".." after a symbolic link.
		folder, _ := filepath.Split(row.File)
		if l.root != "" {
			folder = strings.TrimSuffix(l.root, "/") + "/"
		}
		return fileset.Stat(folder+name, name)
	}
	f := find(name)
	if tidy := strings.ReplaceAll(strings.TrimSpace(name), `\`, "/"); f.Err != nil && tidy != name {
		if other := find(tidy); other.Err == nil { // The list was typed by hand, or written on Windows.
			return other
		}
	}
	return f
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
