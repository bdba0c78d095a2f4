package delimited

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"

	"github.com/sheaf/sheaf/convert/internal/inputfile"
	"github.com/sheaf/sheaf/convert/internal/textfile"
	"github.com/sheaf/sheaf/internal/option"
)

// headRows is how many rows decide a file's layout.
const headRows = 200

// head is the first lines of a file's text.
type head struct {
	text   []byte
	offset int64 // of text in the file's text
	line   int64 // of text's first line
	cut    bool  // the file goes on after text
}

// sniff finds the encoding, the separator and the header.
func (f *file) sniff(d *Dialect, notice func(string)) error {
	h, err := f.readHead(d, notice)
	if err != nil {
		return err
	}
	seps := usualSeparators
	if sep, ok := h.takeHint(); ok {
		seps = []separator{sep}
	}
	if d.Delimiter != "" {
		sep, _ := parseSeparator(d.Delimiter) // Open has checked it.
		seps = []separator{sep}
	}
	f.otherSeparator = noSeparator
	l, err := f.chooseLayout(h, seps, d)
	switch {
	case err != nil:
		return err
	case len(l.rows) == 0 && h.cut:
		return fmt.Errorf("%s: the header does not end within the limit of %d MiB; "+
			"check that this is a table and that its quotes are closed", f.Name, maxHeaderBytes>>20)
	case len(l.rows) == 0 && d.SkipRows > 0 && h.line > 1:
		return option.Errorf("%s: nothing is left after {SkipRows %d}", f.Name, d.SkipRows)
	case len(l.rows) == 0:
		return errEmpty
	}
	f.separator, f.givenQuotes = l.separator, d.Quotes
	f.guessEscapes, f.clues = d.Escapes == "", l.clues
	if l.doublesQuotes() {
		f.clues |= notAll
	}
	f.quotedDump = d.Quotes == "rfc4180" || d.Quotes == "" && (!f.mayLackQuoting() || l.mostlyQuoted())
	f.setEscapes(l.escapes)
	f.keepBlank = d.KeepBlankRows
	return f.adopt(l, d, notice)
}

// readHead reads whole lines from the first that the dialect does not skip.
func (f *file) readHead(d *Dialect, notice func(string)) (*head, error) {
	info, err := inputfile.Stat(f.Path)
	if err != nil {
		return nil, f.wrap(err)
	}
	if info.IsDir {
		return nil, fmt.Errorf("%s is a folder; name the files in it, as in %s/*.csv", f.Name, f.Name)
	}
	if f.encoding, _ = textfile.Canonical(d.Encoding); f.encoding == "windows-1252" { // Open has checked it.
		f.encoding, f.charset = "utf-8", given1252 // The bytes are passed on as they are.
	}
	text, err := f.openText()
	if err != nil {
		return nil, err
	}
	defer text.Close()
	if kind := text.Kind; kind != nil && (!kind.Text || d.Delimiter == "") {
		return nil, f.wrap(kind.Mismatch("delimited text"))
	}
	f.size, f.seekable = info.Size, text.Seekable
	if text.Marked || text.Encoding != "" {
		f.charset = cmp.Or(f.charset, utf8Text)
	}

	h, r := &head{line: 1}, bufio.NewReader(text)
	if text.Marked && f.seekable {
		h.offset = int64(len(textfile.ByteOrderMark))
	} else if !text.Marked && d.Encoding == "" && text.Encoding != "" {
		notice(option.Sprintf("%s: read as %s, though it has no byte order mark ({Encoding} names another)",
			f.Name, text.Encoding))
	}
	if err := h.read(r, d.SkipRows); err != nil {
		return nil, f.wrap(err)
	}
	if f.charset == asciiSoFar {
		if f.charset = guessCharset(h.text); f.charset == guessed1252 {
			notice(notice1252(f.Name, h.text))
		}
	}
	return h, nil
}

func (h *head) read(r *bufio.Reader, skip int) error {
	for ; h.line <= int64(skip); h.line++ {
		n, err := lineLength(r, noEscapes)
		if n == 0 || err != nil {
			return err
		}
		h.offset += n
	}
	const enoughLines = 50
	for size := 64 << 10; ; size *= 4 {
		text, atEOF, err := fill(r, h.text, size)
		if h.text = text; atEOF || err != nil {
			return err
		}
		if size >= maxHeaderBytes || CountLines(text) >= enoughLines {
			h.text, h.cut = text[:syntax{}.cut(text)], true
			return nil
		}
	}
}

// takeHint removes a first line such as "sep=;", which Excel reads.
func (h *head) takeHint() (sep separator, ok bool) {
	var r record
	lines := syntax{separator: noSeparator, quotes: true}
	lines.split(&r, h.text, 0)
	line := h.text[r.cells[0].from:r.cells[0].to]
	if len(line) != len("sep=;") || !bytes.EqualFold(line[:4], []byte("sep=")) {
		return sep, false
	}
	sep, err := parseSeparator(string(line[4:]))
	if err != nil {
		return sep, false
	}
	h.text, h.offset, h.line = h.text[r.next:], h.offset+int64(r.next), h.line+1
	return sep, true
}
