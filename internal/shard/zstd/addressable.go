package zstd

import (
	"math/bits"

	"github.com/klauspost/compress/huff0"
)

// MaxAddressable is the most content that an addressable frame holds. It leaves
// room for headers, so that any place in a frame fits in 16 bits.
const MaxAddressable = 62 << 10

// BlockCompressor writes addressable frames: ordinary frames of which a
// [BlockDecoder] can decode any one block alone.
//
// The first block, the head, is not compressed. The matches of each other block
// point only into the head or into the block itself, and never repeat an offset.
// All blocks use the same Huffman and FSE tables, and so do the following frames
// until the tables no longer suit them.
//
// The zero value is ready for use.
type BlockCompressor struct {
	matcher headMatcher
	search  Search

	tables        Description
	fse           [streams]fseTable
	huffman       huffmanCode
	builder       huff0.Scratch
	codeCounts    [streams][maxCodes]uint32 // of the frames since Reset
	fseCovers     [streams]uint64           // a bit for each code in fse
	literalCounts [256]uint32               // of the frames for which huffman was built
	hasHuffman    bool                      // whether literals were counted since Reset
}

// Description holds the Huffman and FSE tables of addressable frames, in the bytes
// by which a frame describes them. Either may be empty.
type Description struct{ Huffman, FSE []byte }

// Reset makes the next frames independent of those before.
func (c *BlockCompressor) Reset(search Search) {
	c.search, c.tables, c.hasHuffman, c.fseCovers = search, Description{}, false, [streams]uint64{}
	clear(c.codeCounts[:])
	clear(c.literalCounts[:])
}

// Tables returns the tables of the last frame.
func (c *BlockCompressor) Tables() Description { return c.tables }

// Compress appends src to dst as one frame. The head ends at cuts[0] and each other
// block at the next cut, the last of which is len(src). Matches point into the head
// only if useHead is set. The head's content starts [HeadStart] bytes into the frame,
// and ends[i] is set to where in the frame block i ends.
func (c *BlockCompressor) Compress(dst, src []byte, cuts []int, useHead bool, ends []int) []byte {
	m := &c.matcher
	m.matchBlocks(src, cuts, useHead, c.search)
	c.coverSequences()
	if !c.hasHuffman {
		c.coverLiterals()
	}
	frame, uncoded := c.appendFrame(dst, src, cuts, ends)
	if uncoded > len(m.allLiterals())/8 {
		c.coverLiterals()
		frame, _ = c.appendFrame(frame[:len(dst)], src, cuts, ends)
	}
	return frame
}

// The codes that an addressable frame can hold. The offset codes that are left out
// would repeat an earlier offset.
var (
	firstCodes = [streams]int{offsets: 2}
	lastCodes  = [streams]int{literalLengths: 34, offsets: 15, matchLengths: 51}
)

// maxSharedLog bounds the size of the FSE tables, which a reader must bring into the
// processor's cache for each row.
const maxSharedLog = 7

// coverSequences rebuilds the FSE tables if they lack a code that the matcher used.
func (c *BlockCompressor) coverSequences() {
	covered := true
	for i := range c.codeCounts {
		for code, n := range c.matcher.counts[i] {
			c.codeCounts[i][code] += n
			covered = covered && (n == 0 || c.fseCovers[i]>>code&1 != 0)
		}
	}
	if covered {
		return
	}
	c.tables.FSE = nil
	for i, counts := range c.codeCounts {
		// Codes that have not come up yet get a state too, so that few frames need new tables.
		const spareCodes = 4
		first, last, total := firstCodes[i], lastCodes[i], 0
		for i != offsets && last > spareCodes && counts[last-spareCodes] == 0 {
			last--
		}
		for code := first; code <= last; code++ {
			counts[code] = max(counts[code], 1)
			total, c.fseCovers[i] = total+int(counts[code]), c.fseCovers[i]|1<<code
		}
		log := min(maxSharedLog, bits.Len(uint(last-first))+2)
		c.tables.FSE, _ = c.fse[i].build(c.tables.FSE, &counts, total, log)
	}
}

