// Package tokenizer turns text into ids with a tokenizer.json or a SentencePiece model.
//
// For a tokenizer.json the ids are those of Hugging Face's library tokenizers, 0.23. It
// reads BPE, WordPiece and Unigram models with the usual normalizers, pre-tokenizers,
// added tokens and templates, and refuses any other part by name.
package tokenizer

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"strconv"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/sentencepiece"
	"github.com/sheaf/sheaf/internal/option"
)

// Options configures [Parse]. The zero value gives the ids that the file's own library does by default.
type Options struct {
	// EndToken is a token, or its id, to put after each text that does not end with it.
	EndToken string
	// NoTemplate leaves out the tokens that a tokenizer.json puts around a text, as
	// add_special_tokens=False does.
	NoTemplate bool
	// Preset is as for [sentencepiece.Model.Preset].
	Preset string
}

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	model interface {
		Encode(dst []int32, text string) []int32
		ID(token string) (int32, bool)
		Len() int
	}
	end          int32 // or -1
	name, notice string
}

// Parse reads the bytes of a tokenizer.json, plain or in gzip, or of a SentencePiece .model.
// The error wraps [format.ErrUnsupported] for a part that would not give the right ids.
func Parse(file []byte, opts Options) (t *Tokenizer, err error) {
	if z, notGzip := gzip.NewReader(bytes.NewReader(file)); notGzip == nil {
		const largest = 256 << 20
		if file, err = io.ReadAll(io.LimitReader(z, largest)); err != nil {
			return nil, fmt.Errorf("%w; copy or download it again", err)
		}
	}
	if text := bytes.TrimLeft(file, "\ufeff \t\r\n"); bytes.HasPrefix(text, []byte("{")) {
		t, err = parseJSON(text, opts)
	} else {
		t, err = parseSentencePiece(file, opts)
	}
	if err != nil {
		return nil, err
	}
	if t.end = -1; opts.EndToken == "" {
		return t, nil
	}
	id, ok := t.model.ID(opts.EndToken)
	if n, err := strconv.ParseUint(opts.EndToken, 10, 31); err == nil {
		id, ok = int32(n), int(n) < t.model.Len()
	}
	if !ok {
		return nil, option.Errorf("{EndToken}: the tokenizer has no token %q; spell it as the file does, or "+
			"give its id", opts.EndToken)
	}
	t.end, t.name = id, fmt.Sprint(t.name, " end ", id)
	return t, nil
}

func parseSentencePiece(file []byte, opts Options) (*Tokenizer, error) {
	model, err := sentencepiece.Parse(file)
	if err == nil {
		model, err = model.Preset(opts.Preset)
	}
	if err != nil {
		return nil, err
	}
	return &Tokenizer{model: model, name: model.Name()}, nil
}

func parseJSON(file []byte, opts Options) (*Tokenizer, error) {
	if opts.Preset != "" {
		return nil, option.Errorf("{Preset} is for SentencePiece models, and this is JSON")
	}
	p, err := newPipeline(file, opts.NoTemplate)
	if err != nil {
		return nil, err
	}
	t := &Tokenizer{model: p, name: fmt.Sprintf("tokenizer.json sha256:%x", sha256.Sum256(file)), notice: p.notice()}
	if opts.NoTemplate {
		t.name += " no template"
	}
	return t, nil
}

// Encode appends the ids of text to dst. Bytes that are not UTF-8 count as U+FFFD.
func (t *Tokenizer) Encode(dst []int32, text string) []int32 {
	first := len(dst)
	if dst = t.model.Encode(dst, text); t.end >= 0 && (len(dst) == first || dst[len(dst)-1] != t.end) {
		dst = append(dst, t.end)
	}
	return dst
}

// Name tells the file and the options from all others. It is the TokenizerName of package convert.
func (t *Tokenizer) Name() string { return t.name }

// Notice returns what a user might not expect of the file, such as that it cuts long texts, or "".
func (t *Tokenizer) Notice() string { return t.notice }

func unsupported(what string, args ...any) error {
	return fmt.Errorf("%s is %w; tokenize with the library tokenizers, and store the ids as input_ids",
		fmt.Sprintf(what, args...), format.ErrUnsupported)
}
