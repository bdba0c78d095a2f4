package parquetfile

import (
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/dremel"
	"github.com/sheaf/sheaf/internal/shard/zstd"
)

// pageDecoder decodes rows of one data page at a time, reusing its buffers.
// Within a page, rows must not go backwards. It leaves the Nulls of the column
// that it appends to for [shard.PadNulls] to complete.
type pageDecoder struct {
	encoding meta.Encoding
	nested   *dremel.Levels // nil for a flat column
	row      int            // the next row
	value    int            // the number of its first value, among the values at hand

	valid                  validity    // the levels of a flat column
	repetition, definition levelReader // and those of a nested one
	entries                dremel.Entries
	appendValues           func(*format.Column, int) error // kept, since making it allocates

	plain      plainValues
	deltas     deltaValues
	dictionary *dictionaryPage
	packed     packedIndexes
	indexes    []int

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

// start forgets the last page, before one of chunk c.
func (d *pageDecoder) start(c *chunk, dictionary *dictionaryPage) {
	d.encoding, d.nested, d.plain.stored, d.dictionary = meta.Encoding(c.encoding), c.nested, int(c.stored), dictionary
	d.row, d.value, d.valid = 0, 0, nil
}

// open starts on a whole data page of the given rows from chunk c.
func (d *pageDecoder) open(page []byte, rows int, c *chunk, dictionary *dictionaryPage) error {
	d.start(c, dictionary)
	h, body, err := d.unpack(page, c.compressed)
	switch {
	case err != nil:
	case h.dictionary || h.encoding != d.encoding:
		err = errPageKind
	case !c.repeats() && h.values != rows:
		err = shard.Corruptf("a page has %d rows but the offset index says %d", h.values, rows)
	case h.values > int(c.levels):
		err = shard.Corruptf("a page has more values than its column chunk")
	default:
		body, err = d.cutLevels(body, rows, int32(h.values))
	}
	if err != nil {
		return err
	}
	return d.startValues(0, body)
}

var errPageKind = shard.Corruptf("a page has another type or encoding than its column chunk says")

// cutLevels takes the levels with which a page's body starts. There are at most limit of each kind.
func (d *pageDecoder) cutLevels(body []byte, rows int, limit int32) (values []byte, err error) {
	if d.nested == nil {
		d.valid, values, err = cutValidity(body, rows)
		return values, err
	}
	if d.nested.MaxRepetition > 0 {
		if body, err = d.repetition.start(body, d.nested.MaxRepetition, int(limit)); err != nil {
			return nil, err
		}
	}
	return d.definition.start(body, d.nested.MaxDefinition, int(limit))
}

// startValues moves on to a row, and takes the encoded values from that row's on.
func (d *pageDecoder) startValues(row int, values []byte) (err error) {
	if d.nested != nil {
		if err = d.skipNested(row); err != nil {
			return err
		}
	}
	d.row, d.value = row, 0
	switch d.encoding {
	case meta.RLEDictionary:
		d.packed, err = cutIndexes(values)
	case meta.DeltaBinaryPacked:
		err = d.deltas.start(values)
	default:
		d.plain.data, d.plain.at, d.plain.next = values, 0, 0
	}
	return err
}

// decode appends rows [from, to) of the page to dst.
func (d *pageDecoder) decode(dst *format.Column, from, to int) error {
	if d.nested != nil {
		return d.decodeNested(dst, from, to)
	}
	for d.row, d.value = from, d.value+d.valid.count(d.row, from); d.row < to; {
		n := d.valid.nextNull(d.row, to) - d.row
		if n == 0 {
			dst.AppendNull()
			d.row++
		} else if err := d.decodeValues(dst, n); err != nil {
			return err
		}
		d.row, d.value = d.row+n, d.value+n
	}
	return nil
}

// decodeValues appends the next n values to dst.
func (d *pageDecoder) decodeValues(dst *format.Column, n int) (err error) {
	switch d.encoding {
	case meta.RLEDictionary:
		if d.indexes, err = d.packed.decode(d.indexes[:0], d.value, n, d.dictionary.size); err == nil {
			d.dictionary.appendEntries(dst, d.indexes, d.plain.stored)
		}
		return err
	case meta.DeltaBinaryPacked:
		return d.deltas.decode(dst, d.value, n)
	}
	return d.plain.decode(dst, d.value, n)
}

// levelsOf passes over the repetition levels of some rows, and returns the rows' number of entries.
func (d *pageDecoder) levelsOf(rows int) (int, error) {
	if d.nested.MaxRepetition == 0 {
		return rows, nil
	}
	return d.repetition.skipRows(rows)
}

// skipNested moves on to a row of a nested column.
func (d *pageDecoder) skipNested(row int) error {
	if row == d.row {
		return nil
	}
	levels, err := d.levelsOf(row - d.row)
	if err != nil {
		return err
	}
	values, err := d.definition.count(levels, d.nested.MaxDefinition)
	d.row, d.value = row, d.value+values
	return err
}

func (d *pageDecoder) decodeNested(dst *format.Column, from, to int) error {
	if err := d.skipNested(from); err != nil {
		return err
	}
	e, repetition := &d.entries, d.repetition
	levels, err := d.levelsOf(to - from)
	if err == nil && d.nested.MaxRepetition > 0 {
		if e.Repetition, err = repetition.expand(e.Repetition[:0], levels); err == nil && e.Rows() != to-from {
			err = errShortLevels
		}
	}
	if err == nil {
		e.Definition, err = d.definition.expand(e.Definition[:0], levels)
	}
	if err != nil {
		return err
	}
	if d.row = to; d.appendValues == nil {
		d.appendValues = func(leaf *format.Column, n int) error {
			err := d.decodeValues(leaf, n)
			d.value += n
			return err
		}
	}
	return d.nested.Assemble(dst, *e, d.appendValues)
}
