package convert

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/stage"
	"github.com/sheaf/sheaf/storage"
)

// CommitOptions configures [Commit]. The zero value works.
type CommitOptions struct {
	// Store, if set, is used in place of the store that the location names.
	Store storage.Store
	// Notice, if set, is told of oddities, one line at a time.
	Notice func(text string)
}

// Commit publishes the parts that [Run] has staged at location, in their order.
// It checks that all are there and finished, that they come from the same inputs
// and options, that they meet exactly and that they agree on the schema. If it
// fails, the parts stay. Repeating a commit that succeeded changes nothing.
func Commit(ctx context.Context, location string, opts CommitOptions) (*Summary, error) {
	folder, err := stage.Open(ctx, opts.Store, location)
	if err != nil {
		return nil, err
	}
	summary, err := commit(ctx, folder, newReporter(Options{Notice: opts.Notice}))
	if err = errors.Join(err, folder.Close()); err != nil {
		return nil, err
	}
	return summary, nil
}

func commit(ctx context.Context, folder *stage.Folder, report *reporter) (*Summary, error) {
	if len(folder.Parts()) == 0 {
		if folder.Old == nil {
			return nil, option.Errorf("%s holds no parts to commit; make them by converting with {Part|part I/N}",
				folder.Location)
		}
		return &Summary{NothingToDo: true, Manifest: folder.Old}, nil
	}
	parts, err := readParts(ctx, folder)
	if err == nil {
		err = checkParts(ctx, folder, parts)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot commit %s: %w", folder.Location, err)
	}
	whole := join(parts)
	if err := folder.Prune(ctx, nil); err != nil {
		return nil, err
	}
	for table := range whole.Draft.Side {
		if err := dropRepeats(ctx, folder, whole.Draft, table); err != nil {
			return nil, err
		}
	}
	return whole.publish(ctx, folder, report.notice)
}

// readParts returns the results of all parts, in order.
func readParts(ctx context.Context, folder *stage.Folder) ([]*result, error) {
	counts := map[int]bool{}
	for _, dir := range folder.Parts() {
		count, _ := strconv.Atoi(dir[strings.LastIndex(dir, "-")+1:]) // Parts gives only digits there.
		counts[count] = true
	}
	sorted := slices.Sorted(maps.Keys(counts))
	if len(sorted) > 1 {
		return nil, fmt.Errorf("it holds parts of %d and parts of %d; "+
			"remove the folders _staging/part-*-of-N of the run that you do not want",
			sorted[0], sorted[1])
	}
	if err := (Part{Count: sorted[0]}).validate(); err != nil {
		return nil, err
	}
	var missing []string
	parts := make([]*result, sorted[0])
	for i := range parts {
		part := Part{Index: i, Count: len(parts)}
		parts[i] = new(result)
		switch err := stage.ReadRecord(ctx, folder.Store, partName(stage.PartDir(i, len(parts))), parts[i]); {
		case errors.Is(err, fs.ErrNotExist):
			missing = append(missing, part.String())
		case err != nil:
			return nil, option.Errorf("%w; run {Part %s} again", err, part)
		case parts[i].Part != part || parts[i].Draft == nil:
			return nil, option.Errorf("the folder of part %s holds the work of another; run {Part %s} again",
				part, part)
		}
	}
	const most = 20
	switch n := len(missing); {
	case n == 0:
		return parts, nil
	case n == 1:
		return nil, fmt.Errorf("part %s is missing or unfinished; run it, then commit again", missing[0])
	case n > most:
		missing = append(missing[:most], fmt.Sprintf("and %d more", n-most))
	}
	return nil, fmt.Errorf("parts %s are missing or unfinished; run them, then commit again",
		strings.Join(missing, ", "))
}

func checkParts(ctx context.Context, folder *stage.Folder, parts []*result) error {
	first, end := parts[0], int64(0)
	for _, p := range parts {
		if err := p.agreesWith(first); err != nil {
			return err
		}
		if p.Old != folder.OldDigest {
			return fmt.Errorf("the dataset has changed since part %s was converted; run the part again", p.Part)
		}
		if p.Span.From != end {
			return option.Errorf("part %s starts at %d but what comes before it ends at %d, "+
				"so rows would be lost or doubled; give each part whole files, or convert without {Part}",
				p.Part, p.Span.From, end)
		}
		end = p.Span.To
		if err := p.checkFiles(ctx, folder); err != nil {
			return option.Errorf("%w; run {Part %s} again", err, p.Part)
		}
	}
	if last := parts[len(parts)-1]; end != last.Span.Total {
		return option.Errorf("the last part ends at %d but the input ends at %d; run {Part %s} again",
			end, last.Span.Total, last.Part)
	}
	return nil
}

func (r *result) agreesWith(first *result) error {
	switch {
	case r.Inputs.Outline != first.Inputs.Outline:
		return fmt.Errorf("parts %s and %s come from different inputs; give every part all the inputs, in one order",
			first.Part, r.Part)
	case r.Settings != first.Settings || r.Mode != first.Mode:
		return fmt.Errorf("parts %s and %s were converted with different options; run every part with the same",
			first.Part, r.Part)
	}
	tables := stage.Tables(r.Draft)
	for name, t := range stage.Tables(first.Draft) {
		if !t.Schema.Equal(tables[name].Schema) {
			return option.Errorf("the schemas differ: %s; run every part again with {Types} to fix the column's type",
				stage.SchemaDifference(t.Schema, tables[name].Schema,
					"part "+first.Part.String(), "part "+r.Part.String()))
		}
	}
	return nil
}

// checkFiles checks that a part's files are there. It does not read the shards,
// which may be far more than one machine can.
func (r *result) checkFiles(ctx context.Context, folder *stage.Folder) error {
	for _, t := range stage.Tables(r.Draft) {
		for _, s := range t.Shards {
			if !folder.HeldShard(s) {
				return fmt.Errorf("%s: %w: the shard is missing or cut", s.Name, format.ErrCorrupt)
			}
		}
	}
	for _, file := range r.RejectFiles {
		if err := file.check(ctx, folder); err != nil {
			return err
		}
	}
	return nil
}

// join adds the other parts to the first, and returns it.
func join(parts []*result) *result {
	whole := parts[0]
	for _, p := range parts[1:] {
		more := stage.Tables(p.Draft)
		for name, t := range stage.Tables(whole.Draft) {
			stage.SetShards(whole.Draft, name, append(t.Shards, more[name].Shards...))
		}
		whole.Inputs.Content.add(p.Inputs.Content)
		whole.RejectFiles = append(whole.RejectFiles, p.RejectFiles...)
		whole.Rejects += p.Rejects
		whole.Counts = addCounts(whole.Counts, p.Counts)
	}
	return whole
}
