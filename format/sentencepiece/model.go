// Package sentencepiece tokenizes text with SentencePiece unigram and BPE models. It
// gives the same ids as sentencepiece 0.2.1, ties included.
package sentencepiece

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/internal/subword"
)

// ErrNotModel means that bytes are no SentencePiece model, or a damaged one.
var ErrNotModel = errors.New("not a SentencePiece model")

// Model is a tokenizer. It is safe for concurrent use.
type Model struct {
	normalizer
	pieces       subword.Trie
	ids          map[string]int32 // of all pieces, control ones too
	userDefined  []bool           // by id
	isBPE        bool
	size         int
	unknown      int32
	unknownScore float32
	byteIDs      []int32 // the piece of each byte, if unknown text falls back to bytes
	iupac        bool
	digest       [sha256.Size]byte // of the model file
}

// Parse reads the bytes of a .model file, of which it keeps no reference. The
// error wraps [ErrNotModel], or [format.ErrUnsupported] for a model of another
// type.
func Parse(model []byte) (*Model, error) {
	s, err := parseSpec(model)
	if err != nil {
		return nil, notModel(err)
	}
	hasUnused := slices.ContainsFunc(s.pieces, func(p piece) bool { return p.kind == unusedPiece })
	if s.modelType != unigram && (s.modelType != bpe || hasUnused) {
		name := map[uint64]string{bpe: "BPE with unused pieces", 3: "word", 4: "char"}[s.modelType]
		if name == "" {
			name = fmt.Sprint(s.modelType)
		}
		return nil, fmt.Errorf("SentencePiece models of type %s are %w; use a unigram or BPE model, or pass "+
			"your own tokenizer from Go",
			name, format.ErrUnsupported)
	}
	m, err := s.build()
	if err != nil {
		return nil, notModel(err)
	}
	m.digest = sha256.Sum256(model)
	return m, nil
}

func notModel(why error) error {
	return fmt.Errorf("%w: %w; give the .model file that SentencePiece's trainer wrote", ErrNotModel, why)
}

// Len returns the number of pieces, which is one more than the largest id.
func (m *Model) Len() int { return m.size }

// ID returns the id of a piece, such as "</s>".
func (m *Model) ID(piece string) (id int32, ok bool) {
	id, ok = m.ids[piece]
	return id, ok
}

// Preset returns a tokenizer that wraps m's pieces in a named convention.
//
// The empty name gives SentencePiece's own ids. "iupac" turns spaces into
// underscores, drops the first piece, and puts the rest between the ids 2 and 1.
func (m *Model) Preset(name string) (*Model, error) {
	if name != "" && name != "iupac" {
		return nil, fmt.Errorf("unknown preset %q; the only preset is iupac", name)
	}
	preset := *m
	preset.iupac = name == "iupac"
	return &preset, nil
}

// Name tells the model file and preset from all others. The sheaf command stores
// it as the name of a dataset's tokenizer, so a program that appends to such a
// dataset gives it as the TokenizerName of package convert/csv.
func (m *Model) Name() string {
	name := fmt.Sprintf("sentencepiece sha256:%x", m.digest)
	if m.iupac {
		name += " iupac"
	}
	return name
}

// Values of the enumerations in sentencepiece_model.proto.
const (
	unigram = 1
	bpe     = 2

	normalPiece  = 1
	unknownPiece = 2
	userPiece    = 4
	unusedPiece  = 5
	bytePiece    = 6
)

type piece struct {
	text  string
	score float32
	kind  uint64
}

// spec is the part of a ModelProto message that decides the ids.
type spec struct {
	normalizer
	pieces       []piece
	modelType    uint64
	byteFallback bool
}

func parseSpec(model []byte) (*spec, error) {
	s := &spec{modelType: unigram, normalizer: normalizer{dummy: true, squeeze: true, space: spaceSymbol}}
	var (
		charMap  []byte
		complete bool
	)
	for at := 0; at < len(model); {
		f, n := nextField(model[at:])
		ok := n > 0
		switch f.number {
		case 1:
			p := piece{kind: normalPiece}
			ok = eachField(f.bytes, p.set)
			s.pieces = append(s.pieces, p)
		case 2:
			ok = eachField(f.bytes, s.setTrainer)
		case 3:
			complete = true
			ok = eachField(f.bytes, func(f field) {
				if f.number == 2 {
					charMap = f.bytes
				}
				s.setNormalizer(f)
			})
		}
		if !ok {
			return nil, fmt.Errorf("the field at byte %d is malformed or cut short", at)
		}
		at += n
	}
	if !complete { // The trainer writes it last, so a file cut between two pieces ends up here.
		return nil, fmt.Errorf("it ends at byte %d without a normalizer", len(model))
	}
	var err error
	s.rules, err = subword.ParseCharMap(charMap)
	return s, err
}

