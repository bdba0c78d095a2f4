package parquetfile

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/dremel"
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

// mayHaveDictionary reports whether the format allows one for a branch. Version 1,
// whose only nested types are lists of flat values, has none for those.
func mayHaveDictionary(t format.Type) bool {
	return valueType(t) != format.Bool && (!t.IsNested() || format.Schema{{Type: t}}.Version() > 1)
}

// build fills d with the values of a branch and reports whether it is worth using:
// whether it fits in maxBytes and each value occurs four times on average.
func (d *dictionary) build(branch *format.Column, maxBytes int) bool {
	if !mayHaveDictionary(branch.Type) {
		return false
	}
	c, _, _ := dremel.Values(branch, 0, 0)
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

func fill[K comparable](d *dictionary, reused *map[K]int32, c *format.Column, maxBytes int, keyOf func(int) K) bool {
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
	width, groups := indexWidth(d.size), (len(indexes)+7)/8
	if dst = append(dst, byte(width)); groups == 0 {
		return dst
	}
	return appendPacked(binary.AppendUvarint(dst, uint64(groups)<<1|1), indexes, width, groups*width)
}

// indexWidth returns the bits of an index into a dictionary of that size.
func indexWidth(size int) int { return max(1, bits.Len(uint(max(size, 1)-1))) }

// dictionaryPage holds the entries of a dictionary for a reader. The zero value is no dictionary.
type dictionaryPage struct {
	fixed []byte         // fixed-width entries, as stored
	texts *format.Column // or else byte arrays
	size  int
	width uint8 // of an index
}

// load reads the dictionary of chunk c. It borrows fixed-width entries from a page that
// will last, so that the many dictionaries of a wide table take no memory.
func (p *dictionaryPage) load(d *pageDecoder, page []byte, c *chunk, f format.Field, lasts bool) error {
	h, body, err := d.unpack(page, c.compressed)
	if err != nil {
		return err
	}
	p.size, p.width = h.values, uint8(indexWidth(h.values))
	switch stored := int(c.stored); {
	case !h.dictionary:
		return errPageKind
	case stored == 0:
		p.texts = format.NewColumn(format.Field{Type: valueType(f.Type)})
		return (&plainValues{data: body}).decode(p.texts, 0, p.size)
	case len(body) != stored*p.size:
		return errShortPage
	}
	if p.fixed = body; c.compressed || !lasts {
		p.fixed = bytes.Clone(body)
	}
	return nil
}

// appendEntries appends the entries that have the given indexes to dst.
func (p *dictionaryPage) appendEntries(dst *format.Column, indexes []int, stored int) {
	switch verbatim := isVerbatim(dst.Type, stored); {
	case p.texts != nil:
		dst.AppendRows(p.texts, indexes)
	case verbatim && stored == 8:
		dst.Data = appendIndexed[[8]byte](dst.Data, p.fixed, indexes)
	case verbatim && stored == 4:
		dst.Data = appendIndexed[[4]byte](dst.Data, p.fixed, indexes)
	default:
		for _, i := range indexes {
			decodeFixed(dst, p.fixed[i*stored:][:stored], stored)
		}
	}
}

// appendIndexed appends the entries, each one T, that have the given indexes.
func appendIndexed[T [4]byte | [8]byte](dst, entries []byte, indexes []int) []byte {
	var entry T
	start, size := len(dst), len(indexes)*len(entry)
	dst = slices.Grow(dst, size)[:start+size]
	to, from := cast.Slice[T](dst[start:]), cast.Slice[T](entries)
	for i, index := range indexes {
		to[i] = from[index]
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
	for i := first; i < first+n; i++ {
		index := int(unpack(p.data, i, p.width))
		if index >= limit {
			return dst, errEntry(index, limit)
		}
		dst = append(dst, index)
	}
	return dst, nil
}

func errEntry(index, size int) error {
	return shard.Corruptf("a page refers to entry %d of a dictionary of %d", index, size)
}
