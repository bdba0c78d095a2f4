package convert

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/stage"
)

// run is one call of [Run].
type run struct {
	*reporter
	source Source
	opts   Options
	mode   stage.Mode
	sizes  stage.Sizes
	folder *stage.Folder
	spool  *spool

	job      *Job
	draft    *format.Manifest // describes the job's rows
	inputs   inputDigest
	settings string // a digest of all else that decides the dataset's bytes
	journal  *journal
}

func (r *run) isPart() bool { return r.opts.Part.Count > 0 }

func (r *run) do(ctx context.Context) (*Summary, error) {
	// Whether a dataset is in the way depends on the inputs; other refusals need not wait.
	refusal := r.folder.Allows(r.mode)
	if refusal != nil && !errors.Is(refusal, fs.ErrExist) {
		return nil, refusal
	}
	if err := r.open(ctx, false); err != nil {
		return nil, err
	}
	if err := r.identify(ctx); err != nil {
		return nil, err
	}
	if done, err := r.alreadyDone(ctx); err != nil {
		return nil, err
	} else if done {
		return &Summary{NothingToDo: true, Manifest: r.folder.Old}, nil
	}
	if refusal != nil && r.mode == stage.Create {
		return nil, r.explainClash(refusal)
	}
	if err := r.resume(ctx); err != nil {
		return nil, err
	}
	wasFinished := r.journal.state.Finished
	summary, err := r.convertAndDeliver(ctx)
	if err != nil {
		return nil, r.abandon(ctx, err)
	}
	summary.NothingToDo = wasFinished && r.isPart()
	return summary, nil
}

// open asks the source for its job.
func (r *run) open(ctx context.Context, restarted bool) error {
	if err := r.closeJob(); err != nil {
		return err
	}
	job, err := r.source.Open(ctx, Request{
		Location: r.folder.Location, Part: r.opts.Part, Base: r.folder.Base(r.mode), Restarted: restarted,
		SkipErrors: r.opts.SkipErrors, Workers: r.sizes.Workers, Notice: r.notice,
		Memory: r.opts.Memory, Folds: r.opts.Folds, Scratch: r.spool.scratch,
		Local: func(path string) (string, error) { return r.spool.local(ctx, path) },
	})
	if err != nil {
		return err
	}
	r.job = job
	if job.Limit > 0 && r.isPart() {
		return option.Errorf("{Limit} counts rows from the start of the input, so it cannot go with {Part}; " +
			"leave out one of the two")
	}
	options := job.Options
	if options == nil {
		options = map[string]string{} // An append must not take on options that its rows lack.
	}
	r.draft, err = r.folder.Draft(format.Manifest{
		Kind: job.Kind, Format: r.opts.Format, Profile: r.opts.Profile, SortKey: r.opts.SortBy, Options: options,
		Table: format.Table{Schema: job.Schema}, Features: job.Features,
	}, job.Side, r.mode)
	return err
}

func (r *run) closeJob() error {
	if r.job == nil || r.job.Close == nil {
		return nil
	}
	closeJob := r.job.Close
	r.job.Close = nil
	return closeJob()
}

// identify computes the digests that tell whether an earlier run had the same inputs and options.
func (r *run) identify(ctx context.Context) (err error) {
	if r.settings, err = r.hashSettings(r.job.Limit); err != nil {
		return err
	}
	if r.inputs, err = r.digestInputs(ctx, r.opts.Part); err != nil {
		return err
	}
	id := identity{Inputs: runDigest(r.inputs, ""), Settings: r.settings, Release: release()}
	if r.isPart() {
		id.Inputs += r.inputs.times
	}
	if len(r.job.Inputs) == 0 || r.job.unidentified {
		id.Inputs = rand.Text() // Nothing shows that an earlier run had the same rows.
	}
	if r.mode == stage.Append {
		id.Base = r.folder.OldDigest
	}
	r.journal = &journal{folder: r.folder, id: id}
	return nil
}

