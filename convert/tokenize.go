package convert

import (
	"context"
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

var tokenColumns = addedColumns{format.Schema{kinds.InputIDs, kinds.NumTokens}, "{Tokenize}"}

func (s *tokenizingSource) Open(ctx context.Context, req Request) (_ *Job, err error) {
	if s.Column == "" || s.Tokenizer == nil {
		return nil, option.Errorf("tokenizing needs both {Column|tokenize} and {Tokenizer}")
	}
	if req.Base, err = tokenColumns.without(req.Base); err != nil {
		return nil, err
	} else if req.Base != nil && s.DropText {
		req.Base.Schema = append(req.Base.Schema, format.Field{Name: s.Column, Type: format.String})
	}
	return openAndExtend(ctx, s.Source, req, s.extend)
}

// extend adds the token columns to the job's schema and to the rows of its tasks.
func (s *tokenizingSource) extend(job *Job) error {
	inner := job.Schema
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
	job.unidentified = s.TokenizerName == ""
	options := map[string]string{kinds.TokenizeOption: strings.ToLower(text.Name),
		kinds.TokenizerOption: s.TokenizerName}
	return tokenColumns.addTo(job, inner, options, func(rows *format.Batch, added []format.Column) {
		s.addTokens(rows, added, text)
	})
}

// addTokens fills the token columns of rows, whose text is at the given path.
func (s *tokenizingSource) addTokens(rows *format.Batch, added []format.Column, path format.Path) {
	text := path.In(rows)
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
