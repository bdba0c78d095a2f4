package sentencepiece

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"
)

// spaceSymbol stands for a space inside pieces.
const spaceSymbol = "▁"

// normalizer rewrites text into the form in which pieces are written.
type normalizer struct {
	rules    charMap
	verbatim trie   // user-defined pieces, which no rule touches
	space    string // what a space becomes
	squeeze  bool   // drop spaces at both ends and after another space
	dummy    bool   // add a space, so that the first word looks like the others
	suffix   bool   // add that space at the end instead of the start
}

// normalize returns the normal form of text, in the memory of buf.
func (z *normalizer) normalize(buf []byte, text string) []byte {
	buf = buf[:0]
	for z.squeeze && text != "" {
		out, n := z.next(text)
		if out != " " {
			break
		}
		text = text[n:]
	}
	if text == "" {
		return buf
	}
	if z.dummy && !z.suffix {
		buf = append(buf, z.space...)
	}
	for afterSpace := true; text != ""; {
		out, n := z.next(text)
		text = text[n:]
		if z.squeeze && afterSpace {
			out = strings.TrimLeft(out, " ")
		}
		for i := range len(out) {
			if afterSpace = out[i] == ' '; afterSpace {
				buf = append(buf, z.space...)
			} else {
				buf = append(buf, out[i])
			}
		}
	}
	for z.squeeze && bytes.HasSuffix(buf, []byte(z.space)) {
		buf = buf[:len(buf)-len(z.space)]
	}
	if z.dummy && z.suffix {
		buf = append(buf, z.space...)
	}
	return buf
}

// next returns what the first n bytes of text become.
func (z *normalizer) next(text string) (out string, n int) {
	if n = z.verbatim.longest(text); n > 0 {
		return text[:n], n
	}
	if out, n = z.rules.longest(text); n > 0 {
		return out, n
	}
	r, n := utf8.DecodeRuneInString(text)
	if r == utf8.RuneError {
		return string(utf8.RuneError), n
	}
	return text[:n], n
}

// charMap is a model's precompiled rewriting rules: a double-array trie in the
// layout of Darts-clone, whose leaves point at NUL-terminated replacements.
type charMap struct {
	units        []uint32
	replacements string
}

func parseCharMap(blob []byte) (charMap, error) {
	if len(blob) == 0 {
		return charMap{}, nil
	}
	if len(blob) < 4 || int64(binary.LittleEndian.Uint32(blob)) > int64(len(blob)-4) {
		return charMap{}, errors.New("its character map is cut short")
	}
	size := int(binary.LittleEndian.Uint32(blob))
	c := charMap{units: make([]uint32, size/4), replacements: string(blob[4+size:])}
	for i := range c.units {
		c.units[i] = binary.LittleEndian.Uint32(blob[4+4*i:])
	}
	return c, nil
}

// longest applies the longest rule that matches the first n bytes of text.
// n is 0 if none does.
func (c *charMap) longest(text string) (out string, n int) {
	const (
		labelMask = 1<<31 | 0xff // A leaf has the top bit set, so it matches no byte.
		hasLeaf   = 1 << 8
		valueMask = 1<<31 - 1
	)
	children := func(unit uint32) int { return int(unit >> 10 << (unit & (1 << 9) >> 6)) }
	if len(c.units) == 0 {
		return "", 0
	}
	at := children(c.units[0])
	for i := range min(len(text), maxPieceBytes) {
		if at ^= int(text[i]); at >= len(c.units) || c.units[at]&labelMask != uint32(text[i]) {
			break
		}
		unit := c.units[at]
		if at ^= children(unit); unit&hasLeaf == 0 || at >= len(c.units) {
			continue
		}
		if start := int(c.units[at] & valueMask); start < len(c.replacements) {
			out, _, _ = strings.Cut(c.replacements[start:], "\x00")
			n = i + 1
		}
	}
	return out, n
}
