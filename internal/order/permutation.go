package order

import "math/big"

// A Feistel network is far from uniform on a small domain, so permutations of up
// to this many numbers are tables.
const maxTable = 1024

// Permutation returns 0 to n-1 in a random order, in constant time and memory.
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
	return List{n, func(i int64) int64 { return int64(table[i]) }}
}

// feistel permutes the cells of the smallest square grid that holds n numbers,
// by shifting its columns and its rows in turn. A number that lands past n goes
// round again.
func feistel(n int64, key Key) List {
	side := new(big.Int).Sqrt(big.NewInt(n-1)).Int64() + 1
	var keys [6]Key
	for round := range keys {
		keys[round] = key.At(int64(round))
	}
	return List{n, func(i int64) int64 {
		for {
			x, y := i/side, i%side
			for _, k := range &keys {
				x += k.At(y).Below(side) - side
				x, y = y, x+side&(x>>63) // the sum modulo side, without a branch to mispredict
			}
			if i = x*side + y; i < n {
				return i
			}
		}
	}}
}
