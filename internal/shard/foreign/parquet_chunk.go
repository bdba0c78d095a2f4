package foreign

import (
	"context"
	"slices"
	"sort"
	"sync/atomic"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/storage"
)

// parquetChunk is a column chunk.
type parquetChunk struct {
	*leaf
	src    Source
	cache  *Cache
	column int

	codec                      codec
	rows, values, uncompressed int64
	place, index               storage.Range // of the pages, and of the offset index if there is one

	dir     cache.Slot[directory]
	walked  atomic.Pointer[directory] // kept, since making it again can cost the whole chunk
	dict    cache.Slot[page]
	longest atomic.Pointer[int] // of the dictionary's values, once it is known
}

// A directory locates the pages of a chunk.
type directory struct {
	dictionary storage.Range
	pages      []pageEntry
}

// pageEntry locates a data page and the rows of which it holds any part. Older
// writers let a list run on into the next page, whose span then overlaps.
type pageEntry struct {
	storage.Range
	span
	decoded cache.Slot[page]
}

const pageEntryBytes = 48

// The roles of a chunk's entries in the cache.
const (
	directoryRole = iota
	dictionaryRole
	pageRole
)

func (c *parquetChunk) lane(role int) lane { return lane{c.column, c.node.number, role} }

// find returns the first page that holds part of a row.
func (d *directory) find(row int64) int {
	return sort.Search(len(d.pages), func(i int) bool { return d.pages[i].to > row })
}

// continues reports whether page i begins inside a row.
func (d *directory) continues(i int) bool { return i > 0 && d.pages[i].from < d.pages[i-1].to }

func (c *parquetChunk) cost(ctx context.Context) (readCost, error) {
	dir, err := c.directory(ctx)
	if err != nil {
		return readCost{}, err
	}
	if c.codec == nil { // Leave out what is read in place. The last page is the likeliest to be PLAIN.
		d := decoders.Get().(*decoder)
		defer decoders.Put(d)
		p, err := c.page(ctx, d, dir, len(dir.pages)-1, false)
		if err == nil && p.indexed {
			p, err = c.dictionary(ctx, dir)
		}
		if err != nil || p.placed != nil {
			return readCost{}, err
		}
	}
	pages := int64(len(dir.pages))
	const leastValueBytes = 4 // of a dictionary index, an offset or a small number
	whole := c.uncompressed + leastValueBytes*c.values
	return readCost{max(c.uncompressed/pages, dir.dictionary.Len), c.rows / pages, whole}, nil
}

