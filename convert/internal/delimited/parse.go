package delimited

import (
	"fmt"
	"iter"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
)

// Sink receives the bad rows, notices and counts of a parse, in order.
type Sink interface {
	// Reject is called for a bad row once the rows before it are in the batch.
	// Its error ends the parse.
	Reject(file string, line int64, reason string) error
	// Notice reports a guess. Only the first of those that share a key matters.
	Notice(key, text string)
	// Count adds to a total.
	Count(what string, n int64)
}

// SchemaMismatchError reports a row that does not fit the types or the quoting that
// were guessed from the first rows.
type SchemaMismatchError struct{ Reason string }

// Error returns the reason, which says where and what.
func (s *SchemaMismatchError) Error() string { return s.Reason }

// Parse appends the rows of a chunk to the first columns of dst, which must be
// those of the schema. After an error dst holds the rows before it. A chunk can be
// parsed once.
func (r *Reader) Parse(c *Chunk, dst *format.Batch, sink Sink) error {
	return r.parse(c, dst, sink, nil)
}

// parse also appends the line of each row to lines, unless that is nil.
func (r *Reader) parse(c *Chunk, dst *format.Batch, sink Sink, lines *[]int64) error {
	defer c.release()
	p := parser{scanner: newScanner(c), r: r, sink: sink, told: make([]form, len(r.columns))}
	defer p.release()
	if c.charset == guessed1252 && c.file.charset != guessed1252 {
		sink.Notice("encoding "+c.Name, notice1252(c.Name, c.text))
	}
	columns := dst.Columns[:len(r.columns)]
	for p.next() {
		if !r.final && p.mayChangeEscapes(p.found) {
			return &SchemaMismatchError{fmt.Sprintf("%s: backslashes from here on are unlike those above", c.place(0))}
		}
		for from, step := 0, len(p.lines); from < len(p.lines); {
			before, to := dst.Len(), from+step
			end := to
			for i := range columns {
				end = p.appendCells(&columns[i], i, from, end)
			}
			for row := from; lines != nil && row < end; row++ {
				*lines = append(*lines, p.place(p.lines[row]).line)
			}
			if end < to {
				for i := range columns {
					columns[i].Truncate(before + end - from)
				}
				if err := p.fail(p.lines[end], p.fault); err != nil {
					return err
				}
				end, step = end+1, 1 // Row by row from here, so that no cell is parsed many times.
			}
			from = end
		}
		if err := p.report(p.event); err != nil {
			return err
		}
	}
	if p.sawMark {
		sink.Notice("mark", c.Name+": dropped a byte order mark at the start of a row, as joined files leave them")
	}
	if text := c.escapesNotice(c.clues | p.found); text != "" && c.escapesNotice(c.clues) == "" {
		sink.Notice("escapes", c.Name+": "+text)
	}
	return nil
}

func (p *parser) fail(ends int, reason string) error {
	at := p.place(ends)
	if p.mismatch {
		return &SchemaMismatchError{fmt.Sprintf("%s: %s", at, reason)}
	}
	return p.sink.Reject(at.file, at.line, reason)
}

// blankRowsKey is a released key of a summary's counts, so it names the flag in Go too.
const blankRowsKey = "blank rows skipped (see --keep-blank-rows)"

func (p *parser) report(e event) error {
	switch e.kind {
	case blankRow:
		p.sink.Count(blankRowsKey, 1)
	case repeatedHeader:
		p.sink.Count("repeated headers skipped", 1)
		p.sink.Notice("header "+p.Name, option.Sprintf(
			"%s: skipped a repeat of the header ({KeepRepeatedHeaders} makes it a row)", p.place(e.ends)))
	case reorderedHeader:
		return option.Errorf("%s: the header comes again with its columns in another order; "+
			"give the joined files one by one, or pass {KeepRepeatedHeaders} if this is a row", p.place(e.ends))
	case doubtfulQuote:
		p.mismatch = true
		return p.fail(e.ends, doubtfulQuoteReason)
	case badRow:
		return p.fail(e.ends, e.reason)
	}
	return nil
}

// Rows is a run of rows of one file.
type Rows struct {
	Batch *format.Batch
	File  string
	Lines []int64  // the line of each row, from 1
	Bad   []BadRow // what Batch leaves out, in order
}

// BadRow is a row that cannot be read.
type BadRow struct {
	Line   int64
	Row    int // how many rows of the batch come before it
	Reason string
}

// All reads the rows in order, on the caller's goroutine. What it yields is
// valid until the next step. The reader must have surveyed all rows.
func (r *Reader) All() iter.Seq2[*Rows, error] {
	return func(yield func(*Rows, error) bool) {
		schema := r.Schema()
		sink := &rowsSink{Rows: Rows{Batch: new(format.Batch)}, notice: r.notice, told: map[string]bool{}}
		for c, err := range r.Chunks() {
			if err == nil {
				sink.Batch.Reset(schema)
				sink.File, sink.Lines, sink.Bad = c.Name, sink.Lines[:0], sink.Bad[:0]
				err = r.parse(c, sink.Batch, sink, &sink.Lines)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(&sink.Rows, nil) {
				return
			}
		}
	}
}

type rowsSink struct {
	Rows
	notice func(string)
	told   map[string]bool
}

func (s *rowsSink) Reject(_ string, line int64, reason string) error {
	s.Bad = append(s.Bad, BadRow{line, s.Batch.Len(), reason})
	return nil
}

func (s *rowsSink) Notice(key, text string) {
	if !s.told[key] {
		s.told[key] = true
		s.notice(text)
	}
}

func (s *rowsSink) Count(what string, _ int64) {
	if what == blankRowsKey {
		what = option.Spell("blank rows skipped (see {KeepBlankRows})")
	}
	s.Notice(s.File+what, s.File+": "+what)
}
