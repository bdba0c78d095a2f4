package zstd

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/sheaf/sheaf/format"
)

// Slack is how far past the end of a head a [BlockDecoder] may load.
const Slack = 32

const (
	maxSequences = MaxAddressable / minMatch
	// lead is the room before a block in the decoder's copy of it. Streams are read
	// backwards, and none can run further than this, whatever it holds. So the inner
	// loops need no checks.
	lead = maxSequences*(3*15+9+8+9)/8 + 64
)

// BlockDecoder decodes one block of an addressable frame (see [BlockCompressor]) at
// a time, and only as much of it as is asked for. It is large, so reuse it. The zero
// value is ready for use.
//
// It stays within its buffers for any input, but does not notice all damage, which is
// the job of checksums.
type BlockDecoder struct {
	tables   *Tables
	head     []byte
	position int // of the block in the frame's content

	// Places in the input count bits.
	streams    [4]int // where each stream of literals has been read down to
	bit, floor int    // the same for the stream of sequences, and its start
	states     [streams]int

	count, decoded, executed int    // of sequences
	planned                  int    // the length of the content that the decoded ones make
	pending                  []byte // the literals that no sequence has taken yet
	size                     int    // of the content so far

	plans    [maxSequences]plan
	content  [MaxAddressable + 2*Slack]byte
	literals [MaxAddressable + 2*Slack]byte
	input    [lead + MaxAddressable + 2*Slack]byte
}

// plan is a decoded sequence: run literals, then length bytes from a place in the frame's content.
type plan struct{ run, length, from uint32 }

var errBlock = fmt.Errorf("%w: zstd: a block is malformed", format.ErrCorrupt)

// Decode starts on a block, with its header, whose content has the given position in
// the frame's. It returns about the first part/whole of the content; [BlockDecoder.Rest]
// returns all. Both results are valid until the next Decode, and may borrow from block.
//
// The head may be nil if no match points into it. It must have [Slack] spare capacity.
func (d *BlockDecoder) Decode(block, head []byte, position int, t *Tables, part, whole int) ([]byte, error) {
	d.count, d.decoded, d.executed, d.planned, d.size, d.pending = 0, 0, 0, 0, 0, nil
	if len(block) < 3 || len(block) > MaxAddressable+Slack || len(head) > 0 && cap(head)-len(head) < Slack {
		return nil, errBlock
	}
	header := int(le.Uint16(block)) | int(block[2])<<16
	switch kind := header >> 1 & 3; {
	case header>>3 != len(block)-3 || kind != typeRaw && kind != typeCompressed:
		return nil, errBlock
	case kind == typeRaw:
		d.pending = block[3:]
		return d.pending, nil
	}
	d.tables, d.head, d.position = t, head, position
	end := lead + copy(d.input[lead:], block[3:])
	clear(d.input[end:][:8])
	literals, ok := d.cutLiterals(end)
	if !ok || !d.startSequences(literals.end, end) {
		return nil, errBlock
	}
	// Sequences come first, so that the head's bytes arrive while the literals are decoded.
	n := d.count
	if part < whole {
		n = min(n, n*part/whole+1)
	}
	decodeSequences(d, n)
	if !d.decodeLiterals(literals) {
		return nil, errBlock
	}
	return d.execute()
}

// Rest returns the whole content of the block on which Decode has succeeded.
func (d *BlockDecoder) Rest() ([]byte, error) {
	decodeSequences(d, d.count)
	return d.execute()
}

// literalSection locates the literals of a block in the decoder's input.
type literalSection struct{ count, streams, start, end int }

// cutLiterals parses the section with which the input starts.
func (d *BlockDecoder) cutLiterals(end int) (s literalSection, ok bool) {
	header := int(le.Uint64(d.input[lead:]) & (1<<40 - 1))
	kind, form := header&3, header>>2&3
	if kind == typeRaw {
		if s.count, s.start = header>>3&31, lead+1; form&1 == 1 {
			s.count, s.start = header>>4&(1<<(8+4*form)-1), lead+2+form>>1
		}
		s.end = s.start + s.count
		return s, s.end < end
	}
	width := codedSizeBits(form)
	s.count, s.streams, s.start = header>>4&(1<<width-1), 1+3*min(form, 1), lead+codedHeaderSize(form)
	s.end = s.start + header>>(4+width)&(1<<width-1)
	if kind == typeRLE || s.end >= end || s.count > MaxAddressable || d.tables.huffman == nil {
		return s, false
	}
	if description := d.tables.description.Huffman; kind == typeCompressed {
		ok = bytes.HasPrefix(d.input[s.start:s.end], description)
		s.start += len(description)
		return s, ok
	}
	return s, true
}

// streamTop returns the bit at which to start reading the stream in input [start, end).
// That is the highest one set in its last byte.
func (d *BlockDecoder) streamTop(start, end int) (bit int, ok bool) {
	if start >= end || d.input[end-1] == 0 {
		return 0, false
	}
	return 8*(end-1) + bits.Len8(d.input[end-1]) - 1, true
}

// decodeLiterals sets d.pending.
func (d *BlockDecoder) decodeLiterals(s literalSection) (ok bool) {
	d.pending = d.literals[:s.count]
	switch s.streams {
	case 0:
		d.pending = d.input[s.start:s.end]
	case 1:
		if d.streams[0], ok = d.streamTop(s.start, s.end); !ok {
			return false
		}
		decodeOneStream(d, s.count)
	default:
		sizes, start := le.Uint64(d.input[s.start:]), s.start+6
		for i := range d.streams {
			end := start + int(uint16(sizes>>(16*i)))
			if i == 3 {
				end = s.end
			}
			if d.streams[i], ok = d.streamTop(start, min(end, s.end)); !ok {
				return false
			}
			start = end
		}
		decodeFourStreams(d, (s.count+3)/4)
	}
	return true
}

