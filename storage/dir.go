package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
)

// Dir is the [Store] of a local folder. It refuses names that lead outside.
type Dir string

func (d Dir) path(name string) (string, error) {
	local, err := filepath.Localize(name)
	if err != nil {
		return "", fmt.Errorf("%q is not a name inside %s", name, string(d))
	}
	return filepath.Join(string(d), local), nil
}

// Open opens a file, which is also a [Mapper].
func (d Dir) Open(_ context.Context, name string) (File, error) {
	p, err := d.path(name)
	if err != nil {
		return nil, err
	}
	return openLocal(p)
}

// lingering matches what NFS and FUSE show in place of a file that was removed while it is open.
var lingering = regexp.MustCompile(`^\.(nfs|fuse_hidden)[0-9A-Fa-f.]{4,}$`)

// isGone reports whether an error means that a file has been removed, here or by another client of an NFS server.
func isGone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESTALE) }

// List returns the files below dir. It follows links to files, and dir itself
// may be a link, but it does not enter other linked folders.
func (d Dir) List(ctx context.Context, dir string) ([]Entry, error) {
	root, err := d.path(dir)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	var walk func(local, name string) error
	walk = func(local, name string) error {
		children, err := os.ReadDir(local)
		if isGone(err) {
			return nil
		} else if err != nil {
			return err
		}
		for _, child := range children {
			local, name := filepath.Join(local, child.Name()), path.Join(name, child.Name())
			if lingering.MatchString(child.Name()) {
				continue
			}
			if child.IsDir() {
				if err := walk(local, name); err != nil {
					return err
				}
			} else if info, err := os.Stat(local); err == nil {
				entries = append(entries, Entry{Name: name, Size: info.Size()})
			} else if !isGone(err) {
				return err
			}
		}
		return ctx.Err()
	}
	if err := walk(root, dir); err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// Create starts a file. Until Commit it lies beside its final name, as
// ".NAME.RANDOM.tmp", which is also what a crash leaves behind.
func (d Dir) Create(_ context.Context, name string) (Upload, error) {
	p, err := d.path(name)
	if err != nil {
		return nil, err
	}
	var u Upload
	err = withFolders(p, func() (err error) {
		u, err = createLocal(p)
		return err
	})
	return u, err
}

// Move renames the files in order, then syncs each folder that it changed.
func (d Dir) Move(_ context.Context, moves ...Move) error {
	changed := map[string]bool{}
	for _, m := range moves {
		from, err := d.path(m.From)
		if err != nil {
			return err
		}
		to, err := d.path(m.To)
		if err != nil {
			return err
		}
		if _, err := os.Lstat(from); err != nil {
			return err
		}
		if err := withFolders(to, func() error { return os.Rename(from, to) }); err != nil {
			return err
		}
		changed[filepath.Dir(from)], changed[filepath.Dir(to)] = true, true
	}
	for folder := range changed {
		// Another writer may have removed a folder that was left empty.
		if err := syncFolder(folder); err != nil && !isGone(err) {
			return err
		}
	}
	return nil
}

// Remove deletes a file and the folders that this leaves empty.
func (d Dir) Remove(_ context.Context, name string) error {
	p, err := d.path(name)
	if err != nil {
		return err
	}
	if err := os.Remove(p); err != nil && !isGone(err) {
		return err
	}
	d.prune(name)
	return nil
}

// prune removes the empty folders above a name.
func (d Dir) prune(name string) {
	for name = path.Dir(name); name != "."; name = path.Dir(name) {
		// It is not empty, or it is a link.
		if syscall.Rmdir(filepath.Join(string(d), filepath.FromSlash(name))) != nil {
			break
		}
	}
}

// Lock locks the named file, which exists only while it is held or after its
// holder died. If $SHEAF_NO_LOCKS is set it does nothing, for mounts that have no locks.
func (d Dir) Lock(ctx context.Context, name string) (func() error, error) {
	p, err := d.path(name)
	if err != nil {
		return nil, err
	}
	if os.Getenv("SHEAF_NO_LOCKS") != "" {
		return func() error { return nil }, nil
	}
	for ctx.Err() == nil {
		// NFS grants an exclusive lock only on a file that is open for writing.
		lock := flock.New(p, flock.SetPermissions(0o666), flock.SetFlag(os.O_CREATE|os.O_RDWR))
		err := withFolders(p, func() error {
			_, err := tryLock(lock)
			return err
		})
		switch {
		case errors.Is(err, syscall.ENOLCK) || errors.Is(err, errors.ErrUnsupported):
			return nil, errors.Join(fmt.Errorf("locking %s: %w; this file system has no locks, so mount it with them "+
				"(on Lustre, -o flock), or set SHEAF_NO_LOCKS=1 and make sure that no other conversion writes there",
				p, err),
				d.Remove(ctx, name))
		case err != nil:
			return nil, fmt.Errorf("locking %s: %w", p, err)
		case !lock.Locked():
			return nil, fmt.Errorf("%s: %w", string(d), ErrLocked)
		}
		// The last holder may have removed the file between our open and our lock.
		held, heldErr := lock.Stat()
		named, namedErr := os.Stat(p)
		if heldErr == nil && namedErr == nil && os.SameFile(held, named) {
			return func() error { return d.unlock(ctx, lock, name) }, nil
		}
		if isGone(heldErr) {
			heldErr = nil
		}
		if err := errors.Join(heldErr, lock.Unlock()); err != nil {
			return nil, fmt.Errorf("locking %s: %w", p, err)
		}
	}
	return nil, ctx.Err()
}

// unlock removes the file while the lock is still held, so that it cannot
// remove the next holder's. Windows refuses that, but it also refuses to remove
// a file that the next holder has open.
func (d Dir) unlock(ctx context.Context, lock *flock.Flock, name string) error {
	removeErr := d.Remove(ctx, name)
	err := lock.Unlock()
	if removeErr != nil && runtime.GOOS == "windows" {
		_ = d.Remove(ctx, name)
	} else {
		d.prune(name) // On NFS the file lingered in its folder until it was closed.
	}
	if isGone(err) {
		return nil
	}
	return err
}

// tryLock is a variable so that tests can stand in for a file system.
var tryLock = (*flock.Flock).TryLock

// withFolders makes the folders above a path and calls create. It tries again if
// they are gone, since another writer's Remove takes away empty ones, but not
// for ever, since a broken link looks the same.
func withFolders(path string, create func() error) (err error) {
	for range 100 {
		if err = makeFolders(filepath.Dir(path)); err == nil {
			err = create()
		}
		if !isGone(err) {
			break
		}
	}
	return err
}

// makeFolders is [os.MkdirAll], made durable.
func makeFolders(folder string) error {
	parent := filepath.Dir(folder)
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) || parent == folder {
		return err
	}
	if err := makeFolders(parent); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(parent)
}
