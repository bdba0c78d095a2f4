package checksum

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/storage"
)

const testBlock = 16

func tableOf(data []byte) []byte {
	table := []byte{testBlock, 0, 0, 0}
	for block := range slices.Chunk(data, testBlock) {
		table = binary.LittleEndian.AppendUint32(table, crc32.Checksum(block, crc32.MakeTable(crc32.Castagnoli)))
	}
	return table
}

func randomData(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestTableIgnoresHowWritesAreCut(t *testing.T) {
	for _, size := range []int{0, 1, 16, 17, 100} {
		for _, step := range []int{1, 7, 16, 1000} {
			data, w := randomData(size), NewWriter(io.Discard, testBlock)
			for piece := range slices.Chunk(data, step) {
				_, _ = w.Write(piece)
			}
			if !bytes.Equal(w.Table(), tableOf(data)) || w.Size() != int64(size) {
				t.Errorf("%d bytes in writes of %d: got %x, want %x", size, step, w.Table(), tableOf(data))
			}
		}
	}
}

// unmapped hides that a file could be mapped.
type unmapped struct{ storage.File }

func open(t *testing.T, data, table []byte, mapped bool) *File {
	dir := storage.Dir(t.TempDir())
	if err := storage.WriteFile(t.Context(), dir, "f", data); err != nil {
		t.Fatal(err)
	}
	src, err := dir.Open(t.Context(), "f")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = src.Close() })
	if !mapped {
		src = unmapped{src}
	}
	f, err := Open(src, table)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestOnlyRangesThatTouchADamagedBlockFail(t *testing.T) {
	data := randomData(70)
	for _, mapped := range []bool{true, false} {
		for _, flipped := range []int64{0, 31, 32, 69} {
			damaged := slices.Clone(data)
			damaged[flipped] ^= 1
			f := open(t, damaged, tableOf(data), mapped)
			for off := range int64(len(data)) {
				for end := off + 1; end <= int64(len(data)); end++ {
					borrowed, err := f.Bytes(t.Context(), off, end-off, new([]byte))
					copied, appendErr := f.Append(t.Context(), nil, []storage.Range{{Off: off, Len: end - off}})
					bad := off/testBlock <= flipped/testBlock && flipped/testBlock <= (end-1)/testBlock
					if bad != errors.Is(err, format.ErrCorrupt) || bad != errors.Is(appendErr, format.ErrCorrupt) ||
						!bad && (!bytes.Equal(borrowed, data[off:end]) || !bytes.Equal(copied, borrowed)) {
						t.Fatalf("mapped %t, byte %d flipped, range %d to %d: %v, %v",
							mapped, flipped, off, end, err, appendErr)
					}
				}
			}
			if err := f.Verify(t.Context()); !errors.Is(err, format.ErrCorrupt) {
				t.Errorf("Verify: %v", err)
			}
		}
	}
}

func TestRangesOutsideTheFile(t *testing.T) {
	data := randomData(20)
	f := open(t, data, tableOf(data), true)
	outside := []storage.Range{{Off: -1, Len: 2}, {Off: 19, Len: 2}, {Off: 5, Len: -1}, {Off: 1 << 62, Len: 1 << 62}}
	for _, r := range outside {
		if _, err := f.Append(t.Context(), nil, []storage.Range{r}); !errors.Is(err, format.ErrCorrupt) {
			t.Errorf("Append of %+v: %v", r, err)
		}
		if _, err := f.Bytes(t.Context(), r.Off, r.Len, new([]byte)); !errors.Is(err, format.ErrCorrupt) {
			t.Errorf("%+v: %v", r, err)
		}
	}
}
