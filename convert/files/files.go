// Package files stores whole files, one a row, from folders or from sample
// lists such as those of speech corpora.
//
// The columns are name, size and data; then duration, in seconds, if any file
// is a WAV, FLAC, MP3 or Ogg file; then the other columns of the list, if
// there is one.
package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/sound"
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
	l := newLayout(req, slices.ContainsFunc(files, isSound))
	job := &convert.Job{Kind: kinds.Files, Schema: l.schema()}
	return fileset.Each(job, files, func(out *convert.Output, i int) error { return l.add(out, files[i]) }), nil
}

var (
	hasWAVName   = fileset.HasExtension(".wav", ".wave")
	hasMP3Name   = fileset.HasExtension(".mp3")
	hasSoundName = fileset.HasExtension(soundExtensions...)
)

// isSound reports whether f calls for a column of durations.
func isSound(f fileset.File) bool {
	if hasSoundName(f.Name) || hasWAVName(f.Name) {
		return true
	}
	switch head := f.Head(sound.HeadBytes); {
	case f.Err != nil || !sound.MayBe(head):
		return false
	case sound.IsWAV(head):
		return true
	}
	content, _ := f.Read(nil, fileLimit) // Its task reports the error.
	_, err := sound.Measure(content, false)
	return !errors.Is(err, sound.ErrUnknown)
}

// layout says which columns describe a file.
type layout struct{ duration bool }

func newLayout(req convert.Request, anySound bool) layout {
	if req.Base == nil {
		return layout{anySound}
	}
	l := layout{slices.Contains(req.Base.Schema, kinds.Duration)}
	if anySound && !l.duration {
		req.Notice("the sound files get no duration, because the dataset has no such column")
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
	if l.duration {
		if err := addDuration(out, &columns[3], f, all[len(columns[2].Data):]); err != nil {
			return err
		}
	}
	columns[0].AppendText(f.Name)
	format.Append(&columns[1], f.Size)
	columns[2].Data = all
	columns[2].EndRow()
	return nil
}

// addDuration appends the duration of f to column, or null if it has none that can be found.
// Only a damaged WAV file is rejected. Other files are stored whatever they hold.
func addDuration(out *convert.Output, column *format.Column, f fileset.File, content []byte) error {
	mustBeWAV := sound.IsWAV(content) || hasWAVName(f.Name) && !isOtherSound(content)
	d, err := sound.Measure(content, hasMP3Name(f.Name))
	if mustBeWAV && errors.Is(err, sound.ErrUnknown) && !sound.IsWAV(content) {
		_, err = sound.ParseWAV(content) // This says that it is no WAV file.
	}
	switch damage, damaged := errors.AsType[*sound.DamageError](err); {
	case damaged && mustBeWAV:
		return fileset.FaultAtByte(damage.Offset, damage.Reason)
	case damaged:
		out.Notice("damaged sound", fmt.Sprintf("%s: %v; it is stored with a null duration", f.Shown, err))
		out.Count("damaged sound files, stored without a duration", 1)
		column.AppendNull()
		return nil
	case err != nil:
		out.Notice("no duration", fmt.Sprintf("%s is %v, so its duration is null", f.Shown, err))
		out.Count("files without a duration", 1)
		column.AppendNull()
		return nil
	case d.Note != "":
		out.Notice(d.Note, f.Shown+" "+d.Note)
		out.Count("sound files with a doubtful length", 1)
	}
	format.Append(column, d.Seconds)
	return nil
}

// isOtherSound reports whether data is in a format that corpora are known to
// name .wav: NIST SPHERE, MP3, Ogg, FLAC, AIFF, WebM or MP4.
func isOtherSound(data []byte) bool {
	magics := []string{"NIST_1A", "ID3", "\xff\xfb", "\xff\xf3", "OggS", "fLaC", "FORM", "\x1a\x45\xdf\xa3"}
	for _, magic := range magics {
		if bytes.HasPrefix(data, []byte(magic)) {
			return true
		}
	}
	return len(data) >= 8 && string(data[4:8]) == "ftyp"
}
