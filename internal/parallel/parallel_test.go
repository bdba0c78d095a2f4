package parallel_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sheaf/sheaf/internal/parallel"
)

// The tests run in bubbles, whose clock is fake and which fail if a goroutine is left.

func collect[T any](results iter.Seq2[T, error]) (values []T, errs []error) {
	for value, err := range results {
		if err != nil {
			errs = append(errs, err)
		} else {
			values = append(values, value)
		}
	}
	return values, errs
}

func TestOrderAndConcurrency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		got, errs := collect(parallel.Map(t.Context(), parallel.Range(6), parallel.Options{Workers: 3}, func(_ context.Context, i int) (int, error) {
			time.Sleep(time.Duration(3-i%3) * time.Second)
			return i * i, nil
		}))
		if fmt.Sprint(got) != "[0 1 4 9 16 25]" || errs != nil || time.Since(start) != 4*time.Second {
			t.Errorf("got %v, %v after %v", got, errs, time.Since(start))
		}
	})
}

func TestFirstFailureInOrderEndsTheSequence(t *testing.T) {
	for want, fail := range map[string]func() error{
		"plain":                     func() error { return errors.New("plain") },
		"panic: dropped":            func() error { panic("dropped") },
		"panic: runtime error":      func() error { return []error{}[runtime.NumCPU()] },
		"a worker ended its gorout": func() error { runtime.Goexit(); return nil },
	} {
		inWorker := parallel.Map(context.Background(), parallel.Range(100), parallel.Options{Workers: 3}, func(_ context.Context, i int) (int, error) {
			switch i {
			case 2:
				time.Sleep(time.Second)
				return 0, fail()
			case 3:
				return 0, errors.New("later, but sooner")
			}
			return i, nil
		})
		inInput := parallel.Map(context.Background(), func(yield func(int, error) bool) {
			_ = yield(0, nil) && yield(1, nil) && yield(0, fail())
		}, parallel.Options{}, func(_ context.Context, i int) (int, error) { return i, nil })
		for _, results := range []iter.Seq2[int, error]{inWorker, inInput} {
			synctest.Test(t, func(t *testing.T) {
				if got, errs := collect(results); len(got) != 2 || len(errs) != 1 || !strings.HasPrefix(errs[0].Error(), want) {
					t.Errorf("got %v, %v; want two values and %q", got, errs, want)
				}
			})
		}
	}
}

type weight int64

func (w weight) Weight() int64 { return int64(w) }

func TestReadAheadIsBounded(t *testing.T) {
	for _, c := range []struct {
		opts    parallel.Options
		in, out weight
		want    int64 // started while the consumer holds the first
	}{
		{parallel.Options{Workers: 2}, 0, 0, 5},
		{parallel.Options{Workers: 2, Items: 7}, 50, 50, 8},
		{parallel.Options{Workers: 1, Items: 99, Bytes: 100}, 30, 30, 4},
		{parallel.Options{Workers: 1, Items: 99, Bytes: 100}, 0, 30, 5},
		{parallel.Options{Workers: 4, Items: 99, Bytes: 100}, 500, 500, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			endless := func(yield func(weight, error) bool) {
				for yield(c.in, nil) {
					continue
				}
			}
			var started atomic.Int64
			for range parallel.Map(t.Context(), endless, c.opts, func(context.Context, weight) (weight, error) {
				started.Add(1)
				return c.out, nil
			}) {
				synctest.Wait()
				break
			}
			if started.Load() != c.want {
				t.Errorf("%+v: %d items were started", c, started.Load())
			}
		})
	}
}

func TestLeavingStopsAndAwaitsTheWorkers(t *testing.T) {
	for _, byCancel := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var running atomic.Int64
			var last error
			for _, last = range parallel.Map(ctx, parallel.Range(100), parallel.Options{Workers: 3}, func(ctx context.Context, i int) (int, error) {
				running.Add(1)
				defer running.Add(-1)
				if i > 0 {
					<-ctx.Done()
					time.Sleep(time.Second)
				}
				return i, nil
			}) {
				synctest.Wait()
				if !byCancel {
					break
				}
				cancel()
			}
			if running.Load() != 0 || errors.Is(last, context.Canceled) != byCancel {
				t.Errorf("%d workers are still running, and the last error is %v", running.Load(), last)
			}
		})
	}
}
