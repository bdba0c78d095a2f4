//go:build linux && !purego

package fastjpeg

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func needAssembly(t testing.TB) {
	t.Helper()
	if !useAssembly {
		t.Skip("this processor runs the portable loops")
	}
}

// checkTwins checks that both forms of the loops decline a file, or give the same pixels.
func checkTwins(t *testing.T, d *Decoder, data []byte) (taken bool) {
	t.Helper()
	got := decode(d, data)
	useAssembly = false
	defer func() { useAssembly = true }()
	if !bytes.Equal(got, decode(d, data)) {
		t.Fatal("the assembly differs from its twin")
	}
	return got != nil
}

func TestAssemblyMatchesItsTwinOnDamagedFiles(t *testing.T) {
	needAssembly(t)
	rng, d, taken := rand.New(rand.NewPCG(3, 4)), new(Decoder), 0
	for _, data := range samples(t) {
		checkTwins(t, d, data)
		for range 100 {
			damaged := slices.Clone(data)
			damaged[rng.IntN(len(data))] ^= 1 << rng.IntN(8)
			if checkTwins(t, d, damaged) {
				taken++
			}
		}
	}
	if taken < 100 {
		t.Errorf("only %d damaged files had pixels to compare", taken)
	}
}

func FuzzAssembly(f *testing.F) {
	needAssembly(f)
	for _, data := range samples(f) {
		f.Add(data)
	}
	d := new(Decoder)
	f.Fuzz(func(t *testing.T, data []byte) { checkTwins(t, d, data) })
}

func TestInverseDCTMatchesItsTwinOnAnyCoefficients(t *testing.T) {
	needAssembly(t)
	rng := rand.New(rand.NewPCG(5, 6))
	for i := range 2000 {
		blocks, quant := make([]block, 3), new(block)
		for k := range quant {
			quant[k] = int16(rng.IntN(1 << (i%8 + 1)))
			blocks[rng.IntN(3)][k>>rng.IntN(3)] = int16(rng.Uint32()) >> (i / 8 % 16)
		}
		got, want := make([]byte, 8*40), make([]byte, 8*40)
		inverseDCT(got[8:], 40, 16, blocks, 2, quant)
		if inverseDCTPortable(want[8:], 40, 16, blocks, 2, quant); !bytes.Equal(got, want) {
			t.Fatalf("case %d differs", i)
		}
	}
}

// randomCode returns a complete code with one code of each length to 15, and two of 16.
func randomCode(t *testing.T, symbol func() int) *huffman {
	t.Helper()
	h, symbols := new(huffman), make([]byte, 17)
	for i := range symbols {
		symbols[i] = byte(symbol())
	}
	if !h.build(append(bytes.Repeat([]byte{1}, 15), 2), symbols, false) {
		t.Fatal("the code is refused")
	}
	return h
}

// Streams end at a page that cannot be read. Bits that are mostly 1 give the
// longest codes, and some rounds run on into slack of that kind too.
func TestReadingMatchesItsTwinAndStaysInTheStream(t *testing.T) {
	needAssembly(t)
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil || unix.Mprotect(memory[page:], unix.PROT_NONE) != nil {
		t.Fatal("no guard page: ", err)
	}
	defer func() { _ = unix.Munmap(memory) }()

	rng, passed := rand.New(rand.NewPCG(7, 8)), map[string]int{}
	for i := range 6000 {
		stream, ones := memory[page-slack-rng.IntN(600):page], rng.IntN(12)
		for j := range stream {
			stream[j] = 0
			for range ones + 1 {
				stream[j] |= byte(rng.Uint32())
			}
		}
		kind := []string{"sequential", "first", "refining"}[i%3]
		runs, sizes := 1+rng.IntN(16)*rng.IntN(2), 16
		if kind == "refining" {
			sizes = 2
		}
		dc := randomCode(t, func() int { return rng.IntN(16) })
		ac := randomCode(t, func() int { return rng.IntN(runs)<<4 | min(rng.IntN(4*sizes), sizes-1) })
		first, at := 1+rng.UintN(63)>>rng.IntN(7), rng.UintN(endOf(stream)+1)>>rng.IntN(4)
		s := band{first, 63 - rng.UintN(64-first)>>rng.IntN(7), rng.UintN(14), kind == "refining", rng.UintN(2)}
		known := rng.Uint64()>>rng.IntN(64) | -rng.Uint64N(2)&^(1<<rng.IntN(64))

		type result struct {
			at      uint
			band    band
			blocks  [2]block
			nonzero [2]uint64
		}
		run := func(assembly bool) result {
			useAssembly = assembly
			defer func() { useAssembly = true }()
			r := result{band: s, blocks: [2]block{{1: -3, 9: 5}}, nonzero: [2]uint64{known}}
			if kind == "sequential" {
				r.at = readBlocks(r.blocks[:], []coder{{dc: dc, ac: ac, component: new(component)}}, stream, at)
			} else {
				r.at = readBands(&r.band, ac, r.blocks[:], r.nonzero[:], stream, at)
			}
			if r.at > endOf(stream) {
				return result{at: failed}
			}
			return r
		}
		if got := run(true); got != run(false) {
			t.Fatalf("case %d, of a %s scan, differs", i, kind)
		} else if got.at != failed {
			passed[kind]++
		}
	}
	if min(passed["sequential"], passed["first"], passed["refining"]) < 200 {
		t.Errorf("too few cases had blocks to compare: %v", passed)
	}
}
