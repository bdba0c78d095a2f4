package zstd

import (
	"math/bits"
	"slices"
)

const (
	maxCodes  = 64 // a power of two above any stream's number of codes
	maxStates = 512
	minLog    = 5
)

// fseTable is the finite-state entropy code of one stream of one block. It has
// 2^log states, numbered from 2^log on, and each code owns a share of them.
type fseTable struct {
	log   uint
	next  [maxStates]uint16 // the states of each code in turn
	codes [maxCodes]fseCode
}

type fseCode struct {
	bits  uint32 // added to a state, gives above bit 16 how many bits it emits
	first uint32 // added to what is left of the state, gives the place in next
}

// build makes the table for counts, which sum to total. It appends the table's
// description to dst and returns its type.
func (t *fseTable) build(dst []byte, counts *[maxCodes]uint32, total, maxLog int) ([]byte, byte) {
	used, end := 0, 0
	for code, n := range counts {
		if n > 0 {
			used, end = used+1, code+1
		}
	}
	if used == 1 { // One state, which emits no bits.
		t.log, t.next[0], t.codes[end-1].bits, t.codes[end-1].first = 0, 0, 0, 0
		return append(dst, byte(end-1)), typeRLE
	}
	t.log = uint(min(maxLog, max(minLog, bits.Len(uint(total))-3, bits.Len(uint(used))+1)))
	var buf [maxCodes]int
	shares := buf[:end]
	apportion(shares, counts[:end], total, 1<<t.log)
	t.spread(shares)
	return appendShares(dst, shares, t.log), typeCompressed
}

// apportion normalizes counts: it divides the states in proportion to them,
// with at least one for each
// code that occurs.
func apportion(shares []int, counts []uint32, total, states int) {
	left, scale := states, states<<20/total
	for code, n := range counts {
		if n > 0 {
			shares[code] = max(1, (int(n)*scale+1<<19)>>20)
			left -= shares[code]
		}
	}
	for left != 0 { // The largest shares can best afford the rounding error.
		largest := &shares[slices.Index(shares, slices.Max(shares))]
		change := max(left, -(*largest+3)/4)
		*largest, left = *largest+change, left-change
	}
}

// spreadCodes returns the code of each of 2^log states, in the order that the format fixes.
func spreadCodes(shares []int, log int) (owners [maxStates]uint8) {
	size := 1 << log
	at, step := 0, size>>1+size>>3+3
	for code, share := range shares {
		for range share {
			owners[at], at = uint8(code), (at+step)&(size-1)
		}
	}
	return owners
}

// spread fills the table from each code's share of the states.
func (t *fseTable) spread(shares []int) {
	var places [maxCodes]uint16
	owners, size, dealt := spreadCodes(shares, int(t.log)), 1<<t.log, 0
	for code, share := range shares {
		if share == 0 {
			continue
		}
		most := int(t.log) - max(0, bits.Len(uint(share-1))-1)
		t.codes[code].bits, t.codes[code].first = uint32(most<<16-share<<most), uint32(dealt-share)
		places[code], dealt = uint16(dealt), dealt+share
	}
	for state, code := range owners[:size] {
		t.next[places[code]] = uint16(size + state)
		places[code]++
	}
}

// appendShares describes a table. Each share takes only the bits that the states
// still left could need, and a zero is followed by the number of further zeros.
func appendShares(dst []byte, shares []int, log uint) []byte {
	dst = slices.Grow(dst, 2*len(shares)+16)
	w := bitWriter{at: len(dst)}.add(uint64(log-minLog), 4)
	dst = dst[:cap(dst)]
	largest := 1<<log + 1 // of the values that can still come
	for code := 0; code < len(shares); code++ {
		value, width := shares[code]+1, uint(bits.Len(uint(largest)))
		switch spare := 1<<width - 1 - largest; {
		case value < spare:
			width--
		case value >= 1<<(width-1):
			value += spare
		}
		w, largest = w.add(uint64(value), width).flush(dst), largest-shares[code]
		if shares[code] > 0 {
			continue
		}
		zeros := 0
		for ; shares[code+1] == 0; code++ {
			zeros++
		}
		for ; zeros >= 0; zeros -= 3 {
			w = w.add(uint64(min(zeros, 3)), 2).flush(dst)
		}
	}
	return w.finish(dst)
}

// firstState returns the state in which encoding starts with a code.
func (t *fseTable) firstState(code uint8) uint32 {
	c := t.codes[code]
	most := (c.bits + 1<<15) >> 16
	return uint32(t.next[(most<<16-c.bits)>>most+c.first])
}

// encode emits the low bits of state into w and returns the next state.
func (t *fseTable) encode(w bitWriter, state uint32, code uint8) (bitWriter, uint32) {
	c := t.codes[code%maxCodes]
	n := uint(state+c.bits) >> 16 & 31
	rest := state >> n
	return bitWriter{w.held | uint64(state-rest<<n)<<(w.n&63), w.n + n, w.at}, uint32(t.next[(rest+c.first)%maxStates])
}
