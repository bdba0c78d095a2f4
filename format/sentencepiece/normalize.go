package sentencepiece

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format/internal/subword"
)

// spaceSymbol stands for a space inside pieces.
const spaceSymbol = "▁"

// normalizer rewrites text into the form in which pieces are written.
type normalizer struct {
	rules    subword.CharMap
	verbatim subword.Trie // user-defined pieces, which no rule touches
	space    string       // what a space becomes
	squeeze  bool         // drop spaces at both ends and after another space
	dummy    bool         // add a space, so that the first word looks like the others
	suffix   bool         // add that space at the end instead of the start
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
	if _, n = z.verbatim.Longest("", text); n > 0 {
		return text[:n], n
	}
	if out, n = z.rules.Match(text, true); n > 0 {
		return out, n
	}
	r, n := utf8.DecodeRuneInString(text)
	if r == utf8.RuneError {
		return string(utf8.RuneError), n
	}
	return text[:n], n
}
