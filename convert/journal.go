package convert

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/sheaf/sheaf/convert/internal/extsort"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/stage"
)

// identity is what must not change if a run is to continue another's work.
type identity struct {
	Inputs   string `json:"inputs"`
	Settings string `json:"settings"`
	Base     string `json:"base,omitempty"` // the digest of the manifest appended to
	Release  string `json:"release"`
}

// difference says what has changed since old, or returns "".
func (id identity) difference(old identity) string {
	switch {
	case id.Inputs != old.Inputs:
		return "the inputs have changed"
	case id.Settings != old.Settings:
		return "the options have changed"
	case id.Base != old.Base:
		return "the dataset has changed"
	case id.Release != old.Release:
		return "the release of Sheaf has changed"
	}
	return ""
}

// state is the progress of a run.
type state struct {
	// Restart is the reason of the RestartError, if there was one.
	Restart string `json:"restart,omitempty"`

	Tasks int64 `json:"tasks"` // finished tasks
	Bytes int64 `json:"bytes"` // of input in those tasks
	Rows  int64 `json:"rows"`  // in those tasks
	// Begun says that a checkpoint fell inside the next task. Its side rows, rejects,
	// notices and counts are already recorded, and so are its first Taken rows.
	Begun bool `json:"begun,omitempty"`
	Taken int  `json:"taken,omitempty"`
	// Span is set when the last task is finished.
	Span *Span `json:"span,omitempty"`
	// Finished says that all shards are written.
	Finished bool `json:"finished,omitempty"`

	Rejects int64            `json:"rejects,omitempty"`
	Notices []notice         `json:"notices,omitempty"`
	Counts  map[string]int64 `json:"counts,omitempty"`
}

func (s state) clone() state {
	s.Notices, s.Counts = slices.Clone(s.Notices), maps.Clone(s.Counts)
	return s
}

// work lists staged files, and the ids of the side rows in them.
type work struct {
	Shards      map[string][]format.Shard `json:"shards,omitempty"`   // by table
	SideIDs     map[string][][]byte       `json:"side_ids,omitempty"` // by table
	Runs        []extsort.Run             `json:"runs,omitempty"`
	RejectFiles []rejectFile              `json:"reject_files,omitempty"`
}

func (w *work) add(more work) {
	w.Shards, w.SideIDs = addByTable(w.Shards, more.Shards), addByTable(w.SideIDs, more.SideIDs)
	w.Runs, w.RejectFiles = append(w.Runs, more.Runs...), append(w.RejectFiles, more.RejectFiles...)
}

func addByTable[T any](lists, more map[string][]T) map[string][]T {
	if lists == nil {
		lists = map[string][]T{}
	}
	for table, list := range more {
		lists[table] = append(lists[table], list...)
	}
	return lists
}

// entry is one file of the journal. It lists only the work that is new since the
// entry before, so the journal grows in step with the dataset.
type entry struct {
	Identity identity `json:"identity"`
	State    state    `json:"state"`
	Work     work     `json:"work"`
}

// journal records a run's checkpoints. An entry is written only after all the
// files that it lists are durable.
type journal struct {
	folder  *stage.Folder
	id      identity
	entries int
	state   state // of the last entry
	work    work  // of all entries
}

func (j *journal) entryName(n int) string {
	return fmt.Sprintf("%s/journal/%08d.json", j.folder.Dir, n)
}

// append adds an entry.
func (j *journal) append(ctx context.Context, s state, w work) error {
	e := entry{Identity: j.id, State: s, Work: w}
	if err := stage.WriteRecord(ctx, j.folder.Store, j.entryName(j.entries), e); err != nil {
		return err
	}
	j.accept(e)
	return nil
}

func (j *journal) accept(e entry) {
	j.entries++
	j.state = e.State
	j.work.add(e.Work)
}

// load takes in the entries that an earlier run left, up to the first that does
// not belong to this run or whose files are not whole. It says why it stopped there.
func (j *journal) load(ctx context.Context) (stopped string, err error) {
	for {
		var e entry
		err := stage.ReadRecord(ctx, j.folder.Store, j.entryName(j.entries), &e)
		if errors.Is(err, fs.ErrNotExist) {
			return "", nil
		}
		if err == nil {
			if difference := j.id.difference(e.Identity); difference != "" {
				return difference + " since the conversion that was begun here", nil
			}
			err = j.check(ctx, e)
		}
		if errors.Is(err, format.ErrCorrupt) || errors.Is(err, fs.ErrNotExist) {
			return fmt.Sprintf("staged work is lost or damaged (%v)", err), nil
		} else if err != nil {
			return "", err
		}
		j.accept(e)
	}
}

func (j *journal) check(ctx context.Context, e entry) error {
	if s := e.State; min(s.Tasks, s.Bytes, s.Rows, int64(s.Taken)) < 0 || s.Finished && s.Span == nil {
		return fmt.Errorf("%s: %w: no run has that state", j.entryName(j.entries), format.ErrCorrupt)
	}
	for _, shards := range e.Work.Shards {
		for _, s := range shards {
			if err := j.folder.Verify(ctx, s); err != nil {
				return err
			}
		}
	}
	for _, file := range e.Work.RejectFiles {
		if err := file.check(ctx, j.folder); err != nil {
			return err
		}
	}
	for _, run := range e.Work.Runs { // Their blocks are checked as they are merged.
		if !j.folder.Held(run.Name, run.Bytes) {
			return fmt.Errorf("%s: %w", run.Name, fs.ErrNotExist)
		}
	}
	return nil
}

// files returns the names of the journal's entries and of all that they list.
func (j *journal) files() map[string]bool {
	names := map[string]bool{}
	for n := range j.entries {
		names[j.entryName(n)] = true
	}
	for _, shards := range j.work.Shards {
		for _, s := range shards {
			names[s.Name], names[stage.SumsName(s.Name)] = true, true
		}
	}
	for _, run := range j.work.Runs {
		names[run.Name] = true
	}
	for _, file := range j.work.RejectFiles {
		names[file.Name] = true
	}
	return names
}
