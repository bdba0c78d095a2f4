package storage_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/storage"
)

func TestDirConforms(t *testing.T) {
	storagetest.TestStore(t, func(t *testing.T) (a, b storage.Store) {
		dir := storage.Dir(filepath.Join(t.TempDir(), "new"))
		return dir, dir
	})
}

// Remove takes away empty folders, which other writers may be about to use.
func TestDirWritersShareFolders(t *testing.T) {
	ctx, dir := t.Context(), storage.Dir(t.TempDir())
	var writers sync.WaitGroup
	for i := range 3 {
		writers.Go(func() {
			name := fmt.Sprintf("a/b/%d", i)
			for range 100 {
				unlock, err := dir.Lock(ctx, name+".lock")
				if err != nil {
					t.Error(err)
					return
				}
				if err := errors.Join(unlock(), storage.WriteFile(ctx, dir, name, nil),
					dir.Move(ctx, storage.Move{From: name, To: "c/" + name}), dir.Remove(ctx, name), dir.Remove(ctx, "c/"+name)); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	writers.Wait()
}

func TestDirLockBehindBrokenLink(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink("nowhere", link); err != nil {
		t.Skip(err)
	}
	if _, err := storage.Dir(link).Lock(t.Context(), "d/lock"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want ErrNotExist", err)
	}
}
