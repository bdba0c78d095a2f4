package blockcache

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/storage"
)

var run = storagetest.Noise(1, 2*BlockSize+5000)

// stored reports whether another process would find all of run under id.
func stored(t *testing.T, dir, id string) bool {
	t.Helper()
	e := New(dir, 1<<30).Open(id, int64(len(run)))
	for off := 0; off < len(run); off += 4000 {
		p := make([]byte, min(4000, BlockSize-off%BlockSize, len(run)-off))
		if !e.Read(int64(off/BlockSize), off%BlockSize, p) {
			return false
		}
		if !bytes.Equal(p, run[off:][:len(p)]) {
			t.Errorf("%s: wrong bytes at %d", id, off)
		}
	}
	return true
}

func put(dir string, limit int64, id string) *Entry {
	e := New(dir, limit).Open(id, int64(len(run)))
	defer e.Close()
	e.Put(0, run)
	return e
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDamageIsAMiss(t *testing.T) {
	dir := t.TempDir()
	e, other := put(dir, 1<<30, "a"), put(dir, 1<<30, "b")
	content := func(e *Entry) []byte {
		data, err := os.ReadFile(e.path)
		must(t, err)
		return data
	}
	good, pages := content(e), int(e.pagesAt())
	swapped := slices.Concat(good[sumSize:2*sumSize], good[:sumSize], good[2*sumSize:pages],
		good[pages+pageSize:][:pageSize], good[pages:][:pageSize], good[pages+2*pageSize:])
	damaged := [][]byte{nil, good[:3], good[:pages], good[:len(good)-1], make([]byte, len(good)), content(other), swapped}
	for _, at := range []int{0, sumSize, pages, pages + pageSize - 1, len(good) - 1} {
		damaged = append(damaged, bytes.Clone(good))
		damaged[len(damaged)-1][at] ^= 1
	}
	for i, data := range damaged {
		must(t, os.WriteFile(e.path, data, 0o600))
		mapped := New(dir, 1<<30).Open("a", int64(len(run)))
		held := mapped.Mirror() != nil && mapped.Holds(storage.Range{Len: int64(len(run))}, true)
		if mapped.Close(); held || stored(t, dir, "a") {
			t.Errorf("damage %d is served", i)
		}
		if put(dir, 1<<30, "a"); !stored(t, dir, "a") {
			t.Errorf("damage %d does not heal", i)
		}
	}
}

func size(t *testing.T, dir string) (total int64) {
	must(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += spaceOf(info)
		}
		return err
	}))
	return total
}

func TestWritersKeepToOneLimit(t *testing.T) {
	const limit = 1 << 20
	dir := t.TempDir()
	for round := range 12 {
		var writers sync.WaitGroup
		for i := range 3 {
			writers.Go(func() {
				put(dir, limit, strconv.Itoa(3*round+i))
				stored(t, dir, strconv.Itoa(round))
			})
		}
		writers.Wait()
		if got := size(t, dir); got > limit || round > 2 && got < limit/2 {
			t.Fatalf("round %d: the cache takes %d bytes of %d", round, got, limit)
		}
		if round%5 == 4 {
			must(t, os.WriteFile(filepath.Join(dir, "blocks-v2", ledgerName), make([]byte, 16), 0o600))
		}
	}
}

func TestEvictsOnlyItsOwnAndTheLeastUsed(t *testing.T) {
	const limit = 560 << 10 // three entries
	dir := t.TempDir()
	for i, id := range []string{"a", "b", "c"} {
		e, past := put(dir, limit, id), time.Now().Add(time.Duration(i-9)*time.Hour)
		must(t, os.Chtimes(e.path, past, past))
	}
	foreign := filepath.Join(dir, "blocks-v2", "notes")
	must(t, os.WriteFile(foreign, nil, 0o600))
	must(t, os.Chtimes(foreign, time.Unix(1, 0), time.Unix(1, 0)))
	stored(t, dir, "a")
	put(dir, limit, "d")
	for id, want := range map[string]bool{"a": true, "b": false, "c": true, "d": true} {
		if stored(t, dir, id) != want {
			t.Errorf("%s: kept is %v", id, !want)
		}
	}
	_, err := os.Stat(foreign)
	must(t, err)
}

func TestRemovalByAnotherIsNoticed(t *testing.T) {
	e := put(t.TempDir(), 1<<30, "a")
	if !e.Has(0) || !e.Has(1) || e.Has(3) {
		t.Error("Has is wrong")
	}
	must(t, os.RemoveAll(e.path))
	if e.Read(0, 0, make([]byte, 1)) || e.Has(1) {
		t.Error("a removed entry still seems to be there")
	}
}

func TestMirrorOutlivesEviction(t *testing.T) {
	e := New(t.TempDir(), 1<<30).Open("a", int64(len(run)))
	defer e.Close()
	data, whole := e.Mirror(), storage.Range{Len: int64(len(run))}
	if e.Put(0, run[:BlockSize]); e.Holds(whole, false) || !e.Holds(storage.Range{Off: 5, Len: BlockSize - 5}, true) {
		t.Error("Holds is wrong")
	}
	must(t, os.Remove(e.path))
	if e.Put(1, run[BlockSize:]); !e.Holds(whole, true) || !bytes.Equal(data, run) {
		t.Error("the mirror lacks what was put after its file was evicted")
	}
}

func TestMemoryStandsInForTheDisk(t *testing.T) {
	file, busy := filepath.Join(t.TempDir(), "file"), t.TempDir()
	must(t, os.WriteFile(file, nil, 0o600))
	put(busy, 1<<30, "other")
	lock := flock.New(filepath.Join(busy, "blocks-v2", lockName))
	must(t, lock.Lock())
	defer lock.Close()

	for name, c := range map[string]*Cache{
		"off": New("", 1<<30), "tiny": New(t.TempDir(), 1), "no folder": New(file, 1<<30), "locked": New(busy, 1<<30),
	} {
		e, p := c.Open("a", int64(len(run))), make([]byte, 100)
		e.Put(0, run)
		if !e.Has(2) || !e.Read(2, 7, p) || !bytes.Equal(p, run[2*BlockSize+7:][:100]) {
			t.Errorf("%s: the block is missing or wrong", name)
		}
		if e.Forget(2); e.Has(2) || !e.Has(1) {
			t.Errorf("%s: the wrong block is forgotten", name)
		}
		if e.Close(); memory.size != 0 {
			t.Errorf("%s: %d bytes are still held", name, memory.size)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	m, e := lru{limit: 2 * BlockSize}, New("", 0).Open("a", int64(len(run)))
	m.put(e, 0, run[:2*BlockSize])
	m.get(e, 0)
	m.put(e, 2, run[2*BlockSize:])
	if m.get(e, 0) == nil || m.get(e, 1) != nil || m.size != BlockSize+5000 {
		t.Errorf("holds %d bytes in %v", m.size, e.held)
	}
}
