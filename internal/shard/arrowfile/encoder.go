// Package arrowfile writes Sheaf's Arrow IPC shards and reads rows from them in
// place. Arrow files that other tools wrote are the job of package foreign.
package arrowfile

import (
	"bufio"
	"errors"
	"io"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/arrowconv"
	"github.com/sheaf/sheaf/internal/shard"
)

// NewEncoder returns an encoder of Arrow shards, with a record batch for each
// row group. Only the compact profile compresses. Their schemas hold the given metadata.
func NewEncoder(schema format.Schema, profile format.Profile, metadata map[string]string) shard.Encoder {
	described := arrow.NewSchema(arrowconv.ToSchema(schema).Fields(), new(arrow.MetadataFrom(metadata)))
	e := &encoder{schema: schema, options: []ipc.Option{ipc.WithSchema(described)}}
	if profile == format.Compact {
		e.options = append(e.options, ipc.WithZstd())
	}
	e.batches.New = func() any { return new(format.Batch) }
	return e
}

type encoder struct {
	schema  format.Schema
	options []ipc.Option
	batches sync.Pool
}

// group is a record and the batch whose memory it borrows.
type group struct {
	encoder *encoder
	rows    *format.Batch
	record  arrow.Record
}

func (e *encoder) Encode(rows *format.Batch) (shard.Group, error) {
	g := &group{encoder: e, rows: e.batches.Get().(*format.Batch)}
	g.rows.Reset(e.schema)
	g.rows.AppendRange(rows, 0, rows.Len())
	for i := range g.rows.Columns {
		g.rows.Columns[i].Walk(clearNulls)
	}
	var err error
	if g.record, err = arrowconv.ToRecord(g.rows); err != nil {
		return nil, err
	}
	return g, nil
}

// clearNulls zeroes whatever a caller left in null rows, since Arrow stores it.
func clearNulls(c *format.Column) {
	width := c.Type.Width()
	for i, null := range c.Nulls {
		if null {
			clear(c.Data[i*width:][:width])
		}
	}
}

func (g *group) Release() {
	g.record.Release()
	g.encoder.batches.Put(g.rows)
}

func (e *encoder) Begin(w io.Writer) (shard.Assembler, error) {
	a := &assembler{out: sequential{w: bufio.NewWriterSize(w, 64<<10)}}
	var err error
	a.file, err = ipc.NewFileWriter(&a.out, e.options...)
	return a, err
}

type assembler struct {
	out  sequential
	file *ipc.FileWriter
}

func (a *assembler) Add(encoded shard.Group) error {
	if g := encoded.(*group); g.record.NumRows() > 0 {
		return a.flush(a.file.Write(g.record))
	}
	return nil
}

func (*assembler) Version() int { return 1 }

func (a *assembler) Finish() error { return a.flush(a.file.Close()) }

// flush prefers the error of the output itself, which Arrow does not always wrap.
func (a *assembler) flush(err error) error {
	if writeErr := a.out.w.Flush(); writeErr != nil {
		return writeErr
	}
	return err
}

// sequential is the [io.WriteSeeker] that Arrow's writer wants, though it only
// ever asks where it is.
type sequential struct {
	w      *bufio.Writer
	offset int64
}

func (s *sequential) Write(p []byte) (int, error) {
	n, err := s.w.Write(p)
	s.offset += int64(n)
	return n, err
}

func (s *sequential) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	return s.offset, nil
}
