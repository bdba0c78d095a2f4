package storage

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestUploadKeepsItsBytesAroundPieces(t *testing.T) {
	data := make([]byte, 2*pieceBytes+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, c := range []struct {
		size, step int
		unaligned  bool // A direct write refuses such a buffer.
	}{
		{pieceBytes - 1, pieceBytes, false},
		{pieceBytes, 4096, false},
		{len(data), 100_003, false},
		{len(data), len(data), false},
		{len(data), 100_003, true},
	} {
		path := filepath.Join(t.TempDir(), "f")
		u, err := createLocal(path)
		if err != nil {
			t.Fatal(err)
		}
		if c.unaligned {
			u.(*localUpload).piece = make([]byte, 1, 1+pieceBytes)[1:]
		}
		for p := range slices.Chunk(data[:c.size], c.step) {
			if n, err := u.Write(p); n != len(p) || err != nil {
				t.Fatalf("%+v: wrote %d of %d bytes: %v", c, n, len(p), err)
			}
		}
		err = u.Commit()
		if got, readErr := os.ReadFile(path); errors.Join(err, readErr) != nil || !bytes.Equal(got, data[:c.size]) {
			t.Errorf("%+v: the file has other bytes, %d of them: %v, %v", c, len(got), err, readErr)
		}
	}
}

func TestUploadReportsAFailedPiece(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	u, err := createLocal(path)
	if err != nil {
		t.Fatal(err)
	}
	_ = u.(*localUpload).file.Close()
	if _, err := u.Write(make([]byte, pieceBytes)); !errors.Is(err, os.ErrClosed) {
		t.Errorf("Write gave %v", err)
	}
	if err := u.Commit(); err == nil {
		t.Error("Commit gave no error")
	}
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
