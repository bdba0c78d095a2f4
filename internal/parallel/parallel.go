// Package parallel maps a sequence on several goroutines, in order.
package parallel

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"sync"
)

// Options bounds the work of [Map]. The zero value uses all cores.
type Options struct {
	// Workers is the number of calls that run at once. The default is GOMAXPROCS.
	Workers int
	// Items is the most items that are started and not yet handed to the
	// consumer. The default is twice Workers.
	Items int
	// Bytes stops the read-ahead while those items weigh this much; 0 sets no
	// bound. An item weighs what its input does until it is mapped, then what its
	// output does. One item may always start, however heavy.
	Bytes int64
}

// Weigher is an input or output that counts against [Options.Bytes].
type Weigher interface {
	// Weight returns the bytes that the value holds, or will soon cause to be held.
	Weight() int64
}

// Map yields f of each item of in, in order. It ends after the first error in
// that order, be it from in, f or ctx. A panic in either becomes an error.
//
// Map reads in on a goroutine of its own. When the loop ends, early or not, the
// context given to f is cancelled and Map waits for f and in to return, so in
// must not block for ever.
func Map[In, Out any](ctx context.Context, in iter.Seq2[In, error], opts Options,
	f func(context.Context, In) (Out, error),
) iter.Seq2[Out, error] {
	if opts.Workers <= 0 {
		opts.Workers = runtime.GOMAXPROCS(0)
	}
	if opts.Items <= 0 {
		opts.Items = 2 * opts.Workers
	}
	return func(yield func(Out, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		p := &pool[In, Out]{opts: opts, f: f}
		p.room.L, p.ready.L = &p.mu, &p.mu
		defer p.running.Wait()
		defer cancel()
		p.running.Go(func() { p.feed(ctx, in) })
		p.running.Go(func() {
			<-ctx.Done()
			p.change(func() {})
		})
		for {
			out, err := p.next(ctx)
			if err == errEnd { //nolint:errorlint // It is never wrapped.
				return
			}
			if !yield(out, err) || err != nil {
				return
			}
		}
	}
}

// Range returns the sequence 0 to n-1, as an input for [Map].
func Range(n int) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for i := range n {
			if !yield(i, nil) {
				return
			}
		}
	}
}

var errEnd = errors.New("end of input")

// item is one input on its way to the consumer.
type item[In, Out any] struct {
	in     In
	out    Out
	err    error
	weight int64
	done   bool
}

type pool[In, Out any] struct {
	opts    Options
	f       func(context.Context, In) (Out, error)
	running sync.WaitGroup

	mu     sync.Mutex
	room   sync.Cond        // the feeder waits here
	ready  sync.Cond        // the consumer waits here
	queue  []*item[In, Out] // started and not yet consumed, in order
	weight int64            // of the queue
	busy   int              // items of the queue that are not done
}

// change runs update under the lock and wakes whoever can now go on.
func (p *pool[In, Out]) change(update func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	update()
	p.room.Signal()
	p.ready.Signal()
}

// feed starts the items of in, then queues the error that ends the sequence.
func (p *pool[In, Out]) feed(ctx context.Context, in iter.Seq2[In, error]) {
	work := make(chan *item[In, Out], p.opts.Workers)
	defer close(work)
	workers := 0
	guard(func() error {
		for value, err := range in {
			if err != nil {
				return err
			}
			it := &item[In, Out]{in: value, weight: weigh(value)}
			if err := p.admit(ctx, it); err != nil {
				return err
			}
			if workers < p.opts.Workers {
				workers++
				p.running.Go(func() { p.work(ctx, work) })
			}
			work <- it
		}
		return errEnd
	}, func(err error) {
		p.change(func() { p.queue = append(p.queue, &item[In, Out]{err: err, done: true}) })
	})
}

// admit waits until there is room for it, and queues it.
func (p *pool[In, Out]) admit(ctx context.Context, it *item[In, Out]) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ctx.Err() == nil && p.full(it.weight) {
		p.room.Wait()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	p.queue = append(p.queue, it)
	p.weight += it.weight
	p.busy++
	return nil
}

func (p *pool[In, Out]) full(weight int64) bool {
	if len(p.queue) >= p.opts.Items {
		return true
	}
	if p.opts.Bytes <= 0 || len(p.queue) == 0 {
		return false
	}
	// An output's weight is unknown until it is made, so no item waits for a worker.
	return p.busy >= p.opts.Workers || p.weight+weight > p.opts.Bytes
}

func (p *pool[In, Out]) work(ctx context.Context, work <-chan *item[In, Out]) {
	// If f ends this goroutine, the feeder must still find room in the channel.
	defer func() {
		for range work { //nolint:revive // It drains.
		}
	}()
	for it := range work {
		var weight int64
		guard(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			out, err := p.f(ctx, it.in)
			if err == nil {
				it.out, weight = out, weigh(out)
			}
			return err
		}, func(err error) {
			p.change(func() {
				p.weight += weight - it.weight
				p.busy--
				*it = item[In, Out]{out: it.out, err: err, weight: weight, done: true}
			})
		})
	}
}

// next waits for the oldest item.
func (p *pool[In, Out]) next(ctx context.Context) (out Out, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ctx.Err() == nil && (len(p.queue) == 0 || !p.queue[0].done) {
		p.ready.Wait()
	}
	if ctx.Err() != nil {
		return out, ctx.Err()
	}
	it := p.queue[0]
	p.queue[0], p.queue = nil, p.queue[1:]
	p.weight -= it.weight
	p.room.Signal()
	return it.out, it.err
}

// guard calls done with the result of f, however f ends.
func guard(f func() error, done func(error)) {
	err := errGoexit
	defer func() {
		switch r := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("panic: %w\n%s", r, debug.Stack())
		default:
			err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
		}
		done(err)
	}()
	err = f()
}

var errGoexit = errors.New("a worker ended its goroutine")

func weigh(value any) int64 {
	if w, ok := value.(Weigher); ok {
		return w.Weight()
	}
	return 0
}
