package foreign

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"sync"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/dremel"
	"github.com/sheaf/sheaf/storage"
)

// page is a data page or a dictionary, ready for reading.
type page struct {
	rows      format.Column // the decoded rows; if placed is set, at most their lists and nulls
	placed    *inPlace
	indexed   bool // the values are int32 indexes into the chunk's dictionary
	continues byte // how many lists the first row shares with the last of the page before
}

func (p *page) len() int {
	if p.placed != nil {
		return p.placed.rows
	}
	return p.rows.Len()
}

// keep returns a copy of p that shares no memory with its decoder, and the copy's size.
func (p *page) keep() (*page, int) {
	kept := *p
	kept.rows = cloneColumn(&p.rows)
	size := shard.Footprint(&kept.rows)
	if p.placed != nil {
		size += p.placed.footprint()
	}
	return &kept, size
}

// A decoder holds the memory for decoding one page at a time.
type decoder struct {
	fetched, plain, joined []byte
	levels                 dremel.Entries
	small                  []int32
	numbers, lengths       []int64
	picks                  []int
	dense                  format.Column // the values that are not null
	page                   page
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

type pageHeader struct {
	pq.PageHeader
	size   int64 // of the header itself
	end    int64 // of the page, in the file
	values int   // in a data page, with nulls; 0 for other pages
}

// header reads the page header at off. Its length is not stored, so it tries ever larger reads.
func (d *decoder) header(ctx context.Context, src Source, off int64) (*pageHeader, error) {
	const largest = 64 << 20 // Statistics can repeat a large value.
	for window := int64(256); ; window *= 8 {
		data, err := bytesAt(ctx, src, off, min(window, src.Size()-off), &d.fetched)
		if err != nil {
			return nil, err
		}
		h, err := parseHeader(data, off)
		if err == nil || window >= min(largest, src.Size()-off) {
			return h, err
		}
	}
}

func parseHeader(data []byte, off int64) (*pageHeader, error) {
	h := new(pageHeader)
	size, err := unmarshal(data, &h.PageHeader)
	if err != nil {
		return nil, corrupt("the page header at byte %d cannot be decoded: %v", off, err)
	}
	h.size, h.end = int64(size), off+int64(size)+int64(h.CompressedPageSize)
	switch h.Type {
	case pq.DataPage:
		h.values = int(h.DataPageHeader.V.NumValues)
	case pq.DataPageV2:
		h.values = int(h.DataPageHeaderV2.V.NumValues)
	}
	if h.CompressedPageSize < 0 || h.UncompressedPageSize < 0 || h.values < 0 {
		return nil, corrupt("the page header at byte %d has a negative size", off)
	}
	return h, nil
}

// fetch returns the header and the stored body of a page.
func (d *decoder) fetch(ctx context.Context, src Source, place storage.Range) (*pageHeader, []byte, error) {
	data, err := bytesAt(ctx, src, place.Off, place.Len, &d.fetched)
	if err != nil {
		return nil, nil, err
	}
	h, err := parseHeader(data, place.Off)
	if err != nil {
		return nil, nil, err
	}
	body := data[h.size:]
	if len(body) < int(h.CompressedPageSize) {
		return nil, nil, corrupt("the page at byte %d is cut short", place.Off)
	}
	body = body[:h.CompressedPageSize]
	if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(body) {
		return nil, nil, corrupt("the page at byte %d does not match its checksum", place.Off)
	}
	return h, body, nil
}

func (d *decoder) decompress(c codec, body []byte, size int32) (plain []byte, err error) {
	if c == nil {
		return body, nil
	}
	if size < 0 {
		return nil, errShortPage
	}
	d.plain, err = c.decompress(d.plain, body, int(size))
	return d.plain, err
}

func (d *decoder) dictionaryPage(ctx context.Context, c *parquetChunk, place storage.Range) (*page, error) {
	if place.Len == 0 {
		return nil, corrupt("a page refers to a dictionary that the column chunk lacks")
	}
	h, body, err := d.fetch(ctx, c.src, place)
	if err != nil {
		return nil, err
	}
	meta := h.DictionaryPageHeader.V
	isPlain := meta.Encoding == pq.Plain || meta.Encoding == oldDictionary
	if h.Type != pq.DictionaryPage || meta.NumValues < 0 || !isPlain {
		return nil, corrupt("the page at byte %d is not a dictionary", place.Off)
	}
	if body, err = d.decompress(c.codec, body, h.UncompressedPageSize); err != nil {
		return nil, err
	}
	p, n := new(page), int(meta.NumValues)
	const smallEntry = 256 // Many small entries are quicker to gather from a decoded dictionary.
	if c.codec == nil && place.Len > int64(n)*smallEntry && c.suitsInPlace(place, n) {
		p.placed, err = locate(body, h.end-int64(len(body)), c.width, n)
		return p, err
	}
	err = d.decodeValues(c.leaf, pq.Plain, body, n)
	p.rows = d.dense
	return p, err
}

// pageParts is a data page of either version, with its levels decoded into the decoder.
type pageParts struct {
	count    int // of levels
	encoding pq.Encoding
	values   []byte
	codec    codec // that values still needs
	size     int32 // of values after that
	end      int64 // where values ends in the file, if the file holds it uncompressed; or 0
}

func (d *decoder) split(ctx context.Context, c *parquetChunk, place storage.Range) (pageParts, error) {
	h, body, err := d.fetch(ctx, c.src, place)
	switch {
	case err != nil:
		return pageParts{}, err
	case h.values == 0:
		return pageParts{}, corrupt("the page at byte %d holds no data", place.Off)
	case int64(h.values) > maxValues+8*int64(h.UncompressedPageSize):
		return pageParts{}, unsupported("a page holds %d values; write the file with smaller row groups", h.values)
	case h.Type == pq.DataPage:
		return d.splitV1(c, h, body)
	}
	meta := h.DataPageHeaderV2.V
	repeats, defined := int64(meta.RepetitionLevelsByteLength), int64(meta.DefinitionLevelsByteLength)
	if repeats < 0 || defined < 0 || repeats+defined > int64(len(body)) {
		return pageParts{}, errShortPage
	}
	levels := repeats + defined
	p := pageParts{h.values, meta.Encoding, body[levels:], c.codec, h.UncompressedPageSize - int32(levels), 0}
	if meta.IsCompressed.Valid && !meta.IsCompressed.V {
		p.codec = nil
	}
	if p.codec == nil {
		p.end = h.end
	}
	e, most := &d.levels, c.levels
	if c.repeats() {
		e.Repetition, err = decodeHybrid(e.Repetition, body[:repeats], bits.Len8(most.MaxRepetition), p.count)
	}
	if most.MaxDefinition > 0 && err == nil {
		e.Definition, err = decodeHybrid(e.Definition, body[repeats:levels], bits.Len8(most.MaxDefinition), p.count)
	}
	return p, err
}

func (d *decoder) splitV1(c *parquetChunk, h *pageHeader, body []byte) (pageParts, error) {
	meta := h.DataPageHeader.V
	body, err := d.decompress(c.codec, body, h.UncompressedPageSize)
	e, most := &d.levels, c.levels
	if c.repeats() && err == nil {
		e.Repetition, body, err = decodePrefixed(e.Repetition, body, meta.RepetitionLevelEncoding, most.MaxRepetition,
			h.values)
	}
	if most.MaxDefinition > 0 && err == nil {
		e.Definition, body, err = decodePrefixed(e.Definition, body, meta.DefinitionLevelEncoding, most.MaxDefinition,
			h.values)
	}
	p := pageParts{count: h.values, encoding: meta.Encoding, values: body}
	if c.codec == nil {
		p.end = h.end
	}
	return p, err
}

// decodePrefixed decodes n levels of up to most that begin src, and returns what follows them.
func decodePrefixed(dst, src []byte, encoding pq.Encoding, most byte, n int) ([]byte, []byte, error) {
	width := bits.Len8(most)
	if encoding == pq.BitPacked {
		return decodeHighBitFirst(dst, src, width, n)
	}
	if encoding != pq.RLE || len(src) < 4 || int64(binary.LittleEndian.Uint32(src)) > int64(len(src)-4) {
		return nil, nil, errShortPage
	}
	end := 4 + binary.LittleEndian.Uint32(src)
	levels, err := decodeHybrid(dst, src[4:end], width, n)
	return levels, src[end:], err
}

// countRows returns how many rows begin in a page of lists, and whether the page
// begins inside one more.
func (d *decoder) countRows(ctx context.Context, c *parquetChunk, place storage.Range) (int64, bool, error) {
	if _, err := d.split(ctx, c, place); err != nil {
		return 0, false, err
	}
	return int64(d.levels.Rows()), d.levels.Repetition[0] != 0, nil
}

// dataPage prepares a page for reading all its rows or some. The result is valid
// until d is used for another.
func (d *decoder) dataPage(ctx context.Context, c *parquetChunk, place storage.Range, whole bool) (*page, error) {
	parts, err := d.split(ctx, c, place)
	if err != nil {
		return nil, err
	}
	present := parts.count
	if most := c.levels.MaxDefinition; most > 0 {
		present = bytes.Count(d.levels.Definition, []byte{most})
	}
	p, isDense := &d.page, present == parts.count && !c.node.rawBranch.IsNested()
	p.placed, p.indexed, p.continues = nil, present > 0 && isIndexed(parts.encoding), 0
	if c.repeats() { // What continues a row is decoded as one, and joined to the rest when it is read.
		p.continues, d.levels.Repetition[0] = d.levels.Repetition[0], 0
	}
	if c.levels.MaxDefinition == 0 && !isDense {
		d.levels.Definition = dremel.AppendRun(d.levels.Definition[:0], 0, parts.count)
	}
	// An unmapped page that is wanted whole has just been fetched, and need not be again.
	if parts.end > 0 && parts.encoding == pq.Plain && c.suitsInPlace(place, present) && (!whole || c.src.Mapped()) {
		p.rows = format.Column{}
		if p.placed, err = locate(parts.values, parts.end-int64(len(parts.values)), c.width, present); err != nil ||
			isDense {
			return p, err
		}
		return p, p.placed.group(c.leaf, &p.rows, d.levels)
	}
	values, err := d.decompress(parts.codec, parts.values, parts.size)
	if err != nil {
		return nil, err
	}
	if err := d.decodeValues(c.leaf, parts.encoding, values, present); err != nil {
		return nil, err
	}
	if isDense {
		p.rows, d.dense = d.dense, p.rows
		return p, nil
	}
	p.rows.Reset(format.Field{Type: c.node.branch(d.dense.Type)})
	next := 0
	return p, c.levels.Assemble(&p.rows, d.levels, func(leaf *format.Column, n int) error {
		leaf.AppendRange(&d.dense, next, next+n)
		next += n
		return nil
	})
}

// lookUp appends the dictionary's values at the indexes to dst.
func (d *decoder) lookUp(ctx context.Context, src Source, dst *format.Column, dictionary *page, indexes []int32) error {
	d.picks = resize(d.picks, len(indexes))
	size := dictionary.len()
	for i, index := range indexes {
		if index < 0 || int(index) >= size {
			return corrupt("a page refers to entry %d of a dictionary of %d", index, size)
		}
		d.picks[i] = int(index)
	}
	if dictionary.placed == nil {
		dst.AppendRows(&dictionary.rows, d.picks)
		return nil
	}
	for _, i := range d.picks {
		if err := dictionary.placed.appendRows(ctx, src, dst, nil, i, i+1, &d.fetched); err != nil {
			return err
		}
	}
	return nil
}
