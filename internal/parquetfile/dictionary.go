package parquetfile

import (
	"math/bits"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
)

// dictionary holds the distinct values of a column chunk, in order of first use.
type dictionary struct {
	plain   []byte  // the values, encoded
	size    int     // their number
	indexes []int32 // of each row that is not null
	seen    map[string]int32
}

const (
	maxDictionaryBytes = 1 << 20
	// A dictionary is given up if nearly all of the first trialValues are new.
	trialValues = 2048
)

// build fills d and reports whether it is worth using: whether each value
// occurs four times on average.
func (d *dictionary) build(c *format.Column) bool {
	if c.Type.IsList() || c.Type == format.Bool {
		return false
	}
	if d.seen == nil {
		d.seen = map[string]int32{}
	}
	defer clear(d.seen) // Its keys borrow from c.
	d.plain, d.size, d.indexes = d.plain[:0], 0, d.indexes[:0]
	rows, width := c.Len(), c.Type.Width()
	for row := range rows {
		if c.IsNull(row) {
			continue
		}
		var key string
		if width > 0 {
			key = cast.String(c.Data[row*width:][:width])
		} else {
			key = cast.String(c.Bytes(row))
		}
		index, ok := d.seen[key]
		if !ok {
			hopeless := d.size == trialValues && len(d.indexes) < trialValues*9/8
			if hopeless || d.size >= rows/4 || len(d.plain)+len(key) > maxDictionaryBytes {
				return false
			}
			index = int32(d.size)
			d.seen[key], d.plain, d.size = index, appendPlainRun(d.plain, c, row, row+1), d.size+1
		}
		d.indexes = append(d.indexes, index)
	}
	return d.size > 0
}

// bitWidth returns the bits that an index takes.
func (d *dictionary) bitWidth() int { return max(1, bits.Len(uint(d.size-1))) }
