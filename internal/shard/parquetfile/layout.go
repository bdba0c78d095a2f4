package parquetfile

import (
	"math"
	"sort"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/zstd"
)

// This file chooses each column chunk's pages, encoding and codec from its
// profile and its data.

// Where pages are cut. A value that is larger has a page to itself.
const (
	fastPageBytes  = 1 << 10 // a random read walks along one of these
	smallPageBytes = 4 << 10 // or decompresses one of these, under the balanced profile
	largePageBytes = 1 << 20 // under the compact profile
	// Fixed-width values and dictionary indexes are addressed, not decoded, so
	// their pages are as long as a bitmap of nulls that is quick to count.
	fixedPageRows = 1024
)

// smallDictionaryBytes bounds a dictionary under the balanced profile, where a
// reader keeps those of all row groups in memory.
const smallDictionaryBytes = 16 << 10

// Compression pays if it leaves at most this many sixteenths of a trial.
const (
	compactSixteenths  = 15
	balancedSixteenths = 12
	blobSixteenths     = 2 // under balanced, for binaries of blobBytes on average, such as pixels
	blobBytes          = 256 << 10
	// Small pages go without matches, and so decode twice as fast, if that makes
	// them at most this many sixteenths of their size with matches.
	literalSixteenths = 20
	trialPages        = 4
	trialBytes        = 16 << 10 // of each
)

// chooseLayout appends the first row of each page to pages, and then the number
// of rows. It prepares e's dictionary and compressor.
func (e *chunkEncoder) chooseLayout(pages []pageStart) (_ []pageStart, dictionary bool, _ meta.CompressionCodec) {
	c, fixed := e.column, e.column.Type.Width() > 0
	e.pages.zstd.Reset(searchFor(c))
	var compressed bool
	switch e.profile {
	case format.Compact:
		pages, dictionary = cutByBytes(pages, c, largePageBytes), e.dictionary.build(c, largePageBytes)
		compressed = dictionary || e.compressionPays(pages, compactSixteenths)
	case format.Fast:
		if fixed {
			pages = cutByRows(pages, c)
		} else {
			pages = cutByBytes(pages, c, fastPageBytes)
		}
	default:
		if dictionary = e.dictionary.build(c, smallDictionaryBytes); dictionary || fixed {
			pages = cutByRows(pages, c)
			break
		}
		sixteenths := balancedSixteenths
		if c.Type == format.Binary && len(c.Data) >= c.Len()*blobBytes {
			sixteenths = blobSixteenths
		}
		pages = cutByBytes(pages, c, balancedPageBytes(c))
		compressed = e.compressionPays(pages, sixteenths)
	}
	if compressed {
		return pages, dictionary, meta.Zstd
	}
	return pages, dictionary, meta.Uncompressed
}

// balancedPageBytes gives long text larger pages than short text. A random row
// costs the sum of its pages' sizes and another tool's scan costs their number, and
// the best trade makes a page grow as the square root of its values' length.
func balancedPageBytes(c *format.Column) int {
	if c.Type != format.String {
		return smallPageBytes
	}
	const usualValueBytes = 22 // gets a page of smallPageBytes
	mean := float64(c.Size(0, c.Len())) / float64(max(1, c.Len()))
	return int(smallPageBytes * min(max(math.Sqrt(mean/usualValueBytes), 0.5), 2))
}

func searchFor(c *format.Column) zstd.Search {
	if c.Type.Elem() == format.String {
		return zstd.Text
	}
	return zstd.Binary
}

func cutByRows(pages []pageStart, c *format.Column) []pageStart {
	for row := 0; row < c.Len(); row += fixedPageRows {
		pages = append(pages, pageStart{row: uint32(row)})
	}
	return append(pages, pageStart{row: uint32(c.Len())})
}

func cutByBytes(pages []pageStart, c *format.Column, limit int) []pageStart {
	rows := c.Len()
	for row := 0; row < rows; {
		pages = append(pages, pageStart{row: uint32(row)})
		row += max(1, sort.Search(min(rows-row, limit), func(n int) bool { return c.Size(row, row+n+1) > limit }))
	}
	return append(pages, pageStart{row: uint32(rows)})
}

// compressionPays tries zstd on a few pages spread over the chunk, and leaves the
// compressor set to the search that did best.
func (e *chunkEncoder) compressionPays(pages []pageStart, sixteenths int) bool {
	search := searchFor(e.column)
	before, after := e.try(pages, search)
	if e.profile != format.Compact {
		if _, literal := e.try(pages, zstd.None); literal*16 <= min(after*literalSixteenths, before*sixteenths) {
			search = zstd.None
		}
	}
	e.pages.zstd.Reset(search)
	return after*16 <= before*sixteenths || search == zstd.None
}

func (e *chunkEncoder) try(pages []pageStart, search zstd.Search) (before, after int) {
	e.pages.zstd.Reset(search)
	for i, n := 0, len(pages)-1; i < n; i += (n + trialPages - 1) / trialPages {
		trial := e.middle(int(pages[i].row), int(pages[i+1].row))
		e.runs = e.pages.zstd.Compress(e.runs[:0], trial)
		before, after = before+len(trial), after+len(e.runs)
	}
	return before, after
}

// middle returns up to trialBytes of a page's encoded values. The middle of a file
// says more about it than its header does.
func (e *chunkEncoder) middle(from, to int) []byte {
	c := e.column
	if c.Type.IsList() {
		c, from, to = c.Elems, c.Offsets[from], c.Offsets[to]
	}
	var values []byte
	switch width := c.Type.Width(); {
	case c.Size(from, to) <= trialBytes:
		e.body = appendPlain(e.body[:0], c, from, to)
		values = e.body
	case width > 0:
		values = c.Data[from*width : to*width]
	default:
		values = c.Data[c.Offsets[from]:c.Offsets[to]]
	}
	if len(values) == 0 { // The page is all levels or empty lengths, which are much like this.
		return zeros[:]
	}
	values = values[max(0, len(values)-trialBytes)/2:]
	return values[:min(len(values), trialBytes)]
}

var zeros [256]byte
