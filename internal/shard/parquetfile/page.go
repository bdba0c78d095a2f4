package parquetfile

import (
	"bytes"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/zstd"
)

// pageDecoder decodes rows of one data page at a time, reusing its buffers.
// Within a page, rows must not go backwards. It leaves the Nulls of the column
// that it appends to for [shard.PadNulls] to complete.
type pageDecoder struct {
	plain      plainValues
	dictionary *format.Column // nil unless the values are indexes into it
	packed     packedIndexes
	indexes    []int

	valid validity

	levels            listLevels
	row, level, value int // how far a page of lists has been read

	unpacked []byte
}

// unpack returns the header and the uncompressed body of a page.
func (d *pageDecoder) unpack(page []byte, compressed bool) (pageHeader, []byte, error) {
	h, body, err := cutHeader(page)
	switch {
	case err != nil:
		return h, nil, err
	case h.compressed != len(body):
		return h, nil, shard.Corruptf("a page header and the offset index disagree")
	case compressed:
		d.unpacked, err = zstd.Decompress(d.unpacked[:0], body, int64(h.uncompressed))
		body = d.unpacked
	}
	return h, body, err
}

// decodeDictionary returns the values of a dictionary page.
func (d *pageDecoder) decodeDictionary(page []byte, c *chunk, f format.Field) (*format.Column, error) {
	h, body, err := d.unpack(page, c.compressed)
	if err != nil {
		return nil, err
	}
	if !h.dictionary || f.Type.IsList() {
		return nil, shard.Corruptf("a column chunk starts with an unknown page")
	}
	values := format.NewColumn(f)
	plain := plainValues{data: body, stored: int(c.stored)}
	return values, plain.decode(values, 0, h.values)
}

// open starts on a data page of the given rows from chunk c.
func (d *pageDecoder) open(page []byte, rows int, c *chunk, t format.Type, dictionary *format.Column) error {
	h, body, err := d.unpack(page, c.compressed)
	switch {
	case err != nil:
	case h.dictionary || (h.encoding == meta.RLEDictionary) != (dictionary != nil):
		err = shard.Corruptf("a data page has an unexpected type or encoding")
	case !t.IsList() && h.values != rows:
		err = shard.Corruptf("a page has %d rows but the offset index says %d", h.values, rows)
	case !t.IsList():
		d.valid, body, err = cutValidity(body, rows)
	case int64(h.values) > c.levels:
		err = shard.Corruptf("a page has more values than its column chunk")
	default:
		d.row, d.level, d.value = 0, 0, 0
		body, err = d.levels.cut(body, h.values)
	}
	if err != nil {
		return err
	}
	d.plain, d.dictionary = plainValues{data: body, stored: int(c.stored)}, dictionary
	if dictionary != nil {
		d.packed, err = cutIndexes(body)
	}
	return err
}

// decode appends rows [from, to) of the page to dst.
func (d *pageDecoder) decode(dst *format.Column, from, to int) error {
	if dst.Type.IsList() {
		return d.decodeLists(dst, from, to)
	}
	for value := d.valid.rank(from); from < to; {
		n := d.valid.nextNull(from, to) - from
		if n == 0 {
			dst.AppendNull()
			from++
		} else if err := d.decodeValues(dst, value, n); err != nil {
			return err
		}
		from, value = from+n, value+n
	}
	return nil
}

// decodeValues appends n of the page's values to dst, starting with number first.
func (d *pageDecoder) decodeValues(dst *format.Column, first, n int) (err error) {
	if d.dictionary == nil {
		return d.plain.decode(dst, first, n)
	}
	if d.indexes, err = d.packed.decode(d.indexes[:0], first, n, d.dictionary.Len()); err == nil {
		dst.AppendRows(d.dictionary, d.indexes)
	}
	return err
}

func (d *pageDecoder) decodeLists(dst *format.Column, from, to int) error {
	for ; d.row < to; d.row++ {
		rest := d.levels.repetition[d.level:]
		if len(rest) == 0 {
			return shard.Corruptf("a page has fewer rows than the offset index says")
		}
		n := 1 + bytes.IndexByte(rest[1:], 0)
		if n == 0 {
			n = len(rest)
		}
		levels := d.levels.definition[d.level:][:n]
		d.level += n
		if d.row < from {
			d.value += bytes.Count(levels, []byte{presentElement})
		} else if err := d.decodeList(dst, levels); err != nil {
			return err
		}
	}
	return nil
}

// decodeList appends the list that has the given definition levels.
func (d *pageDecoder) decodeList(dst *format.Column, levels []byte) error {
	switch levels[0] {
	case nullList:
		dst.AppendNull()
		return nil
	case emptyList:
		levels = nil
	}
	for len(levels) > 0 {
		n := bytes.IndexByte(levels, nullElement)
		if n == 0 {
			dst.Elems.AppendNull()
			levels = levels[1:]
			continue
		} else if n < 0 {
			n = len(levels)
		}
		if err := d.plain.decode(dst.Elems, d.value, n); err != nil {
			return err
		}
		d.value, levels = d.value+n, levels[n:]
	}
	dst.Offsets = append(dst.Offsets, dst.Elems.Len())
	return nil
}
