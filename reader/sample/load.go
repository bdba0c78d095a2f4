package sample

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sheaf/sheaf/internal/memory"
	"github.com/sheaf/sheaf/internal/parallel"
)

// Loadable is a pointer to a type of batch: a struct that embeds [Step] and knows
// its size.
type Loadable[B any] interface {
	*B
	// Bytes returns about how much memory the batch holds.
	Bytes() int
	step() *Step
}

// kind holds the methods of a Loadable, so that a Plan needs one type parameter.
type kind[B any] struct {
	step  func(*B) *Step
	bytes func(*B) int
}

func kindOf[B any, P Loadable[B]]() kind[B] {
	return kind[B]{func(b *B) *Step { return P(b).step() }, func(b *B) int { return P(b).Bytes() }}
}

// Transform returns a plan whose batches are made from those of p, by the workers
// that load them. So f runs on several goroutines at once. It must not keep in or
// let out share its memory, though it may swap memory between them. Out has its Step
// set, which f must not change, and is otherwise zero or as an earlier call left it.
func Transform[A, B any, P Loadable[B]](p *Plan[A], f func(ctx context.Context, in *A, out *B) error) *Plan[B] {
	inputs := sync.Pool{New: func() any { return new(A) }}
	fill := func(ctx context.Context, out *B) error {
		in := inputs.Get().(*A)
		defer inputs.Put(in)
		*p.kind.step(in) = *P(out).step()
		if err := p.fill(ctx, in); err != nil {
			return err
		}
		return f(ctx, in, out)
	}
	return &Plan[B]{schedule: p.schedule, kind: kindOf[B, P](), fill: fill, transformed: true}
}

// Load yields the plan's batches in order. A batch is valid until the next one,
// which may reuse its memory.
//
// Workers load ahead of the loop, within [Options.Prefetch] and
// [Options.PrefetchBytes]. An error or a panic in one is yielded in its batch's
// turn and ends the loop. However the loop ends, no goroutine outlives it.
func (p *Plan[B]) Load(ctx context.Context) iter.Seq2[*B, error] {
	return func(yield func(*B, error) bool) {
		l, pool := newLoader(p)
		run := func(ctx context.Context, t *task[B]) (*task[B], error) {
			if !t.alone {
				l.run(ctx, t) // It keeps its error until the batches before that are yielded.
			}
			return t, nil
		}
		var large []*B // the memory of the tasks that are loaded alone
		for t, err := range parallel.Map(ctx, l.tasks, pool, run) {
			if err != nil {
				yield(nil, err)
				return
			}
			if t.alone {
				t.batches, t.loaded, t.err = large, 0, nil
			}
			if !l.deliver(ctx, t, yield) {
				return
			}
			if t.alone {
				large = t.batches
			} else if int64(len(l.free))*t.bytes <= pool.Bytes { // Or else all spare tasks could come to be that large.
				l.free <- t
			}
		}
	}
}

// Waking a goroutine can cost as much as reading a small batch, so a worker is
// given enough batches to keep it for taskTime, within the other limits.
const (
	taskTime       = time.Millisecond
	maxTaskBytes   = 1 << 20
	maxTaskBatches = 256
)

// loader is one pass over a plan.
type loader[B any] struct {
	plan       *Plan[B]
	maxBatches int64 // in a task
	maxBytes   int64 // in a task
	// free has room for all the tasks there can be: those in the pool, the loop's,
	// and one that waits to enter.
	free chan *task[B]
	// How long a batch of the latest task took, and its size.
	batchTime, batchBytes atomic.Int64
}

