package zstd

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/sheaf/sheaf/bench/workload"
	"github.com/sheaf/sheaf/format"
)

// patchwork returns n bytes in which literals and copies take turns. The ranges
// of their lengths and distances, and the alphabet, differ from call to call, so
// that every code and every form of header comes up.
func patchwork(rng *rand.Rand, n int) []byte {
	upTo := func(log int) int { return 1 + rng.IntN(1<<rng.IntN(log+1)) }
	runLog, lengthLog, distanceLog, alphabet := rng.IntN(19), 2+rng.IntN(17), rng.IntN(22), upTo(8)
	var data []byte
	for len(data) < n {
		for range min(n, upTo(runLog)-min(len(data), 1)) {
			data = append(data, byte(rng.IntN(alphabet)*rng.IntN(3)))
		}
		distance := min(len(data), upTo(distanceLog))
		for range min(n, upTo(lengthLog)) {
			data = append(data, data[len(data)-distance])
		}
	}
	return data[:n]
}

func roundTrip(t *testing.T, c *Compressor, data []byte) {
	t.Helper()
	const prefix = "kept"
	frame := c.Compress([]byte(prefix), data)[len(prefix):]
	got, err := Decompress([]byte(prefix), frame, int64(len(data)))
	if err != nil || string(got[:len(prefix)]) != prefix || !bytes.Equal(got[len(prefix):], data) {
		t.Fatalf("%d bytes came back changed: %v", len(data), err)
	}
	if most := len(data) + 14 + 3*(1+len(data)/blockSize); len(frame) > most {
		t.Fatalf("%d bytes grew to %d", len(data), len(frame))
	}
}

func TestTheLibraryDecodesWhatWeEncode(t *testing.T) {
	rng, c := rand.New(rand.NewPCG(1, 0)), new(Compressor)
	for n := range 300 {
		roundTrip(t, c, patchwork(rng, n))
	}
	for _, edge := range []int{1 << 10, 1 << 14, 256 + 1<<16, blockSize, window, 2 * window} {
		for n := edge - 1; n <= edge+1; n++ {
			roundTrip(t, c, patchwork(rng, n))
		}
	}
	for i := range 600 {
		if i%4 == 0 {
			c.Reset(Search(i % 3))
		}
		roundTrip(t, c, patchwork(rng, rng.IntN(2<<rng.IntN(19))))
	}
}

// extremes returns inputs that reach the limits of a block.
func extremes() [][]byte {
	noise := make([]byte, window+blockSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var shortest []byte // as many sequences as a block can hold
	for rng := rand.New(rand.NewPCG(1, 0)); len(shortest) < 3*blockSize; {
		shortest = append(shortest, noise[4*rng.IntN(3):][:4]...)
	}
	return [][]byte{
		noise, shortest, make([]byte, 3*window),
		slices.Concat(noise[:64], make([]byte, window-200), noise[:136]),               // the longest distance
		slices.Concat(noise[:blockSize-2000], noise[:blockSize], noise[:blockSize+99]), // the longest run and match
	}
}

func TestExtremeBlocks(t *testing.T) {
	for _, data := range extremes() {
		roundTrip(t, new(Compressor), data)
	}
}

func TestResetForgetsEarlierFrames(t *testing.T) {
	rng, used := rand.New(rand.NewPCG(2, 0)), new(Compressor)
	for range 200 {
		fresh := new(Compressor)
		used.Reset(Binary)
		for range 3 {
			data := patchwork(rng, rng.IntN(8000))
			if !bytes.Equal(used.Compress(nil, data), fresh.Compress(nil, data)) {
				t.Fatal("a used compressor gives other bytes than a new one")
			}
		}
	}
}

func TestDecompressChecksTheSize(t *testing.T) {
	frame := new(Compressor).Compress(nil, make([]byte, 1000))
	for _, size := range []int64{-1, 0, 999, 1001, 1 << 40} {
		if _, err := Decompress(nil, frame, size); !errors.Is(err, format.ErrCorrupt) {
			t.Errorf("size %d: %v", size, err)
		}
	}
}

func FuzzCompress(f *testing.F) {
	rng := rand.New(rand.NewPCG(3, 0))
	for i := range 12 {
		f.Add(patchwork(rng, 300*i), uint16(100*i))
	}
	c := new(Compressor)
	f.Fuzz(func(t *testing.T, data []byte, cut uint16) {
		c.Reset(Search(cut % 3))
		roundTrip(t, c, data[:min(len(data), int(cut))])
		roundTrip(t, c, data)
		roundTrip(t, c, bytes.Repeat(data, int(cut%16)))
	})
}

func tableText(rows int) []byte {
	var text bytes.Buffer
	_ = workload.Table(&text, rows, 1)
	return text.Bytes()
}

func fastestOfLibrary() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil,
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false))
	return e
}

func TestSizeIsNearTheLibrarys(t *testing.T) {
	text, library, c := tableText(5000), fastestOfLibrary(), new(Compressor)
	for _, pageSize := range []int{4 << 10, 1 << 20} {
		var ours, theirs []byte
		for page := range slices.Chunk(text, pageSize) {
			ours, theirs = c.Compress(ours, page), library.EncodeAll(page, theirs)
		}
		if len(ours) > len(theirs)*21/20 {
			t.Errorf("pages of %d bytes: %d bytes against %d", pageSize, len(ours), len(theirs))
		}
	}
}

func BenchmarkCompress(b *testing.B) {
	text, library, c := tableText(40_000), fastestOfLibrary(), new(Compressor)
	c.Reset(Text)
	for _, pageSize := range []int{4 << 10, 1 << 20} {
		run := func(name string, compress func(dst, src []byte) []byte) {
			b.Run(fmt.Sprint(pageSize, "/", name), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				var out []byte
				for b.Loop() {
					out = out[:0]
					for page := range slices.Chunk(text, pageSize) {
						out = compress(out, page)
					}
				}
				b.ReportMetric(float64(len(out))/float64(len(text)), "of-input")
			})
		}
		run("sheaf", c.Compress)
		run("library", func(dst, src []byte) []byte { return library.EncodeAll(src, dst) })
	}
}
