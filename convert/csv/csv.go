// Package csv converts delimited text: files separated by commas, semicolons, tabs,
// pipes or spaces, plain or compressed with gzip, zstd, bzip2, xz or zip.
//
// Types are inferred from the first rows. If a later row does not fit, all rows
// are surveyed and the conversion starts over once, so the types never depend on
// where in the file a value stands.
package csv

import (
	"context"
	"errors"
	"iter"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/delimited"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
)

// New returns a source of the rows of the given files, in order. Their columns
// are matched by name. "-" is standard input.
func New(inputs []string, opts Options) convert.Source { return &csvSource{paths: inputs, opts: opts} }

type csvSource struct {
	paths []string
	opts  Options
	text  string // the column that is being tokenized, if any
}

func (s *csvSource) Open(ctx context.Context, req convert.Request) (*convert.Job, error) {
	if err := s.opts.Validate(); err != nil {
		return nil, err
	}
	if s.opts.Tokenizer != nil {
		return s.openTokenized(ctx, req)
	} else if s.text == "" && req.Base != nil && req.Base.Options[kinds.TokenizeOption] != "" {
		return nil, option.Errorf("the dataset has tokens; append " +
			"with the {Tokenize}, {Tokenizer} and {TokenizerName|preset} that made it")
	}
	job := &convert.Job{Kind: "csv", Settings: s.opts, Limit: s.opts.Limit}
	inputs := make([]delimited.Input, len(s.paths))
	for i, name := range s.paths {
		path, err := req.Local(name)
		if err != nil {
			return nil, err
		}
		if name == "-" {
			name = "standard input"
		}
		inputs[i] = delimited.Input{Name: name, Path: path}
		job.Inputs = append(job.Inputs, convert.Input{Path: path})
	}
	t, err := delimited.Open(inputs, delimited.Dialect(s.opts.Dialect), req.Notice)
	if err != nil {
		return nil, err
	}
	t.NoticeSeparators()

	opts := delimited.Options{
		Columns: s.opts.Columns, Types: s.opts.Types, Default: s.opts.DefaultType, Fill: s.opts.Fill,
		Limit: s.opts.Limit, FromSample: !req.Restarted, Workers: req.Workers,
	}
	if req.Part.Count > 1 {
		opts.Share = req.Part.Share
	}
	if req.Base != nil {
		opts.Base = req.Base.Schema
	}
	if s.text != "" {
		i, err := t.Header().Find(s.text)
		if err != nil {
			return nil, option.Errorf("{Tokenize}: %w", err)
		}
		opts.Types[t.Header()[i].Name] = format.String
	}
	rows, err := t.Reader(ctx, opts)
	if err != nil {
		return nil, err
	}
	span := convert.Span(rows.Span())
	job.Schema, job.Tasks, job.Bytes, job.Span = rows.Schema(), tasks(rows), span.To-span.From, &span
	return job, nil
}

// tasks yields a task for each chunk of the rows.
func tasks(rows *delimited.Reader) iter.Seq2[convert.Task, error] {
	return func(yield func(convert.Task, error) bool) {
		for chunk, err := range rows.Chunks() {
			if err != nil {
				// As a task, the failure waits its turn and may lie beyond the limit.
				yield(convert.Task{Run: func(context.Context, *convert.Output) error { return askRestart(err) }}, nil)
				return
			}
			run := func(_ context.Context, out *convert.Output) error {
				return askRestart(rows.Parse(chunk, out.Rows, out))
			}
			if !yield(convert.Task{Bytes: chunk.Bytes, Run: run}, nil) {
				return
			}
		}
	}
}

func askRestart(err error) error {
	if mismatch, ok := errors.AsType[*delimited.SchemaMismatchError](err); ok {
		return &convert.RestartError{Reason: mismatch.Reason}
	}
	return err
}
