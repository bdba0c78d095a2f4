//go:build linux && !purego

package zstd

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fenced returns memory between two pages that cannot be read.
func fenced(t testing.TB, size int) []byte {
	t.Helper()
	page := os.Getpagesize()
	all, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(all) })
	if err := unix.Mprotect(all[page:page+size], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return all[page : page+size]
}

// twins returns a check that the assembly gives the portable loops' bytes, and
// reads nothing on either side of its input.
func twins(t testing.TB) func(*testing.T, []byte, Search) {
	t.Helper()
	if !useAssembly {
		t.Skip("this processor runs the portable loops")
	}
	memory, c := fenced(t, 2*window), new(Compressor)
	compress := func(data []byte, search Search, assembly bool) []byte {
		defer func() { useAssembly = true }()
		useAssembly = assembly
		c.Reset(search)
		return c.Compress(nil, data)
	}
	return func(t *testing.T, data []byte, search Search) {
		t.Helper()
		data = data[:min(len(data), len(memory))]
		want := compress(data, search, false)
		for _, place := range [][]byte{memory[:len(data)], memory[len(memory)-len(data):]} {
			copy(place, data)
			if !bytes.Equal(compress(place, search, true), want) {
				t.Fatalf("the assembly compresses %d bytes in another way", len(data))
			}
		}
	}
}

func TestAssemblyMatchesItsTwin(t *testing.T) {
	rng, check := rand.New(rand.NewPCG(4, 0)), twins(t)
	for n := range 300 {
		check(t, patchwork(rng, n), Binary)
		check(t, make([]byte, n), Binary)
		check(t, patchwork(rng, rng.IntN(2<<rng.IntN(19))), Search(n%2))
	}
	for _, data := range append(extremes(), tableText(5000)) {
		check(t, data, Binary)
		check(t, data, Text)
	}
}

func FuzzAssembly(f *testing.F) {
	rng, check := rand.New(rand.NewPCG(5, 0)), twins(f)
	for i := range 12 {
		f.Add(patchwork(rng, 300*i), uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, copies uint8) {
		check(t, bytes.Repeat(data, 1+int(copies%16)), Search(copies>>4%2))
	})
}

// withoutAssembly returns what do returns with the portable loops.
func withoutAssembly[T any](do func() T) T {
	defer func(was bool) { useAssembly = was }(useAssembly)
	useAssembly = false
	return do()
}

func TestAddressableFramesMatchTheirTwin(t *testing.T) {
	rng, c, twin := rand.New(rand.NewPCG(10, 0)), new(BlockCompressor), new(BlockCompressor)
	for range 800 {
		a := compressBlocks(rng, c, someContent(rng))
		want := withoutAssembly(func() []byte { return twin.Compress(nil, a.content, a.cuts, a.useHead, a.ends) })
		if !bytes.Equal(a.frame, want) {
			t.Fatalf("the assembly compresses %d bytes in another way", len(a.content))
		}
	}
}

// decoderTwins returns a check that the assembly decodes a damaged frame as the portable
// loops do. The decoder and the head lie against pages that cannot be touched.
func decoderTwins(t testing.TB) func(*testing.T, uint64, []byte) {
	size, page := int(unsafe.Sizeof(BlockDecoder{})), os.Getpagesize()
	room := fenced(t, (size+page-1)/page*page)
	d, twin, c := (*BlockDecoder)(unsafe.Pointer(&room[len(room)-size])), new(BlockDecoder), new(BlockCompressor)
	heads := fenced(t, 64<<10)
	return func(t *testing.T, seed uint64, flips []byte) {
		defer debug.SetGCPercent(debug.SetGCPercent(-1)) // The collector cannot see d's pointers.
		a := damagedFrame(c, seed, flips)
		head := heads[:len(a.head())]
		if seed%2 == 0 {
			head = heads[len(heads)-Slack-len(head):][:len(head)]
		}
		copy(head, a.head())
		want := withoutAssembly(func() string { return fmt.Sprint(decodeAll(twin, &a, head)) })
		if fmt.Sprint(decodeAll(d, &a, head)) != want {
			t.Fatalf("seed %d: the assembly decodes in another way", seed)
		}
	}
}

func TestBlockDecoderMatchesItsTwin(t *testing.T) {
	check := decoderTwins(t)
	for seed := range uint64(1500) {
		check(t, seed, someFlips(seed))
	}
}

func FuzzBlockAssembly(f *testing.F) {
	for seed := range uint64(12) {
		f.Add(seed, someFlips(seed))
	}
	f.Fuzz(decoderTwins(f))
}
