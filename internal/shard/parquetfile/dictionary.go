package parquetfile

import (
	"encoding/binary"
	"math/bits"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/shard"
)

// dictionary holds the distinct values of a column chunk, in order of first use.
type dictionary struct {
	plain   []byte  // the values, encoded
	size    int     // their number
	indexes []int32 // of each row that is not null

	texts map[string]int32
	words map[uint64]int32
}

// A dictionary is given up if nearly all of the first trialValues are new.
const trialValues = 2048

// build fills d and reports whether it is worth using: whether it fits
// in maxBytes and each value occurs four times on average.
func (d *dictionary) build(c *format.Column, maxBytes int) bool {
	if c.Type.IsList() || c.Type == format.Bool {
		return false
	}
	d.plain, d.size, d.indexes = d.plain[:0], 0, d.indexes[:0]
	switch width := c.Type.Width(); width {
	case 0:
		return fill(d, &d.texts, c, maxBytes, func(row int) string { return cast.String(c.Bytes(row)) })
	case 8: // Maps are quickest with keys of this kind.
		words := cast.Slice[uint64](c.Data)
		return fill(d, &d.words, c, maxBytes, func(row int) uint64 { return words[row] })
	default:
		return fill(d, &d.texts, c, maxBytes, func(row int) string { return cast.String(c.Data[row*width:][:width]) })
	}
}

func fill[K comparable](d *dictionary, reused *map[K]int32, c *format.Column, maxBytes int, keyOf func(row int) K) bool {
	if *reused == nil {
		*reused = map[K]int32{}
	}
	seen, rows := *reused, c.Len()
	defer clear(seen) // Its keys may borrow from c.
	for row := range rows {
		if c.IsNull(row) {
			continue
		}
		key := keyOf(row)
		index, ok := seen[key]
		if !ok {
			hopeless := d.size == trialValues && len(d.indexes) < trialValues*9/8
			if hopeless || d.size >= rows/4 || len(d.plain)+c.Size(row, row+1) > maxBytes {
				return false
			}
			index = int32(d.size)
			seen[key], d.plain, d.size = index, appendPlainRun(d.plain, c, row, row+1), d.size+1
		}
		d.indexes = append(d.indexes, index)
	}
	return d.size > 0
}

// appendIndexes encodes indexes into d as their width and one bit-packed run, in
// which any of them can be addressed.
func (d *dictionary) appendIndexes(dst []byte, indexes []int32) []byte {
	width, groups := max(1, bits.Len(uint(d.size-1))), (len(indexes)+7)/8
	if dst = append(dst, byte(width)); groups == 0 {
		return dst
	}
	dst = binary.AppendUvarint(dst, uint64(groups)<<1|1)
	end := len(dst) + groups*width
	var held uint64
	n := 0
	for _, index := range indexes {
		held |= uint64(index) << n
		if n += width; n >= 32 {
			dst, held, n = le.AppendUint32(dst, uint32(held)), held>>32, n-32
		}
	}
	for ; len(dst) < end; held >>= 8 {
		dst = append(dst, byte(held))
	}
	return dst
}

// packedIndexes reads what appendIndexes wrote.
type packedIndexes struct {
	data  []byte
	width int
}

func cutIndexes(body []byte) (packedIndexes, error) {
	if len(body) == 1 {
		return packedIndexes{width: 1}, nil
	}
	if len(body) > 1 {
		header, size := binary.Uvarint(body[1:])
		if width := int(body[0]); width > 0 && width < 32 && size > 0 && header&1 == 1 {
			return packedIndexes{body[1+size:], width}, nil
		}
	}
	return packedIndexes{}, shard.Corruptf("a page's dictionary indexes are not one bit-packed run")
}

// decode appends n indexes to dst, starting with number first. They must be below limit.
func (p packedIndexes) decode(dst []int, first, n, limit int) ([]int, error) {
	if (first+n)*p.width > 8*len(p.data) {
		return dst, errShortPage
	}
	mask := uint64(1)<<p.width - 1
	for bit := first * p.width; bit < (first+n)*p.width; bit += p.width {
		index := int(load64(p.data[bit>>3:]) >> (bit & 7) & mask)
		if index >= limit {
			return dst, shard.Corruptf("a page refers to entry %d of a dictionary of %d", index, limit)
		}
		dst = append(dst, index)
	}
	return dst, nil
}
