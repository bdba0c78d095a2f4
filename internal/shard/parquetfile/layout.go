package parquetfile

import (
	"sort"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/dremel"
	"github.com/sheaf/sheaf/internal/shard/zstd"
)

// This file chooses each column chunk's pages, encoding and codec from its
// profile and its data.

// layout is how a column chunk is stored.
type layout struct {
	encoding meta.Encoding
	codec    meta.CompressionCodec
	search   zstd.Search
	// A page has pageRows rows, or if that is 0, as many as fit in pageBytes.
	// A value that is larger has a page to itself.
	pageRows, pageBytes int
	// blockBytes is about how much of a page a random read decodes, or 0 if pages have no blocks.
	blockBytes int
}

const (
	largePageBytes = 1 << 20  // under the compact profile
	blockPageBytes = 60 << 10 // of a page that has blocks
	// Fixed-width values and dictionary indexes are addressed, not decoded, so
	// their pages are as long as a bitmap of nulls that is quick to count.
	fixedPageRows = 1024
	// A random read of a list passes over the levels of all the rows before it in its
	// page, so pages of lists have about this many rows unless those are very short.
	leastPageRows = 32
	// Deltas that are not all equal must be summed from the start of their page.
	deltaPageRows = 256

	// smallDictionaryBytes bounds a dictionary under the balanced profile, where a
	// reader keeps those of all row groups at hand.
	smallDictionaryBytes = 16 << 10

	plainBlockBytes   = 112 // A random read walks along one of these,
	literalBlockBytes = 512 // or decodes one of these, which has no matches,
	matchBlockBytes   = 768 // or the start of one of these,
	longBlockBytes    = 2048
	// headShare is the part of a compressed page that is left raw for matches to point into.
	headShare = 40
)

// Compression pays if it leaves at most this many sixteenths of a trial.
const (
	compactSixteenths  = 15
	balancedSixteenths = 12
	blobSixteenths     = 2 // under balanced, for binaries of blobBytes on average, such as pixels
	blobBytes          = 256 << 10
	// Blocks go without matches, which is quicker to write and to read, if that makes
	// them at most this many sixteenths of their size with matches.
	literalSixteenths = 19
	// Long blocks pay if they leave at most this many hundredths. They do where
	// neighbouring rows are alike.
	longBlockPercent = 92
	// The search for binaries takes shorter matches than that for text, and is slower. It
	// pays for text if it leaves at most this many hundredths, as it does for prose.
	shortMatchPercent = 96
	searchTrialBytes  = 96 << 10

	trialSamples = 4
	trialBytes   = 12 << 10 // of each
)

// anyCodec lets chooseLayout choose the codec too.
const anyCodec meta.CompressionCodec = -1

// chooseLayout returns the layout for e's column, and prepares its dictionary.
func (e *chunkEncoder) chooseLayout(codec meta.CompressionCodec) layout {
	c := e.column
	l := layout{encoding: meta.Plain, codec: meta.Uncompressed, search: zstd.Binary, pageRows: fixedPageRows}
	if valueType(c.Type) == format.String {
		l.search = zstd.Text
	}
	pays := false
	switch balanced := e.profile == format.Balanced; {
	case e.profile == format.Compact:
		l.pageRows, l.pageBytes = 0, largePageBytes
		if pays = e.dictionary.build(c, largePageBytes); pays {
			l.encoding = meta.RLEDictionary
		} else {
			pays = e.tryLargePages(&l)
		}
	case balanced && codec != meta.Zstd && e.dictionary.build(c, smallDictionaryBytes):
		l.encoding = meta.RLEDictionary
		l.pageRows = min(max(leastPageRows, fixedPageRows*c.Len()/len(e.dictionary.indexes)), fixedPageRows)
	case e.leaf.levels.MaxRepetition == 0 && valueType(c.Type).Width() > 0:
		if balanced && e.maxVersion >= deltaVersion && !c.Type.IsNested() {
			e.tryDeltas(&l)
		}
	default:
		l.pageRows, l.blockBytes = 0, plainBlockBytes
		if balanced && codec != meta.Uncompressed {
			pays = e.tryBlocks(&l, codec == meta.Zstd)
		}
		l.pageBytes = e.pageBytes(pays)
		if valueType(c.Type) == format.Bool { // Bits cannot be cut between rows.
			l.blockBytes = 0
		}
	}
	if codec == meta.Zstd || codec == anyCodec && pays {
		l.codec = meta.Zstd
	}
	return l
}

