package parquetfile

import (
	"context"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/prefetch"
	"github.com/sheaf/sheaf/storage"
)

// This file reads fixed-width values and dictionary indexes from uncompressed pages by
// their address. They end where their page does, so without nulls not even the page's
// header is needed.

// value returns the bytes that hold value i of the n in a page, and its first bit in them.
func (p *spot) value(page storage.Range, i, n int) (_ storage.Range, bit int) {
	end := page.Off + page.Len
	width := int(p.index.dictionary.width)
	if width == 0 {
		stored := int64(p.chunk.stored)
		return storage.Range{Off: end - int64(n-i)*stored, Len: stored}, 0
	}
	bit = i * width
	return storage.Range{Off: end - int64((n+7)>>3*width-bit>>3), Len: int64(bit&7+width+7) >> 3}, bit & 7
}

// directHead returns enough of a page to hold its header and levels.
func directHead(page storage.Range, rows int) storage.Range {
	const levelsOverhead = 4 + 5 + 1
	return storage.Range{Off: page.Off, Len: min(page.Len, int64(maxHeaderSize+levelsOverhead+rows/8))}
}

// readDirect appends the row of a spot. The caller finishes s.lookups.
func (r *reader) readDirect(ctx context.Context, s *scratch, p *spot) error {
	page, n := p.extent()
	dst, i := p.dst, p.row
	if p.chunk.hasNulls {
		head := directHead(page, n)
		data, err := r.file.Bytes(ctx, head.Off, head.Len, &s.buf)
		if err != nil {
			return err
		}
		if _, data, err = cutHeader(data); err != nil {
			return err
		}
		valid, _, err := cutValidity(data, n)
		if err != nil {
			return err
		}
		if !valid.has(p.row) {
			dst.AppendNull()
			return nil
		}
		i, n = valid.count(0, p.row), valid.count(0, n)
	}
	value, bit := p.value(page, i, n)
	if value.Off < page.Off {
		return errShortPage
	}
	data, err := r.file.Bytes(ctx, value.Off, value.Len, &s.buf)
	if err != nil {
		return err
	}
	dictionary := &p.index.dictionary
	if dictionary.width == 0 {
		if p.chunk.hasNulls && r.file.Mapped() { // The nulls made its place a guess.
			s.appendLater(dst, data)
		} else {
			decodeFixed(dst, data, len(data))
		}
		return nil
	}
	word := 0
	for i, b := range data {
		word |= int(b) << (8 * i & 63)
	}
	index := word >> bit & (1<<(dictionary.width&63) - 1)
	if index >= dictionary.size {
		return errEntry(index, dictionary.size)
	}
	if stored := int(p.chunk.stored); dictionary.texts != nil {
		dst.AppendBytes(dictionary.texts.Bytes(index))
	} else {
		s.appendLater(dst, dictionary.fixed[index*stored:][:stored])
	}
	return nil
}

// appendLater appends a stored value that will last, and is unlikely to be in the processor's cache.
func (s *scratch) appendLater(dst *format.Column, value []byte) {
	if !isVerbatim(dst.Type, len(value)) {
		decodeFixed(dst, value, len(value))
		return
	}
	prefetch.Lines(&value[0], 1)
	s.lookups = append(s.lookups, lookup{value, dst, len(dst.Data)})
	dst.Data = append(dst.Data, zeros[:len(value)]...)
}

// lookup is a value that has yet to be copied to its place in a column's Data, such as an
// entry of one of a wide table's many dictionaries. This way their cache misses overlap.
type lookup struct {
	value []byte
	dst   *format.Column
	at    int
}

func (s *scratch) finishLookups() {
	for _, l := range s.lookups {
		copy(l.dst.Data[l.at:], l.value)
	}
	clear(s.lookups)
}