// resume loads the journal of an interrupted run, and removes the staged files that it cannot use.
func (r *run) resume(ctx context.Context) error {
	j := r.journal
	stopped, err := j.load(ctx)
	if err != nil {
		return err
	}
	if r.opts.Force && j.state.Finished {
		return r.forget(ctx)
	}
	if stopped != "" && j.entries == 0 {
		r.noticef("%s; starting from the beginning", stopped)
	} else if stopped != "" {
		r.noticef("%s; doing it again", stopped)
	}
	if err := r.prune(ctx); err != nil {
		return err
	}
	if s := j.state; j.entries > 0 && (!s.Finished || !r.isPart()) {
		r.noticef("resuming an interrupted conversion after %s", humanize.Count(s.Rows+int64(s.Taken), "row"))
	}
	for _, n := range j.state.Notices {
		r.notice(n.Text)
	}
	if j.state.Restart != "" {
		return r.open(ctx, true)
	}
	return nil
}

// prune removes the staged files that the journal does not list.
func (r *run) prune(ctx context.Context) error {
	keep := r.journal.files()
	if keep[partName(r.folder.Dir)] = r.journal.state.Finished; !r.journal.state.Finished && r.isPart() {
		// No commit may take the part for finished while its files go.
		if err := r.folder.Store.Remove(context.WithoutCancel(ctx), partName(r.folder.Dir)); err != nil {
			return err
		}
	}
	return r.folder.Prune(ctx, func(name string) bool { return keep[name] || r.spool.holds(name) })
}

// forget drops all staged work.
func (r *run) forget(ctx context.Context) error {
	r.journal = &journal{folder: r.folder, id: r.journal.id}
	return r.prune(ctx)
}

func (r *run) convertAndDeliver(ctx context.Context) (*Summary, error) {
	err := r.convert(ctx)
	if restart := new(RestartError); errors.As(err, &restart) && r.journal.state.Restart == "" {
		err = r.restart(ctx, restart.Reason)
	}
	if err != nil {
		return nil, err
	}
	if err := r.closeJob(); err != nil {
		return nil, err
	}
	if err := r.checkUnchanged(ctx); err != nil {
		return nil, err
	}
	j := r.journal
	if limit := r.job.Limit; limit > j.state.Rows {
		r.noticef("{Limit} is %s but the input has only %s",
			humanize.Number(limit), humanize.Count(j.state.Rows, "row"))
	}
	done := result{
		Mode: r.mode, Old: r.folder.OldDigest, Inputs: r.inputs, Settings: r.settings, Part: r.opts.Part,
		Span: *j.state.Span, Draft: r.draft, SortKey: r.job.SortKey,
		Limited:     r.job.Limit > 0 && j.state.Rows >= r.job.Limit,
		RejectFiles: j.work.RejectFiles, Rejects: j.state.Rejects, Counts: j.state.Counts,
	}
	if r.isPart() {
		return done.summary(), stage.WriteRecord(ctx, r.folder.Store, partName(r.folder.Dir), done)
	}
	return done.publish(ctx, r.folder, r.notice)
}

func (r *run) restart(ctx context.Context, reason string) error {
	if !r.isPart() { // A part looks again only to say which flags all parts need.
		r.noticef("%s; starting over", reason)
	}
	if err := r.forget(ctx); err != nil {
		return err
	}
	if err := r.open(ctx, true); err != nil {
		return err
	}
	if err := r.journal.append(ctx, state{Restart: reason}, work{}); err != nil {
		return err
	}
	return r.convert(ctx)
}

// abandon clears up after a failure, and keeps what the same command can use.
func (r *run) abandon(ctx context.Context, failure error) error {
	var record *RecordError
	var restart *RestartError
	// If a file cannot be removed now, the next run removes it.
	if errors.As(failure, &record) || errors.As(failure, &restart) || errors.Is(failure, errBadWork) {
		_ = r.forget(ctx)
		return failure
	}
	_ = r.prune(ctx)
	if len(r.journal.work.Shards)+len(r.journal.work.Runs) > 0 {
		r.notice("the finished work is kept; run the same command to continue")
	}
	return failure
}