// pageBytes returns the size of pages that have blocks.
func (e *chunkEncoder) pageBytes(compressed bool) int {
	c := e.column
	if !c.Type.IsNested() {
		return blockPageBytes
	}
	const most = blockPageBytes * 3 / 4 // The rest is for the levels.
	if e.leaf.levels.MaxRepetition == 0 {
		return most
	}
	least := 2 << 10
	if compressed {
		least = 16 << 10
	}
	// Sizes count bytes in memory, where small integers are narrower than in the file.
	widening := max(1, storedWidth(c.Type)/max(1, valueType(c.Type).Width()))
	return min(max(leastPageRows*meanSize(c)*widening, least), most) / widening
}

func meanSize(c *format.Column) int { return c.Size(0, c.Len()) / max(1, c.Len()) }

// pageEnd returns the end of the page that starts at a row.
func (l *layout) pageEnd(c *format.Column, row int) int {
	if l.pageRows > 0 {
		return min(row+l.pageRows, c.Len())
	}
	return row + max(1, rowsThatFit(c, row, c.Len(), l.pageBytes))
}

// rowsThatFit returns how many of rows [from, to) have a size of at most limit.
func rowsThatFit(c *format.Column, from, to, limit int) int {
	return sort.Search(min(to-from, limit), func(n int) bool { return c.Size(from, from+n+1) > limit })
}

// tryLargePages reports whether compressing whole pages pays, and sets the search for them.
func (e *chunkEncoder) tryLargePages(l *layout) bool {
	if c := e.column; l.search == zstd.Text && c.Len() > 0 {
		from := c.Len() / 2
		sample := e.sample(from, from+max(1, rowsThatFit(c, from, c.Len(), searchTrialBytes)), searchTrialBytes)
		size := func(search zstd.Search) int {
			e.frames.Reset(search)
			e.packed = e.frames.Compress(e.packed[:0], sample)
			return len(e.packed)
		}
		if size(zstd.Binary)*100 <= size(zstd.Text)*shortMatchPercent {
			l.search = zstd.Binary
		}
	}
	before, after := 0, 0
	e.frames.Reset(l.search)
	for sample := range e.samples {
		e.packed = e.frames.Compress(e.packed[:0], sample)
		before, after = before+len(sample), after+len(e.packed)
	}
	return after*16 <= before*compactSixteenths
}

// tryBlocks reports whether compressing blocks pays, or must be done. If so, it sets
// the search and the size of blocks that did best.
func (e *chunkEncoder) tryBlocks(l *layout, must bool) bool {
	try := func(search zstd.Search, blockBytes int) (before, after int) {
		e.blocks.compressor.Reset(search)
		for sample := range e.samples {
			head := 0
			if search != zstd.None {
				head = min(blockPageBytes/headShare, len(sample)/8)
			}
			size := e.blocks.trial(sample, head, max(blockBytes, meanSize(e.column)))
			before, after = before+len(sample), after+size*len(sample)/(len(sample)-head)
		}
		return before, after
	}
	sixteenths := balancedSixteenths
	if valueType(e.column.Type) == format.Binary && meanSize(e.column) >= blobBytes {
		sixteenths = blobSixteenths
	}
	before, literal := try(zstd.None, literalBlockBytes)
	_, long := try(l.search, longBlockBytes)
	switch {
	case literal*16 <= min(long*literalSixteenths, before*sixteenths):
		l.search, l.blockBytes = zstd.None, literalBlockBytes
	case long*16 > before*sixteenths && !must:
		return false
	default:
		l.blockBytes = matchBlockBytes
		if _, short := try(l.search, matchBlockBytes); long*100 <= short*longBlockPercent {
			l.blockBytes = longBlockBytes
		}
	}
	return true
}

// samples yields the encoded values of a few runs of rows, spread over the chunk.
func (e *chunkEncoder) samples(yield func([]byte) bool) {
	rows := e.column.Len()
	for i, next := 0, 0; i < trialSamples && next < rows; i++ {
		from := max(next, i*rows/trialSamples)
		next = from + max(1, rowsThatFit(e.column, from, rows, trialBytes))
		if !yield(e.sample(from, next, trialBytes)) {
			return
		}
	}
}

// sample returns about size bytes of the values of rows [from, to). Of a large value
// it takes the middle, which says more about a file than its header does.
func (e *chunkEncoder) sample(from, to, size int) []byte {
	c, from, to := dremel.Values(e.column, from, to)
	var values []byte
	switch width := c.Type.Width(); {
	case c.Size(from, to) <= size:
		e.body = appendPlain(e.body[:0], c, from, to)
		values = e.body
	case width > 0:
		values = c.Data[from*width : to*width]
	default:
		values = c.Data[c.Offsets[from]:c.Offsets[to]]
	}
	if len(values) == 0 { // The rows are all levels or empty lengths, which are much like this.
		return zeros[:]
	}
	values = values[max(0, len(values)-size)/2:]
	return values[:min(len(values), size)]
}

var zeros [256]byte
