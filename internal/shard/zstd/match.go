package zstd

import "math/bits"

const (
	maxTableLog = 14
	minMatch    = 4
	// The search leaves out the head of the input and the tail of each block, so
	// that it can load whole words around any position.
	head, tail = 8, 24
)

// matcher finds earlier copies of the input through a table of the last position
// at which each hash was seen.
type matcher struct {
	counts [streams][maxCodes]uint32 // of the codes in sequences; first, for the assembly

	table      [1 << maxTableLog]uint32 // less head
	hashShift  uint
	multiplier uint64

	literals  [blockSize + tail]byte
	sequences []sequence
}

// start forgets all positions, before an input of the given size.
func (m *matcher) start(size int, search Search) {
	log := min(maxTableLog, max(8, bits.Len(uint(size))))
	clear(m.table[:1<<log])
	// A short input has few matches, so all are welcome. In long text, passing over
	// short ones leads to longer ones, but numbers seldom share that many bytes.
	hashed := 6
	if size < 16<<10 {
		hashed = 5
	} else if search == Text {
		hashed = 8
	}
	// Shifting the multiplier drops the bytes of a word that are not hashed.
	m.hashShift, m.multiplier = uint(64-log), uint64(0x9E3779B185EBCA87)<<(64-8*hashed)
}

// match splits src[from:] into literals and sequences, which are valid until the
// next call.
func (m *matcher) match(src []byte, from int) ([]byte, []sequence) {
	if m.sequences == nil {
		m.sequences = make([]sequence, blockSize/minMatch)
	}
	clear(m.counts[:])
	literals, count, pending := findSequences(m, src, from)
	literals += copy(m.literals[literals:], src[pending:])
	return m.literals[:literals], m.sequences[:count]
}

// findSequencesPortable returns how many literals and sequences it has put in m,
// and where in src they end.
func findSequencesPortable(m *matcher, src []byte, from int) (literals, count, pending int) {
	var (
		lastOffset        int
		shift, multiplier = m.hashShift & 63, m.multiplier
	)
	pending = from // src[pending:at] will be literals
	for at := max(from, head+1); at < len(src)-tail; {
		here := (*[head + 16]byte)(src[at-head:])
		word := le.Uint64(here[head:])
		slot := &m.table[word*multiplier>>shift&(1<<maxTableLog-1)]
		earlier := int(*slot) + head
		*slot = uint32(at - head)
		there := (*[head + 16]byte)(src[earlier-head:])
		diff := word ^ le.Uint64(there[head:])
		if uint32(diff) != 0 {
			at += 1 + (at-pending)>>5 // Take longer steps through bytes that do not repeat.
			continue
		}

		// Short matches are measured without a branch, which would be mispredicted.
		first := bits.TrailingZeros64(diff)
		length := (first + bits.TrailingZeros64(le.Uint64(here[head+8:])^le.Uint64(there[head+8:]))&-(first>>6)) >> 3
		if length == 16 {
			length += commonPrefix(src[at+16:], src[earlier+16:])
		}
		back := min(at-pending, bits.LeadingZeros64(le.Uint64(here[:])^le.Uint64(there[:]))>>3)
		run := at - pending - back
		if run > 16 {
			copy(m.literals[literals:], src[pending:pending+run])
		} else {
			*(*[16]byte)(m.literals[literals:]) = [16]byte(src[pending:])
		}
		literals += run

		offset := at - earlier
		coded := offset + 3
		if offset == lastOffset && run > 0 {
			coded = 1
		}
		s := &m.sequences[count]
		s.set(run, back+length, coded)
		s.count(&m.counts)
		count, lastOffset = count+1, offset
		at += length
		pending = at
	}
	return literals, count, pending
}

// commonPrefix returns the number of bytes with which a and the longer b both start.
func commonPrefix(a, b []byte) (n int) {
	for ; len(a)-n >= 8; n += 8 {
		if diff := le.Uint64(a[n:]) ^ le.Uint64(b[n:]); diff != 0 {
			return n + bits.TrailingZeros64(diff)>>3
		}
	}
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}