// peek returns n bits of the input, from a bit upwards. n is at most 56.
func (d *BlockDecoder) peek(bit, n int) int {
	return int(le.Uint64(d.input[bit>>3:]) >> (bit & 7) & (1<<(n&63) - 1))
}

// decodeOneStreamPortable decodes n literals from the first stream.
func decodeOneStreamPortable(d *BlockDecoder, n int) { d.decodeStream(d.literals[:n], d.streams[0]) }

// decodeFourStreamsPortable decodes n literals from each stream. The last stream may
// have up to three fewer, and what is decoded past its end is never used.
func decodeFourStreamsPortable(d *BlockDecoder, n int) {
	for i, bit := range d.streams {
		d.decodeStream(d.literals[i*n:][:n], bit)
	}
}

func (d *BlockDecoder) decodeStream(dst []byte, bit int) {
	table := d.tables.huffman
	shift := uint(bits.LeadingZeros64(uint64(len(table)-1))) & 63
	for len(dst) > 0 {
		held, some := uint64(d.peek(bit-56, 56))<<8, dst[:min(len(dst), 56/maxHuffmanLog)]
		for i := range some {
			e := table[held>>shift]
			some[i], held, bit = e.symbol, held<<(e.bits&63), bit-int(e.bits)
		}
		dst = dst[len(some):]
	}
}

// startSequences parses the header of the sequences in input [at, end) and reads the first states.
func (d *BlockDecoder) startSequences(at, end int) (ok bool) {
	count := int(d.input[at])
	if at++; count >= 128 {
		count, at = (count-128)<<8|int(d.input[at]), at+1
	}
	if count == 0 {
		return at == end
	}
	t, modes := d.tables, d.input[at]
	if at++; at >= end || count > maxSequences || t.states == nil {
		return false
	}
	if modes == describedModes && bytes.HasPrefix(d.input[at:end], t.description.FSE) {
		at += len(t.description.FSE)
	} else if modes != repeatedModes {
		return false
	}
	if d.bit, ok = d.streamTop(at, end); !ok {
		return false
	}
	for i, log := range t.logs {
		d.bit -= int(log)
		d.states[i] = int(t.first[i]) + d.peek(d.bit, int(log))
	}
	d.count, d.floor = count, 8*at
	return true
}

// decodeSequencesPortable decodes sequences into plans until there are n.
func decodeSequencesPortable(d *BlockDecoder, n int) {
	for ; d.decoded < n; d.decoded++ {
		table := d.tables.states
		run, offset, length := table[d.states[literalLengths]], table[d.states[offsets]], table[d.states[matchLengths]]
		var word int
		take := func(n uint8) (v int) {
			v, word = word&(1<<(n&63)-1), word>>(n&63)
			return v
		}

		d.bit -= int(run.extraBits + length.extraBits + offset.extraBits)
		word = d.peek(d.bit, 56)
		p := &d.plans[d.decoded]
		p.run, p.length = run.base+uint32(take(run.extraBits)), length.base+uint32(take(length.extraBits))
		p.from = uint32(d.position+d.planned) + p.run - offset.base - uint32(take(offset.extraBits))
		d.planned += int(p.run + p.length)

		d.bit -= int(run.stateBits + length.stateBits + offset.stateBits)
		word = d.peek(d.bit, 56)
		d.states[offsets] = int(offset.next) + take(offset.stateBits)
		d.states[matchLengths] = int(length.next) + take(length.stateBits)
		d.states[literalLengths] = int(run.next) + take(run.stateBits)
	}
}

// execute carries out the plans that are new, and returns the content so far.
func (d *BlockDecoder) execute() ([]byte, error) {
	// The last sequence has no next states, so the bits that were taken for them are not its own.
	if d.count > 0 && d.bit < d.floor-(9+8+9) || d.planned > MaxAddressable {
		return nil, errBlock
	}
	if d.count == 0 {
		return d.pending, nil
	}
	for ; d.executed < d.decoded; d.executed++ {
		if copyMatches(d); d.executed == d.decoded {
			break
		}
		if !d.copyMatch(d.plans[d.executed]) {
			return nil, errBlock
		}
	}
	if d.executed == d.count {
		if d.size+len(d.pending) > MaxAddressable {
			return nil, errBlock
		}
		d.size, d.pending = d.size+copy(d.content[d.size:], d.pending), nil
	}
	return d.content[:d.size], nil
}

// copyMatch carries out any one plan, and reports whether it is valid.
func (d *BlockDecoder) copyMatch(p plan) bool {
	run, length, from := int(p.run), int(p.length), int(p.from)
	if run > len(d.pending) {
		return false
	}
	at := d.size + copy(d.content[d.size:], d.pending[:run])
	d.size, d.pending = at+length, d.pending[run:]
	if from < d.position {
		return from+length <= len(d.head) && copy(d.content[at:], d.head[from:from+length]) > 0
	}
	if from -= d.position; from >= at {
		return false
	}
	for at < d.size { // A match may overlap its source, and then repeats it.
		at += copy(d.content[at:d.size], d.content[from:at])
	}
	return true
}
