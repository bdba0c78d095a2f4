package order

import (
	"math"
	"math/big"
	"slices"
	"sync"
)

// A Feistel network is far from uniform on a small domain, so permutations of up
// to this many numbers are tables.
const maxTable = 1024

// Permutation returns 0 to n-1 in a random order, without listing more than a few of them.
func Permutation(n int64, key Key) List {
	if n <= maxTable {
		return fisherYates(n, key)
	}
	return feistel(n, key)
}

func fisherYates(n int64, key Key) List {
	table := make([]uint16, n)
	for i := range n {
		j := key.At(i).Below(i + 1)
		table[i] = table[j]
		table[j] = uint16(i)
	}
	return List{Len: n, At: func(i int64) int64 { return int64(table[i]) }}
}

const rounds = 6

// feistel permutes the cells of the smallest square grid that holds n numbers,
// by shifting its columns and its rows in turn. A number that lands past n goes
// round again.
func feistel(n int64, key Key) List {
	side := new(big.Int).Sqrt(big.NewInt(n-1)).Int64() + 1
	var keys [rounds]Key
	for round := range keys {
		keys[round] = key.At(int64(round))
	}
	l := List{Len: n, At: func(i int64) int64 {
		for {
			x, y := i/side, i%side
			for _, k := range &keys {
				x, y = y, addModulo(x, k.At(y).Below(side), side)
			}
			if i = x*side + y; i < n {
				return i
			}
		}
	}}
	if side > math.MaxUint16 {
		return l
	}
	shifts := sync.OnceValue(func() *shiftTable { return newShiftTable(&keys, side) })
	l.many = func(positions []int64) {
		shifts().apply(positions)
		for i, image := range positions {
			if image >= n {
				positions[i] = l.At(image)
			}
		}
	}
	return l
}

// addModulo adds two numbers below m, without a branch to mispredict.
func addModulo(a, b, m int64) int64 {
	a += b - m
	return a + m&(a>>63)
}

// shiftTable holds by how much each round shifts each line of the grid, in at most
// 768 KiB. Looking that up is several times as fast as computing it.
type shiftTable [rounds][]uint16

func newShiftTable(keys *[rounds]Key, side int64) *shiftTable {
	t := new(shiftTable)
	for round, k := range keys {
		t[round] = make([]uint16, side)
		for line := range side {
			t[round][line] = uint16(k.At(line).Below(side))
		}
	}
	return t
}

// apply passes numbers through the network once. It takes a block through each
// round together, so that no look-up waits for another.
func (t *shiftTable) apply(numbers []int64) {
	var columns [64]int64
	side := int64(len(t[0]))
	for block := range slices.Chunk(numbers, len(columns)) {
		xs, ys := block, columns[:len(block)]
		for i, number := range block {
			xs[i], ys[i] = int64(uint32(number)/uint32(side)), int64(uint32(number)%uint32(side))
		}
		for _, shifts := range t {
			for i, y := range ys[:len(xs)] {
				xs[i] = addModulo(xs[i], int64(shifts[y]), side)
			}
			xs, ys = ys, xs
		}
		for i := range block {
			block[i] = xs[i]*side + ys[i]
		}
	}
}
