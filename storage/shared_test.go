//go:build linux

package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"
)

func standIn(t *testing.T, lock func(*flock.Flock) (bool, error)) {
	plain := tryLock
	tryLock = lock
	t.Cleanup(func() { tryLock = plain })
}

// NFS refuses an exclusive lock on a file that is open only for reading.
func TestTheLockIsOpenForWriting(t *testing.T) {
	dir := t.TempDir()
	unlock, err := Dir(dir).Lock(t.Context(), "lock")
	if err != nil {
		t.Fatal(err)
	}
	modes := ""
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == filepath.Join(dir, "lock") {
			info, _ := os.Lstat(link) // Its permissions are those of the descriptor.
			modes += info.Mode().Perm().String()
		}
	}
	if err := unlock(); err != nil || !strings.HasPrefix(modes, "-rw") {
		t.Errorf("the lock is open as %q, and unlocking gives %v", modes, err)
	}
}

func TestAMountWithoutLocksHasAWayOn(t *testing.T) {
	for _, refusal := range []error{syscall.ENOLCK, syscall.ENOSYS, syscall.EOPNOTSUPP} {
		standIn(t, func(*flock.Flock) (bool, error) { return false, refusal })
		if _, err := Dir(t.TempDir()).Lock(t.Context(), "lock"); err == nil || !strings.Contains(err.Error(), "SHEAF_NO_LOCKS=1") {
			t.Errorf("%v gives %v", refusal, err)
		}
	}
	t.Setenv("SHEAF_NO_LOCKS", "1")
	if unlock, err := Dir(t.TempDir()).Lock(t.Context(), "lock"); err != nil || unlock() != nil {
		t.Error(err)
	}
}

func TestAStaleLockFileIsOpenedAgain(t *testing.T) {
	tries := 0
	standIn(t, func(l *flock.Flock) (bool, error) {
		if tries++; tries == 1 {
			return false, syscall.ESTALE
		}
		return l.TryLock()
	})
	if unlock, err := Dir(t.TempDir()).Lock(t.Context(), "lock"); err != nil || unlock() != nil {
		t.Error(err)
	}
}

func TestRemovedFilesThatLingerAreNotListed(t *testing.T) {
	dir := Dir(t.TempDir())
	for _, name := range []string{".nfs00000000018a0b2c0000001f", "a/.fuse_hidden0000000200000001", ".nfs-notes"} {
		if err := WriteFile(t.Context(), dir, name, nil); err != nil {
			t.Fatal(err)
		}
	}
	if got := fmt.Sprint(dir.List(t.Context(), ".")); got != "[{.nfs-notes 0}] <nil>" {
		t.Errorf("got %s", got)
	}
}
