// Package workload generates the data that the benchmarks run on. Each
// generator is seeded, so every run and every peer sees the same rows.
package workload

import (
	"bufio"
	"io"
	"math/rand/v2"
	"strconv"
)

// TableRows is the number of rows in the table workload, which make 559 MB.
const TableRows = 5_000_000

// fragments are the 35 pieces that names are made of.
var fragments = [35]string{
	"methyl", "ethyl", "propyl", "butyl", "phenyl", "benzyl", "chloro", "bromo", "fluoro", "hydroxy",
	"amino", "nitro", "oxo", "cyclo", "hexan", "pentan", "pyridin", "imidazol", "carboxamide", "sulfonyl",
	"acetate", "dihydro", "tetra", "tri", "di", "-2-", "-3-", "-4-", "1,3-", "(2S)-",
	"[", "]", "-yl", "N,N'-", "β-",
}

// Table writes a header and rows of pipe-separated text: a serial id, a name of
// about 80 bytes, a short formula, a mass, and a log P that is empty in 5% of rows.
func Table(w io.Writer, rows int, seed uint64) error {
	rng := rand.New(rand.NewPCG(seed, 0))
	out := bufio.NewWriterSize(w, 1<<20)
	line := []byte("id|name|formula|mass|logp\n")
	for id := range rows {
		if _, err := out.Write(line); err != nil {
			return err
		}
		line = append(strconv.AppendInt(line[:0], int64(id), 10), '|')
		for end := len(line) + 37 + rng.IntN(81); len(line) < end; {
			line = append(line, fragments[rng.IntN(len(fragments))]...)
		}
		line = append(line, '|')
		for _, element := range []struct {
			symbol byte
			most   int
		}{{'C', 40}, {'H', 60}, {'N', 6}, {'O', 9}} {
			line = strconv.AppendInt(append(line, element.symbol), int64(1+rng.IntN(element.most)), 10)
		}
		line = append(strconv.AppendFloat(append(line, '|'), 50+850*rng.Float64(), 'f', 3, 64), '|')
		if rng.IntN(20) != 0 {
			line = strconv.AppendFloat(line, 3+2*rng.NormFloat64(), 'f', 2, 64)
		}
		line = append(line, '\n')
	}
	if _, err := out.Write(line); err != nil {
		return err
	}
	return out.Flush()
}

// Rows returns n row numbers below limit, drawn uniformly.
func Rows(n int, limit int64, seed uint64) []int64 {
	rng := rand.New(rand.NewPCG(seed, 1))
	rows := make([]int64, n)
	for i := range rows {
		rows[i] = rng.Int64N(limit)
	}
	return rows
}
