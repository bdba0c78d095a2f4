// Package storagetest helps to test implementations of [storage.Store] and the
// code that uses them.
package storagetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/storage"
)

// ErrInjected is the failure of a [Faulty] store.
var ErrInjected = errors.New("injected fault")

// Fault says which I/O steps fail. In the zero value none does.
type Fault struct {
	// Step is the step that fails, counted from 1. Each Open, ReadAt, List,
	// Create, Write, Commit, Remove and Lock is a step, as is each file of a Move.
	Step int
	// Crash fails all later steps too and makes Abort leave its temporary file,
	// as if the process had died. Locks are still released, as they would be.
	Crash bool
	// Late lets the failing step take effect first, as when a sync fails after a
	// rename or a reply is lost. Otherwise it has none, but for a Write, which
	// stores half of its bytes.
	Late bool
}

// Faulty is a store that fails on purpose. Its files cannot be mapped, so every
// read is a step. To fail each step of a job in turn, count Step up from 1 until
// [Faulty.Failed] stays false.
type Faulty struct {
	store storage.Store
	fault Fault

	mu    sync.Mutex
	steps []string
}

// NewFaulty returns store with a fault.
func NewFaulty(store storage.Store, fault Fault) *Faulty {
	return &Faulty{store: store, fault: fault}
}

// Steps returns the steps tried so far, such as "commit _manifest.json".
func (s *Faulty) Steps() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.steps)
}

// Failed reports whether the failing step was reached.
func (s *Faulty) Failed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fault.Step > 0 && len(s.steps) >= s.fault.Step
}

// next counts a step. It returns whether the step takes effect and how it fails.
func (s *Faulty) next(op, name string) (effect bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps = append(s.steps, op+" "+name)
	n, f := len(s.steps), s.fault
	if n == f.Step || f.Crash && f.Step > 0 && n > f.Step {
		return f.Late && n == f.Step, fmt.Errorf("%s %s: %w at step %d", op, name, ErrInjected, n)
	}
	return true, nil
}

func (s *Faulty) step(op, name string, do func() error) error {
	effect, err := s.next(op, name)
	if effect {
		return errors.Join(err, do())
	}
	return err
}

// Open implements [storage.Store].
func (s *Faulty) Open(ctx context.Context, name string) (storage.File, error) {
	if _, err := s.next("open", name); err != nil {
		return nil, err
	}
	f, err := s.store.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return faultyFile{f, s, name}, nil
}

// List implements [storage.Store].
func (s *Faulty) List(ctx context.Context, dir string) ([]storage.Entry, error) {
	if _, err := s.next("list", dir); err != nil {
		return nil, err
	}
	return s.store.List(ctx, dir)
}

// Create implements [storage.Store].
func (s *Faulty) Create(ctx context.Context, name string) (storage.Upload, error) {
	if _, err := s.next("create", name); err != nil {
		return nil, err
	}
	u, err := s.store.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	return faultyUpload{u, s, name}, nil
}

// Move implements [storage.Store].
func (s *Faulty) Move(ctx context.Context, moves ...storage.Move) error {
	for _, m := range moves {
		if err := s.step("move", m.From, func() error { return s.store.Move(ctx, m) }); err != nil {
			return err
		}
	}
	return nil
}

// Remove implements [storage.Store].
func (s *Faulty) Remove(ctx context.Context, name string) error {
	return s.step("remove", name, func() error { return s.store.Remove(ctx, name) })
}

// Lock implements [storage.Store].
func (s *Faulty) Lock(ctx context.Context, name string) (func() error, error) {
	if _, err := s.next("lock", name); err != nil {
		return nil, err
	}
	return s.store.Lock(ctx, name)
}

type faultyFile struct {
	storage.File
	store *Faulty
	name  string
}

func (f faultyFile) ReadAt(ctx context.Context, p []byte, off int64) error {
	return f.store.step("read", f.name, func() error { return f.File.ReadAt(ctx, p, off) })
}

type faultyUpload struct {
	upload storage.Upload
	store  *Faulty
	name   string
}

func (u faultyUpload) Write(p []byte) (int, error) {
	effect, fault := u.store.next("write", u.name)
	if !effect {
		p = p[:len(p)/2]
	}
	n, err := u.upload.Write(p)
	return n, errors.Join(fault, err)
}

func (u faultyUpload) Commit() error { return u.store.step("commit", u.name, u.upload.Commit) }

func (u faultyUpload) Abort() {
	if !u.store.fault.Crash || !u.store.Failed() {
		u.upload.Abort()
	}
}
