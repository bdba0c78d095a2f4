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
)

// list is the open sample lists.
type list struct {
	rows *delimited.Reader
	path int // the column of paths
	root string
}

func (s source) listJob(ctx context.Context, req convert.Request) (*convert.Job, error) {
	job := &convert.Job{Kind: kinds.Files, Settings: []any{s.opts.PathColumn, s.opts.Types, s.opts.DefaultType, s.opts.Dialect}}
	l, err := s.openLists(ctx, req, job)
	if err != nil {
		return nil, err
	}
	anyWAV := false
	for rows, err := range l.rows.All() {
		if err != nil {
			return nil, err
		}
		for i := range rows.Batch.Len() {
			f := l.file(rows.File, rows.Batch, i)
			if f.Err != nil && !req.SkipErrors { // Better now than hours into the conversion.
				return nil, &convert.RecordError{File: rows.File, Position: rows.Lines[i], Reason: f.Shown + ": " + f.Err.Error()}
			}
			f.AddTo(job)
			anyWAV = anyWAV || isWAV(f)
		}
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
func (s source) openLists(ctx context.Context, req convert.Request, job *convert.Job) (*list, error) {
	if len(s.inputs) == 0 {
		return nil, errors.New("no sample list was given")
	}
	var inputs []delimited.Input
	for _, name := range s.inputs {
		local, err := req.Local(name)
		if err != nil {
			return nil, err
		}
		inputs, job.Inputs = append(inputs, delimited.Input{Name: name, Path: local}), append(job.Inputs, convert.Input{Path: local})
	}
	t, err := delimited.Open(inputs, delimited.Dialect(s.opts.Dialect), req.Notice)
	if err != nil {
		return nil, err
	}
	header := t.Header()
	l := &list{root: s.opts.Root}
	if l.path, err = header.Find(cmp.Or(s.opts.PathColumn, header[0].Name)); err != nil {
		return nil, fmt.Errorf("%s: --path-column: %w", s.inputs[0], err)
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

// file finds the file that row i of a list names.
func (l *list) file(listName string, rows *format.Batch, i int) fileset.File {
	name := rows.Columns[l.path].Text(i)
	if name == "" {
		return fileset.File{Shown: fmt.Sprintf("column %q", rows.Columns[l.path].Name), Err: errors.New("the path is empty")}
	}
	find := func(name string) fileset.File {
		if filepath.IsAbs(name) {
			return fileset.Stat(name, name)
		}
		// Joining would clean the path, which misreads ".." after a symbolic link.
		folder, _ := filepath.Split(listName)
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
		for rows, err := range l.rows.All() {
			if err != nil {
				yield(convert.Task{}, err)
				return
			}
			batch, bad := rows.Batch.Clone(), rows.Bad
			for i := 0; i < batch.Len() || len(bad) > 0; {
				var task convert.Task
				if len(bad) > 0 && (i == batch.Len() || bad[0].Line < rows.Lines[i]) {
					task, bad = fileset.File{Shown: rows.File}.Reject(bad[0].Line, errors.New(bad[0].Reason)), bad[1:]
				} else {
					task = l.task(own, rows.File, rows.Lines[i], batch, i)
					i++
				}
				if !yield(task, nil) {
					return
				}
			}
		}
	}
}

// task returns the task for row i of rows, which is at the given line of a list.
func (l *list) task(own layout, listName string, line int64, rows *format.Batch, i int) convert.Task {
	f := l.file(listName, rows, i)
	return convert.Task{Bytes: f.Size, Run: func(_ context.Context, out *convert.Output) error {
		fault, err := own.add(out, f)
		if fault != nil {
			return out.Reject(listName, line, f.Shown+": "+fault.reason)
		} else if err != nil {
			return err
		}
		for c := range rows.Columns {
			if from := &rows.Columns[c]; c != l.path {
				out.Rows.Column(kinds.StoredName(from.Name)).AppendRange(from, i, i+1)
			}
		}
		return nil
	}}
}
