package parquetfile

import (
	"encoding/binary"
	"math/bits"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/shard"
)

// This file holds DELTA_BINARY_PACKED, for integers that step evenly, such as serial
// ids and sorted times. The differences between values come in blocks. A block has its
// least difference, and miniblocks of what each adds to that, packed to one width.

const (
	deltaVersion = 2 // the format version that brought this encoding

	deltaBlock     = 128
	deltaMiniblock = 32
	miniblocks     = deltaBlock / deltaMiniblock
)

// tryDeltas chooses deltas for e's column if they take at most a quarter of the room.
func (e *chunkEncoder) tryDeltas(l *layout) {
	c, width := e.column, e.column.Type.Width()
	if c.Type.IsFloat() || width != 4 && width != 8 || c.Len() < fixedPageRows {
		return
	}
	values, size := 0, 0
	for i := range trialSamples {
		from := i * (c.Len() - deltaPageRows) / (trialSamples - 1)
		sample := e.presentIntegers(from, from+deltaPageRows)
		if !isNarrow(sample, width) {
			return
		}
		e.body = appendDeltas(e.body[:0], sample)
		values, size = values+len(sample), size+len(e.body)
	}
	if 4*size > values*width || !isNarrow(e.presentIntegers(0, c.Len()), width) {
		return
	}
	if l.encoding = meta.DeltaBinaryPacked; 4*size > values {
		l.pageRows = deltaPageRows
	}
}

// isNarrow reports whether the values lie so close that no difference overflows their
// width, which readers do not all handle alike, or needs more than maxPackedBits.
func isNarrow(values []int64, width int) bool {
	return len(values) == 0 || uint64(slices.Max(values)-slices.Min(values)) < 1<<min(8*width-2, maxPackedBits-1)
}

// presentIntegers returns the values of rows [from, to) that are not null. They are
// valid until the next call.
func (e *chunkEncoder) presentIntegers(from, to int) []int64 {
	c := e.column
	if c.Type.Width() == 8 && nextNull(c, from, to) == to {
		return cast.Slice[int64](c.Data)[from:to]
	}
	e.integers = e.integers[:0]
	for row := from; row < to; row++ {
		if !c.IsNull(row) {
			e.integers = append(e.integers, c.Int(row))
		}
	}
	return e.integers
}

// appendDeltas encodes values for which isNarrow holds.
func appendDeltas(dst []byte, values []int64) []byte {
	for _, n := range [...]int{deltaBlock, miniblocks, len(values)} {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	if len(values) == 0 {
		return append(dst, 0)
	}
	for dst = binary.AppendVarint(dst, values[0]); len(values) > 1; {
		var block [deltaBlock]int64
		deltas := block[:min(deltaBlock, len(values)-1)]
		for i := range deltas {
			deltas[i] = values[i+1] - values[i]
		}
		values = values[len(deltas):]
		least := slices.Min(deltas)
		dst = append(binary.AppendVarint(dst, least), make([]byte, miniblocks)...)
		widths := len(dst) - miniblocks
		for miniblock := range slices.Chunk(deltas, deltaMiniblock) {
			var all int64
			for i := range miniblock {
				miniblock[i] -= least
				all |= miniblock[i]
			}
			width := bits.Len64(uint64(all))
			dst[widths], widths = byte(width), widths+1
			dst = appendPacked(dst, miniblock, width, deltaMiniblock/8*width)
		}
	}
	return dst
}

// deltaValues reads what appendDeltas wrote. The numbers of the values must not go backwards.
type deltaValues struct {
	rest   []byte // the blocks after the current one
	count  int
	at     int // the number of value
	value  int64
	least  int64
	widths [miniblocks]byte
	packed []byte // from the current miniblock on

	values []int64
}

var errDeltas = shard.Corruptf("a page's deltas are malformed")

func (p *deltaValues) start(body []byte) error {
	var header [4]uint64
	for i := range header {
		var size int
		if header[i], size = binary.Uvarint(body); size <= 0 {
			return errDeltas
		}
		body = body[size:]
	}
	if header[0] != deltaBlock || header[1] != miniblocks {
		return shard.Unknownf("deltas in blocks of %d with %d miniblocks", header[0], header[1])
	}
	p.rest, p.count, p.at, p.value = body, int(uint32(header[2])), 0, unzigzag(header[3])
	return nil
}

func unzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }

// decode appends n values to dst, starting with value number first.
func (p *deltaValues) decode(dst *format.Column, first, n int) error {
	if first+n > p.count {
		return errShortPage
	}
	if err := p.advance(first, false); err != nil {
		return err
	}
	p.values = append(p.values[:0], p.value)
	if err := p.advance(first+n-1, true); err != nil {
		return err
	}
	if dst.Type.Width() == 8 {
		dst.Data = append(dst.Data, cast.Slice[byte](p.values)...)
		return nil
	}
	for _, v := range p.values {
		dst.Data = le.AppendUint32(dst.Data, uint32(v))
	}
	return nil
}

// advance moves on to value number to. If keep is set, it appends those that it reaches to p.values.
func (p *deltaValues) advance(to int, keep bool) error {
	for p.at < to {
		i := p.at % deltaBlock
		if i == 0 && !p.nextBlock() {
			return errDeltas
		}
		if !keep && p.widths == [miniblocks]byte{} {
			n := min(to-p.at, deltaBlock-i)
			p.at, p.value = p.at+n, p.value+int64(n)*p.least
			continue
		}
		width, first := int(p.widths[i/deltaMiniblock]), i%deltaMiniblock
		end, value := min(first+to-p.at, deltaMiniblock), p.value
		for j := first; j < end; j++ {
			if value += p.least + int64(unpack(p.packed, j, width)); keep {
				p.values = append(p.values, value)
			}
		}
		if p.at, p.value = p.at+end-first, value; end == deltaMiniblock {
			p.packed = p.packed[deltaMiniblock/8*width:]
		}
	}
	return nil
}

func (p *deltaValues) nextBlock() (ok bool) {
	least, size := binary.Varint(p.rest)
	if size <= 0 || len(p.rest) < size+miniblocks {
		return false
	}
	p.least, p.widths, p.packed = least, [miniblocks]byte(p.rest[size:]), p.rest[size+miniblocks:]
	size = 0
	for _, width := range p.widths {
		if size += deltaMiniblock / 8 * int(width); width > maxPackedBits || size > len(p.packed) {
			return false
		}
	}
	p.rest = p.packed[size:]
	return true
}
