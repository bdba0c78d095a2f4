package storagetest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/storage"
)

// Pair returns two stores of one new, empty folder, as two processes would have.
type Pair func(t *testing.T) (a, b storage.Store)

// Noise returns n bytes that depend on seed.
func Noise(seed uint64, n int) []byte {
	data := make([]byte, n)
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	_, _ = rand.NewChaCha8(key).Read(data)
	return data
}

// Put writes a file, or fails the test.
func Put(t testing.TB, s storage.Store, name string, data []byte) {
	t.Helper()
	must(t, storage.WriteFile(t.Context(), s, name, data))
}

// Expect checks the content of a file.
func Expect(t testing.TB, s storage.Store, name string, want []byte) {
	t.Helper()
	got, err := storage.ReadFile(t.Context(), s, name, math.MaxInt32)
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%s: got %d bytes %.20q, %v; want %d bytes %.20q", name, len(got), got, err, len(want), want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectMissing(t *testing.T, s storage.Store, name string) {
	t.Helper()
	if _, err := s.Open(t.Context(), name); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening %s: got %v, want ErrNotExist", name, err)
	}
}

func expectList(t *testing.T, s storage.Store, dir string, want ...storage.Entry) {
	t.Helper()
	if got, err := s.List(t.Context(), dir); err != nil || !slices.Equal(got, want) {
		t.Errorf("listing %s: got %v, %v; want %v", dir, got, err, want)
	}
}

func entry(name string, size int64) storage.Entry { return storage.Entry{Name: name, Size: size} }

var (
	oddNames     = []string{"a b+c", "100%25", "k=v&w#x/ü;1"}
	outsideNames = []string{"", "..", "../x", "a/../../x", "/x", "a//b"}
)

type check func(t *testing.T, a, b storage.Store)

func run(t *testing.T, pair Pair, checks map[string]check) {
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			a, b := pair(t)
			check(t, a, b)
		})
	}
}

// TestReading checks that the second store of a pair keeps the contract of
// [storage.Store.Open] for files written through the first.
func TestReading(t *testing.T, pair Pair) {
	run(t, pair,
		map[string]check{"sizes": checkSizes, "ranges": checkRanges, "names": checkNames, "manifest": checkManifest})
}

// TestStore checks the whole contract of [storage.Store].
func TestStore(t *testing.T, pair Pair) {
	TestReading(t, pair)
	run(t, pair, map[string]check{"upload": checkUpload, "list": checkList, "move": checkMove, "remove": checkRemove,
		"outside": checkOutside, "lock": checkLock, "lock race": checkLockRace})
}

func checkSizes(t *testing.T, a, b storage.Store) {
	for _, size := range []int{0, 1, 2, 64<<10 - 1, 64 << 10, 64<<10 + 1} {
		data := Noise(1, size)
		Put(t, a, "f", data)
		Expect(t, b, "f", data)
	}
}

func checkRanges(t *testing.T, a, b storage.Store) {
	const size = 600_001
	data := Noise(2, size)
	Put(t, a, "f", data)
	f, err := b.Open(t.Context(), "f")
	must(t, err)
	defer f.Close()

	f.Prefetch(t.Context(), storage.Range{Off: -9, Len: 1}, storage.Range{Off: 5, Len: -9},
		storage.Range{Off: size - 1, Len: math.MaxInt64}, storage.Range{Off: math.MaxInt64, Len: 1})
	var readers sync.WaitGroup
	for seed := range uint64(4) {
		readers.Go(func() {
			rng := rand.New(rand.NewPCG(seed, 0))
			for range 25 {
				off := rng.Int64N(size + 1)
				p := make([]byte, min(size-off, rng.Int64N(1<<rng.IntN(19))))
				f.Prefetch(t.Context(), storage.Range{Off: rng.Int64N(size), Len: 5000})
				if err := f.ReadAt(t.Context(), p, off); err != nil || !bytes.Equal(p, data[off:][:len(p)]) {
					t.Errorf("%d bytes at %d are wrong: %v", len(p), off, err)
				}
			}
		})
	}
	readers.Wait()
	for _, off := range []int64{-1, size - 1, size + 1, math.MaxInt64} {
		if err := f.ReadAt(t.Context(), make([]byte, 2), off); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("2 bytes at %d: got %v, want ErrUnexpectedEOF", off, err)
		}
	}
}

func checkNames(t *testing.T, a, b storage.Store) {
	for _, name := range oddNames {
		expectMissing(t, b, name)
		Put(t, a, name, []byte(name))
		Expect(t, b, name, []byte(name))
	}
	for _, name := range outsideNames {
		if _, err := b.Open(t.Context(), name); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("opening %q: got %v, want a refusal", name, err)
		}
	}
}

// checkManifest replaces the manifest by others of its size, quicker than any clock shows.
func checkManifest(t *testing.T, a, b storage.Store) {
	expectMissing(t, b, format.ManifestName)
	for seed := range uint64(3) {
		Put(t, a, format.ManifestName, Noise(seed, 100))
		Expect(t, b, format.ManifestName, Noise(seed, 100))
	}
}
