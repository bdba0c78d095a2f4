package convert

import (
	"context"
	"fmt"
	"iter"
	"math"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/parallel"
	"github.com/sheaf/sheaf/internal/stage"
)

// readAhead bounds the bytes of the tasks that run or wait to be written.
const readAhead = 128 << 20

// outcome is a task on its way through the workers.
type outcome struct {
	Task
	weight int64 // until it has run
	out    *Output
	// err is the task's failure. It counts only if the limit does not come first.
	err error
}

func (o outcome) Weight() int64 {
	if o.out == nil {
		return o.weight
	}
	size := o.out.Rows.Size(0, o.out.Rows.Len()) + len(o.out.rejects.data)
	for _, b := range o.out.side {
		size += b.Size(0, b.Len())
	}
	return int64(size)
}

// taskRunner runs the unfinished tasks of a job, or of one part of it.
type taskRunner struct {
	job        *Job
	part       Part
	workers    int
	memory     int64
	skipErrors bool
	stored     *sync.Map // see Output
	spare      chan *Output

	// span places the part among the job's tasks, once they have all been seen.
	span Span
}

// share returns the range of the job's bytes in which the part's tasks start.
func (t *taskRunner) share() (from, to int64) {
	if t.job.Span != nil {
		return 0, t.job.Bytes
	}
	return t.part.Share(t.job.Bytes)
}

// mine yields the tasks of the part.
func (t *taskRunner) mine(yield func(Task, error) bool) {
	from, to := t.share()
	if t.job.Span != nil || t.part.Index >= t.part.Count-1 {
		to = math.MaxInt64 // The job's size may be an estimate.
	}
	var start int64
	for task, err := range t.job.Tasks {
		if start >= to {
			break
		}
		if err != nil || start >= from {
			if !yield(task, err) || err != nil {
				return
			}
		} else {
			t.span.From++
		}
		t.span.To++
		start += task.Bytes
	}
	t.span.Total = t.span.To
	if t.job.Span != nil {
		t.span = *t.job.Span
	}
}

// outcomes skips the tasks that are done, runs the rest and yields their outcomes in order.
func (t *taskRunner) outcomes(ctx context.Context, done state) iter.Seq2[outcome, error] {
	pending := func(yield func(outcome, error) bool) {
		var tasks, bytes int64
		for task, err := range t.mine {
			if err == nil && tasks < done.Tasks {
				tasks, bytes = tasks+1, bytes+task.Bytes
				continue
			}
			if err == nil && bytes != done.Bytes {
				break
			}
			o := outcome{Task: task, weight: task.Bytes}
			if task.Memory != nil { // It counts for its share of the memory.
				o.weight += int64(float64(task.Memory()) / float64(t.memory) * readAhead)
			}
			if !yield(o, err) || err != nil {
				return
			}
		}
		if tasks != done.Tasks || bytes != done.Bytes {
			yield(outcome{}, errOtherTasks)
		}
	}
	pool := parallel.Options{Workers: t.workers, Items: cap(t.spare) - 1, Bytes: readAhead}
	return parallel.Map(ctx, pending, pool, t.run)
}

func (t *taskRunner) run(ctx context.Context, o outcome) (outcome, error) {
	o.out = t.newOutput()
	if o.err = o.Run(ctx, o.out); o.err != nil {
		if t.job.Limit <= 0 {
			return o, o.err
		}
		dropHalfRow(o.out.Rows)
		for _, b := range o.out.side {
			dropHalfRow(b)
		}
	}
	o.Run = nil // It may hold the task's input.
	if err := stage.CheckBatch(o.out.Rows, t.job.Schema); err != nil {
		return o, fmt.Errorf("the source made bad rows: %w", err)
	}
	for name, b := range o.out.side {
		if err := stage.CheckBatch(b, t.job.Side[name]); err != nil {
			return o, fmt.Errorf("the source made bad rows for the side table %q: %w", name, err)
		}
	}
	return o, nil
}

func dropHalfRow(b *format.Batch) {
	n := b.Len()
	for i := range b.Columns {
		n = min(n, b.Columns[i].Len())
	}
	b.Truncate(n)
}

func (t *taskRunner) newOutput() *Output {
	var o *Output
	select {
	case o = <-t.spare:
	default:
		o = &Output{Rows: new(format.Batch), stored: t.stored, skipErrors: t.skipErrors}
		o.side = map[string]*format.Batch{}
		for name := range t.job.Side {
			o.side[name] = new(format.Batch)
		}
	}
	o.Rows.Reset(t.job.Schema)
	for name, b := range o.side {
		b.Reset(t.job.Side[name])
	}
	o.rejects.reset()
	o.notices = o.notices[:0]
	clear(o.counts)
	return o
}

func (t *taskRunner) recycle(o outcome) {
	if o.Weight() > max(4<<20, readAhead/int64(cap(t.spare))) {
		return // All spare outputs would come to be that large.
	}
	select {
	case t.spare <- o.out:
	default:
	}
}
