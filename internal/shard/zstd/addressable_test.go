package zstd

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/sheaf/sheaf/format"
)

// addressable is a frame and what an index of it would hold.
type addressable struct {
	content, frame []byte
	cuts, ends     []int
	useHead        bool
	tables         Description
}

// compressBlocks cuts content at random, into blocks that may be empty.
func compressBlocks(rng *rand.Rand, c *BlockCompressor, content []byte) addressable {
	content = content[:min(len(content), MaxAddressable)]
	a := addressable{content: content, useHead: rng.IntN(4) > 0}
	a.cuts = []int{min(len(content), rng.IntN(2<<rng.IntN(13)))}
	for at, most := a.cuts[0], 64<<rng.IntN(12); at < len(content); a.cuts = append(a.cuts, at) {
		at = min(len(content), at+rng.IntN(most))
	}
	a.ends = make([]int, len(a.cuts))
	a.frame = c.Compress([]byte("kept"), content, a.cuts, a.useHead, a.ends)[len("kept"):]
	a.tables = c.Tables()
	return a
}

func (a *addressable) block(i int) []byte { return a.frame[a.ends[i-1]:a.ends[i]] }

func (a *addressable) head() []byte {
	if !a.useHead {
		return nil
	}
	return slices.Grow(slices.Clone(a.frame[HeadStart:a.ends[0]]), Slack)
}

// checkBlocks decodes the frame with the library, and each block alone with d.
func checkBlocks(t *testing.T, rng *rand.Rand, d *BlockDecoder, a addressable) {
	t.Helper()
	if got, err := Decompress(nil, a.frame, int64(len(a.content))); err != nil || !bytes.Equal(got, a.content) {
		t.Fatalf("the library does not give back %d bytes: %v", len(a.content), err)
	}
	tables, err := NewTables(a.tables)
	if err != nil {
		t.Fatal(err)
	}
	head := a.head()
	for _, i := range rng.Perm(len(a.cuts) - 1) {
		want := a.content[a.cuts[i]:a.cuts[i+1]]
		start, err := d.Decode(a.block(i+1), head, a.cuts[i], tables, rng.IntN(5), 4)
		if err != nil || !bytes.HasPrefix(want, start) {
			t.Fatalf("the start of block %d is wrong: %v", i+1, err)
		}
		if all, err := d.Rest(); err != nil || !bytes.Equal(all, want) {
			t.Fatalf("block %d is wrong: %v", i+1, err)
		}
	}
}

// someContent returns text, patchwork, or a piece of an extreme input.
func someContent(rng *rand.Rand) []byte {
	size := rng.IntN(2 << rng.IntN(17))
	if from := samples(); rng.IntN(3) == 0 {
		sample := from[rng.IntN(len(from))]
		return sample[rng.IntN(len(sample)-size):][:size]
	}
	return patchwork(rng, size)
}

var samples = sync.OnceValue(func() [][]byte { return append(extremes(), tableText(2000), tableText(2000)) })

func TestEachBlockDecodesAlone(t *testing.T) {
	rng, c, d := rand.New(rand.NewPCG(6, 0)), new(BlockCompressor), new(BlockDecoder)
	for i := range 1200 {
		if i%4 == 0 {
			c.Reset(Search(i % 3))
		}
		checkBlocks(t, rng, d, compressBlocks(rng, c, someContent(rng)))
	}
}

func TestLikeFramesShareTheirTables(t *testing.T) {
	rng, c := rand.New(rand.NewPCG(7, 0)), new(BlockCompressor)
	distinct := map[string]bool{}
	for page := range slices.Chunk(tableText(20_000), MaxAddressable) {
		cuts := []int{2000}
		for at := 2000; at < len(page); cuts = append(cuts, at) {
			at = min(len(page), at+900+rng.IntN(200))
		}
		c.Compress(nil, page, cuts, true, make([]int, len(cuts)))
		distinct[string(c.Tables().Huffman)+string(c.Tables().FSE)] = true
	}
	if len(distinct) > 3 {
		t.Errorf("%d sets of tables", len(distinct))
	}
}

