package convert

import (
	"context"
	"maps"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
)

// addedColumns are the columns that a step puts after those of any source.
type addedColumns struct {
	fields  format.Schema
	mention string // of the option that asks for the step
}

// without returns the dataset being appended to, if any, as the inner source must match it.
func (a addedColumns) without(base *format.Manifest) (*format.Manifest, error) {
	if base == nil {
		return nil, nil
	}
	inner, kept := *base, max(0, len(base.Schema)-len(a.fields))
	if !base.Schema[kept:].Equal(a.fields) {
		return nil, option.Errorf("the dataset has no %s, and {Append} cannot add columns; "+
			"leave out "+a.mention+", or convert all the inputs with {Overwrite}", a.fields[0].Name)
	}
	inner.Schema = slices.Clone(base.Schema[:kept])
	return &inner, nil
}

// openAndExtend opens a source and lets extend change its job.
func openAndExtend(ctx context.Context, source Source, req Request, extend func(*Job) error) (*Job, error) {
	job, err := source.Open(ctx, req)
	if err != nil {
		return nil, err
	}
	if err := extend(job); err != nil {
		if job.Close != nil {
			_ = job.Close() // The first error is the one to mend.
		}
		return nil, err
	}
	return job, nil
}

// addTo adds the columns and options to a job whose tasks make rows of the inner schema.
// After each task, fill gets its rows, which end in the added columns, and those columns.
func (a addedColumns) addTo(
	job *Job, inner format.Schema, options map[string]string, fill func(rows *format.Batch, added []format.Column),
) error {
	for _, f := range a.fields {
		if _, err := job.Schema.Find(f.Name); err == nil {
			return option.Errorf(a.mention+" adds a column %q, which the table has already; "+
				"leave that out with {Columns}", f.Name)
		}
	}
	all, tasks := map[string]string{}, job.Tasks
	maps.Copy(all, job.Options)
	maps.Copy(all, options)
	job.Schema, job.Options = slices.Concat(job.Schema, a.fields), all
	job.Tasks = func(yield func(Task, error) bool) {
		for task, err := range tasks {
			run := task.Run
			task.Run = func(ctx context.Context, out *Output) error {
				out.Rows.Reset(inner)
				err := run(ctx, out)
				if err != nil { // The rows before a failure may still count.
					dropHalfRow(out.Rows)
				}
				for _, f := range a.fields {
					out.Rows.AddColumn(f)
				}
				fill(out.Rows, out.Rows.Columns[len(inner):])
				return err
			}
			if !yield(task, err) {
				return
			}
		}
	}
	return nil
}