func newLoader[B any](p *Plan[B]) (*loader[B], parallel.Options) {
	workers := cmp.Or(p.opts.Workers, runtime.GOMAXPROCS(0))
	pool := parallel.Options{Workers: workers, Items: 2 * workers, Bytes: p.opts.PrefetchBytes}
	l := &loader[B]{plan: p, maxBatches: maxTaskBatches}
	if limit := p.opts.Prefetch; limit > 0 {
		// The rest of the task that the loop is in counts as loaded ahead.
		pool.Items = min(pool.Items, limit)
		l.maxBatches = min(l.maxBatches, int64(limit+1)/int64(pool.Items+1))
	}
	l.free = make(chan *task[B], pool.Items+2)
	l.maxBytes = min(maxTaskBytes, pool.Bytes/int64(pool.Items+1))
	return l, pool
}

// task is consecutive steps that one worker loads.
type task[B any] struct {
	from, to int64 // the steps that are still to load
	batches  []*B  // kept for reuse
	loaded   int   // batches[:loaded] are ready
	err      error // of the step after them
	bytes    int64 // expected, and then measured
	alone    bool  // There is no room to load it ahead, so the loop does, in its turn.
}

func (t *task[B]) Weight() int64 { return t.bytes }

func (l *loader[B]) tasks(yield func(*task[B], error) bool) {
	var step Step
	for from, steps := int64(0), l.plan.Len(); from < steps; {
		n, bytes := int64(1), l.batchBytes.Load()
		if l.plan.weigh != nil {
			l.plan.describeStep(from, &step, nil)
			bytes = max(bytes, l.plan.weigh(&step))
		}
		if took := l.batchTime.Load(); took > 0 {
			n = max(1, min(int64(taskTime)/took, l.maxBytes/max(1, bytes), l.maxBatches, steps-from))
		}
		var t *task[B]
		select {
		case t = <-l.free:
		default:
			t = new(task[B])
		}
		const copies = 5 // in the loop, loading and spare, and in what a view makes them from
		t.from, t.to, t.bytes, t.alone = from, from+n, n*bytes, bytes > maxTaskBytes &&
			memory.Afford(copies*bytes) != nil
		if from += n; !yield(t, nil) {
			return
		}
	}
}

// run loads a task's steps, until one fails or they turn out too large for a task.
func (l *loader[B]) run(ctx context.Context, t *task[B]) {
	began := time.Now()
	var last *Step
	for t.loaded, t.bytes, t.err = 0, 0, nil; t.from < t.to && t.bytes <= 2*l.maxBytes; t.from++ {
		if t.loaded == len(t.batches) {
			t.batches = append(t.batches, new(B))
		}
		b := t.batches[t.loaded]
		if t.err = l.load(ctx, t.from, b, last); t.err != nil {
			return
		}
		t.loaded, last = t.loaded+1, l.plan.kind.step(b)
		t.bytes += int64(l.plan.kind.bytes(b))
	}
	bytes := t.bytes / int64(t.loaded)
	l.batchBytes.Store(bytes)
	l.batchTime.Store(int64(time.Since(began))/int64(t.loaded) + 1)
	if int64(len(t.batches))*bytes > l.maxBytes { // Spare ones hold memory that no bound counts.
		t.batches = slices.Delete(t.batches, t.loaded, len(t.batches))
	}
}

func (l *loader[B]) load(ctx context.Context, i int64, b *B, last *Step) (err error) {
	step := l.plan.kind.step(b)
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic while loading batch %d: %v\n%s", step.Number, r, debug.Stack())
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}
	l.plan.describeStep(i, step, last)
	return l.plan.fill(ctx, b)
}

// deliver yields a task's batches, loading any that its worker left. It reports
// whether the loop goes on.
func (l *loader[B]) deliver(ctx context.Context, t *task[B], yield func(*B, error) bool) bool {
	for {
		for _, b := range t.batches[:t.loaded] {
			if err := ctx.Err(); err != nil {
				t.err = err
				break
			}
			if !yield(b, nil) {
				return false
			}
		}
		if t.err != nil {
			yield(nil, t.err)
			return false
		}
		if t.from == t.to {
			return true
		}
		l.run(ctx, t)
	}
}
