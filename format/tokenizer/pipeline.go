package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format/internal/subword"
)

// part is a normalizer, a pre-tokenizer or a post-processor, as the file has it.
type part struct {
	Type                                   string
	Normalizers, Pretokenizers, Processors []*part

	Pattern                       struct{ String, Regex *string }
	Content, Prepend, Replacement string
	Behavior, Delimiter           string
	Invert                        bool
	Split                         *bool
	UseRegex                      *bool  `json:"use_regex"`
	AddPrefixSpace                *bool  `json:"add_prefix_space"`
	PrependScheme                 string `json:"prepend_scheme"`
	IndividualDigits              bool   `json:"individual_digits"`
	StripLeft                     bool   `json:"strip_left"`
	StripRight                    bool   `json:"strip_right"`
	CharMap                       []byte `json:"precompiled_charsmap"`

	Lowercase    bool
	CleanText    bool  `json:"clean_text"`
	Chinese      bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"`

	Cls, Sep      namedID
	Single        []struct{ SpecialToken, Sequence *struct{ ID string } }
	SpecialTokens map[string]struct{ IDs []int32 } `json:"special_tokens"`
}

// namedID is a token's text and id, as ["</s>", 2].
type namedID int32

func (n *namedID) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{new(string), (*int32)(n)})
}

// orTrue returns a setting that is true unless the file says otherwise.
func orTrue(setting *bool) bool { return setting == nil || *setting }

// lengths is how the file wants texts cut and padded.
type lengths struct {
	Truncation *struct {
		MaxLength int `json:"max_length"`
		Direction string
	}
	Padding *struct {
		Strategy  any // "BatchLongest", or {"Fixed": N}
		Direction string
		Multiple  int   `json:"pad_to_multiple_of"`
		ID        int32 `json:"pad_id"`
	}
}

// pipeline is a tokenizer.json. Added tokens are cut out of a text, and each stretch
// between them is normalized, cut into words, and given to the model a word at a time.
type pipeline struct {
	*model
	lengths
	added         map[string]int32
	start         stage
	before, after []int32 // the template
	encoders      sync.Pool
}

// stage takes a piece of a text, and passes pieces on to the next. first says that the
// piece starts where the original text does.
type stage func(e *encoder, text string, first bool)

// encoder is the memory for one text at a time.
type encoder struct {
	ids []int32
	subword.Splitter
	cache
	mapped []byte
}

func newPipeline(file []byte, noTemplate bool) (*pipeline, error) {
	loadUnicode()
	var spec struct {
		lengths
		Model         *modelSpec
		AddedTokens   []addedToken `json:"added_tokens"`
		Normalizer    *part
		PreTokenizer  *part `json:"pre_tokenizer"`
		PostProcessor *part `json:"post_processor"`
	}
	err := json.Unmarshal(file, &spec)
	if err == nil && spec.Model == nil {
		err = errors.New("it has no model")
	}
	if err != nil {
		return nil, fmt.Errorf("not a tokenizer.json: %w; give the file of that name from the model's folder", err)
	}
	p := &pipeline{lengths: spec.lengths, encoders: sync.Pool{New: func() any { return new(encoder) }}}
	if p.model, err = newModel(spec.Model); err != nil {
		return nil, err
	}
	words, errWords := p.preTokenize(spec.PreTokenizer)
	normalize, errNormalize := newNormalizer(spec.Normalizer)
	if err := cmp.Or(errWords, errNormalize, p.addTemplate(spec.PostProcessor), p.checkLengths()); err != nil {
		return nil, err
	}
	if p.start = p.cutAdded(spec.AddedTokens, normalize, words); noTemplate {
		p.before, p.after = nil, nil
	}
	return p, nil
}

