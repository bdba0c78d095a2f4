package jsonl

import (
	"bytes"
	"errors"
	"fmt"
)

// This file cuts a JSON array into its elements, or a series of objects that are each
// laid out over several lines. It looks only at brackets, quotes and the commas between
// rows, and leaves the rest to the parser.

// rowFinder is the state of a search for rows.
type rowFinder struct {
	at       int // in the cutter's buffer
	start    int // of the row that is open, or -1
	depth    int // within that row
	inString bool

	inArray bool
	last    byte // the latest bracket or comma between rows, or '}' after a row
	spans   []span
}

func (c *cutter) cutObjects() error {
	f := rowFinder{start: -1}
	for {
		fault, done := f.advance(c.buf), f.at
		if f.start >= 0 {
			done = f.start
		} else if fault == nil && bytes.HasSuffix(c.buf, []byte("\r")) { // It may be half of a CRLF.
			done--
		}
		switch {
		case fault != nil:
		case len(c.buf)-done > MaxRowBytes:
			fault = errLongRow
		case c.atEnd && (f.inArray || f.start >= 0):
			fault = errors.New("the file ends inside this row or its array, so it is cut short; copy or " +
				"download it again")
		}
		if done > 0 {
			if err := c.emit(done, append([]span{}, f.spans...), nil); err != nil {
				return err
			}
			if f.spans, f.at = f.spans[:0], f.at-done; f.start >= 0 {
				f.start = 0
			}
		}
		if fault != nil { // Nothing says where the next row starts, so this cannot be skipped.
			return fmt.Errorf("line %d: %w", c.line, fault)
		} else if c.atEnd {
			return nil
		}
		if err := c.fill(); err != nil {
			return err
		}
	}
}

// advance finds the rows that end in buf.
func (f *rowFinder) advance(buf []byte) error {
	for f.at < len(buf) {
		b := buf[f.at]
		switch {
		case f.inString:
			f.passString(buf)
			continue
		case f.start >= 0 && f.depth == 0 && (b == ',' || b == ']'): // a row that is no object
			f.endRow(f.at)
			continue
		case f.start < 0:
			if err := f.between(buf[f.at:]); err != nil {
				return err
			}
		}
		if f.at++; f.start < 0 {
			continue
		}
		switch b {
		case '"':
			f.inString = true
		case '{', '[':
			f.depth++
		case '}', ']':
			if f.depth--; f.depth <= 0 {
				f.endRow(f.at)
			}
		}
	}
	return nil
}

// passString moves past the next quote, and notes whether that ends the string.
func (f *rowFinder) passString(buf []byte) {
	i := bytes.IndexByte(buf[f.at:], '"')
	if i < 0 {
		f.at = len(buf)
		return
	}
	before := buf[:f.at+i]
	slashes := 0
	for before[len(before)-1-slashes] == '\\' { // The opening quote ends this.
		slashes++
	}
	f.at, f.inString = f.at+i+1, slashes%2 == 1
}

func (f *rowFinder) endRow(end int) {
	f.spans, f.start, f.depth, f.last = append(f.spans, span{f.start, end}), -1, 0, '}'
}

// between looks at a byte outside the rows, which may start one.
func (f *rowFinder) between(rest []byte) error {
	switch b := rest[0]; {
	case b == ' ' || b == '\n' || b == '\r' || b == '\t':
	case b == '[' && !f.inArray, b == ']' && f.inArray && f.last != ',':
		f.inArray, f.last = b == '[', b
	case b == ',' && f.inArray && f.last == '}':
		f.last = b
	case b == '{' && !f.inArray, f.inArray && f.last != '}' && b != ',' && b != ']':
		f.start = f.at
	default:
		return fmt.Errorf("not JSON: %.20q comes between the rows", rest[:min(len(rest), 80)])
	}
	return nil
}
