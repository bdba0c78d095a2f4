package parquetfile

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/dremel"
)

// This file holds the PLAIN encoding, in both directions.

var le = binary.LittleEndian

// appendPlain encodes the values of rows [from, to) of a flat column, leaving out the nulls.
func appendPlain(dst []byte, c *format.Column, from, to int) []byte {
	if c.Type == format.Bool {
		bit := 0
		for i := from; i < to; i++ {
			if c.IsNull(i) {
				continue
			}
			if bit%8 == 0 {
				dst = append(dst, 0)
			}
			dst[len(dst)-1] |= c.Data[i] << (bit % 8)
			bit++
		}
		return dst
	}
	for from < to {
		end := nextNull(c, from, to)
		dst = appendPlainRun(dst, c, from, end)
		from = end + 1
	}
	return dst
}

// nextNull returns the first null among rows [from, to), or else to.
func nextNull(c *format.Column, from, to int) int {
	if len(c.Nulls) > 0 {
		if i := slices.Index(c.Nulls[from:to], true); i >= 0 {
			return from + i
		}
	}
	return to
}

func countNulls(c *format.Column, from, to int) int {
	if len(c.Nulls) == 0 {
		return 0
	}
	return bytes.Count(cast.Slice[byte](c.Nulls[from:to]), []byte{1})
}

// plainSize returns the encoded size of the values of rows [from, to), which are not bits.
// It is given the storedWidth of their type.
func plainSize(c *format.Column, stored, from, to int) int {
	c, from, to = dremel.Values(c, from, to)
	n := to - from - countNulls(c, from, to)
	if stored > 0 || n == 0 {
		return n * stored
	}
	return 4*n + c.Offsets[to] - c.Offsets[from]
}

func appendPlainRun(dst []byte, c *format.Column, from, to int) []byte {
	stored := storedWidth(c.Type)
	switch width := c.Type.Width(); {
	case width == 0:
		dst = slices.Grow(dst, c.Size(from, to))
		for i := from; i < to; i++ {
			value := c.Bytes(i)
			dst = append(le.AppendUint32(dst, uint32(len(value))), value...)
		}
	case width < 4:
		for i := from; i < to; i++ {
			dst = le.AppendUint32(dst, uint32(c.Int(i)))
		}
	case width < 16:
		dst = append(dst, c.Data[from*width:to*width]...)
	case stored < 16:
		for i := from; i < to; i++ {
			dst = append(dst, c.Data[i*width:][:stored]...)
		}
	default:
		for _, v := range format.Values[format.Int128](c)[from:to] {
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(v.Hi)), v.Lo)
		}
	}
	return dst
}

// isVerbatim reports whether values of a type, stored in that many bytes, are stored as they are in memory.
func isVerbatim(t format.Type, stored int) bool { return t.Width() == stored && stored < 16 }

// decodeFixed appends values, which take stored bytes each, to a fixed-width column.
func decodeFixed(dst *format.Column, values []byte, stored int) {
	if isVerbatim(dst.Type, stored) {
		dst.Data = append(dst.Data, values...)
		return
	}
	for width := dst.Type.Width(); len(values) > 0; values = values[stored:] {
		var v [1]format.Int128
		switch stored {
		case 4:
			v[0] = format.Int128Of(int64(int32(le.Uint32(values))))
		case 8:
			v[0] = format.Int128Of(int64(le.Uint64(values)))
		default:
			v[0] = format.Int128{Hi: int64(binary.BigEndian.Uint64(values)), Lo: binary.BigEndian.Uint64(values[8:])}
		}
		dst.Data = append(dst.Data, cast.Slice[byte](v[:])[:width]...)
	}
}

// plainValues reads the PLAIN values of a page by their numbers, which must
// not go backwards if they are byte arrays.
type plainValues struct {
	data     []byte
	stored   int // see physical
	at, next int // the place in data and the number of the next byte array
}

var errShortPage = shard.Corruptf("a page ends before its values do")

// decode appends n values to dst, starting with value number first.
func (p *plainValues) decode(dst *format.Column, first, n int) error {
	switch {
	case p.stored > 0:
		if (first+n)*p.stored > len(p.data) {
			return errShortPage
		}
		decodeFixed(dst, p.data[first*p.stored:(first+n)*p.stored], p.stored)
		return nil
	case dst.Type == format.Bool:
		if first+n > 8*len(p.data) {
			return errShortPage
		}
		for i := first; i < first+n; i++ {
			dst.Data = append(dst.Data, p.data[i/8]>>(i%8)&1)
		}
		return nil
	}
	return p.decodeByteArrays(dst, first, n)
}

func (p *plainValues) decodeByteArrays(dst *format.Column, first, n int) error {
	data, at := p.data, p.at
	for range first - p.next {
		if at > len(data)-4 {
			return errShortPage
		}
		at += 4 + int(le.Uint32(data[at:]))
	}
	if n > (len(data)-at)/4 {
		return errShortPage
	}
	out, offsets := dst.Data, slices.Grow(dst.Offsets, n)
	for range n {
		if at > len(data)-4 {
			return errShortPage
		}
		start := at + 4
		if at = start + int(le.Uint32(data[at:])); at > len(data) {
			return errShortPage
		}
		// Copying a fixed length is quicker than choosing how to copy the true one.
		switch size, room := at-start, min(len(data)-start, cap(out)-len(out)); {
		case size <= 16 && room >= 16:
			*(*[16]byte)(out[len(out):][:16]) = [16]byte(data[start:])
			out = out[:len(out)+size]
		case size <= 128 && room >= 128 && n > 1:
			*(*[128]byte)(out[len(out):][:128]) = [128]byte(data[start:])
			out = out[:len(out)+size]
		default:
			out = append(out, data[start:at]...)
		}
		offsets = append(offsets, len(out))
	}
	dst.Data, dst.Offsets = out, offsets
	p.at, p.next = at, first+n
	return nil
}
