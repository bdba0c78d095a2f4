package delimited

import (
	"unicode/utf8"

	"github.com/segmentio/asm/ascii"
	simd "github.com/segmentio/asm/utf8"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"

	"github.com/sheaf/sheaf/convert/internal/textfile"
	"github.com/sheaf/sheaf/internal/option"
)

// charset is the encoding of the text that is split into cells. Windows-1252 is
// decoded after splitting, so that such a file can be divided among parts and can
// be recognised at any row. Package textfile turns all other encodings into UTF-8.
type charset uint8

const (
	asciiSoFar  charset = iota // the first chunk with other bytes will decide for the file
	utf8Text                   // given, marked, transcoded or guessed
	given1252                  // Windows-1252, as the user said
	guessed1252                // Windows-1252, because most bytes beyond ASCII are not UTF-8
)

func guessCharset(text []byte) charset {
	if ascii.Valid(text) {
		return asciiSoFar
	}
	balance := 0
	for invalid := !simd.Valid(text); invalid && len(text) > 0; {
		r, size := utf8.DecodeRune(text)
		if text = text[size:]; size > 1 {
			balance++
		} else if r == utf8.RuneError {
			balance--
		}
	}
	if balance < 0 {
		return guessed1252
	}
	return utf8Text
}

// notice1252 reports the guess. Western words have few accented letters in a row,
// whereas other scripts in a legacy encoding have nothing else.
func notice1252(name string, text []byte) string {
	notice := option.Sprintf("%s: not UTF-8, so read as Windows-1252 ({Encoding} names another)", name)
	run := 0
	for _, b := range text[:min(len(text), 64<<10)] {
		if run++; b < 0xc0 {
			run = 0
		} else if run == 4 {
			return notice + "; the text does not look Western, so it may be windows-1251, gbk or the like"
		}
	}
	return notice
}

func (c charset) is1252() bool { return c >= given1252 }

// isUTF8 reports whether text is valid and needs no decoding.
func (c charset) isUTF8(text []byte) bool {
	return c == asciiSoFar || c == utf8Text && simd.Valid(text) || c.is1252() && ascii.Valid(text)
}

// check says why a row cannot be decoded, or returns "".
func (c charset) check(row []byte) string {
	const advice = "; mend it, or name the file's encoding with {Encoding}"
	switch {
	case c.isUTF8(row):
		return ""
	case c == utf8Text:
		return option.Spell("the row has bytes that are not valid in the encoding of the rest of the file" + advice)
	case c == guessed1252 && simd.Valid(row):
		return option.Spell("the row is UTF-8, but other rows are Windows-1252" + advice)
	}
	for _, b := range row {
		if charmap.Windows1252.DecodeByte(b) == utf8.RuneError {
			return option.Sprintf("the byte %#x is neither UTF-8 nor Windows-1252"+advice, b)
		}
	}
	return ""
}

var decoder1252 = textfile.NewDecoder("windows-1252") // It keeps no state.

func append1252(dst, text []byte) []byte {
	dst, _, _ = transform.Append(decoder1252, dst, text) // The row has been checked.
	return dst
}
