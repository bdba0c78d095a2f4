package convert

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/sheaf/sheaf/convert/internal/inputfile"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/shard/catalog"
	"github.com/sheaf/sheaf/internal/stage"
	"github.com/sheaf/sheaf/storage"
)

// spool opens remote inputs, and copies those that can be read only once to files. These lie among the
// staged work if that is local, since the temporary folder is often small.
type spool struct {
	folder *stage.Folder
	stdin  io.Reader

	mu     sync.Mutex
	dir    string                   // local; empty until the first copy
	copies map[string]string        // by the input's path
	stores map[string]storage.Store // of the remote inputs, by folder
}

func newSpool(folder *stage.Folder, stdin io.Reader) *spool {
	if stdin == nil {
		stdin = os.Stdin
	}
	return &spool{folder: folder, stdin: stdin, copies: map[string]string{}, stores: map[string]storage.Store{}}
}

// holds reports whether a staged file is the spool's.
func (s *spool) holds(name string) bool {
	return s.dir != "" && strings.HasPrefix(name, s.folder.Dir+"/spool/")
}

// local implements [Request.Local].
func (s *spool) local(ctx context.Context, path string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if copied, ok := s.copies[path]; ok {
		return copied, nil
	}
	if path == "-" {
		return s.copy(ctx, path, s.stdin)
	}
	if strings.Contains(path, "://") {
		return s.fetch(ctx, path)
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if info.Mode().IsRegular() || info.IsDir() {
		return path, nil
	}
	pipe, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer pipe.Close()
	return s.copy(ctx, path, pipe)
}

// fetch opens a remote input, which is then read where it is.
func (s *spool) fetch(ctx context.Context, url string) (_ string, err error) {
	folder, name := catalog.SplitURL(url)
	if s.stores[folder] == nil {
		if s.stores[folder], err = storage.Open(ctx, folder); err != nil {
			return "", err
		}
	}
	f, err := s.stores[folder].Open(ctx, name)
	if err != nil {
		return "", err
	}
	path, err := inputfile.Adopt(ctx, f, humanize.Location(url))
	if err == nil {
		s.copies[url] = path
	}
	return path, err
}

func (s *spool) copy(ctx context.Context, path string, from io.Reader) (string, error) {
	if err := s.makeDir(); err != nil {
		return "", err
	}
	name := filepath.Join(s.dir, strconv.Itoa(len(s.copies)))
	to, err := os.Create(name)
	if err != nil {
		return "", err
	}
	for err == nil {
		if _, err = io.CopyN(to, from, 1<<20); err == nil {
			err = ctx.Err()
		}
	}
	if errors.Is(err, io.EOF) {
		// Ctrl-C also ends the program that feeds a pipe, and its input is not whole.
		err = ctx.Err()
	}
	if err = errors.Join(err, to.Close()); err != nil {
		return "", fmt.Errorf("copying the input %s to disk: %w", path, err)
	}
	s.copies[path] = name
	return name, nil
}

// scratch implements [Request.Scratch].
func (s *spool) scratch() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.makeDir(); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.dir, "scratch-")
}

func (s *spool) makeDir() (err error) {
	if s.dir != "" {
		return nil
	}
	if root, ok := s.folder.Store.(storage.Dir); ok {
		s.dir = filepath.Join(string(root), filepath.FromSlash(s.folder.Dir), "spool")
		return os.MkdirAll(s.dir, 0o777)
	}
	s.dir, err = os.MkdirTemp("", "sheaf-spool-")
	return err
}

func (s *spool) remove(ctx context.Context) error {
	for _, path := range s.copies {
		inputfile.Release(path)
	}
	if s.dir == "" {
		return nil
	}
	if err := os.RemoveAll(s.dir); err != nil {
		return err
	}
	// This removes the folders above, if they are now empty.
	return s.folder.Store.Remove(context.WithoutCancel(ctx), s.folder.Dir+"/spool")
}
