package sample_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
)

func TestLoadGivesTheRowsOfEachStep(t *testing.T) {
	for _, workers := range []int{1, 2, 7} {
		for _, n := range []int{1, len(datasets)} {
			plan := mustPlan(t, datasets[:n], sample.Options{BatchSize: 9, Workers: workers, Rank: 1, World: 2})
			var got []step
			for b, err := range plan.Load(t.Context()) {
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, copyStep(&b.Step))
				ids, names := format.Values[int64](b.Column("id")), b.Column("name")
				for i, row := range b.Rows {
					if want := recordAt(b.Datasets[i], row); ids[i] != want.ID || names.Text(i) != want.Name || b.Len() != len(b.Rows) {
						t.Fatalf("item %d of batch %d has the id %d, want %+v", i, b.Number, ids[i], want)
					}
				}
			}
			if !slices.EqualFunc(got, stepsOf(plan), sameBatch) {
				t.Errorf("%d workers on %d datasets load other steps than the plan's", workers, n)
			}
		}
	}
}

// sized is a batch that claims a size.
type sized struct {
	sample.Step
	size int
}

func (b *sized) Bytes() int { return b.size }

// sizedPlan returns a plan of 1500 batches that reads nothing. Each takes a
// microsecond of the test's clock, so the loader gives a worker many at once.
func sizedPlan(t *testing.T, opts sample.Options, fill func(context.Context, *sized) error) *sample.Plan[sized] {
	opts.BatchSize = 1
	plan, err := sample.NewView(t.Context(), datasets[4:], opts, sample.View[sized]{Fill: func(ctx context.Context, b *sized) error {
		time.Sleep(time.Microsecond)
		return fill(ctx, b)
	}})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// All the tests below run under synctest, which fails if a goroutine is left over.

func TestAWorkersFailureComesInItsTurn(t *testing.T) {
	const bad = 700
	for want, fail := range map[string]func() error{
		"disk on fire": func() error { return errors.New("disk on fire") },
		"panic while loading batch 700: bad index": func() error { panic("bad index") },
	} {
		synctest.Test(t, func(t *testing.T) {
			plan := sizedPlan(t, sample.Options{Workers: 3}, func(_ context.Context, b *sized) error {
				if b.Number == bad {
					return fail()
				}
				return nil
			})
			var errs []error
			for _, err := range plan.Load(t.Context()) {
				errs = append(errs, err)
			}
			if len(errs) != bad+1 || errors.Join(errs[:bad]...) != nil || !strings.HasPrefix(fmt.Sprint(errs[bad]), want) {
				t.Errorf("got %d results with the errors %v; want %q after %d batches", len(errs), errors.Join(errs...), want, bad)
			}
		})
	}
}

func TestLeavingEarlyStopsTheWorkers(t *testing.T) {
	for _, how := range []string{"break", "cancel", "panic"} {
		synctest.Test(t, func(t *testing.T) {
			var running atomic.Int32
			plan := sizedPlan(t, sample.Options{Workers: 3}, func(ctx context.Context, b *sized) error {
				running.Add(1)
				defer running.Add(-1)
				if b.Number > 0 {
					<-ctx.Done()
				}
				return nil
			})
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			var last error
			defer func() {
				if r := recover(); running.Load() != 0 || (r != nil) != (how == "panic") || errors.Is(last, context.Canceled) != (how == "cancel") {
					t.Errorf("after a %s, %d workers run, with the panic %v and the error %v", how, running.Load(), r, last)
				}
			}()
			for _, last = range plan.Load(ctx) {
				synctest.Wait()
				switch how {
				case "break":
					return
				case "panic":
					panic("in the loop")
				}
				cancel()
			}
		})
	}
}

func TestReadAheadIsBounded(t *testing.T) {
	const workers, large = 4, 1 << 20
	for _, c := range []struct {
		name                  string
		opts                  sample.Options
		size                  func(number int64) int
		leastAhead, mostAhead int64 // bytes
	}{
		{"one batch", sample.Options{Prefetch: 1}, func(int64) int { return 1 }, 1, 1},
		{"batches", sample.Options{Prefetch: 50}, func(int64) int { return 1 }, 25, 50},
		{"bytes", sample.Options{PrefetchBytes: 3 * large}, func(int64) int { return large }, 2 * large, (3 + workers) * large},
		{"a batch above the bound", sample.Options{PrefetchBytes: 1}, func(int64) int { return large }, large, workers * large},
		{"a sudden growth", sample.Options{PrefetchBytes: 3 * large}, func(n int64) int { return int(n/1000) * large }, large, (3 + workers) * large},
	} {
		synctest.Test(t, func(t *testing.T) {
			var ahead atomic.Int64
			c.opts.Workers = workers
			plan := sizedPlan(t, c.opts, func(_ context.Context, b *sized) error {
				b.size = c.size(b.Number)
				ahead.Add(int64(b.size))
				return nil
			})
			var most, next int64
			for b, err := range plan.Load(t.Context()) {
				if err != nil || b.Number != next {
					t.Fatalf("%s: batch %d: got %+v, %v", c.name, next, b, err)
				}
				time.Sleep(time.Second)
				most, next = max(most, ahead.Add(-int64(b.size))), next+1
			}
			if most < c.leastAhead || most > c.mostAhead || next != plan.Len() {
				t.Errorf("%s: %d batches came, with up to %d bytes ahead; want %d to %d", c.name, next, most, c.leastAhead, c.mostAhead)
			}
		})
	}
}

func TestLoaderReusesItsBatches(t *testing.T) {
	const steps = 20_000
	var fresh atomic.Int64
	plan, err := sample.NewView(t.Context(), []*reader.Dataset{hollow(t, 1, 16*steps)}, sample.Options{BatchSize: 16, Workers: 2, Prefetch: 100},
		sample.View[sized]{Fill: func(_ context.Context, b *sized) error {
			if b.size == 0 {
				b.size = 1
				fresh.Add(1)
			}
			return nil
		}})
	if err != nil {
		t.Fatal(err)
	}
	for _, err := range plan.Load(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
	}
	if fresh.Load() > steps/20 {
		t.Errorf("%d steps took %d new batches", steps, fresh.Load())
	}
}

func TestTransformRunsOnAllWorkersAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rows := sizedPlan(t, sample.Options{Workers: 4}, func(_ context.Context, b *sized) error {
			b.size = int(b.Rows[0])
			return nil
		})
		plan := sample.Transform(rows.First(8), func(_ context.Context, in, out *sized) error {
			time.Sleep(time.Second)
			out.size = 2 * in.size
			return nil
		})
		start := time.Now()
		for b, err := range plan.Load(t.Context()) {
			if err != nil || b.size != 2*int(b.Rows[0]) {
				t.Fatalf("got %+v, %v", b, err)
			}
		}
		if took := time.Since(start).Round(time.Second); took != 2*time.Second {
			t.Errorf("8 batches of a second took %v of the test's clock on 4 workers", took)
		}
	})
}
