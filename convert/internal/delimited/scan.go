package delimited

import (
	"bytes"
	"math/bits"
	"slices"
	"sync"

	"github.com/segmentio/asm/ascii"

	"github.com/sheaf/sheaf/convert/internal/textfile"
	"github.com/sheaf/sheaf/internal/option"
)

// blockCells is the most cells that are split before they are parsed, so that
// their text is still in the processor's cache.
const blockCells = 2048

// scanner splits a chunk into cells, a block of rows at a time.
type scanner struct {
	*Chunk
	size  int      // of the chunk's own text, after which come cells that had to be rewritten
	marks []uint64 // see findMarks
	clean bool     // all the text is good UTF-8
	at    int      // offset of the next row
	ends  int      // line ends before it

	// odd is a filter for rows that may be blank or repeat the header. It is indexed
	// by the first byte of the first cell, and has a bit for each length modulo 64.
	odd       [256]uint64
	sawQuoted bool
	sawMark   bool  // a row started with a byte order mark
	found     clues // on escapes, in the chunk so far
	fastEnd   int   // see [scanner.findFastEnd]
	record    record
	key       []byte

	cells   []span // of the block, width to a row
	lines   []int  // line ends before each row of the block
	hasNull bool   // some cell of the block is an escaped null
	// event, if its kind is set, is the line that ended the block.
	event event
}

// event is a line that is not added as a row: it is skipped or rejected, or ends the parse.
type event struct {
	kind   eventKind
	ends   int // line ends before it
	reason string
}

type eventKind int

const (
	blankRow eventKind = iota + 1
	repeatedHeader
	badRow
	reorderedHeader
	doubtfulQuote
)

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func newScanner(c *Chunk) *scanner {
	s := scanners.Get().(*scanner)
	quote := c.sep
	if c.quotes {
		quote = '"'
	}
	*s = scanner{
		Chunk: c, size: len(c.text), clean: c.charset.isUTF8(c.text), sawQuoted: c.votes.quoted,
		found: c.chunkClues(c.text),
		marks: findMarks(s.marks, c.text, c.sep, quote),
		cells: s.cells, lines: s.lines, record: s.record, key: s.key,
	}
	for _, b := range []byte{' ', '\t', '\r', '\n', '"', c.sep, textfile.ByteOrderMark[0]} {
		s.odd[b] = ^uint64(0)
	}
	for _, name := range c.headerKeys {
		if name != "" {
			lengths := bits.RotateLeft64(0b111, len(name)) // Spaces may follow.
			if c.padded {
				lengths = ^uint64(0)
			}
			s.odd[name[0]] |= lengths
			s.odd[name[0]^('a'-'A')] |= lengths
		}
	}
	return s
}

func (s *scanner) release() {
	s.Chunk = nil
	scanners.Put(s)
}

// next splits the next block, which may have no rows. It returns false at the end.
func (s *scanner) next() bool {
	if s.at == s.size {
		return false
	}
	rows := max(16, blockCells/s.width)
	s.cells, s.lines = slices.Grow(s.cells[:0], rows*s.width), slices.Grow(s.lines[:0], rows)
	s.text, s.event, s.hasNull = s.text[:s.size], event{}, false
	for {
		if s.clean && s.oneByte() {
			s.usualRows(rows, s.findFastEnd())
		}
		if s.at == s.size || len(s.lines) == rows {
			break
		}
		if s.event = s.anyRow(); s.event.kind != 0 {
			break
		}
	}
	if s.padded {
		s.trimCells()
	}
	return true
}

// findFastEnd returns the start of the next line that may hold an escape, which the
// fast path cannot read.
func (s *scanner) findFastEnd() int {
	if s.escapes == noEscapes {
		return s.size
	}
	if s.fastEnd <= s.at {
		text := s.text[s.at:s.size]
		if i := bytes.IndexByte(text, '\\'); i >= 0 {
			text = text[:afterLastLine(text[:i])]
		}
		for at := 0; s.escapes == allEscapes; at += 2 {
			i := bytes.IndexByte(text[at:], '\r')
			if at += i; i < 0 {
				break
			} else if at+1 == len(text) || text[at+1] != '\n' {
				return s.at + afterLastLine(text[:at])
			}
		}
		s.fastEnd = s.at + len(text)
	}
	return s.fastEnd
}

// usualRows is the fast path. It adds rows until the block has the given number, up
// to the offset end or a row that needs [scanner.anyRow].
func (s *scanner) usualRows(most, end int) {
	var (
		text, marks, sep = s.text[:s.size], s.marks, s.sep
		width, columns   = s.width, len(s.header)
		at, n            = s.at, len(s.lines)
		cells, lines     = s.cells[:most*width], s.lines[:most]
		word             = at / 64
		mark             = marks[word] >> (at % 64) << (at % 64)
	)
	// nextMark needs no check for the end, because the text ends in a line end.
	nextMark := func() int {
		for mark == 0 {
			word++
			mark = marks[word]
		}
		at := word*64 + bits.TrailingZeros64(mark)
		mark &= mark - 1
		return at
	}
rows:
	for ; n < most && at < end; n++ {
		row, from := cells[n*width:][:width], at
		var b byte
		for i := range row {
			to := nextMark()
			row[i], b = span{uint32(from), uint32(to)}, text[to]
			if b == '"' && to == from { // A quoted cell stays on the fast path unless it holds a quote or line end.
				for to = nextMark(); text[to] == sep && sep != noSeparator.sep; {
					to = nextMark()
				}
				if text[to] != '"' || nextMark() != to+1 {
					break rows
				}
				row[i], b, to = span{uint32(from + 1), uint32(to)}, text[to+1], to+1
				s.sawQuoted = true
			}
			if from = to + 1; b != sep && i < width-1 {
				break rows
			}
		}
		first := row[0]
		if !isLineEnd(b) || s.odd[text[first.from]]>>((first.to-first.from)%64)&1 != 0 && !s.surelyData(row) {
			break
		}
		if width > columns && int(row[width-1].to-row[columns].from) >= width-columns {
			break // A trailing field is not empty.
		}
		if b == '\r' && from < len(text) && text[from] == '\n' {
			from = nextMark() + 1
		}
		lines[n], at = s.ends, from
		s.ends++
	}
	s.at, s.cells, s.lines = at, cells[:n*width], lines[:n]
}

