package delimited

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/sheaf/sheaf/convert/internal/textfile"
	"github.com/sheaf/sheaf/internal/option"
)

// Chunk is a run of whole rows of one file.
type Chunk struct {
	// Bytes is how much of the file on disk the chunk stands for.
	Bytes int64

	*segment
	text    []byte // ends in a line end
	line    int64  // line ends in the segment before text
	charset charset
	last    bool // it is the last chunk of its segment
}

// segment is a run of whole rows of one file, by its offsets on disk. The header
// counts as part of the segment that starts at 0.
type segment struct {
	*file
	from, to int64
	// firstLine counts the lines before the segment. That is costly in the middle
	// of a file, so it waits until a message needs it.
	firstLine func() int64
}

// place returns the place of the chunk's line n, counted from 0.
func (c *Chunk) place(n int) place { return place{c.Name, c.firstLine() + c.line + int64(n)} }

// buffers holds the memory of chunks that have been parsed.
var buffers sync.Pool

func (c *Chunk) release() {
	const largest = 8 << 20
	if text := c.text[:0]; cap(text) <= largest {
		buffers.Put(&text)
	}
	c.text = nil
}

// chunks cuts the segment into chunks of about size bytes, or one longer row.
func (g *segment) chunks(size, rowBytes int) iter.Seq2[*Chunk, error] {
	return func(yield func(*Chunk, error) bool) {
		s, err := g.open()
		if err != nil {
			yield(nil, err)
			return
		}
		defer s.Close()
		var rest []byte // what the last chunk left over
		next := Chunk{segment: g, charset: g.charset}
		for done := g.from; !next.last; {
			c := next
			if buf, ok := buffers.Get().(*[]byte); ok {
				c.text = *buf
			}
			c.text = append(c.text, rest...)
			end, err := c.read(s, size, rowBytes)
			if err != nil {
				yield(nil, err)
				return
			}
			rest, c.text = append(rest[:0], c.text[end:]...), c.text[:end]
			if end > 0 && !isLineEnd(c.text[end-1]) {
				c.text = append(c.text, '\n')
			}
			if c.charset == asciiSoFar {
				c.charset = guessCharset(c.text)
			}
			if c.Bytes = min(s.Position(), g.to) - done; c.last {
				c.Bytes = g.to - done
			}
			done += c.Bytes
			next.line, next.charset, next.last = c.line+int64(CountLines(c.text)), c.charset, c.last
			if !yield(&c, nil) {
				return
			}
		}
	}
}

// read adds to the text until it holds a whole row, and returns where the whole rows end.
func (c *Chunk) read(r io.Reader, size, rowBytes int) (end int, err error) {
	for ; ; size *= 2 {
		if c.text, c.last, err = fill(r, c.text, min(size, rowBytes)); err != nil {
			return 0, c.wrap(err)
		}
		if c.last {
			return len(c.text), nil
		}
		if end := c.cut(c.text); end > 0 {
			return end, nil
		}
		open := hasLineEnd(bytes.TrimSuffix(c.text, []byte("\r")))
		if open && c.voting && len(c.text) >= rowBytes/4 {
			return 0, &SchemaMismatchError{fmt.Sprintf("%s: %s", c.place(0), doubtfulQuoteReason)}
		}
		if len(c.text) < rowBytes {
			continue
		}
		advice := "check the line ends of the file"
		if open {
			advice = "a quote opens here that may never close; close it, or pass {Quotes none} " +
				"if quotes are plain text, or {Escapes quoted} if backslashes escape them"
		}
		return 0, option.Errorf("%s: the row is longer than the limit of %d MiB; "+advice, c.place(0), rowBytes>>20)
	}
}

// open returns the text of the segment.
func (g *segment) open() (*textfile.Reader, error) {
	r, err := g.openText()
	if err != nil {
		return nil, err
	}
	if g.seekable {
		err = r.Select(max(g.from, g.start), g.to)
	} else {
		_, err = io.CopyN(io.Discard, r, g.start)
	}
	if err != nil {
		r.Close()
		return nil, g.wrap(err)
	}
	return r, nil
}

func (f *file) segment(from, to int64) *segment {
	return &segment{f, from, to, sync.OnceValue(func() int64 {
		line := f.startLine
		if from <= f.start {
			return line
		}
		lines := *f
		lines.syntax, lines.charset = syntax{separator: noSeparator}, utf8Text
		for c, err := range lines.segment(0, from).chunks(1<<20, maxRowBytes) {
			if err != nil {
				break // The part that owns those rows reports it.
			}
			line += int64(CountLines(c.text))
			c.release()
		}
		return line
	})}
}