// addTemplate adds the tokens that a post-processor puts around a single text.
func (p *pipeline) addTemplate(spec *part) error {
	if spec == nil {
		return nil
	}
	var before, after []int32
	switch spec.Type {
	case "ByteLevel":
	case "BertProcessing", "RobertaProcessing":
		before, after = []int32{int32(spec.Cls)}, []int32{int32(spec.Sep)}
	case "TemplateProcessing":
		texts, side := 0, &before
		for _, item := range spec.Single {
			if item.SpecialToken != nil {
				*side = append(*side, spec.SpecialTokens[item.SpecialToken.ID].IDs...)
			} else {
				texts, side = texts+1, &after
			}
		}
		if texts != 1 {
			return unsupported("a template that has the text %d times", texts)
		}
	case "Sequence":
		for _, inner := range spec.Processors {
			if err := p.addTemplate(inner); err != nil {
				return err
			}
		}
	default:
		return unsupported("the post-processor %q", spec.Type)
	}
	if len(before)+len(after) > 0 && len(p.before)+len(p.after) > 0 {
		return unsupported("a sequence of several templates")
	}
	p.before, p.after = append(p.before, before...), append(p.after, after...)
	return nil
}

// paddedLength returns the length to which a text of n ids is padded.
func (l *lengths) paddedLength(n int) int {
	if fixed, ok := l.Padding.Strategy.(map[string]any); ok {
		length, _ := fixed["Fixed"].(float64)
		n = int(length)
	}
	multiple := max(1, l.Padding.Multiple)
	return (n + multiple - 1) / multiple * multiple
}

func (p *pipeline) checkLengths() error {
	const longestPadding = 1 << 20
	if p.Truncation != nil && p.Truncation.MaxLength <= len(p.before)+len(p.after) {
		return unsupported("truncation to %d tokens", p.Truncation.MaxLength)
	} else if p.Padding != nil && uint(p.paddedLength(1)) > longestPadding {
		return unsupported("padding to %d tokens", p.paddedLength(1))
	}
	return nil
}

func (p *pipeline) notice() string {
	var does []string
	if p.Truncation != nil {
		does = append(does, fmt.Sprintf("cuts each text to %d tokens", p.Truncation.MaxLength))
	}
	if p.Padding != nil && p.paddedLength(1) > 1 {
		does = append(does, "pads short texts")
	}
	if does == nil {
		return ""
	}
	return "it " + strings.Join(does, " and ") +
		`; set its "truncation" and "padding" to null to keep the ids as they are`
}

// Encode appends the ids of text to dst.
func (p *pipeline) Encode(dst []int32, text string) []int32 {
	if !utf8.ValidString(text) {
		text = string([]rune(text))
	}
	e := p.encoders.Get().(*encoder)
	e.ids = append(dst, p.before...) //nolint:gocritic // It becomes dst again.
	first, start := len(dst), len(e.ids)
	p.start(e, text, true)
	dst, e.ids = e.ids, nil
	p.encoders.Put(e)

	if t := p.Truncation; t != nil {
		if extra := max(0, len(dst)-first+len(p.after)-t.MaxLength); t.Direction == "Left" {
			dst = slices.Delete(dst, start, start+extra)
		} else {
			dst = dst[:len(dst)-extra]
		}
	}
	if dst = append(dst, p.after...); p.Padding != nil {
		at, n := len(dst), len(dst)-first
		if p.Padding.Direction == "Left" {
			at = first
		}
		dst = slices.Insert(dst, at, slices.Repeat([]int32{p.Padding.ID}, max(0, p.paddedLength(n)-n))...)
	}
	return dst
}

// ID returns the id of a token.
func (p *pipeline) ID(token string) (int32, bool) {
	if id, ok := p.added[token]; ok {
		return id, true
	}
	id, ok := p.ids[token]
	return id, ok
}

// Len returns one more than the largest id.
func (p *pipeline) Len() (n int) {
	for _, ids := range []map[string]int32{p.ids, p.added} {
		for _, id := range ids {
			n = max(n, int(id)+1)
		}
	}
	return n
}
