package convert

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/convert/internal/extsort"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/stage"
)

var (
	// errBadWork marks a failure that would recur unless the staged work is dropped.
	errBadWork    = errors.New("the staged work is dropped; run the command again")
	errOtherTasks = fmt.Errorf("the input is not cut into the tasks that the interrupted run had, so %w", errBadWork)
)

// pipeline takes the outcomes of tasks in order and stages their rows.
//
// It takes a checkpoint whenever the main table ends a shard or a sort spills a
// run. A checkpoint ends the side tables' shards too, so all that a later run
// needs is in finished files.
type pipeline struct {
	*run
	shards  *stage.Writer
	sorter  *extsort.Sorter // nil unless the rows are sorted
	rejects rejectWriter
	stored  sync.Map // see Output

	state state
	fresh work          // since the last checkpoint; the writer knows the shards
	runs  []extsort.Run // all of them
}

// convert carries the work on from the journal's last entry, until all shards
// are staged and listed in r.draft.
func (r *run) convert(ctx context.Context) error {
	j := r.journal
	for table := range stage.Tables(r.draft) {
		stage.SetShards(r.draft, table, slices.Clone(j.work.Shards[table]))
	}
	if j.state.Finished {
		return nil
	}
	p := &pipeline{
		run: r, state: j.state.clone(), runs: slices.Clone(j.work.Runs),
		rejects: rejectWriter{folder: r.folder, root: commonFolder(r.job.Inputs), pieces: len(j.work.RejectFiles)},
	}
	defer p.rejects.abort()
	if err := p.recallSideIDs(ctx); err != nil {
		return err
	}
	if key, err := r.job.Schema.Lookup(r.draft.SortKey); err == nil {
		p.sorter = extsort.New(extsort.Options{
			Store: r.folder.Store, Dir: r.folder.Dir + "/sort",
			Schema: r.job.Schema, Key: key, Memory: r.opts.Memory, Workers: r.sizes.Workers,
		})
	}
	written := r.draft.Rows()
	p.shards = r.folder.NewWriter(ctx, r.draft, r.sizes)
	defer p.shards.Abort()

	if p.state.Span == nil {
		if err := p.read(ctx); err != nil {
			return err
		}
	}
	if p.sorter != nil {
		if err := p.merge(ctx, written); err != nil {
			return err
		}
	}
	p.state.Finished = true
	if err := p.checkpoint(ctx); err != nil {
		return err
	}
	return p.shards.Close()
}

// read runs the tasks that are left.
func (p *pipeline) read(ctx context.Context) error {
	tasks := &taskRunner{
		job: p.job, part: p.opts.Part, workers: p.sizes.Workers, skipErrors: p.opts.SkipErrors,
		memory: p.opts.Memory, stored: &p.stored, spare: make(chan *Output, 3*p.sizes.Workers+1),
	}
	from, to := tasks.share()
	p.progress(Converting, p.state.Bytes, to-from)
	if !p.atLimit() {
		for o, err := range tasks.outcomes(ctx, p.state) {
			if err == nil {
				err = p.take(ctx, o)
			}
			if err != nil {
				return err
			}
			tasks.recycle(o)
			p.progress(Converting, p.state.Bytes, to-from)
			if p.atLimit() {
				break
			}
		}
	}
	p.state.Span = &tasks.span
	if p.sorter != nil {
		return p.spill(ctx)
	}
	return nil
}

func (p *pipeline) atLimit() bool { return p.job.Limit > 0 && p.state.Rows >= p.job.Limit }

// take stages the output of the next task.
func (p *pipeline) take(ctx context.Context, o outcome) error {
	s, rows := &p.state, o.out.Rows
	n, limit := rows.Len(), math.MaxInt
	if left := p.job.Limit - s.Rows; p.job.Limit > 0 && int64(n) >= left {
		n, limit = int(left), int(left)
	} else if o.err != nil {
		return o.err
	}
	if s.Taken > n {
		return errOtherTasks
	}
	if !s.Begun {
		if err := p.takeExtras(ctx, o.out, limit); err != nil {
			return err
		}
		s.Begun = true
	}
	if p.sorter != nil {
		p.sorter.Add(rows, n)
	} else if err := p.shards.Write(stage.Main, rows, s.Taken, n, func(row int) error {
		s.Taken = row
		return p.checkpoint(ctx)
	}); err != nil {
		return err
	}
	s.Tasks, s.Bytes, s.Rows, s.Begun, s.Taken = s.Tasks+1, s.Bytes+o.Bytes, s.Rows+int64(n), false, 0
	if p.sorter != nil && p.sorter.Full() {
		return p.spill(ctx)
	}
	return nil
}

// takeExtras records an output's side rows, rejects, notices and counts. Rejects
// that follow so many rows as the limit are left out.
func (p *pipeline) takeExtras(ctx context.Context, out *Output, limit int) error {
	s := &p.state
	for _, table := range slices.Sorted(maps.Keys(out.side)) {
		if err := p.takeSide(table, out.side[table]); err != nil {
			return err
		}
	}
	for row, reject := range out.rejects.all() {
		if row >= limit {
			break
		}
		if err := p.rejects.write(ctx, reject); err != nil {
			return err
		}
		s.Rejects++
	}
	for _, n := range out.notices {
		if !slices.ContainsFunc(s.Notices, func(seen notice) bool { return seen.Key == n.Key }) {
			s.Notices = append(s.Notices, n)
			p.notice(n.Text)
		}
	}
	s.Counts = addCounts(s.Counts, out.counts)
	return nil
}

func addCounts(counts, more map[string]int64) map[string]int64 {
	if counts == nil {
		counts = map[string]int64{}
	}
	for what, n := range more {
		counts[what] += n
	}
	return counts
}

// spill stores the rows that the sorter holds.
func (p *pipeline) spill(ctx context.Context) error {
	if p.sorter.Len() > 0 {
		run, err := p.sorter.Spill(ctx, len(p.runs))
		if err != nil {
			return err
		}
		p.runs, p.fresh.Runs = append(p.runs, run), append(p.fresh.Runs, run)
	}
	return p.checkpoint(ctx)
}

// merge writes the sorted rows, skipping those that an earlier run has written.
func (p *pipeline) merge(ctx context.Context, written int64) error {
	p.progress(Merging, written, p.state.Rows)
	var seen int64
	err := p.sorter.Merge(ctx, p.runs, func(b *format.Batch) error {
		from := int(min(max(written-seen, 0), int64(b.Len())))
		seen += int64(b.Len())
		p.progress(Merging, max(seen, written), p.state.Rows)
		return p.shards.Write(stage.Main, b, from, b.Len(), func(int) error { return p.checkpoint(ctx) })
	})
	if errors.Is(err, format.ErrCorrupt) {
		return fmt.Errorf("%w, so %w", err, errBadWork)
	}
	return err
}

// checkpoint has the present state journalled as soon as its files are durable.
func (p *pipeline) checkpoint(ctx context.Context) (err error) {
	if p.fresh.RejectFiles, err = p.rejects.cut(); err != nil {
		return err
	}
	s, fresh := p.state.clone(), p.fresh
	p.fresh = work{}
	return p.shards.Checkpoint(func() error {
		fresh.Shards = map[string][]format.Shard{}
		for table, t := range stage.Tables(p.draft) {
			if added := t.Shards[len(p.journal.work.Shards[table]):]; len(added) > 0 {
				fresh.Shards[table] = added
			}
		}
		return p.journal.append(ctx, s, fresh)
	})
}
