package blockcache

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// Writers take turns by a lock on the folder, and keep in a ledger a bound on the
// space in use. It is raised before they write, so a crash or a removal can only
// leave it too high. When it reaches the limit, the space is measured anew.
const (
	lockName   = "lock"
	ledgerName = "used"

	lockWait = 2 * time.Second  // Its holder may be a stopped process.
	pause    = 30 * time.Second // after a failure, such as a full disk

	folderSpace = 4 << 10
	ownSpace    = 3 * folderSpace // the cache's folder, its parent and the ledger
)

// allocated returns the space that a file takes on common file systems.
func allocated(size int64) int64 { return (size + 4095) &^ 4095 }

// withSpace makes room, calls write and reports whether both went well.
func (d *disk) withSpace(space int64, write func() error) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if ownSpace+space > d.limit || time.Now().Before(d.paused) {
		return false
	}
	err := d.locked(func() error {
		if err := d.reserve(space); err != nil {
			return err
		}
		return write()
	})
	if err != nil {
		d.paused = time.Now().Add(pause)
	}
	return err == nil
}

func (d *disk) locked(do func() error) error {
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(d.dir, lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

func (d *disk) reserve(space int64) error {
	ledger, err := os.OpenFile(filepath.Join(d.dir, ledgerName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer ledger.Close()

	var record [16]byte // the bound, then its complement as a check
	_, err = ledger.ReadAt(record[:], 0)
	used := binary.LittleEndian.Uint64(record[:])
	if err != nil || used != ^binary.LittleEndian.Uint64(record[8:]) || used > uint64(d.limit-space) {
		// Freeing an eighth at a time spreads the cost of measuring.
		left, err := d.evict(max(ownSpace, d.limit-d.limit/8-space))
		if err != nil {
			return err
		}
		used = uint64(left)
	}
	used += uint64(space)
	binary.LittleEndian.PutUint64(record[:], used)
	binary.LittleEndian.PutUint64(record[8:], ^used)
	_, err = ledger.WriteAt(record[:], 0)
	return err
}

// evict removes the entries unused for longest until at most goal bytes are
// left, and returns how many are.
func (d *disk) evict(goal int64) (int64, error) {
	type entry struct {
		path  string
		used  time.Time
		space int64
	}
	_ = os.RemoveAll(filepath.Join(d.dir, "..", "blocks-v1")) // The first release left it, and no limit covers it.
	children, err := os.ReadDir(d.dir)
	if err != nil {
		return 0, err
	}
	var entries []entry
	total := int64(ownSpace)
	for _, child := range children {
		key, _ := hex.DecodeString(child.Name())
		if info, err := child.Info(); err == nil && len(key) == keySize {
			path := filepath.Join(d.dir, child.Name())
			space := spaceOf(info)
			entries = append(entries, entry{path, info.ModTime(), space})
			total += space
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.used.Compare(b.used) })
	for _, f := range entries {
		if total <= goal {
			break
		}
		if os.RemoveAll(f.path) == nil { // Windows keeps a file that is being read.
			total -= f.space
		}
	}
	if total > goal {
		return 0, errors.New("the cache cannot be emptied")
	}
	return total, nil
}
