package foreign

import (
	"context"
	"encoding/binary"

	"github.com/sheaf/sheaf/format"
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
	// nil if each row is one value. A row with no value is null, unless it is in empty.
	first []uint32
	empty []bool // by row, for lists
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

// group shares out the values among the rows that a page's levels describe. It
// reports false, and leaves the page to be decoded, if a list has a null or bad element.
func (p *inPlace) group(l *leaf, repeats, defined []int32) bool {
	var values uint32
	for i, level := range defined {
		startsRow := !l.list || i == 0 || repeats[i] == 0
		if startsRow {
			p.first = append(p.first, values)
		}
		if startsRow && l.list {
			p.empty = append(p.empty, level == l.listLevel)
		}
		switch {
		case level == l.valueLevel && (startsRow || defined[i-1] == level):
			values++
		case l.list && (!startsRow || level > l.listLevel):
			return false
		}
	}
	p.rows, p.first = len(p.first), append(p.first, values)
	return true
}

func (p *inPlace) footprint() int { return 128 + 4*cap(p.starts) + 4*cap(p.first) + cap(p.empty) }

// appendRows appends rows [from, to) to dst.
func (p *inPlace) appendRows(ctx context.Context, src Source, dst *format.Column, from, to int, buf *[]byte) error {
	value := func(row int) int {
		if p.first == nil {
			return row
		}
		return int(p.first[row])
	}
	start := p.offset(value(from))
	data, err := bytesAt(ctx, src, p.place.Off+start, p.offset(value(to))-start, buf)
	if err != nil {
		return err
	}
	appendValues := func(dst *format.Column, from, to int) {
		if p.width > 0 {
			appendPacked(dst, data[p.offset(from)-start:p.offset(to)-start], p.width)
			return
		}
		for i := from; i < to; i++ {
			dst.AppendBytes(data[p.offset(i)+4-start : p.offset(i+1)-start])
		}
	}
	if p.first == nil {
		appendValues(dst, from, to)
		return nil
	}
	for row := from; row < to; row++ {
		switch first, end := value(row), value(row+1); {
		case first == end && (p.empty == nil || !p.empty[row]):
			dst.AppendNull()
		case p.empty == nil:
			appendValues(dst, first, end)
		default:
			appendValues(dst.Elems, first, end)
			dst.EndRow()
		}
	}
	return nil
}

// offset returns where value i starts in p.place.
func (p *inPlace) offset(i int) int64 {
	if p.width > 0 {
		return int64(i) * int64(p.width)
	}
	return int64(p.starts[i])
}
