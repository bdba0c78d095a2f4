package convert

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/stage"
)

// alreadyDone reports whether the dataset already holds the result of this run, so
// that there is nothing to do. Under Force it may make the run an overwrite instead.
func (r *run) alreadyDone(ctx context.Context) (bool, error) {
	repeats, err := r.repeatsEarlierRun(ctx)
	if err != nil || !repeats {
		return false, err
	}
	old := r.folder.Old
	onlyRun := len(old.Runs) == 1 && old.Rows() == old.Runs[0].Rows
	switch {
	case r.opts.Force && r.mode == stage.Create && !onlyRun:
		return false, option.Errorf("%s holds other rows too, which {Force} alone does not drop; "+
			"add {Overwrite} or {Append}", r.folder.Location)
	case r.opts.Force && r.mode == stage.Create:
		r.mode = stage.Overwrite
		return false, nil
	case r.opts.Force, r.mode == stage.Overwrite && (!onlyRun || r.job.unidentified):
		return false, nil
	case r.mode == stage.Overwrite: // It may be meant to mend the dataset.
		err := r.eachShard(func(s format.Shard) error { return r.folder.Verify(ctx, s) })
		if errors.Is(err, format.ErrCorrupt) || errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		return err == nil, err
	case r.job.unidentified:
		r.noticef("the tokenizer has no {TokenizerName|tokenizer}, so it is taken to be the one that made the dataset")
	}
	return true, r.eachShard(func(s format.Shard) error {
		if r.folder.HeldShard(s) {
			return nil
		}
		return option.Errorf("%s: %s: %w: the shard is missing or cut; convert again with {Overwrite}",
			r.folder.Location, s.Name, format.ErrCorrupt)
	})
}

// eachShard calls check for the shards of the dataset, until it fails.
func (r *run) eachShard(check func(format.Shard) error) error {
	for _, t := range stage.Tables(r.folder.Old) {
		for _, s := range t.Shards {
			if err := check(s); err != nil {
				return err
			}
		}
	}
	return nil
}

// repeatsEarlierRun reports whether a run in the manifest had these inputs and
// settings. For an append it is enough that the run took the rows that this one would.
func (r *run) repeatsEarlierRun(ctx context.Context) (_ bool, err error) {
	old, whole := r.folder.Old, r.inputs
	// Without inputs, nothing tells one run from another.
	if old == nil || len(r.job.Inputs) == 0 || !slices.ContainsFunc(old.Runs, r.mayRepeat) {
		return false, nil
	}
	if r.isPart() {
		if whole, err = r.digestInputs(ctx, Part{}); err != nil {
			return false, err
		}
	}
	var twice int64
	for _, earlier := range old.Runs {
		settings, sameInputs := strings.CutPrefix(earlier.Digest, runDigest(whole, ""))
		if !sameInputs || settings != r.settings && r.mode != stage.Append {
			continue
		}
		// The first release did not mark a run as limited, but its digest covers the limit.
		ifLimited, err := r.hashSettings(earlier.Rows)
		limited := earlier.Limited || earlier.Rows > 0 && settings == ifLimited
		if err != nil || settings == r.settings || !limited || 0 < r.job.Limit && r.job.Limit <= earlier.Rows {
			return err == nil, err
		}
		twice = max(twice, earlier.Rows)
	}
	if twice > 0 {
		r.noticef("a conversion with {Limit} took the first %s of these inputs, which the dataset will hold twice; "+
			"{Overwrite} would replace them", humanize.Count(twice, "row"))
	}
	return false, nil
}

// mayRepeat reports whether a run's inputs have the outline of this one's.
func (r *run) mayRepeat(run format.Run) bool { return strings.HasPrefix(run.Digest, r.inputs.Outline) }

// explainClash says how the existing dataset differs from the one that the run would write.
func (r *run) explainClash(refusal error) error {
	old := r.folder.Old
	switch {
	case len(old.Runs) == 0 || len(r.job.Inputs) == 0:
		return refusal
	case slices.ContainsFunc(old.Runs, r.mayRepeat):
		return r.folder.InTheWay(", converted from these inputs with other options")
	}
	return r.folder.InTheWay(", converted from other inputs, or before these changed")
}
