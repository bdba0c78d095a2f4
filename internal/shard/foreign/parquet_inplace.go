package foreign

import (
	"context"
	"encoding/binary"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/dremel"
	"github.com/sheaf/sheaf/storage"
)

// inPlace locates the rows of an uncompressed PLAIN page in its file. A row is then
// copied straight from the file, and the cache holds a few bytes for it and not its
// value. This is how Hugging Face stores images and sound. [decodePlain] is its twin.
type inPlace struct {
	place storage.Range // of the values that are not null
	width int           // of each value, or 0 for byte arrays
	// starts has the offset in place of each byte array's length, then the end of the last.
	starts []uint32

	rows int
	// first has the number of each row's first value, then the number of values. It is
	// nil if each row is one value.
	first []uint32
}

// suitsInPlace reports whether n PLAIN values at place are better read where they lie.
// If the file is not mapped each read is a request, which pays only for large values.
func (c *parquetChunk) suitsInPlace(place storage.Range, n int) bool {
	const largeValue = 16 << 10
	return c.raw != format.Bool && (c.src.Mapped() || place.Len > int64(n)*largeValue)
}

// locate checks that data, which lies at off, holds n PLAIN values, and takes each for a row.
func locate(data []byte, off int64, width, n int) (*inPlace, error) {
	p := &inPlace{place: storage.Range{Off: off, Len: int64(len(data))}, width: width, rows: n}
	if width > 0 && n > len(data)/width || width == 0 && n > len(data)/4 {
		return nil, errShortPage
	}
	if width > 0 {
		return p, nil
	}
	p.starts = make([]uint32, n+1)
	for i := range n {
		rest := data[p.starts[i]:]
		if len(rest) < 4 || int64(binary.LittleEndian.Uint32(rest)) > int64(len(rest)-4) {
			return nil, errShortPage
		}
		p.starts[i+1] = p.starts[i] + 4 + binary.LittleEndian.Uint32(rest)
	}
	return p, nil
}

// group shares out the values among the rows that a page's levels describe. It makes
// outline a branch that has the lists and nulls of those rows, and no values.
func (p *inPlace) group(l *leaf, outline *format.Column, e dremel.Entries) error {
	var values uint32
	for i, level := range e.Definition {
		if !l.repeats() || e.Repetition[i] == 0 {
			p.first = append(p.first, values)
		}
		if level == l.levels.MaxDefinition {
			values++
		}
	}
	p.rows, p.first = len(p.first), append(p.first, values)
	outline.Reset(format.Field{Type: l.node.branch(format.Bool)})
	err := l.levels.Assemble(outline, e, func(leaf *format.Column, n int) error {
		leaf.Data = dremel.AppendRun(leaf.Data, 0, n)
		return nil
	})
	l.node.in(outline).Data = nil
	return err
}

func (p *inPlace) footprint() int { return 128 + 4*cap(p.starts) + 4*cap(p.first) }

// appendRows appends rows [from, to) to dst. It needs the outline only if group was called.
func (p *inPlace) appendRows(
	ctx context.Context, src Source, dst, outline *format.Column, from, to int, buf *[]byte,
) error {
	next, end := from, to
	if p.first != nil {
		next, end = int(p.first[from]), int(p.first[to])
	}
	start := p.offset(next)
	data, err := bytesAt(ctx, src, p.place.Off+start, p.offset(end)-start, buf)
	if err != nil {
		return err
	}
	appendValues := func(dst, _ *format.Column, from, to int) error {
		first := next
		if next += to - from; p.width > 0 {
			appendPacked(dst, data[p.offset(first)-start:p.offset(next)-start], p.width)
			return nil
		}
		for i := first; i < next; i++ {
			dst.AppendBytes(data[p.offset(i)+4-start : p.offset(i+1)-start])
		}
		return nil
	}
	if p.first == nil {
		return appendValues(dst, nil, from, to)
	}
	return mapRows(dst, outline, from, to, appendValues)
}

// offset returns where value i starts in p.place.
func (p *inPlace) offset(i int) int64 {
	if p.width > 0 {
		return int64(i) * int64(p.width)
	}
	return int64(p.starts[i])
}
