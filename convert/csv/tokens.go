package csv

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sheaf/sheaf/convert/internal/delimited"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
)

// Tokenizer turns text into ids. The models of package format/sentencepiece are one kind.
type Tokenizer interface {
	// Encode appends the ids of text to dst. It is called from several goroutines at once.
	Encode(dst []int32, text string) []int32
}

// tokenizeOption is the manifest's key for the name of the tokenized column.
const tokenizeOption = "tokenize"

var tokenColumns = format.Schema{kinds.InputIDs, kinds.NumTokens}

// tokens adds the token columns to the rows of a table.
type tokens struct {
	tokenizer       Tokenizer
	manifestOptions map[string]string
	name            string    // of the text column
	column          int       // its place among those that are read
	hidden          bool      // it is read last, and not kept
	spare           sync.Pool // of *format.Column, for hidden text
}

// newTokens changes read so that it yields the column to tokenize, as text.
func newTokens(opts Options, header format.Schema, read *delimited.Options) (*tokens, error) {
	i, err := header.Find(opts.Tokenize)
	if err != nil {
		return nil, fmt.Errorf("--tokenize: %w", err)
	}
	t := &tokens{tokenizer: opts.Tokenizer, name: header[i].Name}
	t.manifestOptions = map[string]string{tokenizeOption: strings.ToLower(t.name), kinds.TokenizerOption: opts.TokenizerName}
	t.spare.New = func() any { return new(format.Column) }
	isText := func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), t.name) }

	for name, given := range read.Types {
		if isText(name) && given != format.String {
			return nil, fmt.Errorf("--tokenize needs text, but --types makes column %q %s", t.name, given)
		}
	}
	read.Types = map[string]format.Type{t.name: format.String}
	maps.Copy(read.Types, opts.Types)
	if t.hidden = len(read.Columns) > 0 && !slices.ContainsFunc(read.Columns, isText); t.hidden {
		read.Columns = append(slices.Clone(read.Columns), t.name)
	}
	if read.Base != nil {
		kept := max(0, len(read.Base)-len(tokenColumns))
		if !read.Base[kept:].Equal(tokenColumns) {
			return nil, errors.New("the dataset has no tokens, and --append cannot add columns; leave out --tokenize, or convert all the inputs with --overwrite")
		}
		if read.Base = slices.Clone(read.Base[:kept]); t.hidden {
			read.Base = append(read.Base, header[i])
		}
	}
	return t, nil
}

// extend returns the schema of the dataset, given the one that is read.
func (t *tokens) extend(read format.Schema) (format.Schema, error) {
	var err error
	if t.column, err = read.Find(t.name); err != nil {
		return nil, err
	}
	if t.hidden {
		read = read[:t.column]
	}
	for _, f := range tokenColumns {
		if _, err := read.Find(f.Name); err == nil {
			return nil, fmt.Errorf("--tokenize adds a column %q, which the table has already; leave that out with --columns", f.Name)
		}
	}
	return slices.Concat(read, tokenColumns), nil
}

// add calls parse to fill the other columns of rows, then tokenizes the rows
// that it made, also if it failed after them.
func (t *tokens) add(rows *format.Batch, parse func() error) (err error) {
	text, added := &rows.Columns[t.column], rows.Columns[len(rows.Columns)-len(tokenColumns):]
	if t.hidden { // The text borrows the place of the ids.
		text = t.spare.Get().(*format.Column)
		defer t.spare.Put(text)
		text.Reset(format.Field{Type: format.String})
		added[0], *text = *text, added[0]
		err = parse()
		added[0], *text = *text, added[0]
	} else {
		err = parse()
	}
	// The tokenizer may keep the strings that it is given, so they are cut from a copy.
	all := string(text.Data)
	var ids []int32
	for i := range text.Len() {
		ids = t.tokenizer.Encode(ids[:0], all[text.Offsets[i]:text.Offsets[i+1]])
		format.AppendList(&added[0], ids)
		format.Append(&added[1], int32(len(ids)))
	}
	return err
}
