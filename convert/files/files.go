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
	"slices"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/wav"
	"github.com/sheaf/sheaf/internal/kinds"
)

// fileLimit leaves room in a row for the other columns.
var fileLimit = fileset.Limit{
	Bytes: format.MaxRowBytes - 1<<20, Why: "a row holds just under 1 GiB; store it with 'sheaf convert raw'",
}

// New returns a source of the given files, and of all files in the given
// folders, each folder in bytewise order of their names. With [Options.List] it
// is a source of the files that the given tables name.
func New(inputs []string, opts Options) convert.Source { return filesSource{inputs, opts} }

type filesSource struct {
	inputs []string
	opts   Options
}

func (s filesSource) Open(ctx context.Context, req convert.Request) (*convert.Job, error) {
	if err := s.opts.Validate(); err != nil {
		return nil, err
	}
	if s.opts.List {
		return s.listJob(ctx, req)
	}
	files, err := fileset.List(req, s.inputs, fileset.Filter{})
	if err != nil {
		return nil, err
	}
	l := newLayout(req, slices.ContainsFunc(files, isWAV))
	job := &convert.Job{Kind: kinds.Files, Schema: l.schema()}
	return fileset.Each(job, files, func(out *convert.Output, i int) error { return l.add(out, files[i]) }), nil
}

var hasWAVName = fileset.HasExtension(".wav", ".wave")

func isWAV(f fileset.File) bool { return hasWAVName(f.Name) || f.Err == nil && wav.IsFile(f.Head(12)) }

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

// add appends f to the columns of l.schema. If it fails, it has added nothing.
func (l layout) add(out *convert.Output, f fileset.File) error {
	columns := out.Rows.Columns
	all, err := f.Read(columns[2].Data, fileLimit)
	if err != nil {
		return err
	}
	switch content := all[len(columns[2].Data):]; {
	case !l.duration:
	case wav.IsFile(content) || hasWAVName(f.Name) && !isOtherSound(content):
		header, err := wav.ParseHeader(content)
		if damage, ok := errors.AsType[*wav.FileError](err); ok {
			return fileset.FaultAtByte(damage.Offset, damage.Reason)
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
	return nil
}

// isOtherSound reports whether data is in a format that corpora are known to
// name .wav: NIST SPHERE, MP3, Ogg, FLAC, AIFF, WebM or MP4.
func isOtherSound(data []byte) bool {
	for _, magic := range []string{"NIST_1A", "ID3", "\xff\xfb", "\xff\xf3", "OggS", "fLaC", "FORM",
		"\x1a\x45\xdf\xa3"} {
		if bytes.HasPrefix(data, []byte(magic)) {
			return true
		}
	}
	return len(data) >= 8 && string(data[4:8]) == "ftyp"
}
