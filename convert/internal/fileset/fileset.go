// Package fileset lists and reads the inputs of converters that work file by file.
package fileset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/convert"
)

// File is one input.
type File struct {
	Entry
	Shown string // what messages call it
	Err   error  // why it cannot be converted, without its path
}

// List returns the files that [Files] finds, and tells the user of those
// left out. keep and kept are as there. An input may also be "-" or a pipe.
func List(req convert.Request, inputs []string, keep func(name string) bool, kept string) ([]File, error) {
	listing, err := Files(inputs, Options{Keep: keep, Exclude: req.Location})
	if err != nil {
		return nil, err
	}
	for _, text := range listing.Notices(kept) {
		req.Notice(text)
	}
	if len(listing.Files) == 0 {
		return nil, fmt.Errorf("found no %s in %s", kept, strings.Join(inputs, ", "))
	}
	files := make([]File, len(listing.Files))
	for i, f := range listing.Files {
		if f.Stream {
			local, err := req.Local(f.Path)
			if err != nil {
				return nil, err
			}
			files[i] = Stat(local, f.Name)
			files[i].Shown = f.Name
			continue
		}
		files[i] = Stat(f.Path, f.Name)
	}
	return files, nil
}

// Stat describes the file at path, which rows will call name.
func Stat(path, name string) File {
	f := File{Entry: Entry{Path: path, Name: name}, Shown: path}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		f.Err = errors.New("no such file")
	case err != nil:
		f.Err = WithoutPath(err)
	case !info.Mode().IsRegular():
		f.Err = errors.New("not a regular file")
	case !utf8.ValidString(name):
		f.Err = errors.New("its name is not UTF-8; rename it")
	default:
		f.Size, f.Err = info.Size(), readable(path)
	}
	return f
}

func readable(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return WithoutPath(err)
	}
	return f.Close()
}

// AddTo counts f among the inputs of a job.
func (f File) AddTo(job *convert.Job) {
	if f.Err == nil {
		job.Inputs = append(job.Inputs, convert.Input{Path: f.Path, Name: f.Name})
		job.Bytes += f.Size
	}
}

// Append appends the n bytes from offset to dst.
func (f File) Append(dst []byte, offset, n int64) ([]byte, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return dst, err
	}
	defer file.Close()

	// Asking for one byte more shows a file that has grown past its listed size.
	grown := slices.Grow(dst, int(n)+1)
	got, err := file.ReadAt(grown[len(dst):len(dst)+int(n)+1], offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return dst, err
	}
	if int64(got) != min(n+1, f.Size-offset) {
		return dst, fmt.Errorf("%s changed size while it was being converted; convert it when nothing writes to it", f.Shown)
	}
	return grown[:len(dst)+int(n)], nil
}

// Head returns the first n bytes of f, or as many as can be read.
func (f File) Head(n int64) []byte {
	if f.Err != nil {
		return nil
	}
	head, _ := f.Append(nil, 0, min(n, f.Size)) // Reading the whole file reports the error.
	return head
}

// Reject returns a task that only rejects f.
func (f File) Reject(position int64, why error) convert.Task {
	return convert.Task{Run: func(_ context.Context, out *convert.Output) error {
		return out.Reject(f.Shown, position, why.Error())
	}}
}

// NewJob returns job with the files as its inputs, and for each in turn the
// tasks that tasksOf yields. A file that has an Err is rejected instead.
func NewJob(job convert.Job, files []File, tasksOf func(File) iter.Seq[convert.Task]) *convert.Job {
	for _, f := range files {
		f.AddTo(&job)
	}
	job.Tasks = func(yield func(convert.Task, error) bool) {
		for _, f := range files {
			tasks := One(f.Reject(0, f.Err))
			if f.Err == nil {
				tasks = tasksOf(f)
			}
			for task := range tasks {
				if !yield(task, nil) {
					return
				}
			}
		}
	}
	return &job
}

// One returns a sequence of one task.
func One(task convert.Task) iter.Seq[convert.Task] {
	return func(yield func(convert.Task) bool) { yield(task) }
}
