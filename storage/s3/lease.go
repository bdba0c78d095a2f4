package s3

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/sheaf/sheaf/storage/internal/fetch"
)

// beats is how often a lease is renewed within the lease time.
const beats = 10

var errLost = errors.New("this writer's lock was removed, or taken over while it was out of touch; " +
	"run the command again once no other writer is at work")

// lease is a lock from its holder's side.
type lease struct {
	store *store
	name  string

	mu      sync.Mutex
	holder  holder
	etag    string    // of the lock as last seen; empty if it was missing
	renewed time.Time // when the last write that succeeded began
	lost    bool
}

// lockState is a lock as the server has it.
type lockState struct {
	holder
	etag string
	age  time.Duration // at least, by the server's clock
}

func (l *lease) read(ctx context.Context) (lockState, error) {
	s := l.store
	return call(ctx, s, func() (state lockState, err error) {
		out, err := s.api.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: s.key(l.name)})
		if err != nil {
			return state, err
		}
		defer out.Body.Close()
		data, err := io.ReadAll(io.LimitReader(out.Body, 4<<10))
		if err != nil {
			return state, fetch.Transient(err)
		}
		_ = json.Unmarshal(data, &state.holder) // Whatever else is there expires like any lock.
		state.etag = aws.ToString(out.ETag)
		if now, ok := awsmiddleware.GetServerTime(out.ResultMetadata); ok && out.LastModified != nil {
			state.age = max(now.Sub(*out.LastModified)-time.Second, 0) // Both are rounded to seconds.
		}
		return state, nil
	})
}

// write puts the holder in the lock if that is as last seen, or fails with errLost.
func (l *lease) write(ctx context.Context) error {
	s, began := l.store, time.Now()
	for conflicts := 1; ; conflicts++ {
		l.holder.Beat++
		data, _ := json.Marshal(l.holder)
		out, err := call(ctx, s, func() (*s3.PutObjectOutput, error) {
			in := s.putInput(l.name, data)
			if l.etag == "" {
				in.IfNoneMatch = aws.String("*")
			} else {
				in.IfMatch = &l.etag
			}
			return s.api.PutObject(ctx, in)
		})
		status := fetch.Status(err)
		switch status {
		case http.StatusPreconditionFailed, http.StatusConflict, http.StatusNotFound:
		case http.StatusNotImplemented:
			return fmt.Errorf("%w; writing needs a server with conditional writes (If-Match and If-None-Match)", err)
		default:
			if err == nil {
				l.etag, l.renewed = aws.ToString(out.ETag), began
			}
			return err
		}
		// The other write may be one of ours whose reply was lost.
		now, err := l.read(ctx)
		if errors.Is(err, fs.ErrNotExist) || err == nil && now.Token != l.holder.Token {
			return errLost
		} else if err != nil {
			return err
		}
		if now.Beat == l.holder.Beat {
			l.etag, l.renewed = now.etag, began
			return nil
		}
		if now.etag == l.etag && (status != http.StatusConflict || conflicts >= s.Attempts) {
			return errors.New("the server refuses a conditional write whose condition holds")
		}
		l.etag = now.etag
	}
}

// renewIfOlder fails unless the lease is younger than age, or can be made so.
func (l *lease) renewIfOlder(ctx context.Context, age time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lost {
		return errLost
	}
	// Only the wall clock runs while the machine sleeps.
	if max(time.Since(l.renewed), time.Since(l.renewed.Round(0))) < age {
		return nil
	}
	err := l.write(ctx)
	l.lost = errors.Is(err, errLost)
	return err
}

// keepAlive renews the lease until stop is called.
func (l *lease) keepAlive(ctx context.Context) (stop func()) {
	quit := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-quit:
				return
			case <-time.After(l.store.leaseTime / beats):
			}
			beat, cancel := context.WithTimeout(ctx, tidyTime)
			_ = l.renewIfOlder(beat, 0) // A failure that lasts stops the next change.
			cancel()
		}
	})
	// A renewal under way is left to end: cancelled, it could land after the release.
	return func() { close(quit); running.Wait() }
}

func (l *lease) release(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tidyTime)
	defer cancel()
	// Each attempt looks first: after one whose reply was lost, the lock may be another's.
	return l.store.Retry(ctx, func() error {
		if err := l.renewIfOlder(ctx, l.store.leaseTime/2); err != nil {
			return err
		}
		now, err := l.read(ctx)
		if errors.Is(err, fs.ErrNotExist) || err == nil && now.Token != l.holder.Token {
			return nil
		} else if err != nil {
			return err
		}
		_, err = l.store.delete(ctx, l.name)
		return l.store.explain(err)
	})
}
