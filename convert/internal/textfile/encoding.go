package textfile

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"github.com/sheaf/sheaf/internal/option"
)

// Canonical returns the standard name of an encoding, as "shift_jis" for "sjis".
// The name "utf-16" stays, as it leaves the byte order to the file.
func Canonical(name string) (string, error) {
	if name == "" || strings.EqualFold(name, "utf-16") {
		return strings.ToLower(name), nil
	}
	if e, err := htmlindex.Get(name); err == nil {
		if canonical, err := htmlindex.Name(e); err == nil && canonical != "replacement" {
			return canonical, nil
		}
	}
	return "", option.Errorf("{Encoding} cannot be %q; it is a name such as "+
		"utf-8, utf-16, windows-1252, windows-1251, shift_jis or gbk", name)
}

// encodingOf returns the encoding of a file that starts with head.
func (o Options) encodingOf(head []byte) (string, error) {
	name, err := Canonical(o.Encoding)
	zeros := func(at int) bool {
		return o.GuessUTF16 && len(head) >= 4 && head[at]|head[at+2] == 0 && head[1-at] != 0 && head[3-at] != 0
	}
	switch {
	case err != nil || name != "" && name != "utf-16":
	case bytes.HasPrefix(head, []byte("\xfe\xff")), zeros(0):
		name = "utf-16be"
	case bytes.HasPrefix(head, []byte("\xff\xfe")), zeros(1), name == "utf-16":
		name = "utf-16le"
	}
	return name, err
}

const replacement = "\ufffd"

// NewDecoder returns the decoder of x/text for a canonical name, changed so that
// what it cannot decode becomes invalid UTF-8.
func NewDecoder(name string) transform.Transformer {
	e, _ := htmlindex.Get(name)
	literal, _ := e.NewEncoder().Bytes([]byte(replacement)) // Few encodings have one.
	return strictDecoder{e.NewDecoder(), literal}
}

type strictDecoder struct {
	transform.Transformer
	literal []byte // U+FFFD in the encoding, or nil. Decoders that have one keep no state.
}

// Transform spoils each U+FFFD that the source does not itself hold.
func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	for text, used := dst[:nDst], 0; ; {
		at := bytes.Index(text, []byte(replacement))
		if at < 0 {
			return nDst, nSrc, err
		}
		end := at + len(replacement)
		if d.literal != nil { // Decoding this far again shows which bytes it came from.
			_, n, _ := d.Transformer.Transform(text[:end], src[used:], atEOF)
			used += n
		}
		if d.literal == nil || !bytes.HasSuffix(src[:used], d.literal) {
			text[at] = 0xff
		}
		text = text[end:]
	}
}
