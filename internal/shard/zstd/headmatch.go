package zstd

import "math/bits"

const (
	headTableLog = 12
	// compared is how many bytes of each candidate are compared before one is chosen.
	compared = 32
	// margin is the room around a frame's content that the search may load from.
	margin = 32

	shortMultiplier = 0x9E3779B185EBCA87 << 24 & (1<<64 - 1) // hashes five bytes
	longMultiplier  = 0x9E3779B185EBCA87                     // and this one eight
)

// headMatcher finds the matches of an addressable frame. At each position it takes
// the longest of three candidates: the last place in the block with the same five
// bytes, and a place in the head with the same five or the same eight.
type headMatcher struct {
	counts [streams][maxCodes]uint32 // of the codes in sequences; first, for the assembly

	short   [1 << headTableLog]struct{ head, recent uint16 }
	long    [1 << headTableLog]uint16
	headEnd int

	padded    [margin + MaxAddressable + 2*margin]byte // the content, after margin bytes
	literals  [MaxAddressable + margin]byte
	sequences []sequence
	ends      []matchCount // for each block, of it and those before
}

type matchCount struct{ literals, sequences int }

// matchBlocks splits each block after the head into literals and sequences.
func (m *headMatcher) matchBlocks(src []byte, cuts []int, useHead bool, search Search) {
	if m.sequences == nil {
		m.sequences = make([]sequence, MaxAddressable/minMatch)
	}
	clear(m.counts[:])
	if search != None {
		clear(m.padded[margin+copy(m.padded[margin:], src):][:2*margin])
		if m.headEnd = 0; useHead {
			m.headEnd = cuts[0]
		}
		m.indexHead()
	}
	var found matchCount
	m.ends = append(m.ends[:0], found)
	for i, end := range cuts[1:] {
		pending := cuts[i]
		if search != None {
			pending = findInBlock(m, &found, pending, end)
		}
		found.literals += copy(m.literals[found.literals:], src[pending:end])
		m.ends = append(m.ends, found)
	}
}

// indexHead enters the head's positions. The first of equal ones stays, which
// gathers a reader's loads into fewer cache lines.
func (m *headMatcher) indexHead() {
	clear(m.short[:])
	clear(m.long[:])
	for at := m.headEnd - minMatch; at >= 0; at-- {
		word := m.word(at)
		m.short[word*shortMultiplier>>(64-headTableLog)].head = uint16(at)
		m.long[word*longMultiplier>>(64-headTableLog)] = uint16(at)
	}
}

func (m *headMatcher) word(at int) uint64 { return le.Uint64(m.padded[margin+at:]) }

func (m *headMatcher) allLiterals() []byte { return m.literals[:m.ends[len(m.ends)-1].literals] }

// block returns what was found in block i, which is not the head.
func (m *headMatcher) block(i int) ([]byte, []sequence) {
	from, to := m.ends[i-1], m.ends[i]
	return m.literals[from.literals:to.literals], m.sequences[from.sequences:to.sequences]
}

// findInBlockPortable adds the literals and sequences of content [from, to) to m
// and to found, and returns where they end.
func findInBlockPortable(m *headMatcher, found *matchCount, from, to int) (pending int) {
	content := m.padded[margin:]
	pending = from
	for at := max(from, 1); at <= to-minMatch; {
		word := m.word(at)
		slot := &m.short[word*shortMultiplier>>(64-headTableLog)]
		inHead, recent := int(slot.head), int(slot.recent)
		slot.recent = uint16(at)
		if uint32(m.word(inHead)) != uint32(word) && uint32(m.word(recent)) != uint32(word) {
			at += 1 + (at-pending)>>5
			continue
		}

		// A candidate is its length above its position, so the greatest is the longest and nearest.
		candidate := func(earlier, most int) int {
			return min(most, commonPrefix(content[at:][:compared], content[earlier:]))<<16 | earlier
		}
		long := int(m.long[word*longMultiplier>>(64-headTableLog)])
		best := max(candidate(inHead, m.headEnd-inHead), candidate(long, m.headEnd-long))
		if recent >= from {
			best = max(best, candidate(recent, compared))
		}
		earlier, length := best&0xffff, best>>16
		floor, most := from, to-at
		if earlier < m.headEnd {
			floor, most = 0, min(most, m.headEnd-earlier)
		}
		if length == compared {
			length = commonPrefix(content[at:][:most], content[earlier:])
		}
		if length = min(length, most); length < minMatch {
			at++
			continue
		}
		back := min(at-pending, earlier-floor, bits.LeadingZeros64(m.word(at-8)^m.word(earlier-8))>>3)
		run := at - pending - back
		found.literals += copy(m.literals[found.literals:], content[pending:][:run])
		s := &m.sequences[found.sequences]
		s.set(run, back+length, at-earlier+3)
		s.count(&m.counts)
		found.sequences++
		at += length
		pending = at
	}
	return pending
}
