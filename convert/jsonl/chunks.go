package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/convert/internal/textfile"
	"github.com/sheaf/sheaf/internal/humanize"
)

// MaxRowBytes is the length of the longest line, or object of an array.
const MaxRowBytes = 128 << 20

const chunkBytes = 1 << 20

const spaces = " \t\r\n"

// input is the files of a conversion.
type input struct {
	files      []fileset.File
	encoding   string
	chunkBytes int
	unpacking  float64 // about the bytes of text for each byte of the files
}

// chunk is some whole rows of a file.
type chunk struct {
	file  string
	data  []byte
	spans []span // of the objects, unless each line is one
	fault error  // why the chunk's one row cannot be read, or nil

	line        int64        // where data starts, counted from 1 at the start of the part's share
	linesBefore func() int64 // those of the file before that share
	unpacking   float64      // as in input, up to here
}

type span struct{ from, to int }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (c *chunk) release() {
	if data := c.data; cap(data) <= 4*chunkBytes {
		buffers.Put(&data)
	}
}

// records yields the text of each row, after the number of the line on which it starts.
func (c *chunk) records(yield func(int64, []byte) bool) {
	line := c.line
	if c.fault != nil {
		yield(line, nil)
		return
	}
	if c.spans != nil {
		at := 0
		for _, s := range c.spans {
			if line, at = line+countLines(c.data[at:s.from]), s.from; !yield(line, c.data[s.from:s.to]) {
				return
			}
		}
		return
	}
	for rest := c.data; len(rest) > 0; line++ {
		var text []byte
		text, rest = cutLine(rest)
		// Files that were joined keep their byte order marks.
		text = bytes.TrimPrefix(text, []byte(textfile.ByteOrderMark))
		if len(text) > 0 && (text[0] == '{' || len(bytes.Trim(text, spaces)) > 0) && !yield(line, text) {
			return
		}
	}
}

// cutLine cuts text at its first LF, CRLF or CR.
func cutLine(text []byte) (line, rest []byte) {
	const window = 64 << 10 // A file of CRs must not be searched to its end for each line.
	for from := 0; from < len(text); from += window {
		piece := text[from:min(from+window, len(text))]
		end := bytes.IndexByte(piece, '\n')
		if end >= 0 {
			piece = piece[:end]
		}
		if cr := bytes.IndexByte(piece, '\r'); cr >= 0 {
			return text[:from+cr], bytes.TrimPrefix(text[from+cr+1:], []byte("\n"))
		} else if end >= 0 {
			return text[:from+end], text[from+end+1:]
		}
	}
	return text, nil
}

func countLines(text []byte) int64 {
	n := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		n += returns - bytes.Count(text, []byte("\r\n"))
	}
	return int64(n)
}

// chunks yields the rows that start in a span of the files' bytes. A file that cannot be
// entered in the middle belongs whole to the span in which it starts.
func (in *input) chunks(share convert.Span) iter.Seq2[*chunk, error] {
	return func(yield func(*chunk, error) bool) {
		var start int64
		for _, f := range in.files {
			from, to := share.From-start, share.To-start
			if start += f.Size; from >= f.Size || to <= 0 {
				continue
			}
			c := &cutter{input: in, file: f, yield: yield, line: 1, linesBefore: func() int64 { return 0 }}
			if err := c.run(from, to); errors.Is(err, errStopped) {
				return
			} else if err != nil {
				yield(nil, fmt.Errorf("%s: %w", f.Shown, err))
				return
			}
		}
	}
}

var errStopped = errors.New("no more chunks are wanted")

// cutter cuts one file into chunks.
type cutter struct {
	*input
	file  fileset.File
	text  *textfile.Reader
	yield func(*chunk, error) bool

	buf         []byte // read and not yet yielded
	atEnd       bool
	read        int64
	line        int64
	linesBefore func() int64
}

func (c *cutter) run(from, to int64) (err error) {
	if c.text, err = textfile.Open(c.file.Path, textfile.Options{Encoding: c.encoding}); err != nil {
		return err
	}
	defer c.text.Close()
	if kind := c.text.Kind; kind != nil && !kind.Text {
		return kind.Mismatch("JSON")
	}
	const head = 4 << 10 // enough to see how the first row starts
	for !c.atEnd && len(c.buf) < head {
		if err := c.fill(); err != nil {
			return err
		}
	}
	first, _ := cutLine(bytes.TrimLeft(c.buf[:min(head, len(c.buf))], spaces))
	first = bytes.TrimRight(first, spaces)
	// as jq and json.dump(indent=2) start an object
	isLines := !bytes.HasPrefix(first, []byte("[")) && string(first) != "{"
	switch {
	case from > 0 && (!isLines || !c.text.Seekable):
		return nil
	case !isLines:
		return c.cutObjects()
	case c.text.Seekable && (from > 0 || to < c.file.Size):
		if err := c.selectLines(from, min(to, c.file.Size)); err != nil {
			return err
		}
	}
	return c.cutLines()
}

