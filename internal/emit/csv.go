package emit

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
)

// csvEncoder writes a null as an empty cell and empty text as "".
type csvEncoder struct {
	delimiter      byte
	escapeFormulas bool
	special        [256]bool // bytes that need quotes around their cell
	marker         int       // the column that gets "" in a row of nulls alone
	text           []byte
}

func newCSVWriter(out io.Writer, schema format.Schema, opts Options) (Writer, error) {
	e := &csvEncoder{delimiter: cmp.Or(opts.Delimiter, ','), escapeFormulas: opts.EscapeFormulas}
	if e.delimiter >= 0x80 || strings.IndexByte("\"\r\n", e.delimiter) >= 0 {
		return nil, fmt.Errorf("%q cannot separate cells; use a comma, a semicolon, a tab or a pipe", e.delimiter)
	}
	// A reader that guesses the separator must not find another one in the header.
	e.quoteCellsWith(",;\t|")
	var header []byte
	for i, f := range schema {
		if i > 0 {
			header = append(header, e.delimiter)
		}
		header = e.appendString(header, []byte(f.Name))
	}
	if len(schema) > 1 && !e.escapeFormulas {
		e.quoteCellsWith("")
	}
	e.marker = max(0, slices.IndexFunc(schema, func(f format.Field) bool {
		return f.Type != format.String && f.Type != format.Binary
	}))
	return &lineWriter{out: out, schema: schema, buf: append(header, '\n'), appendRow: e.appendRow}, nil
}

func (e *csvEncoder) quoteCellsWith(extra string) {
	e.special = [256]bool{'"': true, '\r': true, '\n': true}
	for _, b := range append([]byte(extra), e.delimiter) {
		e.special[b] = true
	}
}

func (e *csvEncoder) appendRow(dst []byte, b *format.Batch, row int) []byte {
	start := len(dst)
	for i := range b.Columns {
		if i > 0 {
			dst = append(dst, e.delimiter)
		}
		switch c := &b.Columns[i]; {
		case c.IsNull(row):
		case c.Type == format.String:
			dst = e.appendString(dst, c.Bytes(row))
		case c.Type == format.Binary: // Base64 may start with a plus.
			e.text = AppendText(e.text[:0], c, row)
			dst = e.appendString(dst, e.text)
		default:
			e.text = AppendText(e.text[:0], c, row)
			dst = e.appendCell(dst, e.text)
		}
	}
	if len(dst)-start == len(b.Columns)-1 { // Readers skip a line with nothing in it.
		dst = slices.Insert(dst, start+e.marker, '"', '"')
	}
	return append(dst, '\n')
}

func (e *csvEncoder) appendString(dst, s []byte) []byte {
	if e.escapeFormulas && isFormula(s) {
		s = append([]byte{'\''}, s...)
	}
	return e.appendCell(dst, s)
}

// isFormula reports whether a spreadsheet might evaluate a cell, which some do
// after trimming it or after folding full-width signs.
func isFormula(s []byte) bool {
	trimmed := bytes.TrimSpace(s)
	first, _ := utf8.DecodeRune(trimmed)
	return strings.ContainsRune("=+-@＝＋－＠", first) || len(s) > 0 && (s[0] == '\t' || s[0] == '\r')
}

func (e *csvEncoder) appendCell(dst, s []byte) []byte {
	if !e.needsQuotes(s) {
		return append(dst, s...)
	}
	dst = append(dst, '"')
	for {
		quote := bytes.IndexByte(s, '"')
		if quote < 0 {
			return append(append(dst, s...), '"')
		}
		dst, s = append(append(dst, s[:quote+1]...), '"'), s[quote+1:]
	}
}

func (e *csvEncoder) needsQuotes(s []byte) bool {
	if len(s) == 0 || s[0] <= ' ' || s[len(s)-1] <= ' ' { // Many readers trim bare cells.
		return true
	}
	// Bare, these pass for a byte order mark and for PostgreSQL's null.
	if bytes.HasPrefix(s, []byte("\uFEFF")) || string(s) == `\N` {
		return true
	}
	for _, b := range s {
		if e.special[b] {
			return true
		}
	}
	return false
}
