package files

import (
	"context"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/delimited"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/convert/internal/samplelist"
	"github.com/sheaf/sheaf/internal/kinds"
)

// soundExtensions may be left out of a list, as LJSpeech leaves them out.
var soundExtensions = []string{".wav", ".flac", ".mp3", ".ogg", ".opus"}

func (s filesSource) listJob(ctx context.Context, req convert.Request) (*convert.Job, error) {
	o := s.opts
	list, err := samplelist.Open(ctx, req, s.inputs, samplelist.Options{
		PathColumn: o.PathColumn, Root: o.Root, Types: o.Types, DefaultType: o.DefaultType,
		Dialect: delimited.Dialect(o.Dialect), Extensions: soundExtensions, Own: kinds.FilesReserved,
	})
	if err != nil {
		return nil, err
	}
	job := &convert.Job{Kind: kinds.Files, Inputs: list.Inputs, Settings: []any{o.PathColumn, o.Types, o.DefaultType,
		o.Dialect}}
	anySound := false
	for f, err := range list.Files {
		if err != nil {
			return nil, err
		}
		fileset.AddInputs(job, f)
		anySound = anySound || isSound(f)
	}
	own := newLayout(req, anySound)
	job.Schema = append(own.schema(), list.Columns...)
	list.Describe(job)
	job.Tasks = list.Tasks(func(f fileset.File, _ int) convert.Task {
		return convert.Task{Bytes: f.Size, Run: func(_ context.Context,
			out *convert.Output) error {
			return own.add(out, f)
		}}
	})
	return job, nil
}
