// Package emit writes batches as JSON lines, CSV or an Arrow IPC stream.
package emit

import (
	"bufio"
	"fmt"
	"io"
	"iter"

	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/arrowconv"
)

// Format is a form of output.
type Format string

// The formats.
const (
	JSON  Format = "json"  // one object a line
	CSV   Format = "csv"   // RFC 4180 with a header and line feeds
	Arrow Format = "arrow" // an IPC stream with one record batch for each batch
)

// Options configures a [Writer]. The zero value writes JSON.
type Options struct {
	Format Format
	// Delimiter separates the cells of CSV. The default is a comma.
	Delimiter byte
	// EscapeFormulas puts an apostrophe before each text cell of CSV that a
	// spreadsheet would run as a formula.
	EscapeFormulas bool
	// AsSource makes JSON look as 'sheaf convert jsonl' read it: maps are objects, NaN and the
	// infinities are bare as Python writes them, and strings at the paths JSONText are not quoted.
	AsSource bool
	JSONText []string
}

// Writer writes batches of one schema. It is not safe for concurrent use.
type Writer interface {
	// Write hands all the rows of b to the output before it returns.
	Write(b *format.Batch) error
	// Close marks the output as complete, so call it only after success. Output
	// of no rows still gets its header or schema.
	Close() error
}

// bufferSize is how much output is gathered before it is written.
const bufferSize = 256 << 10

// NewWriter returns a Writer to w.
func NewWriter(w io.Writer, schema format.Schema, opts Options) (Writer, error) {
	switch opts.Format {
	case JSON, "":
		return newJSONWriter(w, schema, opts), nil
	case CSV:
		return newCSVWriter(w, schema, opts)
	case Arrow:
		out := bufio.NewWriterSize(w, bufferSize)
		return &arrowWriter{schema: schema, out: out, stream: ipc.NewWriter(out,
			ipc.WithSchema(arrowconv.ToSchema(schema)))}, nil
	}
	return nil, fmt.Errorf("unknown output format %q; the formats are json, csv and arrow", opts.Format)
}

// All writes the batches and closes w, or stops at the first error.
func All(w Writer, batches iter.Seq2[*format.Batch, error]) error {
	for b, err := range batches {
		if err != nil {
			return err
		}
		if err := w.Write(b); err != nil {
			return err
		}
	}
	return w.Close()
}

func checkSchema(b *format.Batch, schema format.Schema) error {
	if got := b.Schema(); !got.Equal(schema) {
		return fmt.Errorf("a batch has the columns (%s) but the output has (%s)", got, schema)
	}
	return nil
}

type arrowWriter struct {
	schema format.Schema
	out    *bufio.Writer
	stream *ipc.Writer
}

func (w *arrowWriter) Write(b *format.Batch) error {
	if err := checkSchema(b, w.schema); err != nil {
		return err
	}
	record, err := arrowconv.ToRecord(b)
	if err != nil {
		return err
	}
	return w.flush(w.stream.Write(record))
}

func (w *arrowWriter) Close() error { return w.flush(w.stream.Close()) }

// flush prefers the output's own error, which the buffer remembers, to Arrow's
// account of it.
func (w *arrowWriter) flush(err error) error {
	if outErr := w.out.Flush(); outErr != nil {
		return outErr
	}
	return err
}

// lineWriter writes one line of text a row.
type lineWriter struct {
	out       io.Writer
	schema    format.Schema
	buf       []byte // starts with the header, if there is one
	appendRow func(dst []byte, b *format.Batch, row int) []byte
}

func (w *lineWriter) Write(b *format.Batch) error {
	if err := checkSchema(b, w.schema); err != nil {
		return err
	}
	for row := range b.Len() {
		if w.buf = w.appendRow(w.buf, b, row); len(w.buf) >= bufferSize {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return w.flush()
}

func (w *lineWriter) Close() error { return w.flush() }

func (w *lineWriter) flush() error {
	if len(w.buf) == 0 {
		return nil
	}
	_, err := w.out.Write(w.buf)
	w.buf = w.buf[:0]
	return err
}
