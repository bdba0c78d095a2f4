// Package csv converts delimited text: files separated by commas, semicolons,
// tabs or pipes, plain or compressed with gzip or zstd.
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
)

// New returns a source of the rows of the given files, in order. Their columns
// are matched by name. "-" is standard input.
func New(inputs []string, opts Options) convert.Source { return &source{inputs, opts} }

type source struct {
	paths []string
	opts  Options
}

func (s *source) Open(ctx context.Context, req convert.Request) (*convert.Job, error) {
	if err := s.opts.Validate(); err != nil {
		return nil, err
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
		Limit: s.opts.Limit, Hasty: !req.Restarted, Workers: req.Workers,
	}
	if req.Part.Count > 1 {
		opts.Share = req.Part.Share
	}
	if req.Base != nil {
		opts.Base = req.Base.Schema
	}
	c := new(conversion)
	if s.opts.Tokenizer != nil {
		if c.tokens, err = newTokens(s.opts, t.Header(), &opts); err != nil {
			return nil, err
		}
		job.Options = c.tokens.manifestOptions
	} else if req.Base != nil && req.Base.Options[tokenizeOption] != "" {
		return nil, errors.New("the dataset has tokens; append with the --tokenize, --tokenizer and --preset that made it")
	}
	if c.Reader, err = t.Reader(ctx, opts); err != nil {
		return nil, err
	}
	if job.Schema = c.Schema(); c.tokens != nil {
		if job.Schema, err = c.tokens.extend(job.Schema); err != nil {
			return nil, err
		}
	}
	span := convert.Span(c.Span())
	job.Tasks, job.Bytes, job.Span = c.tasks(), span.To-span.From, &span
	return job, nil
}

// conversion is one pass over the rows.
type conversion struct {
	*delimited.Reader
	tokens *tokens // or nil
}

func (c *conversion) tasks() iter.Seq2[convert.Task, error] {
	return func(yield func(convert.Task, error) bool) {
		for chunk, err := range c.Chunks() {
			if err != nil {
				// As a task, the failure waits its turn and may lie beyond the limit.
				yield(convert.Task{Run: func(context.Context, *convert.Output) error { return askRestart(err) }}, nil)
				return
			}
			run := func(_ context.Context, out *convert.Output) error { return askRestart(c.parse(chunk, out)) }
			if !yield(convert.Task{Bytes: chunk.Bytes, Run: run}, nil) {
				return
			}
		}
	}
}

func (c *conversion) parse(chunk *delimited.Chunk, out *convert.Output) error {
	if c.tokens == nil {
		return c.Parse(chunk, out.Rows, out)
	}
	return c.tokens.add(out.Rows, func() error { return c.Parse(chunk, out.Rows, out) })
}

func askRestart(err error) error {
	if surprise, ok := errors.AsType[*delimited.Surprise](err); ok {
		return &convert.RestartError{Reason: surprise.Reason}
	}
	return err
}
