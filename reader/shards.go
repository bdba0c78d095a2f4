package reader

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/arrowfile"
	"github.com/sheaf/sheaf/internal/shard/catalog"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/internal/shard/parquetfile"
	"github.com/sheaf/sheaf/storage"
)

// table is the main table or a side table, with a slot for each of its shards.
type table struct {
	*format.Manifest
	starts []int64 // the first row of each shard, then the number of rows
	slots  []shard.Slot
	id     func() string
	pair   *pair // If it is set, the shards are those of pair.left, and hold only its columns.
}

func newTable(m *format.Manifest) *table {
	t := &table{Manifest: m, starts: make([]int64, len(m.Shards)+1), slots: make([]shard.Slot, len(m.Shards))}
	for i := range m.Shards {
		t.starts[i+1] = t.starts[i] + m.Shards[i].Rows
	}
	t.id = sync.OnceValue(t.fingerprint)
	return t
}

func (t *table) fingerprint() string {
	h := sha256.New()
	for _, s := range t.Shards {
		fmt.Fprintln(h, s.Rows, s.Bytes, cmp.Or(s.Checksum, s.Name))
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:16])
}

func (t *table) layout() *foreign.Layout {
	return &foreign.Layout{Schema: t.Schema, Unsupported: t.Unsupported}
}

// withShard calls read with shard i of a table. Its error names the shard.
func (s *sharedState) withShard(ctx context.Context, t *table, i int, read func(shard.Reader) error) error {
	for t.pair != nil {
		t = t.pair.left
	}
	entry := &t.Shards[i]
	open := func(h *shard.Handle) error {
		file, err := s.openFile(ctx, entry, false)
		if err != nil {
			return err
		}
		h.File = file
		if h.Reader, err = s.openReader(ctx, file, t, entry); err != nil {
			return err
		}
		const fixedBytes, chunkBytes = 2 << 10, 96
		h.Bytes = fixedBytes + chunkBytes*int64(len(h.Reader.Groups())*t.Schema.Leaves()) + file.Footprint()
		return nil
	}
	err := s.shards.Use(&t.slots[i], open, read)
	// On NFS a mapping does not outlive its file.
	if err != nil && errors.Is(err, shard.ErrFault) && s.isReplaced(ctx) {
		err = errReplaced
	}
	return s.explain(entry, err)
}

// explain adds to an error the name of its shard and, for damage, how to mend it.
func (s *sharedState) explain(entry *format.Shard, err error) error {
	advice := ""
	switch {
	case err == nil:
		return nil
	case !errors.Is(err, format.ErrCorrupt):
	case !entry.Adopted:
		advice = option.Spell("; restore it from a copy, or convert the source again with {Overwrite}")
	case entry.Checksum != "":
		advice = "; restore it from a copy, or if it was rewritten on purpose run sheaf index again"
	default:
		advice = "; restore it from a copy"
	}
	return fmt.Errorf("%s: shard %s: %w%s", s.location, entry.Name, err, advice)
}

// openFile opens the bytes of a shard. A missing or different file counts as damage,
// unless the whole dataset has been replaced.
func (s *sharedState) openFile(ctx context.Context, entry *format.Shard, fresh bool) (*checksum.Shard, error) {
	file, err := checksum.OpenShard(ctx, s.found.Store, entry, fresh)
	if errors.Is(err, format.ErrCorrupt) && s.isReplaced(ctx) {
		return nil, errReplaced
	}
	return file, err
}

var errReplaced = fmt.Errorf("%w: the dataset was replaced after it was opened; open it again", storage.ErrChanged)

// isReplaced reports whether the folder has a manifest that does not continue
// the one that was opened.
func (s *sharedState) isReplaced(ctx context.Context) bool {
	now, err := catalog.ReadManifest(ctx, s.found.Store)
	if err != nil {
		return false
	}
	if s.found.Manifest == nil { // The dataset is a subset of the manifest's files, or has none.
		return false
	}
	// An append only adds shards, though it drops the shard of an empty dataset.
	old := s.main.Shards
	return len(now.Shards) < len(old) || !slices.EqualFunc(old, now.Shards[:len(old)], func(a, b format.Shard) bool {
		return a.Name == b.Name && a.Checksum == b.Checksum
	})
}

func (s *sharedState) openReader(
	ctx context.Context, f *checksum.Shard, t *table, entry *format.Shard,
) (r shard.Reader, err error) {
	switch {
	case entry.Adopted:
		return foreign.OpenReader(ctx, f.File, entry, t.Schema, s.pages)
	case t.Format == format.Arrow:
		r, err = arrowfile.Open(ctx, f.File, t.Schema, s.budget)
	default:
		r, err = parquetfile.Open(ctx, f.File, t.Schema, s.budget)
	}
	if err != nil {
		return nil, err
	}
	if groups := r.Groups(); groups[len(groups)-1] != entry.Rows {
		return nil, shard.Corruptf("it has %d rows but the manifest says %d", groups[len(groups)-1], entry.Rows)
	}
	return r, nil
}
