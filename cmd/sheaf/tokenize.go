package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format/tokenizer"
)

// tokenizedSource defines the same flags as [tokenizeFlags]. It returns what makes a source
// and tokenizes it if they ask for that. The text is read even if it is not among the columns.
func tokenizedSource(flags *pflag.FlagSet, columns *[]string) func(func() convert.Source) (convert.Source, error) {
	load := tokenizeFlags(flags)
	return func(newSource func() convert.Source) (convert.Source, error) {
		opts, err := load()
		if opts.Tokenizer == nil {
			return newSource(), err
		}
		holdsText := func(name string) bool {
			return strings.HasPrefix(strings.ToLower(opts.Column)+".", strings.ToLower(name)+".")
		}
		if opts.DropText = len(*columns) > 0 && !slices.ContainsFunc(*columns, holdsText); opts.DropText {
			*columns = append(*columns, opts.Column)
		}
		return convert.Tokenize(newSource(), opts), nil
	}
}

// tokenizeFlags defines the flags of a converter that can tokenize. It returns what
// loads the tokenizer; the options' Tokenizer is nil if none was asked for.
func tokenizeFlags(flags *pflag.FlagSet) func() (convert.TokenizeOptions, error) {
	column := flags.String("tokenize", "", "add input_ids and num_tokens for the text of the column `NAME`")
	path := flags.String("tokenizer", "", "a tokenizer.json or a SentencePiece model, as a `FILE`")
	var opts tokenizer.Options
	flags.StringVar(&opts.EndToken, "end-token", "", "put `TOKEN`, such as '<|endoftext|>', after each text")
	flags.BoolVar(&opts.NoTemplate, "no-template", false,
		"leave out the tokens that a tokenizer.json puts around a text")
	choiceVar(flags, &opts.Preset, "preset", "", "a convention for the ids (default SentencePiece's own)", "iupac")
	heading(flags, "Tokens")

	return func() (none convert.TokenizeOptions, _ error) {
		if *path == "" && *column == "" && opts == (tokenizer.Options{}) {
			return none, nil
		} else if *path == "" || *column == "" {
			return none, usagef("tokenizing needs both --tokenize NAME and --tokenizer FILE")
		}
		data, err := os.ReadFile(*path)
		if err != nil {
			return none, fmt.Errorf("--tokenizer: %w", err)
		}
		model, err := tokenizer.Parse(data, opts)
		if err != nil {
			return none, fmt.Errorf("%s: %w", *path, err)
		}
		if text := model.Notice(); text != "" {
			notice("%s: %s", *path, text)
		}
		return convert.TokenizeOptions{Column: *column, Tokenizer: model, TokenizerName: model.Name()}, nil
	}
}
