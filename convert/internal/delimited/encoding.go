package delimited

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	simdascii "github.com/segmentio/asm/ascii"
	simd "github.com/segmentio/asm/utf8"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\ufeff"

// charset says how the bytes of a stream become UTF-8.
type charset uint8

const (
	ascii       charset = iota // no other byte has been seen, so the first will decide
	unicode8                   // bytes that are not UTF-8 are errors
	windows1252                // as the user said
	guessed1252                // a row in UTF-8 is an error, for it would be garbled
	transcoded                 // by a decoder that leaves U+FFFD for what it cannot read
)

func charsetOf(encoding string) charset {
	switch encoding {
	case "":
		return ascii
	case "utf-8", "utf-16le", "utf-16be":
		return unicode8
	case "windows-1252":
		return windows1252
	}
	return transcoded
}

func canonicalEncoding(label string) (string, error) {
	if strings.EqualFold(label, "utf-16") {
		return "utf-16", nil // The first bytes give the byte order.
	}
	if e, err := htmlindex.Get(label); err == nil {
		if name, err := htmlindex.Name(e); err == nil && name != "replacement" {
			return name, nil
		}
	}
	return "", fmt.Errorf("--encoding cannot be %q; it is a name such as utf-8, utf-16, windows-1252, windows-1251, shift_jis or gbk", label)
}

// wideEncoding recognises UTF-16 by its byte order mark, or by the zeros
// between the first letters. Otherwise it returns fallback.
func wideEncoding(head []byte, fallback string) string {
	zeros := func(at int) bool {
		return len(head) >= 4 && head[at] == 0 && head[at+2] == 0 && head[1-at] != 0 && head[3-at] != 0
	}
	switch {
	case bytes.HasPrefix(head, []byte("\xfe\xff")), zeros(0):
		return "utf-16be"
	case bytes.HasPrefix(head, []byte("\xff\xfe")), zeros(1), fallback == "utf-16":
		return "utf-16le"
	}
	return fallback
}

// newDecoder returns nil for the encodings that are read in place.
func newDecoder(encoding string) transform.Transformer {
	switch encoding {
	case "", "utf-8", "windows-1252":
		return nil
	case "utf-16le":
		return utf16Decoder{order: binary.LittleEndian}
	case "utf-16be":
		return utf16Decoder{order: binary.BigEndian}
	}
	e, _ := htmlindex.Get(encoding) // canonicalEncoding has checked the name.
	return e.NewDecoder()
}

// utf16Decoder turns half a character into a byte that is not UTF-8, so that
// its row is refused. The decoder of x/text would put U+FFFD there silently.
type utf16Decoder struct {
	transform.NopResetter
	order binary.ByteOrder
}

func (d utf16Decoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		rest := src[nSrc:]
		if len(rest) < 4 && !atEOF {
			return nDst, nSrc, transform.ErrShortSrc
		}
		if len(dst)-nDst < utf8.UTFMax {
			return nDst, nSrc, transform.ErrShortDst
		}
		r, size := rune(-1), min(2, len(rest))
		if size == 2 {
			r = rune(d.order.Uint16(rest))
		}
		if utf16.IsSurrogate(r) && len(rest) >= 4 {
			if pair := utf16.DecodeRune(r, rune(d.order.Uint16(rest[2:]))); pair != utf8.RuneError {
				r, size = pair, 4
			}
		}
		if nSrc += size; utf8.ValidRune(r) {
			nDst += utf8.EncodeRune(dst[nDst:], r)
		} else {
			dst[nDst] = 0xff
			nDst++
		}
	}
	return nDst, nSrc, nil
}

// guessCharset chooses by the majority of the bytes beyond ASCII.
func guessCharset(text []byte) charset {
	if isASCII(text) {
		return ascii
	}
	if simd.Valid(text) {
		return unicode8
	}
	balance := 0
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size > 1 {
			balance++
		} else if r == utf8.RuneError {
			balance--
		}
		text = text[size:]
	}
	if balance < 0 {
		return guessed1252
	}
	return unicode8
}

func isASCII(text []byte) bool { return simdascii.Valid(text) }

// is1252 reports whether cells beyond ASCII must go through [append1252].
func (c charset) is1252() bool { return c == windows1252 || c == guessed1252 }

// clean reports whether text is good UTF-8 as it stands.
func (c charset) clean(text []byte) bool {
	switch c {
	case ascii:
		return true
	case unicode8:
		return simd.Valid(text)
	case transcoded:
		return !bytes.Contains(text, []byte(string(utf8.RuneError)))
	}
	return isASCII(text)
}

// fault says why a row cannot be decoded, or returns "".
func (c charset) fault(row []byte) string {
	const advice = "; mend it, or name the file's encoding with --encoding"
	switch {
	case c.clean(row):
		return ""
	case !c.is1252():
		return "the row has bytes that are not valid in the encoding of the rest of the file" + advice
	case c == guessed1252 && simd.Valid(row):
		return "the row is UTF-8, but other rows are Windows-1252" + advice
	}
	for _, b := range row {
		if charmap.Windows1252.DecodeByte(b) == utf8.RuneError {
			return fmt.Sprintf("the byte %#x is neither UTF-8 nor Windows-1252%s", b, advice)
		}
	}
	return ""
}

func append1252(dst, text []byte) []byte {
	for _, b := range text {
		dst = utf8.AppendRune(dst, charmap.Windows1252.DecodeByte(b))
	}
	return dst
}

func notice1252(name string) string {
	return name + ": not UTF-8, so read as Windows-1252 (--encoding names another)"
}
