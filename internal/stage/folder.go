// Package stage changes a dataset's folder safely. New shards are written below
// _staging, and one rename of the manifest publishes them, so that a failure at
// any step leaves the old dataset or the new one.
package stage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/storage"
)

// maxFileBytes bounds the manifests and records that are read whole.
const maxFileBytes = 1 << 30

// Mode says what becomes of a dataset that is already in the folder.
type Mode string

// The modes.
const (
	Create    Mode = "create" // there must be none
	Append    Mode = "append"
	Overwrite Mode = "overwrite"
)

// ModeOf returns the mode that two options ask for.
func ModeOf(appending, overwriting bool) (Mode, error) {
	switch {
	case appending && overwriting:
		return "", option.Errorf("{Append} and {Overwrite} exclude each other; choose one")
	case appending:
		return Append, nil
	case overwriting:
		return Overwrite, nil
	}
	return Create, nil
}

// Folder is a dataset's folder, locked for one writer or for one part.
type Folder struct {
	Store    storage.Store
	Location string
	// Dir is where the holder stages its files.
	Dir string
	// Old is the dataset that the folder holds, or nil.
	Old *format.Manifest
	// OldDigest identifies the manifest file, and is empty if there is none.
	OldDigest string

	oldFile   []byte          // the manifest file
	damage    error           // why the manifest file cannot be read
	files     []storage.Entry // the folder as it was when locked
	unlock    func() error
	exclusive bool // no other writer or part is at work
	created   bool // the local folder did not exist
}

// Open locks the folder against all other writers and parts, and clears up after
// an interrupted commit. It refuses a folder that holds other data. If store is
// nil, location names it.
func Open(ctx context.Context, store storage.Store, location string) (*Folder, error) {
	f, err := newFolder(ctx, store, location, wholeDir)
	if err != nil {
		return nil, err
	}
	if dir, ok := f.Store.(storage.Dir); ok {
		_, err := os.Lstat(string(dir))
		f.created = errors.Is(err, fs.ErrNotExist)
	}
	return f.lock(ctx, LockName, f.excludeParts, f.settle, f.inspect, f.removeOrphans)
}

// OpenPart locks the folder for one part of a conversion. Other parts may hold
// it at the same time. A part stages files and cannot publish.
func OpenPart(ctx context.Context, store storage.Store, location string, index, count int) (*Folder, error) {
	f, err := newFolder(ctx, store, location, PartDir(index, count))
	if err != nil {
		return nil, err
	}
	return f.lock(ctx, f.Dir+".lock", f.excludeWhole, f.inspect)
}

// lock takes the named lock and runs the steps. If one fails, it releases the lock.
func (f *Folder) lock(ctx context.Context, name string, steps ...func(context.Context) error) (_ *Folder, err error) {
	if f.unlock, err = f.Store.Lock(ctx, name); err != nil {
		return nil, explainLock(err)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, f.Close())
		}
	}
	return f, nil
}

func newFolder(ctx context.Context, store storage.Store, location, dir string) (_ *Folder, err error) {
	if store == nil {
		if location == "" {
			return nil, errors.New("no output folder is named")
		}
		if store, err = storage.Open(ctx, location); err != nil {
			return nil, err
		}
	}
	if local, ok := store.(storage.Dir); ok {
		if info, err := os.Stat(string(local)); err == nil && !info.IsDir() {
			return nil, fmt.Errorf("%s is a file, and a dataset is a folder; choose a new or empty folder",
				string(local))
		} else if err != nil {
			if outer := enclosingDataset(string(local)); outer != "" {
				return nil, fmt.Errorf("%s is inside the dataset %s, "+
					"whose rows pandas and Spark would mix with its own; choose a folder beside it", location, outer)
			}
		}
	}
	return &Folder{Store: store, Location: humanize.Location(location), Dir: dir}, nil
}

// Close releases the lock. It is safe to call again.
func (f *Folder) Close() error {
	if f.unlock == nil {
		return nil
	}
	dir, local := f.Store.(storage.Dir)
	if local && f.exclusive {
		sweep(filepath.Join(string(dir), stagingDir))
	}
	err := f.unlock()
	f.unlock = nil
	if f.created {
		_ = syscall.Rmdir(string(dir))
	}
	return err
}

// sweep removes the empty folders below dir. A crash can leave them, and a
// store's listing does not show them.
func sweep(dir string) {
	children, _ := os.ReadDir(dir)
	for _, child := range children {
		if name := filepath.Join(dir, child.Name()); child.IsDir() {
			sweep(name)
			_ = syscall.Rmdir(name) // This fails unless it is empty.
		}
	}
}

func explainLock(err error) error {
	if errors.Is(err, storage.ErrLocked) {
		return fmt.Errorf("%w; wait until it ends, or choose another folder", err)
	}
	return err
}

// A whole writer and a part each take their own lock and then look for the
// other's, so at least one of the two sees the other.

func (f *Folder) excludeParts(ctx context.Context) error {
	files, err := f.Store.List(ctx, stagingDir)
	if err != nil {
		return err
	}
	for _, file := range files {
		if !partLock.MatchString(file.Name) {
			continue
		}
		unlock, err := f.Store.Lock(ctx, file.Name)
		if err != nil {
			return explainLock(fmt.Errorf("%s: %w", strings.TrimSuffix(path.Base(file.Name), ".lock"), err))
		}
		if err := unlock(); err != nil {
			return err
		}
	}
	f.exclusive = true
	return nil
}

