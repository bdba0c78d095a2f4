package subword

import (
	"encoding/binary"
	"errors"
	"strings"
)

// MaxPieceBytes bounds the work that one position of a text can cost.
const MaxPieceBytes = 8000

// CharMap is SentencePiece's precompiled rewriting rules: a double-array trie in the
// layout of Darts-clone, whose leaves point at NUL-terminated replacements.
type CharMap struct {
	units        []uint32
	replacements string
}

// ParseCharMap reads a map, which may be empty.
func ParseCharMap(blob []byte) (CharMap, error) {
	if len(blob) == 0 {
		return CharMap{}, nil
	}
	if len(blob) < 4 || int64(binary.LittleEndian.Uint32(blob)) > int64(len(blob)-4) {
		return CharMap{}, errors.New("its character map is cut short")
	}
	size := int(binary.LittleEndian.Uint32(blob))
	c := CharMap{units: make([]uint32, size/4), replacements: string(blob[4+size:])}
	for i := range c.units {
		c.units[i] = binary.LittleEndian.Uint32(blob[4+4*i:])
	}
	return c, nil
}

// Match applies the longest or else the shortest rule that matches the first n bytes
// of text. n is 0 if none does.
func (c *CharMap) Match(text string, longest bool) (out string, n int) {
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
	for i := range min(len(text), MaxPieceBytes) {
		if at ^= int(text[i]); at >= len(c.units) || c.units[at]&labelMask != uint32(text[i]) {
			break
		}
		unit := c.units[at]
		if at ^= children(unit); unit&hasLeaf == 0 || at >= len(c.units) {
			continue
		}
		if start := int(c.units[at] & valueMask); start < len(c.replacements) {
			out, _, _ = strings.Cut(c.replacements[start:], "\x00")
			if n = i + 1; !longest {
				break
			}
		}
	}
	return out, n
}
