package order

import (
	"math/bits"
	"slices"
)

// Set is a set of numbers from 0 to some limit, at one bit for each.
type Set []uint64

// NewSet returns a set of the members, which are distinct and below n.
func NewSet(n int64, members List) Set {
	if members.Len == n {
		s := slices.Repeat(Set{^uint64(0)}, int(n/64+1))
		s[n/64] = 1<<(n%64) - 1
		return s
	}
	s := make(Set, n/64+1)
	var block [1024]int64
	for from := int64(0); from < members.Len; from += int64(len(block)) {
		read := block[:min(int64(len(block)), members.Len-from)]
		members.Read(from, read)
		for _, member := range read {
			s[member/64] |= 1 << (member % 64)
		}
	}
	return s
}

// Has reports whether i is in the set.
func (s Set) Has(i int64) bool { return s[i/64]>>(i%64)&1 != 0 }

// Remove takes i out of the set.
func (s Set) Remove(i int64) { s[i/64] &^= 1 << (i % 64) }

// Members returns the members, which are below 2³², as a list that is stored. Looking
// one up then takes one load, where in [Set.List] it takes a search.
func (s Set) Members() List {
	members := make([]uint32, 0, s.List().Len)
	for at, word := range s {
		for ; word != 0; word &= word - 1 {
			members = append(members, uint32(at*64+bits.TrailingZeros64(word)))
		}
	}
	return Of(members)
}

// List returns the members in ascending order. The set must not change afterwards.
func (s Set) List() List {
	const blockWords = 4
	blocks := NewSpans(len(s)/blockWords + 1)
	for block := range slices.Chunk(s, blockWords) {
		members := 0
		for _, word := range block {
			members += bits.OnesCount64(word)
		}
		blocks.Add(int64(members))
	}
	return List{Len: blocks.Total(), At: func(i int64) int64 {
		block, skip := blocks.Find(i)
		at := block * blockWords
		for ; skip >= int64(bits.OnesCount64(s[at])); at++ {
			skip -= int64(bits.OnesCount64(s[at]))
		}
		word := s[at]
		for range skip {
			word &= word - 1
		}
		return int64(at)*64 + int64(bits.TrailingZeros64(word))
	}}
}
