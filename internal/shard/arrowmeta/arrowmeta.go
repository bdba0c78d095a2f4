// Package arrowmeta parses the metadata of Arrow IPC files and streams: the
// schema, and where each buffer of each batch lies.
//
// Unlike Arrow's own reader it trusts nothing. It never panics, and it checks
// each length against the file before it allocates for it.
package arrowmeta

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/storage"
)

// Magic begins and ends an IPC file.
const Magic = "ARROW1"

// Continuation begins each message, and so an IPC stream.
const Continuation = "\xff\xff\xff\xff"

// Source is the bytes of a file. Bytes may use *buf for its result.
type Source interface {
	Size() int64
	Bytes(ctx context.Context, off, n int64, buf *[]byte) ([]byte, error)
}

// Footer is the table of contents of a file.
type Footer struct {
	Schema
	// Dictionaries and Batches locate the metadata of each message, without its body.
	Dictionaries, Batches []storage.Range
}

// Codec is the compression of a batch's buffers.
type Codec uint8

// The codecs. A batch may state a later one, which its reader must refuse.
const (
	Uncompressed Codec = iota
	LZ4Frame
	Zstd
)

// Batch is the metadata of a record batch or a dictionary batch.
type Batch struct {
	Rows     int64
	Nodes    []Node          // one for each field, depth first
	Buffers  []storage.Range // from the start of the file, and inside it
	Variadic []int64         // for each view field, its number of data buffers
	Codec    Codec

	IsDictionary bool
	DictionaryID int64
	IsDelta      bool // the batch extends its dictionary and does not replace it
}

// Node holds the counts of one field in one batch.
type Node struct{ Len, Nulls int64 }

// The members of the union MessageHeader.
const (
	schemaMessage     = 1
	dictionaryMessage = 2
	batchMessage      = 3
)

// read returns a copy of n bytes at off.
func read(ctx context.Context, src Source, off, n int64) ([]byte, error) {
	if off < 0 || n < 0 || n > src.Size()-off {
		return nil, shard.Corruptf("metadata at byte %d lies outside the file, which may have been cut short", off)
	}
	data, err := src.Bytes(ctx, off, n, new([]byte))
	return bytes.Clone(data), err
}

// ReadFooter reads the footer of an IPC file.
func ReadFooter(ctx context.Context, src Source) (*Footer, error) {
	end := src.Size() - int64(4+len(Magic))
	tail, err := read(ctx, src, end, src.Size()-end)
	if err != nil {
		return nil, err
	}
	if string(tail[4:]) != Magic {
		return nil, shard.Corruptf("the Arrow file has no footer, so it was cut short or is still being written")
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	data, err := read(ctx, src, end-size, size)
	if err != nil {
		return nil, err
	}
	buf := &flatbuffer{data: data}
	block := func(pos int64) storage.Range { return storage.Range{Off: buf.int(pos, 8), Len: buf.int(pos+8, 4)} }
	footer := &Footer{Dictionaries: elements(buf.root(), 2, 24, block), Batches: elements(buf.root(), 3, 24, block)}
	if footer.Schema, err = parseSchema(buf.root().table(1)); err != nil {
		return nil, err
	}
	return footer, nil
}

// ReadBatch reads the metadata of the batch at off, and returns where its body ends.
func ReadBatch(ctx context.Context, src Source, off int64) (*Batch, int64, error) {
	m, err := readMessage(ctx, src, off)
	if err != nil {
		return nil, 0, err
	}
	batch, err := m.batch()
	return batch, m.end, err
}

// ReadStream reads the metadata of all the messages of an IPC stream.
func ReadStream(ctx context.Context, src Source) (Schema, []*Batch, error) {
	m, err := readMessage(ctx, src, 0)
	if err != nil {
		return Schema{}, nil, err
	}
	if m.kind != schemaMessage {
		return Schema{}, nil, shard.Corruptf("the Arrow stream does not begin with a schema")
	}
	schema, err := parseSchema(m.header)
	if err != nil {
		return Schema{}, nil, err
	}
	var batches []*Batch
	for m.end < src.Size() {
		if m, err = readMessage(ctx, src, m.end); err != nil {
			return Schema{}, nil, err
		}
		if m.last {
			break
		}
		batch, err := m.batch()
		if err != nil {
			return Schema{}, nil, err
		}
		batches = append(batches, batch)
	}
	if m.end < src.Size() {
		return Schema{}, nil, shard.Corruptf("%d bytes follow the end of the Arrow stream", src.Size()-m.end)
	}
	return schema, batches, nil
}

// A message starts at off, and its body runs from body to end.
type message struct {
	off, body, end int64
	last           bool // it is the empty message that ends a stream
	kind           int64
	header         table
}

func readMessage(ctx context.Context, src Source, off int64) (message, error) {
	prefix, err := read(ctx, src, off, 8)
	if err != nil {
		return message{}, err
	}
	start := off + 4 // Releases before 0.15 wrote no continuation marker.
	if string(prefix[:4]) == Continuation {
		prefix, start = prefix[4:], start+4
	}
	size := int64(binary.LittleEndian.Uint32(prefix))
	if size == 0 {
		return message{off: off, end: start, last: true}, nil
	}
	data, err := read(ctx, src, start, size)
	if err != nil {
		return message{}, err
	}
	root := (&flatbuffer{data: data}).root()
	m := message{off: off, body: start + size, kind: root.int(1, 1, 0), header: root.table(2)}
	bodySize := root.int(3, 8, 0)
	if root.buf.broken || bodySize < 0 || bodySize > src.Size()-m.body {
		return message{}, shard.Corruptf("the message at byte %d cannot be decoded or is cut short", off)
	}
	m.end = m.body + bodySize
	return m, nil
}

func (m message) batch() (*Batch, error) {
	b, t, buf := new(Batch), m.header, m.header.buf
	switch m.kind {
	case batchMessage:
	case dictionaryMessage:
		b.IsDictionary, b.DictionaryID, b.IsDelta = true, t.int(0, 8, 0), t.int(2, 1, 0) != 0
		t = t.table(1)
	default:
		return nil, shard.Corruptf("the message at byte %d is not a batch", m.off)
	}
	b.Rows = t.int(0, 8, 0)
	b.Nodes = elements(t, 1, 16, func(pos int64) Node {
		node := Node{Len: buf.int(pos, 8), Nulls: buf.int(pos+8, 8)}
		buf.broken = buf.broken || node.Nulls < 0 || node.Nulls > node.Len
		return node
	})
	b.Buffers = elements(t, 2, 16, func(pos int64) storage.Range {
		off, n := buf.int(pos, 8), buf.int(pos+8, 8)
		buf.broken = buf.broken || off < 0 || n < 0 || n > m.end-m.body-off
		return storage.Range{Off: m.body + off, Len: n}
	})
	if compression := t.table(3); compression.present() {
		codec := compression.int(0, 1, 0)
		b.Codec, buf.broken = LZ4Frame+Codec(codec), buf.broken || codec < 0
	}
	b.Variadic = elements(t, 4, 8, func(pos int64) int64 { return buf.int(pos, 8) })
	if buf.broken || b.Rows < 0 {
		return nil, shard.Corruptf("the batch at byte %d cannot be decoded", m.off)
	}
	return b, nil
}
