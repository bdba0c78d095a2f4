package s3

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/storage"
)

func TestLockOfKilledProcess(t *testing.T) {
	if os.Getenv("SHEAF_TEST_HOLD_LOCK") != "" { // The parent has set the endpoint and the keys.
		_, err := openSmall(t).Lock(t.Context(), "lock")
		fmt.Println(err)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	useFake(t)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "SHEAF_TEST_HOLD_LOCK=1")
	_, errIn := child.StdinPipe()
	out, errOut := child.StdoutPipe()
	must(t, errors.Join(errIn, errOut, child.Start()))
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("the child says %q", line)
	}

	s := openSmall(t)
	s.leaseTime = 24 * time.Hour // Only the pulse can free the lock.
	_, err := s.Lock(t.Context(), "lock")
	expectError(t, err, fmt.Sprintf("another writer is at work (process %d", child.Process.Pid))
	must(t, child.Process.Kill())
	_ = child.Wait()
	unlock, err := s.Lock(t.Context(), "lock")
	must(t, err)
	must(t, unlock())
	if left, _ := filepath.Glob(filepath.Join(os.Getenv("TMPDIR"), "*.lock")); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

// lockElsewhere takes a lock whose pulse this machine cannot see.
func lockElsewhere(t *testing.T, s *store) (unlock func() error) {
	unlock, err := s.Lock(t.Context(), "lock")
	must(t, err)
	t.Setenv("TMPDIR", t.TempDir())
	return unlock
}

func TestLockOfLiveWriterElsewhere(t *testing.T) {
	useFake(t)
	holder := openSmall(t)
	holder.leaseTime = 200 * time.Millisecond
	unlock := lockElsewhere(t, holder)
	if _, err := openSmall(t).Lock(t.Context(), "lock"); !errors.Is(err, storage.ErrLocked) {
		t.Errorf("got %v, want ErrLocked", err)
	}
	must(t, unlock())
}

func TestWriterOutOfTouchLosesItsLock(t *testing.T) {
	f, server := useFake(t)
	first := openSmall(t)
	useEndpoint(t, storagetest.NewServer(t, f).URL)
	second := openSmall(t)
	first.leaseTime, second.leaseTime = 200*time.Millisecond, 200*time.Millisecond
	storagetest.Put(t, first, "f", []byte("kept"))

	unlockFirst := lockElsewhere(t, first)
	server.Misbehave(func(*http.Request) mishap { return mishap{Status: 503} })
	unlockSecond, err := second.Lock(t.Context(), "lock")
	if errors.Is(err, storage.ErrLocked) { // A last renewal was under way.
		unlockSecond, err = second.Lock(t.Context(), "lock")
	}
	must(t, err)
	server.Misbehave(nil)

	ctx := t.Context()
	for _, err := range []error{storage.WriteFile(ctx, first, "f", nil), first.Remove(ctx, "f"),
		first.Move(ctx, storage.Move{From: "f", To: "g"}), unlockFirst()} {
		if !errors.Is(err, errLost) {
			t.Errorf("got %v, want the lock lost", err)
		}
	}
	storagetest.Expect(t, second, "f", []byte("kept"))
	must(t, second.Remove(ctx, "f"))
	must(t, unlockSecond())
}

func TestOldLockIsTakenWithoutWaiting(t *testing.T) {
	f, _ := useFake(t)
	f.objects["my data/lock"] = object{data: []byte("damaged"), modified: time.Now().Add(-25 * time.Hour)}
	s := openSmall(t)
	s.leaseTime = 24 * time.Hour
	unlock, err := s.Lock(t.Context(), "lock")
	must(t, err)
	must(t, unlock())
}
