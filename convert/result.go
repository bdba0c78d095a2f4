package convert

import (
	"context"
	"fmt"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/stage"
)

// result is a finished conversion that is not published yet. A part stores its
// result for [Commit].
type result struct {
	Mode     stage.Mode  `json:"mode"`
	Old      string      `json:"old_manifest,omitempty"` // its digest
	Inputs   inputDigest `json:"inputs"`
	Settings string      `json:"settings"`
	Part     Part        `json:"part"`
	Span     Span        `json:"span"`

	Draft       *format.Manifest `json:"draft"`              // with the staged shards
	SortKey     string           `json:"sort_key,omitempty"` // see Job
	Limited     bool             `json:"-"`                  // see format.Run; a part has no limit
	RejectFiles []rejectFile     `json:"reject_files,omitempty"`
	Rejects     int64            `json:"rejects,omitempty"`
	Counts      map[string]int64 `json:"counts,omitempty"`
}

// partName returns the name of the result of the part that is staged in dir.
func partName(dir string) string { return dir + "/part.json" }

func (r *result) summary() *Summary {
	s := &Summary{Rows: r.Draft.Rows(), Shards: len(r.Draft.Shards), Rejects: r.Rejects, Counts: r.Counts}
	for _, t := range stage.Tables(r.Draft) {
		s.Bytes += t.Bytes()
	}
	return s
}

func (r *result) publish(ctx context.Context, folder *stage.Folder, notice func(string)) (_ *Summary, err error) {
	if r.Draft.SortKey == "" {
		if r.Draft.SortKey, err = folder.KeyIfSorted(ctx, r.Draft, r.SortKey, r.Draft.Shards); err != nil {
			return nil, err
		}
	}
	r.Draft.Runs = []format.Run{{Digest: runDigest(r.Inputs, r.Settings), Rows: r.Draft.Rows(), Limited: r.Limited}}
	m, err := folder.Publish(ctx, r.Draft, rejectNames(r.RejectFiles), r.Mode)
	if err != nil {
		return nil, err
	}
	switch old := folder.Old; {
	case old == nil:
	case r.Mode == stage.Append && old.SortKey != "" && m.SortKey == "":
		notice(fmt.Sprintf("the new rows break the order by %q, so the dataset is no longer marked as sorted",
			old.SortKey))
	case r.Mode == stage.Append && r.Draft.SortKey != "" && m.SortKey != r.Draft.SortKey:
		notice(fmt.Sprintf("the new rows are sorted by %q, but the dataset as a whole is not", r.Draft.SortKey))
	case stage.IsAdopted(old):
		notice("the files that another tool wrote are still in the folder; move them away, " +
			"or pandas and Spark will read them too")
	}
	s := r.summary()
	// Or a reject may be just one fixation.
	if s.Manifest = m; s.Rejects > s.Rows && !imageset.Stores(m, imageset.Scanpaths) {
		notice(fmt.Sprintf("WARNING: most of the input was left out: %s against %s; look at %s before you "+
			"use the dataset",
			humanize.Count(s.Rejects, "bad record"), humanize.Count(s.Rows, "row"), stage.RejectsName))
	}
	if s.Shards == 0 && folder.Base(r.Mode) == nil { // Publishing added the shard of no rows.
		s.Shards, s.Bytes = len(m.Shards), s.Bytes+m.Bytes()
	}
	return s, nil
}
