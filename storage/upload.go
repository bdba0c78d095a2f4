package storage

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// localUpload writes a temporary file and renames it into place.
type localUpload struct {
	path  string
	file  *os.File
	piece []byte // written but not yet stored
	err   error  // the first failure to store
	done  bool
}

func createLocal(path string) (Upload, error) {
	temp := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%016x.tmp", filepath.Base(path), rand.Uint64()))
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &localUpload{path: path, file: f}, nil
}

// pieceBytes is the size of a write. Whole pieces bypass the page cache where they
// can: that spares a copy and the memory for it, and leaves Commit little to sync.
// Go aligns a buffer of this size to a page, as such writes need.
const pieceBytes = 2 << 20

func (u *localUpload) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		rest := p[n:min(len(p), n+pieceBytes-len(u.piece))]
		if u.piece, n = append(u.piece, rest...), n+len(rest); len(u.piece) == pieceBytes {
			err = u.store()
		}
	}
	return n, err
}

func (u *localUpload) store() error {
	piece := u.piece
	u.piece = piece[:0]
	if u.err == nil && len(piece) == pieceBytes {
		piece = piece[writeDirect(u.file, piece):]
	}
	if u.err == nil && len(piece) > 0 {
		_, u.err = u.file.Write(piece)
	}
	return u.err
}

func (u *localUpload) Commit() error {
	defer u.Abort()
	if err := errors.Join(u.store(), u.file.Sync(), u.file.Close()); err != nil {
		return err
	}
	if err := os.Rename(u.file.Name(), u.path); err != nil {
		return err
	}
	u.done = true
	return syncFolder(filepath.Dir(u.path))
}

func (u *localUpload) Abort() {
	if !u.done {
		u.done = true
		_ = u.file.Close()
		_ = os.Remove(u.file.Name())
	}
}
