package emit

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/sheaf/sheaf/format"
)

// The opcodes of Python's pickle protocol 3 that rows need. A pickle is a program
// for a stack machine, which the module pickletools describes.
const (
	opProtocol3 = "\x80\x03"
	opStop      = '.'
	opMark      = '('
	opNone      = 'N'
	opTrue      = 0x88
	opFalse     = 0x89
	opInt32     = 'J'
	opLong      = 0x8a // a count of bytes, then two's complement
	opFloat     = 'G'
	opText      = 'X'
	opBytes     = 'B'
	opNewList   = ']'
	opAppends   = 'e'
	opNewDict   = '}'
	opSetItems  = 'u'
	opTuple     = 't'
	opCall      = 'R'
	opRemember  = 'r'
	opRecall    = 'j'

	dateClass     = "cdatetime\ndate\n"
	datetimeClass = "cdatetime\ndatetime\n"
	decimalClass  = "cdecimal\nDecimal\n"
	utcZone       = "cdatetime\ntimezone\n(cdatetime\ntimedelta\n)RtR"
)

// NewPickler returns a Writer of rows as a pickled list of dicts, whose values are
// those of PyArrow's to_pylist. Python makes dicts from a pickle several times as
// fast as from Arrow.
func NewPickler(out *bytes.Buffer) Writer {
	out.WriteString(opProtocol3 + string(opNewList) + string(opMark))
	return &pickler{out: out}
}

type pickler struct {
	out   *bytes.Buffer
	named bool // the column names are in the pickle's memo, by their positions
}

func (p *pickler) Write(b *format.Batch) error {
	dst := p.out.AvailableBuffer()
	for row := range b.Len() {
		dst = append(dst, opNewDict, opMark)
		for i := range b.Columns {
			op := byte(opRecall)
			if !p.named {
				dst, op = pickleBytes(dst, opText, []byte(b.Columns[i].Name)), opRemember
			}
			dst = binary.LittleEndian.AppendUint32(append(dst, op), uint32(i))
			dst = pickleValue(dst, &b.Columns[i], row)
		}
		dst, p.named = append(dst, opSetItems), true
	}
	p.out.Write(dst)
	return nil
}

func (p *pickler) Close() error {
	p.out.Write([]byte{opAppends, opStop})
	return nil
}

func pickleValue(dst []byte, c *format.Column, row int) []byte {
	switch t := c.Type; {
	case c.IsNull(row):
		return append(dst, opNone)
	case t.IsInt():
		return pickleInt(dst, c.Int(row))
	case t.IsFloat():
		return binary.BigEndian.AppendUint64(append(dst, opFloat), math.Float64bits(c.Float(row)))
	case t == format.String:
		return pickleBytes(dst, opText, c.Bytes(row))
	case t == format.Binary:
		return pickleBytes(dst, opBytes, c.Bytes(row))
	case t == format.Bool && c.Bool(row):
		return append(dst, opTrue)
	case t == format.Bool:
		return append(dst, opFalse)
	case t.IsList():
		dst = append(dst, opNewList, opMark)
		for i := c.Offsets[row]; i < c.Offsets[row+1]; i++ {
			if entry := c.Elems.Children; t.IsMap() {
				dst = append(pickleValue(pickleValue(append(dst, opMark), &entry[0], i), &entry[1], i), opTuple)
			} else {
				dst = pickleValue(dst, c.Elems, i)
			}
		}
		return append(dst, opAppends)
	case t.IsStruct():
		dst = append(dst, opNewDict, opMark)
		for i := range c.Children {
			dst = pickleValue(pickleBytes(dst, opText, []byte(c.Children[i].Name)), &c.Children[i], row)
		}
		return append(dst, opSetItems)
	case t.IsDecimal():
		digits := format.Values[format.Int128](c)[row].Text(t.Scale())
		dst = pickleBytes(append(append(dst, decimalClass...), opMark), opText, []byte(digits))
		return append(dst, opTuple, opCall)
	}
	return pickleTime(dst, c, row)
}

func pickleTime(dst []byte, c *format.Column, row int) []byte {
	t := c.Time(row)
	class, args := datetimeClass, []int{
		t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1000,
	}
	if c.Type == format.Date {
		class, args = dateClass, args[:3]
	}
	dst = append(append(dst, class...), opMark)
	for _, arg := range args {
		dst = pickleInt(dst, int64(arg))
	}
	if c.Type == format.TimestampUTC {
		dst = append(dst, utcZone...)
	}
	return append(dst, opTuple, opCall)
}

func pickleInt(dst []byte, v int64) []byte {
	if v == int64(int32(v)) {
		return binary.LittleEndian.AppendUint32(append(dst, opInt32), uint32(v))
	}
	return binary.LittleEndian.AppendUint64(append(dst, opLong, 8), uint64(v))
}

func pickleBytes(dst []byte, op byte, b []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(append(dst, op), uint32(len(b))), b...)
}