// selectLines narrows the text to the lines that start within bytes [from, to) of the file.
func (c *cutter) selectLines(from, to int64) (err error) {
	for _, at := range []*int64{&from, &to} {
		if *at, err = c.lineStart(*at); err != nil {
			return err
		}
	}
	c.buf, c.atEnd = c.buf[:0], false
	file := c.file
	c.linesBefore = sync.OnceValue(func() (lines int64) { // Only a message needs them.
		for at := int64(0); at < from; at += chunkBytes {
			piece, _ := file.ReadRange(nil, at, min(chunkBytes, from-at))
			lines += int64(bytes.Count(piece, []byte("\n")))
		}
		return lines
	})
	return c.text.Select(from, to)
}

// lineStart returns the first offset from at on that follows a line feed, or either end of the file.
func (c *cutter) lineStart(at int64) (int64, error) {
	if at <= 0 {
		return 0, nil
	}
	const step = 64 << 10
	for at--; at < c.file.Size; at += step {
		piece, err := c.file.ReadRange(c.buf[:0], at, min(step, c.file.Size-at))
		if i := bytes.IndexByte(piece, '\n'); i >= 0 || err != nil {
			return at + int64(i) + 1, err
		}
	}
	return c.file.Size, nil
}

// fill reads about another chunk into c.buf.
func (c *cutter) fill() error {
	size := len(c.buf)
	if cap(c.buf) < size+c.chunkBytes { // Doubling keeps a long row from being copied many times.
		c.buf = slices.Grow(c.buf, max(c.chunkBytes+c.chunkBytes/8, min(size, MaxRowBytes+c.chunkBytes-size)))
	}
	for end := size + c.chunkBytes; len(c.buf) < end && !c.atEnd; {
		n, err := c.text.Read(c.buf[len(c.buf):end])
		if c.buf, c.read, c.atEnd = c.buf[:len(c.buf)+n], c.read+int64(n), errors.Is(err, io.EOF); err != nil &&
			!c.atEnd {
			return fmt.Errorf("after line %d: %w; the file is cut short or damaged, so copy or download it again",
				c.line+countLines(c.buf)-1, err)
		}
	}
	return nil
}

// emit yields the first n bytes of c.buf as a chunk.
func (c *cutter) emit(n int, spans []span, fault error) error {
	out := &chunk{
		file: c.file.Shown, data: c.buf[:n], spans: spans, fault: fault, line: c.line, linesBefore: c.linesBefore,
		unpacking: math.Max(1, float64(c.read)/float64(1+c.text.Position())),
	}
	c.line += countLines(out.data)
	c.buf = append((*buffers.Get().(*[]byte))[:0], c.buf[n:]...)
	if !c.yield(out, nil) {
		return errStopped
	}
	return nil
}

var errLongRow = fmt.Errorf("the row is longer than the limit of %s; if the file is not JSON Lines, make it "+
	"one array of objects",
	humanize.Size(MaxRowBytes))

// cutLines yields the rest of a file of one object a line.
func (c *cutter) cutLines() (err error) {
	for searched := 0; err == nil; {
		end := bytes.LastIndexByte(c.buf[searched:], '\n')
		if end < 0 { // A CR that comes last may be half of a CRLF.
			end = bytes.LastIndexByte(c.buf[searched:max(searched, len(c.buf)-1)], '\r')
		}
		switch {
		case c.atEnd && len(c.buf) == 0:
			return nil
		case c.atEnd:
			return c.emit(len(c.buf), nil, nil)
		case end >= 0:
			err = c.emit(searched+end+1, nil, nil)
		case len(c.buf) > MaxRowBytes:
			err = c.dropLine()
			searched = 0
			continue
		}
		if searched = max(0, len(c.buf)-1); err == nil {
			err = c.fill()
		}
	}
	return err
}

// dropLine yields a fault for the line that c.buf starts, and passes over the line.
func (c *cutter) dropLine() error {
	c.buf = nil
	err := c.emit(0, nil, errLongRow)
	for err == nil && len(c.buf) == 0 && !c.atEnd {
		if err = c.fill(); bytes.ContainsAny(c.buf, "\r\n") {
			c.buf = c.buf[bytes.IndexAny(c.buf, "\r\n"):]
		} else {
			c.buf = c.buf[:0]
		}
	}
	return err
}
