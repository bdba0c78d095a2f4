// Package files stores whole files, one a row, from folders or from sample
// lists such as those of speech corpora.
//
// The columns are name, size and data; then duration, in seconds, if any file
// is a WAV; then the other columns of the list, if there is one.
package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/wav"
	"github.com/sheaf/sheaf/internal/kinds"
)

// maxFileBytes leaves room in a row for the other columns.
const maxFileBytes = format.MaxRowBytes - 1<<20

// New returns a source of the given files, and of all files in the given
// folders, each folder in bytewise order of their names. With [Options.List] it
// is a source of the files that the given tables name.
func New(inputs []string, opts Options) convert.Source { return source{inputs, opts} }

type source struct {
	inputs []string
	opts   Options
}

func (s source) Open(ctx context.Context, req convert.Request) (*convert.Job, error) {
	if err := s.opts.Validate(); err != nil {
		return nil, err
	}
	if s.opts.List {
		return s.listJob(ctx, req)
	}
	files, err := fileset.List(req, s.inputs, nil, "files")
	if err != nil {
		return nil, err
	}
	l := newLayout(req, slices.ContainsFunc(files, isWAV))
	return fileset.NewJob(convert.Job{Kind: kinds.Files, Schema: l.schema()}, files, func(f fileset.File) iter.Seq[convert.Task] {
		return fileset.One(convert.Task{Bytes: f.Size, Run: func(_ context.Context, out *convert.Output) error {
			fault, err := l.add(out, f)
			if fault != nil {
				return out.Reject(f.Shown, fault.offset, fault.reason)
			}
			return err
		}})
	}), nil
}

func hasWAVName(f fileset.File) bool {
	ext := strings.ToLower(path.Ext(f.Name))
	return ext == ".wav" || ext == ".wave"
}

func isWAV(f fileset.File) bool { return hasWAVName(f) || wav.IsFile(f.Head(12)) }

// layout says which columns describe a file.
type layout struct{ duration bool }

func newLayout(req convert.Request, anyWAV bool) layout {
	if req.Base == nil {
		return layout{anyWAV}
	}
	l := layout{slices.Contains(req.Base.Schema, kinds.Duration)}
	if anyWAV && !l.duration {
		req.Notice("the WAV files get no duration, because the dataset has no such column")
	}
	return l
}

func (l layout) schema() format.Schema {
	if l.duration {
		return append(slices.Clone(kinds.FilesSchema), kinds.Duration)
	}
	return slices.Clone(kinds.FilesSchema)
}

// fault is what is wrong with a file, and at which byte.
type fault struct {
	offset int64
	reason string
}

// add appends f to the columns of l.schema. If it gives a fault or an error, it has added nothing.
func (l layout) add(out *convert.Output, f fileset.File) (*fault, error) {
	if f.Err != nil {
		return &fault{0, f.Err.Error()}, nil
	}
	if f.Size > maxFileBytes {
		return &fault{0, fmt.Sprintf("it has %d bytes and a row holds just under 1 GiB; store it with 'sheaf convert raw'", f.Size)}, nil
	}
	columns := out.Rows.Columns
	all, err := f.Append(columns[2].Data, 0, f.Size)
	if err != nil {
		return nil, err
	}
	switch content := all[len(columns[2].Data):]; {
	case !l.duration:
	case wav.IsFile(content) || hasWAVName(f) && !isOtherSound(content):
		header, err := wav.ParseHeader(content)
		if damage := new(wav.FileError); errors.As(err, &damage) {
			return &fault{int64(damage.Offset), fmt.Sprintf("%s (byte %d)", damage.Reason, damage.Offset)}, nil
		}
		format.Append(&columns[3], header.Seconds())
	default:
		out.Notice("no duration", f.Shown+" is not a WAV file, so its duration is null")
		out.Count("files without a duration", 1)
		columns[3].AppendNull()
	}
	columns[0].AppendText(f.Name)
	format.Append(&columns[1], f.Size)
	columns[2].Data = all
	columns[2].EndRow()
	return nil, nil
}

// isOtherSound reports whether data is in a format that corpora are known to
// name .wav: NIST SPHERE, MP3, Ogg, FLAC, AIFF, WebM or MP4.
func isOtherSound(data []byte) bool {
	for _, magic := range []string{"NIST_1A", "ID3", "\xff\xfb", "\xff\xf3", "OggS", "fLaC", "FORM", "\x1a\x45\xdf\xa3"} {
		if bytes.HasPrefix(data, []byte(magic)) {
			return true
		}
	}
	return len(data) >= 8 && string(data[4:8]) == "ftyp"
}
