// Package raw stores files of any size as chunks of bytes, for models that read
// byte streams. Package blocks samples them.
//
// A row is one chunk: the file's name, the chunk's offset in it, and its data.
// The chunks of a file are consecutive, and all but the last have one size. An
// empty file is one empty chunk.
package raw

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
)

// Options configures a conversion. The zero value works.
type Options struct {
	// ChunkSize is the bytes in a row, from 1 to 64 MiB. Reading a block costs
	// every chunk that it touches. The default is 4 KiB, or the size in the
	// dataset being appended to.
	ChunkSize int64
}

// Validate reports what is wrong with the options, whatever the inputs hold. A
// conversion calls it.
func (o Options) Validate() error {
	if o.ChunkSize < 0 || o.ChunkSize > maxChunk {
		return fmt.Errorf("the chunk size is %d bytes; it must be from 1 byte to 64 MiB", o.ChunkSize)
	}
	return nil
}

const (
	defaultChunk = 4 << 10
	maxChunk     = 64 << 20
	taskChunks   = 256 // at most, and fewer if they would be more than taskBytes
	taskBytes    = 1 << 20
)

// New returns a source of the given files and of all files in the given
// folders. "-" is standard input.
func New(inputs []string, opts Options) convert.Source { return rawSource{inputs, opts} }

type rawSource struct {
	inputs []string
	opts   Options
}

func (s rawSource) Open(_ context.Context, req convert.Request) (*convert.Job, error) {
	chunk := cmp.Or(s.opts.ChunkSize, kinds.ChunkSize(req.Base), defaultChunk)
	if err := (Options{ChunkSize: chunk}).Validate(); err != nil {
		return nil, err
	}
	files, err := fileset.List(req, s.inputs, fileset.Filter{})
	if err != nil {
		return nil, err
	}
	job := &convert.Job{
		Kind: kinds.Raw, Schema: kinds.RawSchema,
		Options: map[string]string{kinds.ChunkSizeOption: strconv.FormatInt(chunk, 10)},
	}
	// A task is a range of chunks, so that workers and parts share even one file.
	step := chunk * max(1, min(taskChunks, taskBytes/chunk))
	return fileset.Cut(job, files, func(f fileset.File, yield func(convert.Task) bool) {
		for from := int64(0); from == 0 || from < f.Size; from += step {
			n := min(step, f.Size-from)
			if !yield(f.Task(n, func(out *convert.Output) error { return read(out.Rows, f, from, n, chunk) })) {
				return
			}
		}
	}), nil
}

// read adds the chunks in bytes [from, from+n) of f to rows.
func read(rows *format.Batch, f fileset.File, from, n, chunk int64) error {
	names, offsets, data := &rows.Columns[0], &rows.Columns[1], &rows.Columns[2]
	first := len(data.Data)
	all, err := f.ReadRange(data.Data, from, n)
	if err != nil {
		return err
	}
	for at := int64(0); at == 0 || at < n; at += chunk {
		names.AppendText(f.Name)
		format.Append(offsets, from+at)
		data.Data = all[:first+int(min(at+chunk, n))]
		data.EndRow()
	}
	return nil
}