// coverLiterals rebuilds the Huffman code, so that it has the matcher's literals too.
func (c *BlockCompressor) coverLiterals() {
	for _, b := range c.matcher.allLiterals() {
		c.literalCounts[b]++
	}
	counts := c.literalCounts
	counts[0], counts[1] = counts[0]+1, counts[1]+1 // A code needs two symbols.
	c.tables.Huffman, c.hasHuffman = describeHuffman(nil, &c.builder, &counts), true
	c.huffman.set(parseHuffman(c.tables.Huffman))
}

// HeadStart is the length of an addressable frame's header and that of its first block.
const HeadStart = 4 + 1 + 1 + 4 + 3

// appendFrame codes what the matcher found. It also returns the number of literals
// that stay raw because one in their block has no Huffman code.
func (c *BlockCompressor) appendFrame(dst, src []byte, cuts, ends []int) (_ []byte, uncoded int) {
	// The window is stated, since a block with tables may be longer than a short frame's content.
	const fourByteSize, window128K = 2 << 6, (17 - 10) << 3
	start := len(dst)
	dst = le.AppendUint32(append(le.AppendUint32(dst, frameMagic), fourByteSize, window128K), uint32(len(src)))
	dst = append(append(dst, 0, 0, 0), src[:cuts[0]]...)
	setBlockHeader(dst[start+HeadStart-3:], typeRaw, len(cuts) == 1)
	ends[0] = len(dst) - start

	undescribed := c.tables // The first block that uses a table describes it.
	for i := 1; i < len(cuts); i++ {
		content, header, kind, left := src[cuts[i-1]:cuts[i]], len(dst), typeCompressed, undescribed
		literals, sequences := c.matcher.block(i)
		var ok bool
		if dst, left.Huffman, ok = c.appendLiterals(append(dst, 0, 0, 0), literals, left.Huffman); !ok {
			uncoded += len(literals)
		}
		if dst = appendSequenceCount(dst, len(sequences)); len(sequences) > 0 {
			modes := byte(repeatedModes)
			if left.FSE != nil {
				modes = describedModes
			}
			dst, left.FSE = appendBitstream(append(append(dst, modes), left.FSE...), &c.fse, sequences), nil
		}
		if described := undescribed.size() - left.size(); len(dst)-header-3-described < len(content) {
			undescribed = left
		} else {
			dst, kind = append(dst[:header+3], content...), typeRaw
		}
		setBlockHeader(dst[header:], kind, i == len(cuts)-1)
		ends[i] = len(dst) - start
	}
	return dst, uncoded
}

func (d Description) size() int { return len(d.Huffman) + len(d.FSE) }

// The byte that gives the modes of a block's three FSE tables.
const (
	describedModes = typeCompressed * 0b010101_00
	repeatedModes  = typeRepeat * 0b010101_00
)

// appendLiterals appends a block's section of literals. It is given the Huffman
// description if no block has had it yet, and returns it if that is still so. It reports
// whether each literal had a code.
func (c *BlockCompressor) appendLiterals(dst, literals, description []byte) (_, undescribed []byte, ok bool) {
	const fewest = 8 // that can repay the longer header
	n, start := len(literals), len(dst)
	if ok = true; n >= fewest && c.tables.Huffman != nil {
		form, kind := 0, typeRepeat
		if n >= fourStreamLiterals {
			form = fourStreamForm(n + len(description))
		}
		if description != nil {
			kind = typeCompressed
		}
		body := start + codedHeaderSize(form)
		dst = append(append(dst, 0, 0, 0, 0, 0)[:body], description...)
		dst, ok = c.huffman.appendStreams(dst, literals)
		if size := len(dst) - body; ok && size-len(description) < n-1 {
			setCodedHeader(dst[start:], kind, form, n, size)
			return dst, nil, true
		}
	}
	return append(appendPlainHeader(dst[:start], typeRaw, n), literals...), description, ok
}
