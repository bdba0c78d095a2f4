package convert

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
)

// Tokenizer turns text into ids. Package format/tokenizer reads one from a file.
type Tokenizer interface {
	// Encode appends the ids of text to dst. It is called from several goroutines at once.
	Encode(dst []int32, text string) []int32
}

// TokenizeOptions configures [Tokenize].
type TokenizeOptions struct {
	// Column names the string column, or the path to one, to tokenize. A null counts as empty text.
	Column    string
	Tokenizer Tokenizer
	// TokenizerName tells this tokenizer from others. It is stored in the manifest,
	// so that an append cannot mix the ids of two. Without a name, an interrupted
	// conversion starts over, and one that overwrites is never found to be done.
	TokenizerName string
	// DropText leaves Column out of the dataset. It must be the source's last.
	DropText bool
}

// Tokenize returns a source with the rows of source and two more columns: the
// ids of each row's text in input_ids, and their number in num_tokens.
func Tokenize(source Source, opts TokenizeOptions) Source { return &tokenizingSource{source, opts} }

type tokenizingSource struct {
	Source
	TokenizeOptions
}

var tokenColumns = format.Schema{kinds.InputIDs, kinds.NumTokens}

func (s *tokenizingSource) Open(ctx context.Context, req Request) (_ *Job, err error) {
	if s.Column == "" || s.Tokenizer == nil {
		return nil, option.Errorf("tokenizing needs both {Column|tokenize} and {Tokenizer}")
	}
	if req.Base != nil {
		if req.Base, err = s.withoutTokens(*req.Base); err != nil {
			return nil, err
		}
	}
	job, err := s.Source.Open(ctx, req)
	if err != nil {
		return nil, err
	}
	if err := s.extend(job); err != nil {
		if job.Close != nil {
			_ = job.Close() // The first error is the one to mend.
		}
		return nil, err
	}
	return job, nil
}

// withoutTokens returns the dataset being appended to, as the inner source must match it.
func (s *tokenizingSource) withoutTokens(base format.Manifest) (*format.Manifest, error) {
	kept := max(0, len(base.Schema)-len(tokenColumns))
	if !base.Schema[kept:].Equal(tokenColumns) {
		return nil, option.Errorf("the dataset has no tokens, and {Append} cannot add columns; " +
			"leave out {Tokenize}, or convert all the inputs with {Overwrite}")
	}
	if base.Schema = slices.Clone(base.Schema[:kept]); s.DropText {
		base.Schema = append(base.Schema, format.Field{Name: s.Column, Type: format.String})
	}
	return &base, nil
}

// extend adds the token columns to the job's schema and to the rows of its tasks.
func (s *tokenizingSource) extend(job *Job) error {
	inner, tasks := job.Schema, job.Tasks
	text, err := inner.Lookup(s.Column)
	switch {
	case err != nil:
		return option.Errorf("{Column|tokenize}: %w", err)
	case text.Type != format.String:
		return option.Errorf("{Column|tokenize} needs text, but column %q is %s", text.Name, text.Type)
	case s.DropText && text.Field != inner[len(inner)-1]:
		return option.Errorf("column %q can be dropped only if it is the last; see {Columns}", text.Name)
	case s.DropText:
		job.Schema, job.Settings = inner[:text.Column], []any{job.Settings, "without the text"}
	}
	for _, f := range tokenColumns {
		if _, err := job.Schema.Find(f.Name); err == nil {
			return option.Errorf("{Tokenize} adds a column %q, which the table has already; "+
				"leave that out with {Columns}", f.Name)
		}
	}
	job.Schema, job.unidentified = slices.Concat(job.Schema, tokenColumns), s.TokenizerName == ""
	options := map[string]string{}
	maps.Copy(options, job.Options)
	options[kinds.TokenizeOption], options[kinds.TokenizerOption] = strings.ToLower(text.Name), s.TokenizerName
	job.Options = options
	job.Tasks = func(yield func(Task, error) bool) {
		for task, err := range tasks {
			run := task.Run
			task.Run = func(ctx context.Context, out *Output) error {
				out.Rows.Reset(inner)
				defer s.addTokens(out.Rows, text) // The rows before a failure may still count.
				return run(ctx, out)
			}
			if !yield(task, err) {
				return
			}
		}
	}
	return nil
}

// addTokens adds the token columns to rows, whose text is at the given path.
func (s *tokenizingSource) addTokens(rows *format.Batch, path format.Path) {
	for _, f := range tokenColumns {
		rows.AddColumn(f)
	}
	text, added := path.In(rows), rows.Columns[len(rows.Columns)-len(tokenColumns):]
	// The tokenizer may keep the strings that it is given, so they are cut from a copy.
	all := string(text.Data)
	var ids []int32
	for i := range text.Len() {
		ids = s.Tokenizer.Encode(ids[:0], all[text.Offsets[i]:text.Offsets[i+1]])
		format.AppendList(&added[0], ids)
		format.Append(&added[1], int32(len(ids)))
	}
	if s.DropText {
		rows.Columns = slices.Delete(rows.Columns, path.Column, path.Column+1)
	}
}
