package csv

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
)

// Tokenizer turns text into ids, as a [convert.Tokenizer] does.
type Tokenizer interface {
	// Encode appends the ids of text to dst. It is called from several goroutines at once.
	Encode(dst []int32, text string) []int32
}

// openTokenized opens the table under [convert.Tokenize]. The column to tokenize
// is read as text, whatever it looks like and even if it is not to be kept.
func (s *csvSource) openTokenized(ctx context.Context, req convert.Request) (*convert.Job, error) {
	plain, column := s.opts, s.opts.Tokenize
	plain.Tokenize, plain.Tokenizer, plain.Types = "", nil, map[string]format.Type{}
	isText := func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), column) }
	for name, given := range s.opts.Types {
		if isText(name) && given != format.String {
			return nil, option.Errorf("{Tokenize} needs text, but {Types} makes column %q %s", column, given)
		}
	}
	maps.Copy(plain.Types, s.opts.Types)
	drop := len(plain.Columns) > 0 && !slices.ContainsFunc(plain.Columns, isText)
	if drop {
		plain.Columns = append(slices.Clone(plain.Columns), column)
	}
	job, err := convert.Tokenize(&csvSource{s.paths, plain, column}, convert.TokenizeOptions{
		Column: column, Tokenizer: s.opts.Tokenizer, TokenizerName: s.opts.TokenizerName, DropText: drop,
	}).Open(ctx, req)
	if err == nil {
		job.Settings = s.opts
	}
	return job, err
}
