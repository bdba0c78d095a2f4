package storagetest

import (
	"errors"
	"io/fs"
	"slices"
	"sync"
	"testing"

	"github.com/sheaf/sheaf/storage"
)

func checkUpload(t *testing.T, a, b storage.Store) {
	old, data := []byte("old"), Noise(3, 300_000)
	Put(t, a, "d/f", old)
	for _, commit := range []bool{false, true} {
		u, err := a.Create(t.Context(), "d/f")
		must(t, err)
		for piece := range slices.Chunk(data, 70_001) {
			scratch := slices.Clone(piece)
			if n, err := u.Write(scratch); n != len(piece) || err != nil {
				t.Fatalf("wrote %d of %d bytes: %v", n, len(piece), err)
			}
			clear(scratch)
		}
		Expect(t, b, "d/f", old)
		want := old
		if commit {
			must(t, u.Commit())
			want = data
		}
		u.Abort()
		if !commit && u.Commit() == nil {
			t.Error("Commit after Abort succeeded")
		}
		Expect(t, b, "d/f", want)
		expectList(t, b, ".", entry("d/f", int64(len(want))))
	}
}

func checkList(t *testing.T, a, b storage.Store) {
	expectList(t, b, ".")
	all := []storage.Entry{entry("_x", 0), entry("a-b", 1), entry("a/b/c", 2), entry("a/z", 3), entry("ab/c", 4)}
	for _, e := range slices.Backward(all) {
		Put(t, a, e.Name, make([]byte, e.Size))
	}
	expectList(t, b, ".", all...)
	expectList(t, b, "a", all[2:4]...)
	expectList(t, b, "a/b", all[2])
	expectList(t, b, "none")
}

func checkMove(t *testing.T, a, b storage.Store) {
	var moves []storage.Move
	for i, name := range oddNames {
		Put(t, a, "from/"+name, Noise(uint64(i), i*100_000))
		moves = append(moves, storage.Move{From: "from/" + name, To: "to/" + name})
	}
	Put(t, a, moves[1].To, []byte("replaced"))
	must(t, a.Move(t.Context()))
	must(t, a.Move(t.Context(), moves...))
	must(t, a.Move(t.Context(), storage.Move{From: moves[1].To, To: moves[1].To}))
	if err := a.Move(t.Context(), moves[2]); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("moving a missing file: got %v, want ErrNotExist", err)
	}
	expectList(t, b, "from")
	for i, m := range moves {
		Expect(t, b, m.To, Noise(uint64(i), i*100_000))
	}
}

func checkRemove(t *testing.T, a, b storage.Store) {
	Put(t, a, "a/b/c", nil)
	Put(t, a, "a/d", nil)
	for range 2 {
		must(t, a.Remove(t.Context(), "a/b/c"))
		expectMissing(t, b, "a/b/c")
		expectList(t, b, ".", entry("a/d", 0))
	}
}

func checkOutside(t *testing.T, a, _ storage.Store) {
	ctx := t.Context()
	Put(t, a, "f", nil)
	for _, name := range outsideNames {
		_, errList := a.List(ctx, name)
		_, errCreate := a.Create(ctx, name)
		_, errLock := a.Lock(ctx, name)
		errs := []error{errList, errCreate, errLock, a.Remove(ctx, name),
			a.Move(ctx, storage.Move{From: "f", To: name}), a.Move(ctx, storage.Move{From: name, To: "f"})}
		if slices.Contains(errs, nil) {
			t.Errorf("%q is not always refused: %v", name, errs)
		}
	}
	expectList(t, a, ".", entry("f", 0))
}

func checkLock(t *testing.T, a, b storage.Store) {
	for range 2 {
		unlock, err := a.Lock(t.Context(), "d/lock")
		must(t, err)
		for _, s := range []storage.Store{a, b} {
			if _, err := s.Lock(t.Context(), "d/lock"); !errors.Is(err, storage.ErrLocked) {
				t.Fatalf("second lock: got %v, want ErrLocked", err)
			}
		}
		unlockOther, err := b.Lock(t.Context(), "d/other")
		must(t, err)
		must(t, errors.Join(unlockOther(), unlock()))
		expectList(t, b, ".")
		a, b = b, a
	}
}

func checkLockRace(t *testing.T, a, b storage.Store) {
	for range 5 {
		won := make(chan func() error, 6)
		var racers sync.WaitGroup
		for _, s := range slices.Repeat([]storage.Store{a, b}, cap(won)/2) {
			racers.Go(func() {
				if unlock, err := s.Lock(t.Context(), "d/lock"); err == nil {
					won <- unlock
				} else if !errors.Is(err, storage.ErrLocked) {
					t.Error(err)
				}
			})
		}
		racers.Wait()
		if len(won) != 1 {
			t.Errorf("%d writers hold the lock", len(won))
		}
		for range len(won) {
			must(t, (<-won)())
		}
	}
}