// surelyData reports whether cells are not blank, like the header or after a byte order mark.
func (s *scanner) surelyData(cells []span) bool {
	return !allBlank(s.text, cells) && s.likeHeader(cells) == 0 && !hasMark(s.text[cells[0].from:])
}

// anyRow is the general path. It adds the next row to the block, or returns why not.
func (s *scanner) anyRow() event {
	r, text, at, ends := &s.record, s.text[:s.size], s.at, s.ends
	s.split(r, text, at)
	s.at, s.ends = r.next, ends+1+r.breaks
	s.sawQuoted = s.sawQuoted || r.quoted
	s.sawMark = s.sawMark || r.marked
	row, fits := text[at:r.end], s.fits(r, text)
	if r.blank(text) && (!s.keepBlank || !fits) || s.escapes == allEscapes && string(row) == endOfDump {
		return event{blankRow, ends, ""}
	}
	if s.rowNames && r.fields == len(s.headerKeys) && s.likeHeader(r.cells) != 0 {
		return event{s.likeHeader(r.cells), ends, ""}
	}
	dangling := r.end == len(text) // The line end of the last row is escaped.
	s.found |= s.rowClues(r, row, fits && !dangling)
	switch {
	case s.voting && s.quotes && (r.stray >= 0 || r.inner && s.sawQuoted || s.joinsRows(r, text, at)):
		return event{doubtfulQuote, ends, ""}
	case r.stray >= 0 && s.strictQuotes:
		return event{badRow, ends + CountLines(text[at:r.stray]), option.Spell(strayQuote + s.adviseEscapes(row))}
	case dangling:
		return event{badRow, ends, "the file ends in a backslash that escapes nothing; it may be cut short"}
	case !fits:
		return event{badRow, ends, s.misfit(r, at, ends)}
	}
	cells := r.cells[:len(s.header)]
	if kind := s.likeHeader(cells); kind != 0 {
		return event{kind, ends, ""}
	}
	if !s.clean {
		if reason := s.charset.check(row); reason != "" {
			return event{badRow, ends, reason}
		}
	}
	for _, c := range cells {
		switch cell, quoted := text[c.from:c.to], c.quoted(text); {
		case s.escapes == allEscapes && !quoted && string(cell) == nullCell:
			s.text = append(s.text, nullMark)
			c, s.hasNull = span{uint32(len(s.text)), uint32(len(s.text))}, true
		case s.escapes.changes(cell, quoted):
			if s.escapes == quotedEscapes && s.mayLackQuoting() && hasLoneBackslash(cell) {
				s.found |= notQuoted // It may be a JSON string in a file that quotes nothing.
			}
			c = s.rewrite(c, s.escapes.appendUnescaped)
		}
		if !s.clean && s.charset.is1252() && !ascii.Valid(s.text[c.from:c.to]) {
			c = s.rewrite(c, append1252)
		}
		s.cells = append(s.cells, c)
	}
	s.lines = append(s.lines, ends)
	s.cells = s.cells[:len(s.lines)*s.width]
	return event{}
}

// rewrite appends a changed copy of a cell to the text and returns its span. A quote
// goes before the copy of a quoted cell, for [span.quoted] to find.
func (s *scanner) rewrite(c span, appendChanged func(dst, cell []byte) []byte) span {
	before := byte(' ')
	if c.quoted(s.text) {
		before = '"'
	}
	from := len(s.text) + 1
	s.text = appendChanged(append(s.text, before), s.text[c.from:c.to])
	return span{uint32(from), uint32(len(s.text))}
}

func (s *scanner) trimCells() {
	for row := range s.lines {
		cells := s.cells[row*s.width:][:len(s.header)]
		for i, c := range cells {
			if c.quoted(s.text) {
				continue
			}
			for c.from < c.to && isSpace(s.text[c.from]) {
				c.from++
			}
			cells[i] = span{c.from, c.from + uint32(len(trim(s.text[c.from:c.to])))}
		}
	}
}

// nullMark goes before the empty cell that stands for an escaped null. It is no UTF-8.
const nullMark = 0xff

// isNull reports whether a cell of the block is an escaped null.
func (s *scanner) isNull(row, field int) bool {
	c := s.cells[row*s.width+field]
	return int(c.from) > s.size && s.text[c.from-1] == nullMark
}

// cell returns a cell of the block.
func (s *scanner) cell(row, field int) (cell []byte, quoted bool) {
	c := s.cells[row*s.width+field]
	return s.text[c.from:c.to], c.quoted(s.text)
}