func (f *Folder) excludeWhole(ctx context.Context) error {
	// The holder of the lock may be another part that is doing just this.
	const tries, pause = 20, 50 * time.Millisecond
	for try := 1; ; try++ {
		files, err := f.Store.List(ctx, stagingDir)
		if err != nil {
			return err
		}
		showsWriter := func(e storage.Entry) bool { return e.Name == LockName || e.Name == intentName }
		if !slices.ContainsFunc(files, showsWriter) {
			return nil
		}
		unlock, err := f.Store.Lock(ctx, LockName)
		if err == nil {
			return errors.Join(f.settle(ctx), unlock())
		}
		if !errors.Is(err, storage.ErrLocked) || try == tries {
			return explainLock(err)
		}
		time.Sleep(pause)
	}
}

// inspect reads the manifest and lists the folder.
func (f *Folder) inspect(ctx context.Context) (err error) {
	if f.files, err = f.Store.List(ctx, "."); err != nil {
		return err
	}
	data, err := storage.ReadFile(ctx, f.Store, format.ManifestName, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return f.checkEmpty()
	} else if err != nil {
		return err
	}
	f.oldFile, f.OldDigest = data, digest(data)
	if f.Old, err = format.DecodeManifest(data); err != nil {
		f.damage = fmt.Errorf("%s: %w", f.Location, err)
	}
	return nil
}

func (f *Folder) checkEmpty() error {
	for _, file := range f.files {
		name := file.Name
		ours := name == LockName || partLock.MatchString(name) || workName.MatchString(name) ||
			path.Dir(name) == commitDir
		if !ours && name != ".DS_Store" && name != cardName {
			return fmt.Errorf("%s is not empty and holds no Sheaf dataset (it has %s); choose a new or empty folder",
				f.Location, name)
		}
	}
	return nil
}

// removeOrphans removes the shards that have our names, are numbered after the
// last that the manifest lists, and so can only be left from a commit whose
// record is lost.
func (f *Folder) removeOrphans(ctx context.Context) error {
	if f.Old == nil || IsAdopted(f.Old) {
		return nil
	}
	last := map[string]int{} // by the table's folder
	for table, t := range Tables(f.Old) {
		if len(t.Shards) > 0 {
			if number, ok := shardNumber(t.Shards[len(t.Shards)-1].Name); ok {
				last[tableDir(table)] = number
			}
		}
	}
	var orphans []string
	f.files = slices.DeleteFunc(f.files, func(file storage.Entry) bool {
		number, isShard := shardNumber(file.Name)
		limit, isTable := last[path.Dir(file.Name)]
		orphan := isShard && isTable && number > limit
		if orphan {
			orphans = append(orphans, SumsName(file.Name), file.Name)
		}
		return orphan
	})
	return f.remove(ctx, orphans)
}

// IsAdopted reports whether another tool wrote shards of the dataset.
func IsAdopted(m *format.Manifest) bool {
	return slices.ContainsFunc(m.Shards, func(s format.Shard) bool { return s.Adopted })
}

// Parts returns the folders of the parts that have staged files, in name order.
func (f *Folder) Parts() []string {
	var dirs []string
	for _, file := range f.files {
		if match := workName.FindStringSubmatch(file.Name); match != nil && match[1] != wholeDir {
			dirs = append(dirs, match[1])
		}
	}
	return slices.Compact(dirs)
}

// Held reports whether the folder had a file of that name and size when it was locked.
func (f *Folder) Held(name string, size int64) bool {
	file, ok := find(f.files, name)
	return ok && file.Size == size
}

// HeldShard is like Held, for a shard and its checksum table.
func (f *Folder) HeldShard(s format.Shard) bool {
	_, summed := find(f.files, SumsName(s.Name))
	return summed && f.Held(s.Name, s.Bytes)
}

func find(files []storage.Entry, name string) (storage.Entry, bool) {
	i, ok := slices.BinarySearchFunc(files, name,
		func(e storage.Entry, name string) int { return strings.Compare(e.Name, name) })
	if !ok {
		return storage.Entry{}, false
	}
	return files[i], true
}

// Prune removes the files of f.Dir for which keep, which may be nil, is false.
// It works even if ctx is cancelled.
func (f *Folder) Prune(ctx context.Context, keep func(name string) bool) error {
	return f.clear(context.WithoutCancel(ctx), f.Dir, func(name string) bool { return keep == nil || !keep(name) })
}

// Discard removes the staged work of all writers and parts.
func (f *Folder) Discard(ctx context.Context) error {
	return f.clear(ctx, stagingDir, workName.MatchString)
}

func (f *Folder) clear(ctx context.Context, dir string, doomed func(name string) bool) error {
	files, err := f.Store.List(ctx, dir)
	if err != nil {
		return err
	}
	var names []string
	for _, file := range files {
		if doomed(file.Name) {
			names = append(names, file.Name)
		}
	}
	return f.remove(ctx, names)
}

func (f *Folder) remove(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := f.Store.Remove(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
