package delimited

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/sheaf/sheaf/format"
)

// headRows is how many rows decide a file's layout.
const headRows = 200

// head is the first lines of a file's text.
type head struct {
	text   []byte
	offset int64 // of text in the whole
	line   int64 // of text's first line
	cut    bool  // more follows
}

// sniff finds the encoding, the separator and the header.
func (f *file) sniff(d *Dialect, notice func(string)) error {
	h, err := f.readHead(d, notice)
	if err != nil {
		return err
	}
	seps := []byte{'\t', '|', ';', ','} // A tie goes to the one that is rarer in text.
	if sep, ok := h.takeHint(); ok {
		seps = []byte{sep}
	}
	if d.Delimiter != "" {
		seps[0], _ = parseSeparator(d.Delimiter) // Open has checked it.
		seps = seps[:1]
	}
	l, err := f.chooseLayout(h, seps, d)
	switch {
	case err != nil:
		return err
	case len(l.rows) == 0 && h.cut:
		return fmt.Errorf("%s: the header does not end within the limit of %d MiB; check that this is a table and that its quotes are closed",
			f.Name, maxHeaderBytes>>20)
	case len(l.rows) == 0 && d.SkipRows > 0:
		return fmt.Errorf("%s: nothing is left after --skip-rows %d", f.Name, d.SkipRows)
	case len(l.rows) == 0:
		return fmt.Errorf("%s: the file is empty; a table needs at least a header", f.Name)
	}
	f.sep, f.quotes = l.sep, d.Quotes != "none"
	f.voting = d.Quotes == "" && mayLackQuoting(f.sep)
	f.strictQuotes = !f.voting
	f.keepBlank = d.KeepBlankRows
	return f.adopt(l, d, notice)
}

// readHead reads whole lines from the first that the dialect does not skip.
func (f *file) readHead(d *Dialect, notice func(string)) (*head, error) {
	info, err := os.Stat(f.Path)
	if err != nil {
		return nil, f.wrap(err)
	}
	if info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name the files in it, as in %s/*.csv", f.Name, f.Name)
	}
	if d.Encoding != "" {
		f.encoding, _ = canonicalEncoding(d.Encoding) // Open has checked it.
	}
	f.anyText = d.Delimiter != ""
	s, err := f.openStream()
	if err != nil {
		return nil, err
	}
	defer s.close()
	f.size, f.packed, f.encoding, f.charset = info.Size(), s.packed, s.encoding, charsetOf(s.encoding)

	h, r := &head{line: 1}, bufio.NewReader(s)
	if mark, _ := r.Peek(len(byteOrderMark)); string(mark) == byteOrderMark {
		n, _ := r.Discard(len(mark))
		h.offset = int64(n)
		f.charset = cmp.Or(f.charset, unicode8)
	} else if d.Encoding == "" && f.encoding != "" {
		notice(fmt.Sprintf("%s: read as %s, though it has no byte order mark (--encoding names another)", f.Name, f.encoding))
	}
	if err := h.read(r, d.SkipRows); err != nil {
		return nil, f.wrap(err)
	}
	if f.charset == ascii {
		if f.charset = guessCharset(h.text); f.charset == guessed1252 {
			notice(notice1252(f.Name))
		}
	}
	return h, nil
}

func (h *head) read(r *bufio.Reader, skip int) error {
	for ; h.line <= int64(skip); h.line++ {
		n, err := lineLength(r)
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
func (h *head) takeHint() (sep byte, ok bool) {
	var r record
	syntax{noSeparator, true}.split(&r, h.text, 0)
	line := h.text[r.cells[0].from:r.cells[0].to]
	if len(line) != len("sep=;") || !bytes.EqualFold(line[:4], []byte("sep=")) {
		return 0, false
	}
	sep, err := parseSeparator(string(line[4:]))
	if err != nil {
		return 0, false
	}
	h.text, h.offset, h.line = h.text[r.next:], h.offset+int64(r.next), h.line+1
	return sep, true
}

// chooseLayout tries each separator and keeps the one under which the most rows
// match the header.
func (f *file) chooseLayout(h *head, seps []byte, d *Dialect) (*layout, error) {
	var tried []*layout
	for _, sep := range seps {
		if len(seps) > 1 && bytes.IndexByte(h.text, sep) < 0 {
			continue
		}
		l := newLayout(h, syntax{sep, d.Quotes != "none"}, d)
		if tried = append(tried, l); d.Quotes == "" && mayLackQuoting(sep) && (l.odd > 0 || l.matches < len(l.rows)) {
			tried = append(tried, newLayout(h, syntax{sep: sep}, d))
		}
	}
	var best *layout
	for _, l := range tried {
		if (len(seps) == 1 || l.width() > 1) && (best == nil || l.beats(best)) {
			best = l
		}
	}
	// Rows that agree with each other but not with the first line lie under a title,
	// or have a short header, or are one column of text. Only the user knows which.
	for _, l := range tried {
		if l.regular() && (best == nil || best.matches == 1 && len(l.rows) > 3) {
			first := l.rows[slices.IndexFunc(l.rows, func(r headRow) bool { return r.fields == l.usual })]
			return nil, fmt.Errorf("%s: the row has %s at each %s, as most do, but line %d has %d; "+
				"if a title stands above the header, pass --skip-rows %d, and if each line is one value, --delimiter none",
				place{f.Name, first.line}, plural(l.usual, "field"), separatorName(l.sep), l.rows[0].line, l.rows[0].fields, first.line-1)
		}
	}
	if best == nil {
		best = newLayout(h, syntax{noSeparator, d.Quotes != "none"}, d)
	}
	if best.width() > format.MaxColumns {
		return nil, fmt.Errorf("%s: the table has %d columns and the limit is %d; check --delimiter and the line ends",
			f.Name, best.width(), format.MaxColumns)
	}
	return best, nil
}
