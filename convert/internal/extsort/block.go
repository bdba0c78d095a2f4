package extsort

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
)

// A run is a sequence of blocks. A block has the length and the CRC-32C of its
// body, then the body: the nulls, offsets and data of each column and of the columns
// nested in it, each after its count. All numbers are little-endian uint32.
const headerBytes = 8

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// encodeBlock returns the block of b, reusing buf.
func encodeBlock(buf []byte, b *format.Batch) []byte {
	buf = append(buf[:0], make([]byte, headerBytes)...)
	for i := range b.Columns {
		b.Columns[i].Walk(func(c *format.Column) { buf = appendColumn(buf, c) })
	}
	body := buf[headerBytes:]
	le.PutUint32(buf, uint32(len(body)))
	le.PutUint32(buf[4:], crc32.Checksum(body, castagnoli))
	return buf
}

func appendColumn(buf []byte, c *format.Column) []byte {
	buf = le.AppendUint32(buf, uint32(len(c.Nulls)))
	buf = append(buf, cast.Slice[byte](c.Nulls)...)
	buf = le.AppendUint32(buf, uint32(len(c.Offsets)))
	for _, offset := range c.Offsets {
		buf = le.AppendUint32(buf, uint32(offset))
	}
	return append(le.AppendUint32(buf, uint32(len(c.Data))), c.Data...)
}

// decodeBody fills b, which is empty and has the schema, and reports whether
// body held valid rows.
func decodeBody(b *format.Batch, body []byte) bool {
	d := decoder{rest: body}
	for i := range b.Columns {
		b.Columns[i].Walk(d.column)
	}
	return !d.short && len(d.rest) == 0 && b.Validate() == nil && b.Len() > 0
}

type decoder struct {
	rest  []byte
	short bool
}

// array returns the next counted array, whose items have the given width.
func (d *decoder) array(width int) []byte {
	if len(d.rest) < 4 || uint64(le.Uint32(d.rest)) > uint64((len(d.rest)-4)/width) {
		d.short = true
		return nil
	}
	end := 4 + int(le.Uint32(d.rest))*width
	array := d.rest[4:end]
	d.rest = d.rest[end:]
	return array
}

func (d *decoder) column(c *format.Column) {
	for _, null := range d.array(1) {
		c.Nulls = append(c.Nulls, null != 0)
	}
	offsets := d.array(4)
	c.Offsets = slices.Grow(c.Offsets[:0], len(offsets)/4)
	for ; len(offsets) > 0; offsets = offsets[4:] {
		c.Offsets = append(c.Offsets, int(le.Uint32(offsets)))
	}
	c.Data = append(c.Data, d.array(1)...)
}