func TestResetForgetsEarlierAddressableFrames(t *testing.T) {
	rng, used := rand.New(rand.NewPCG(8, 0)), new(BlockCompressor)
	for range 60 {
		fresh := new(BlockCompressor)
		used.Reset(Binary)
		for range 3 {
			a := compressBlocks(rng, used, someContent(rng))
			if !bytes.Equal(a.frame, fresh.Compress(nil, a.content, a.cuts, a.useHead, a.ends)) {
				t.Fatal("a used compressor gives other bytes than a new one")
			}
		}
	}
}

// decodeAll returns the content of a frame's blocks, as they are cut but whatever they hold.
func decodeAll(d *BlockDecoder, a *addressable, head []byte) ([]byte, error) {
	tables, err := NewTables(a.tables)
	content := slices.Clone(a.frame[HeadStart:a.ends[0]])
	for i := 1; i < len(a.ends) && err == nil; i++ {
		var block []byte
		if _, err = d.Decode(a.block(i), head, len(content), tables, 1, 2); err == nil {
			block, err = d.Rest()
		}
		content = append(content, block...)
	}
	return content, err
}

// damage flips bits in a frame's blocks, or now and then in its tables.
func damage(a *addressable, flips []byte) {
	for ; len(flips) >= 3; flips = flips[3:] {
		target := a.frame[a.ends[0]:]
		switch flips[2] >> 3 {
		case 1:
			a.tables.FSE = slices.Clone(a.tables.FSE)
			target = a.tables.FSE
		case 2:
			a.tables.Huffman = slices.Clone(a.tables.Huffman)
			target = a.tables.Huffman
		}
		if len(target) > 0 {
			target[int(le.Uint16(flips))%len(target)] ^= 1 << (flips[2] % 8)
		}
	}
}

// checkDamaged wants an error, or the library's result if that has one.
func checkDamaged(t *testing.T, d *BlockDecoder, a addressable) (compared bool) {
	t.Helper()
	got, err := decodeAll(d, &a, a.head())
	if err != nil {
		if !errors.Is(err, format.ErrCorrupt) {
			t.Fatal(err)
		}
		return false
	}
	want, err := Decompress(nil, a.frame, int64(len(a.content)))
	if err == nil && !bytes.Equal(got, want) {
		t.Fatal("the library reads a changed frame in another way")
	}
	return err == nil && !bytes.Equal(want, a.content)
}

func damagedFrame(c *BlockCompressor, seed uint64, flips []byte) addressable {
	rng := rand.New(rand.NewPCG(seed, 0))
	c.Reset(Search(seed % 3))
	content := someContent(rng)
	a := compressBlocks(rng, c, content[:min(len(content), 6000)])
	damage(&a, flips)
	return a
}

func someFlips(seed uint64) []byte {
	return le.AppendUint64(nil, rand.NewPCG(seed, 1).Uint64())[:3+3*(seed%2)]
}

func TestDamagedBlocksAgreeWithTheLibrary(t *testing.T) {
	c, d, compared := new(BlockCompressor), new(BlockDecoder), 0
	for seed := range uint64(3000) {
		if checkDamaged(t, d, damagedFrame(c, seed, someFlips(seed))) {
			compared++
		}
	}
	if compared < 100 {
		t.Errorf("only %d changed frames were valid", compared)
	}
}

func FuzzBlockDecoder(f *testing.F) {
	for seed := range uint64(12) {
		f.Add(seed, someFlips(seed))
	}
	c, d := new(BlockCompressor), new(BlockDecoder)
	f.Fuzz(func(t *testing.T, seed uint64, flips []byte) { checkDamaged(t, d, damagedFrame(c, seed, flips)) })
}

func FuzzBlockCompressor(f *testing.F) {
	rng := rand.New(rand.NewPCG(9, 0))
	for i := range 12 {
		f.Add(patchwork(rng, 300*i), uint64(i))
	}
	c, d := new(BlockCompressor), new(BlockDecoder)
	f.Fuzz(func(t *testing.T, data []byte, seed uint64) {
		rng := rand.New(rand.NewPCG(seed, 0))
		c.Reset(Search(seed % 3))
		checkBlocks(t, rng, d, compressBlocks(rng, c, data))
		checkBlocks(t, rng, d, compressBlocks(rng, c, bytes.Repeat(data, int(seed%16))))
	})
}