func (p *piece) set(f field) {
	switch f.number {
	case 1:
		p.text = string(f.bytes)
	case 2:
		p.score = math.Float32frombits(uint32(f.value))
	case 3:
		p.kind = f.value
	}
}

func (s *spec) setTrainer(f field) {
	switch f.number {
	case 3:
		s.modelType = f.value
	case 24:
		s.suffix = f.value != 0
	case 35:
		s.byteFallback = f.value != 0
	}
}

func (s *spec) setNormalizer(f field) {
	switch {
	case f.number == 3:
		s.dummy = f.value != 0
	case f.number == 4:
		s.squeeze = f.value != 0
	case f.number == 5 && f.value == 0:
		s.space = " "
	}
}

func (s *spec) build() (*Model, error) {
	m := &Model{normalizer: s.normalizer, size: len(s.pieces), unknown: -1, isBPE: s.modelType == bpe}
	m.ids, m.userDefined = make(map[string]int32, m.size), make([]bool, m.size)
	lowest, highest := float32(math.MaxFloat32), float32(0)
	for id, p := range s.pieces {
		switch {
		case p.text == "" || len(p.text) > subword.MaxPieceBytes:
			return nil, fmt.Errorf("piece %d has %d bytes", id, len(p.text))
		case p.kind == normalPiece:
			lowest, highest = min(lowest, p.score), max(highest, p.score)
		case p.kind == unknownPiece:
			m.unknown = int32(id)
		}
	}
	if m.unknown < 0 {
		return nil, errors.New("it has no piece for unknown text")
	}
	m.unknownScore = lowest - 10

	var all, user []subword.Piece
	byteIDs := make(map[string]int32)
	for id, p := range s.pieces {
		m.ids[p.text], m.userDefined[id] = int32(id), p.kind == userPiece
		switch p.kind {
		case normalPiece:
			all = append(all, subword.Piece{Text: p.text, ID: int32(id), Score: float64(p.score)})
		case userPiece: // Scored to beat any run of ordinary pieces: −0.1, unless one of those is positive.
			e := subword.Piece{Text: p.text, ID: int32(id), Score: float64(float32(len(p.text))*highest) - 0.1}
			all, user = append(all, e), append(user, e)
		case bytePiece:
			byteIDs[p.text] = int32(id)
		}
	}
	m.pieces, m.verbatim = subword.NewTrie(all), subword.NewTrie(user)

	for b := 0; s.byteFallback && b < 256; b++ {
		id, ok := byteIDs[fmt.Sprintf("<0x%02X>", b)]
		if !ok {
			return nil, fmt.Errorf("it falls back to bytes but has no piece for byte %d", b)
		}
		m.byteIDs = append(m.byteIDs, id)
	}
	return m, nil
}

// field is one field of a protocol buffer: a number in value, or else bytes.
type field struct {
	number protowire.Number
	value  uint64
	bytes  []byte
}

// nextField returns the first field of a message and its size, or zeros if it is malformed.
func nextField(message []byte) (field, int) {
	number, wire, head := protowire.ConsumeTag(message)
	if head < 0 {
		return field{}, 0
	}
	f, body, n := field{number: number}, message[head:], -1
	switch wire {
	case protowire.VarintType:
		f.value, n = protowire.ConsumeVarint(body)
	case protowire.BytesType:
		f.bytes, n = protowire.ConsumeBytes(body)
	case protowire.Fixed64Type:
		f.value, n = protowire.ConsumeFixed64(body)
	case protowire.Fixed32Type:
		var v uint32
		v, n = protowire.ConsumeFixed32(body)
		f.value = uint64(v)
	}
	if n < 0 {
		return field{}, 0
	}
	return f, head + n
}

// eachField visits the fields of a message and reports whether all are well formed.
func eachField(message []byte, visit func(field)) bool {
	for len(message) > 0 {
		f, n := nextField(message)
		if n == 0 {
			return false
		}
		visit(f)
		message = message[n:]
	}
	return true
}