func (c *parquetChunk) read(ctx context.Context, dst *format.Column, spans []span) error {
	dir, err := c.directory(ctx)
	if err != nil {
		return err
	}
	c.prefetch(ctx, dir, spans)
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)

	var (
		p          *page
		current    = -1
		dictionary *page
	)
	lookUp := func(dst, indexes *format.Column, from, to int) error {
		return d.lookUp(ctx, c.src, dst, dictionary, format.Values[int32](indexes)[from:to])
	}
	for _, s := range spans {
		for i := dir.find(s.from); i < len(dir.pages) && dir.pages[i].from < s.to; i++ {
			entry := &dir.pages[i]
			from, to := max(s.from, entry.from)-entry.from, min(s.to, entry.to)-entry.from
			if i != current {
				if p, err = c.page(ctx, d, dir, i, to-from == entry.len()); err != nil {
					return err
				}
				current = i
			}
			if p.indexed && dictionary == nil {
				if dictionary, err = c.dictionary(ctx, dir); err != nil {
					return err
				}
			}
			before := dst.Len()
			switch {
			case p.placed != nil:
				err = p.placed.appendRows(ctx, c.src, dst, &p.rows, int(from), int(to), &d.fetched)
			case p.indexed:
				err = mapRows(dst, &p.rows, int(from), int(to), lookUp)
			default:
				dst.AppendRange(&p.rows, int(from), int(to))
			}
			if err == nil && from == 0 && dir.continues(i) {
				err = joinRows(dst, before, p.continues)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// prefetch announces the pages that a read will decode.
func (c *parquetChunk) prefetch(ctx context.Context, dir *directory, spans []span) {
	var ranges []storage.Range
	next := 0
	for _, s := range spans {
		for next = max(next, dir.find(s.from)); next < len(dir.pages) && dir.pages[next].from < s.to; next++ {
			if dir.pages[next].decoded.Get() == nil {
				ranges = append(ranges, dir.pages[next].Range)
			}
		}
	}
	if len(ranges) > 1 {
		c.src.Prefetch(ctx, ranges...)
	}
}

// joinRows makes a row of a branch part of the row before it. The two share that many
// lists, one inside the other.
func joinRows(c *format.Column, row int, lists byte) error {
	if !c.Type.IsNested() || c.IsNull(row-1) || c.IsNull(row) ||
		c.Type.IsList() && (c.Offsets[row-1] == c.Offsets[row] || c.Offsets[row] == c.Offsets[row+1]) {
		return corrupt("a null or empty list runs on into the next page")
	}
	if len(c.Nulls) > 0 {
		c.Nulls = slices.Delete(c.Nulls, row, row+1)
	}
	if c.Type.IsStruct() {
		return joinRows(&c.Children[0], row, lists)
	}
	elem := c.Offsets[row]
	if c.Offsets = slices.Delete(c.Offsets, row, row+1); lists == 1 {
		return nil
	}
	for i := row; i < len(c.Offsets); i++ {
		c.Offsets[i]-- // Two elements become one.
	}
	return joinRows(c.Elems, elem, lists-1)
}

// page returns data page i. If the caller reads the whole of it, it is not cached,
// and is valid only until d decodes another page.
func (c *parquetChunk) page(ctx context.Context, d *decoder, dir *directory, i int, whole bool) (*page, error) {
	entry := &dir.pages[i]
	decode := func() (*page, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		p, err := d.dataPage(ctx, c, entry.Range, whole)
		if err == nil && (int64(p.len()) != entry.len() || p.continues > 0 != dir.continues(i)) {
			err = corrupt("the page at byte %d does not hold the rows that it should", entry.Off)
		}
		return p, err
	}
	if whole && entry.decoded.Get() == nil {
		return decode()
	}
	return cached(c.cache, c.lane(pageRole), &entry.decoded, func() (*page, int, error) {
		p, err := decode()
		if err != nil {
			return nil, 0, err
		}
		kept, size := p.keep()
		return kept, size, nil
	})
}

func (c *parquetChunk) dictionary(ctx context.Context, dir *directory) (*page, error) {
	return cached(c.cache, c.lane(dictionaryRole), &c.dict, func() (*page, int, error) {
		d := decoders.Get().(*decoder)
		defer decoders.Put(d)
		p, err := d.dictionaryPage(ctx, c, dir.dictionary)
		if err != nil {
			return nil, 0, err
		}
		kept, size := p.keep()
		return kept, size, nil
	})
}

func cloneColumn(c *format.Column) format.Column {
	clone := format.Column{
		Field: c.Field, Nulls: slices.Clone(c.Nulls), Data: slices.Clone(c.Data), Offsets: slices.Clone(c.Offsets),
	}
	if c.Elems != nil {
		clone.Elems = new(cloneColumn(c.Elems))
	}
	for i := range c.Children {
		clone.Children = append(clone.Children, cloneColumn(&c.Children[i]))
	}
	return clone
}

func (c *parquetChunk) directory(ctx context.Context) (*directory, error) {
	if dir := c.walked.Load(); dir != nil {
		return dir, nil
	}
	return cached(c.cache, c.lane(directoryRole), &c.dir, func() (*directory, int, error) {
		dir, err := c.readOffsetIndex(ctx)
		if dir == nil && err == nil {
			dir, err = c.walkPages(ctx)
			c.walked.Store(dir)
		}
		if err != nil {
			return nil, 0, err
		}
		return dir, len(dir.pages) * pageEntryBytes, nil
	})
}

// readOffsetIndex returns nil if the chunk has no index that makes sense.
func (c *parquetChunk) readOffsetIndex(ctx context.Context) (*directory, error) {
	if c.index.Off <= 0 || c.index.Len <= 0 {
		return nil, nil
	}
	data, err := bytesAt(ctx, c.src, c.index.Off, c.index.Len, new([]byte))
	if err != nil {
		return nil, err
	}
	var index pq.OffsetIndex
	_, err = unmarshal(data, &index)
	locations := index.PageLocations
	if decoded := err == nil && len(locations) > 0; !decoded || locations[0].FirstRowIndex != 0 {
		return nil, nil
	}
	dir := &directory{
		dictionary: storage.Range{Off: c.place.Off, Len: locations[0].Offset - c.place.Off},
		pages:      make([]pageEntry, len(locations)),
	}
	next := pq.PageLocation{Offset: c.place.Off + c.place.Len, FirstRowIndex: c.rows}
	for i, l := range slices.Backward(locations) {
		place := storage.Range{Off: l.Offset, Len: int64(l.CompressedPageSize)}
		if l.FirstRowIndex >= next.FirstRowIndex || place.Off < c.place.Off || place.Off+place.Len != next.Offset {
			return nil, nil
		}
		dir.pages[i] = pageEntry{Range: place, span: span{l.FirstRowIndex, next.FirstRowIndex}}
		next = l
	}
	return dir, nil
}

// walkPages makes the directory from the pages' headers. It goes by the count of
// values, because some writers left the dictionary's header out of the chunk's size.
func (c *parquetChunk) walkPages(ctx context.Context) (*directory, error) {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	dir := new(directory)
	var rows, values int64
	for off := c.place.Off; values < c.values; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		h, err := d.header(ctx, c.src, off)
		if err != nil {
			return nil, err
		}
		place := storage.Range{Off: off, Len: h.size + int64(h.CompressedPageSize)}
		off += place.Len
		if h.Type == pq.DictionaryPage {
			if dir.dictionary.Len > 0 {
				return nil, corrupt("a column chunk has two dictionaries")
			}
			dir.dictionary = place
		}
		if h.values == 0 {
			continue
		}
		held := span{rows, rows + int64(h.values)}
		if c.repeats() { // Only the repetition levels say for sure where rows begin.
			starts, continues, err := d.countRows(ctx, c, place)
			if err != nil {
				return nil, err
			}
			if held.to = rows + starts; continues {
				held.from--
			}
		}
		if held.from < 0 {
			return nil, corrupt("a column chunk begins inside a list")
		}
		dir.pages = append(dir.pages, pageEntry{Range: place, span: held})
		rows, values = held.to, values+int64(h.values)
	}
	if rows != c.rows || values != c.values {
		return nil, corrupt("the pages of a column hold %d rows and not %d", rows, c.rows)
	}
	return dir, nil
}
