package foreign

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"sync"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/storage"
)

// page is a data page or a dictionary, ready for reading.
type page struct {
	rows      format.Column // the decoded rows, unless placed is set
	placed    *inPlace
	indexed   bool // the values are int32 indexes into the chunk's dictionary
	continues bool // the first row is the rest of a list from the page before
}

func (p *page) len() int {
	if p.placed != nil {
		return p.placed.rows
	}
	return p.rows.Len()
}

// keep returns a copy of p that shares no memory with its decoder, and the copy's size.
func (p *page) keep() (*page, int) {
	if p.placed != nil {
		return &page{placed: p.placed, continues: p.continues}, p.placed.footprint()
	}
	kept := *p
	kept.rows = cloneColumn(&p.rows)
	return &kept, shard.Footprint(&kept.rows)
}

// A decoder holds the memory for decoding one page at a time.
type decoder struct {
	fetched, plain, joined []byte
	repeats, defined       []int32 // the levels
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
	if c.list {
		d.repeats, err = decodeHybrid(d.repeats, body[:repeats], 1, p.count)
	}
	if c.valueLevel > 0 && err == nil {
		d.defined, err = decodeHybrid(d.defined, body[repeats:levels], c.levelBits(), p.count)
	}
	return p, err
}

func (d *decoder) splitV1(c *parquetChunk, h *pageHeader, body []byte) (pageParts, error) {
	meta := h.DataPageHeader.V
	body, err := d.decompress(c.codec, body, h.UncompressedPageSize)
	if c.list && err == nil {
		d.repeats, body, err = decodePrefixed(d.repeats, body, meta.RepetitionLevelEncoding, 1, h.values)
	}
	if c.valueLevel > 0 && err == nil {
		d.defined, body, err = decodePrefixed(d.defined, body, meta.DefinitionLevelEncoding, c.levelBits(), h.values)
	}
	p := pageParts{count: h.values, encoding: meta.Encoding, values: body}
	if c.codec == nil {
		p.end = h.end
	}
	return p, err
}

// decodePrefixed decodes n levels that begin src, and returns what follows them.
func decodePrefixed(dst []int32, src []byte, encoding pq.Encoding, width, n int) ([]int32, []byte, error) {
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
	return int64(count(d.repeats, 0)), d.repeats[0] != 0, nil
}

func count(levels []int32, level int32) (n int) {
	for _, l := range levels {
		if l == level {
			n++
		}
	}
	return n
}

// dataPage prepares a page for reading all its rows or some. The result is valid
// until d is used for another.
func (d *decoder) dataPage(ctx context.Context, c *parquetChunk, place storage.Range, whole bool) (*page, error) {
	parts, err := d.split(ctx, c, place)
	if err != nil {
		return nil, err
	}
	present := parts.count
	if c.valueLevel > 0 {
		present = count(d.defined, c.valueLevel)
	}
	p := &d.page
	p.placed, p.indexed = nil, present > 0 && isIndexed(parts.encoding)
	p.continues = c.list && d.repeats[0] != 0
	// An unmapped page that is wanted whole has just been fetched, and need not be again.
	if parts.end > 0 && parts.encoding == pq.Plain && c.suitsInPlace(place, present) && (!whole || c.src.Mapped()) {
		placed, err := locate(parts.values, parts.end-int64(len(parts.values)), c.width, present)
		if err != nil || !c.list && present == parts.count || placed.group(c.leaf, d.repeats, d.defined) {
			p.placed = placed
			return p, err
		}
	}
	values, err := d.decompress(parts.codec, parts.values, parts.size)
	if err != nil {
		return nil, err
	}
	if err := d.decodeValues(c.leaf, parts.encoding, values, present); err != nil {
		return nil, err
	}
	switch {
	case c.list:
		p.rows.Reset(format.Field{Type: format.ListOf(d.dense.Type)})
		return p, d.assembleLists(c.leaf)
	case present < parts.count:
		p.rows.Reset(d.dense.Field)
		d.spread(&p.rows, d.defined, c.valueLevel, 0)
	default:
		p.rows, d.dense = d.dense, p.rows
	}
	return p, nil
}

// spread appends a value or a null to dst for each level. The values are those
// of d.dense from next on, and it returns the first that it has left.
func (d *decoder) spread(dst *format.Column, levels []int32, valueLevel int32, next int) int {
	run := 0
	for _, level := range levels {
		if level == valueLevel {
			run++
			continue
		}
		dst.AppendRange(&d.dense, next, next+run)
		dst.AppendNull()
		next, run = next+run, 0
	}
	dst.AppendRange(&d.dense, next, next+run)
	return next + run
}

func (d *decoder) assembleLists(l *leaf) error {
	dst, next := &d.page.rows, 0
	var end int
	for start := 0; start < len(d.repeats); start = end {
		for end = start + 1; end < len(d.repeats) && d.repeats[end] != 0; end++ {
			if d.defined[end] <= l.listLevel || d.defined[start] <= l.listLevel {
				return corrupt("a null or empty list has elements")
			}
		}
		switch level := d.defined[start]; {
		case level < l.listLevel:
			dst.AppendNull()
		case level == l.listLevel:
			dst.EndRow()
		default:
			next = d.spread(dst.Elems, d.defined[start:end], l.valueLevel, next)
			dst.EndRow()
		}
	}
	return nil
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
		if err := dictionary.placed.appendRows(ctx, src, dst, i, i+1, &d.fetched); err != nil {
			return err
		}
	}
	return nil
}
