package s3

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/storage/internal/fetch"
)

// A lock is an object that names its holder. It is written only on condition that
// it is missing or unchanged, and its holder keeps rewriting it: one that stays
// the same for the lease time is free. No two clocks are ever compared.
//
// So that a rerun on the same machine need not wait that long, the holder also locks
// a local file, called its pulse. The system releases that lock when the holder dies.

func (s *store) Lock(ctx context.Context, name string) (func() error, error) {
	if err := fetch.CheckName(name); err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	l := &lease{store: s, name: name, holder: holder{Token: rand.Text(), Host: host, Process: os.Getpid()}}
	pulse := flock.New(l.holder.pulsePath(), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	_, _ = pulse.TryLock() // Without a pulse, others wait for the lease.
	if err := l.acquire(ctx); err != nil {
		_ = pulse.Close()
		_ = os.Remove(pulse.Path())
		if errors.Is(err, storage.ErrLocked) {
			return nil, fmt.Errorf("%s: %w", s.URL(""), err)
		}
		return nil, fmt.Errorf("locking %s: %w", s.URL(name), err)
	}
	s.leases.Store(l, nil)
	ctx = context.WithoutCancel(ctx) // A writer goes on after Ctrl-C to leave things in order.
	stop := l.keepAlive(ctx)
	return func() error {
		if _, held := s.leases.LoadAndDelete(l); !held {
			return nil
		}
		stop()
		err := l.release(ctx)
		_ = pulse.Close()
		if err != nil { // The pulse stays, to show that the holder is gone.
			return fmt.Errorf("unlocking %s: %w", s.URL(name), err)
		}
		_ = os.Remove(pulse.Path())
		return nil
	}, nil
}

func (s *store) holdsLock() bool {
	for range s.leases.Range {
		return true
	}
	return false
}

// holder is the content of a lock.
type holder struct {
	Token   string `json:"token"`
	Host    string `json:"host"`
	Process int    `json:"process"`
	Beat    int    `json:"beat"` // makes each write change the ETag
}

func (h holder) pulsePath() string {
	return filepath.Join(os.TempDir(), fmt.Sprintf("sheaf-%.16x.lock", sha256.Sum256([]byte(h.Token))))
}

// alive reports whether the holder runs, if this machine can know.
func (h holder) alive() (alive, known bool) {
	pulse := flock.New(h.pulsePath(), flock.SetFlag(os.O_RDONLY))
	defer pulse.Close()
	free, err := pulse.TryRLock()
	host, _ := os.Hostname() // The temporary folder may be on a shared disk whose locks are local.
	return !free, err == nil && h.Host == host
}

func (h holder) refusal() error {
	return fmt.Errorf("%w (process %d on %q)", storage.ErrLocked, h.Process, h.Host)
}

func (l *lease) acquire(ctx context.Context) error {
	const races = 5
	for range races {
		last, err := l.awaitFree(ctx)
		if err != nil {
			return err
		}
		l.etag = last.etag
		if err := l.write(ctx); !errors.Is(err, errLost) {
			if err == nil && last.etag != "" {
				_ = os.Remove(last.pulsePath())
			}
			return err
		}
	}
	return storage.ErrLocked
}

// awaitFree returns what a dead holder left, or nothing if the lock is missing.
// It fails at the first sign of life.
func (l *lease) awaitFree(ctx context.Context) (lockState, error) {
	var first lockState
	var expiry time.Time
	for {
		now, err := l.read(ctx)
		if errors.Is(err, fs.ErrNotExist) {
			return lockState{}, nil
		} else if err != nil {
			return now, err
		}
		if expiry.IsZero() {
			first, expiry = now, time.Now().Add(l.store.leaseTime-now.age)
		}
		switch alive, known := now.alive(); {
		case known && alive, !known && now.etag != first.etag:
			return now, now.refusal()
		case known, time.Now().After(expiry):
			return now, nil
		}
		select {
		case <-time.After(l.store.leaseTime / beats / 4):
		case <-ctx.Done():
			return now, ctx.Err()
		}
	}
}
