package midi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// The tokens 0 to 9 are the digits. These are the others, and their number.
const (
	Newline    = 10
	Opening    = 11 // the twelve zeros
	Vocabulary = 12
)

// Lengths in tokens, each with its newline.
const (
	OpeningTokens = 2
	NoteTokens    = lineDigits + 1
)

// Encode appends the tokens of a piece to dst: its opening, then its notes.
func Encode(dst []int32, piece []Note) []int32 {
	dst = append(slices.Grow(dst, OpeningTokens+NoteTokens*len(piece)), Opening, Newline)
	for _, n := range piece {
		dst = dst[:len(dst)+NoteTokens]
		line, start, end := (*[NoteTokens]int32)(dst[len(dst)-NoteTokens:]), uint32(n.Start), uint32(n.End)
		*(*[2]int32)(line[0:]), *(*[2]int32)(line[2:]) = digitPairs[byte(n.Pitch)], digitPairs[byte(n.Velocity)]
		*(*[2]int32)(line[4:]), *(*[2]int32)(line[6:]) = digitPairs[byte(start/100)], digitPairs[start%100]
		*(*[2]int32)(line[8:]), *(*[2]int32)(line[10:]) = digitPairs[byte(end/100)], digitPairs[end%100]
		line[lineDigits] = Newline
	}
	return dst
}

// digitPairs holds the two tokens of each number to 99. Any byte is in its range.
var digitPairs = func() (pairs [256][2]int32) {
	for i := range int32(100) {
		pairs[i] = [2]int32{i / 10, i % 10}
	}
	return pairs
}()

// Decode returns the pieces that tokens spell. It leaves out an unfinished last
// line, as windows and generated music have.
func Decode(tokens []int32) ([][]Note, error) {
	text, err := DecodeText(tokens)
	if err != nil {
		return nil, err
	}
	if last := text[bytes.LastIndexByte(text, '\n')+1:]; len(last) < lineDigits {
		text = text[:len(text)-len(last)]
	}
	return ParseText(text)
}

// DecodeText returns the text that tokens spell, well formed or not.
func DecodeText(tokens []int32) ([]byte, error) {
	text := make([]byte, 0, len(tokens))
	for i, token := range tokens {
		switch {
		case token == Opening:
			text = append(text, openingLine[:lineDigits]...)
		case token == Newline:
			text = append(text, '\n')
		case token >= 0 && token <= 9:
			text = append(text, '0'+byte(token))
		default:
			return nil, fmt.Errorf("token %d is %d; tokens run from 0 to %d", i, token, Vocabulary-1)
		}
	}
	return text, nil
}

// DrawOptions shapes the distribution that [Draw] draws from.
type DrawOptions struct {
	// TopK keeps only the likeliest tokens; ties go to the lower token. The
	// default is 50, and 1 always gives the likeliest.
	TopK int
	// Temperature sharpens the distribution below 1, the default, and flattens it above.
	Temperature float64
}

// Draw picks the next token from a model's logits, of any number. Each of the
// top k has a probability in proportion to exp(logit / temperature), so a logit
// of −Inf rules its token out. Draw takes exactly one number from rng.
func Draw(rng *rand.Rand, logits []float32, opts DrawOptions) (int32, error) {
	k, temperature := cmp.Or(opts.TopK, 50), cmp.Or(opts.Temperature, 1)
	if k < 0 || !(temperature > 0) || math.IsInf(temperature, 1) {
		return 0, fmt.Errorf("top k is %d and temperature is %v; both must be positive and finite", k, temperature)
	}
	var tokens []int32
	for token, logit := range logits {
		if l := float64(logit); math.IsNaN(l) || math.IsInf(l, 1) {
			return 0, fmt.Errorf("the logit of token %d is %v", token, logit)
		} else if !math.IsInf(l, -1) {
			tokens = append(tokens, int32(token))
		}
	}
	if len(tokens) == 0 {
		return 0, errors.New("no token has a finite logit")
	}
	slices.SortStableFunc(tokens, func(a, b int32) int { return cmp.Compare(logits[b], logits[a]) })
	tokens = tokens[:min(k, len(tokens))]

	sums, total := make([]float64, len(tokens)), 0.0
	for i, token := range tokens {
		total += math.Exp((float64(logits[token]) - float64(logits[tokens[0]])) / temperature)
		sums[i] = total
	}
	i, _ := slices.BinarySearch(sums, rng.Float64()*total)
	return tokens[i], nil
}
