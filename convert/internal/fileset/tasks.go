package fileset

import (
	"context"
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/convert"
)

// Fault is an error in a file's content. It rejects that file, where any other
// error ends the conversion even if bad inputs are skipped.
type Fault struct {
	Position int64 // as in [convert.RecordError]
	Reason   string
}

func (f *Fault) Error() string { return f.Reason }

// FaultAtByte returns the fault for damage in a binary file.
func FaultAtByte(offset int, reason string) error {
	return &Fault{int64(offset), fmt.Sprintf("%s (byte %d)", reason, offset)}
}

// Task returns a task that covers so many bytes of f. If run returns a [*Fault],
// it must have left no half-made row.
func (f File) Task(bytes int64, run func(*convert.Output) error) convert.Task {
	return f.Rejecting(convert.Task{Bytes: bytes, Run: func(_ context.Context,
		out *convert.Output) error {
		return run(out)
	}})
}

// Rejecting returns a task that rejects f where the given one returns a [*Fault].
func (f File) Rejecting(task convert.Task) convert.Task {
	run := task.Run
	task.Run = func(ctx context.Context, out *convert.Output) error {
		err := run(ctx, out)
		if fault, ok := errors.AsType[*Fault](err); ok {
			return out.Reject(f.Shown, fault.Position, fault.Reason)
		}
		return err
	}
	return task
}

// Reject returns a task that only rejects f.
func (f File) Reject(position int64, why error) convert.Task {
	return f.Task(0, func(*convert.Output) error { return &Fault{position, why.Error()} })
}

// Each makes the files the inputs of a job, with one task for each. A task calls
// run with its file's index, also if the file has an Err.
func Each(job *convert.Job, files []File, run func(out *convert.Output, i int) error) *convert.Job {
	AddInputs(job, files...)
	job.Tasks = func(yield func(convert.Task, error) bool) {
		for i, f := range files {
			if !yield(f.Task(f.Size, func(out *convert.Output) error { return run(out, i) }), nil) {
				return
			}
		}
	}
	return job
}

// Cut is like [Each], but cut divides each file into tasks, so that workers and
// parts can share a large one. A file that has an Err is rejected instead.
func Cut(job *convert.Job, files []File, cut func(f File, yield func(convert.Task) bool)) *convert.Job {
	AddInputs(job, files...)
	job.Tasks = func(yield func(convert.Task, error) bool) {
		more := true
		next := func(task convert.Task) bool { more = yield(task, nil); return more }
		for i := 0; more && i < len(files); i++ {
			if f := files[i]; f.Err != nil {
				next(f.Reject(0, f.Err))
			} else {
				cut(f, next)
			}
		}
	}
	return job
}

// AddInputs counts the files among the inputs of a job, except those that have an Err.
func AddInputs(job *convert.Job, files ...File) {
	for _, f := range files {
		if f.Err == nil {
			job.Inputs = append(job.Inputs, convert.Input{Path: f.Path, Name: f.Name})
			job.Bytes += f.Size
		}
	}
}
