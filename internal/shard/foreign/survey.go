package foreign

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/parallel"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/storage"
)

// Entry is a file of a table.
type Entry struct {
	Store storage.Store
	format.Shard
	Label string // what messages call the file

	// [Survey] sets these, and Rows.
	Format format.FileFormat
	Cuts   []int64 // as [Reader.Groups] returns them
}

// NewEntry returns the entry of a file that has no checksums.
func NewEntry(store storage.Store, file storage.Entry) *Entry {
	return &Entry{Store: store, Shard: format.Shard{Name: file.Name, Bytes: file.Size, Adopted: true}, Label: file.Name}
}

// Guard is [shard.Guard], and names the file in any error.
func (e *Entry) Guard(use func() error) error {
	if err := shard.Guard(use); err != nil {
		return fmt.Errorf("%s: %w", e.Label, err)
	}
	return nil
}

// SurveyOptions configures [Survey].
type SurveyOptions struct {
	Workers int
	// Thorough looks at every timestamp that may have nanoseconds, and not only
	// at the first of each file.
	Thorough bool
	// Skip, if set, says whether to go on without a file that cannot be read.
	Skip func(*Entry, error) bool
}

// surveyed is what the table's schema needs from one file.
type surveyed struct {
	*Entry
	columns []column
	notice  string
	err     error
}

// Survey reads the metadata of the files, completes their entries and returns
// the columns that hold all their values.
func Survey(ctx context.Context, files []*Entry, opts SurveyOptions) (*Layout, error) {
	survey := func(ctx context.Context, i int) (surveyed, error) {
		s := surveyed{Entry: files[i]}
		s.err = s.Guard(func() error { return s.read(ctx, opts.Thorough) })
		return s, nil
	}
	m := &merger{byName: map[string]*merged{}}
	keyTypes := partitionTypes(files)
	for s, err := range parallel.Map(ctx, parallel.Range(len(files)), parallel.Options{Workers: opts.Workers}, survey) {
		if err != nil {
			return nil, err
		}
		if s.err != nil {
			if opts.Skip == nil || !opts.Skip(s.Entry, s.err) {
				return nil, s.err
			}
			continue
		}
		if s.notice != "" && !slices.Contains(m.notices, s.notice) {
			m.notices = append(m.notices, s.notice)
		}
		for _, c := range s.columns {
			m.add(s.Label, c)
		}
		for _, key := range partitionOf(s.Name) {
			if !slices.ContainsFunc(s.columns, func(c column) bool { return c.name == key.name && !c.isVoid() }) {
				m.add(s.Label, leafColumn(key.name, plain(0, keyTypes[key.name])))
			}
		}
	}
	return m.layout(), nil
}

func (s *surveyed) read(ctx context.Context, thorough bool) error {
	src, err := checksum.OpenShard(ctx, s.Store, &s.Shard, false)
	if err != nil {
		return err
	}
	defer src.Close()
	f, err := Open(ctx, src, NewCache(cache.NewBudget(0)))
	if err != nil {
		return err
	}
	cuts := f.cuts
	if !thorough && f.Rows() > 0 {
		const sample = 4096
		cuts = []int64{0, min(cuts[1], sample)}
	}
	for i, c := range f.columns {
		for leaf := range c.leaves() {
			if c.refusal != "" || !leaf.isTimestamp() || leaf.scale <= 6 {
				continue
			}
			if leaf.asText, err = f.hasNanoseconds(ctx, i, leaf, cuts); err != nil {
				return fmt.Errorf("column %q: %w", c.name, err)
			}
		}
	}
	s.Format, s.Rows, s.Cuts, s.columns = f.format, f.Rows(), f.cuts, f.columns
	s.notice = f.notice
	return nil
}

// hasNanoseconds reports whether a leaf of timestamps has digits past
// microseconds, in the rows up to the last cut.
func (f *File) hasNanoseconds(ctx context.Context, column int, leaf *node, cuts []int64) (bool, error) {
	var (
		s      scratch
		values format.Column
	)
	for i, end := range cuts[1:] {
		values.Reset(format.Field{Type: leaf.branch(leaf.natural)})
		s.spans = append(s.spans[:0], span{cuts[i], end})
		// Another value that cannot be held is left for a read of its own row to report.
		if err := f.appendConverted(ctx, &values, leaf.natural, column, &s); errors.Is(err, errNanoseconds) {
			return true, nil
		} else if err != nil && !errors.Is(err, format.ErrUnsupported) {
			return false, err
		}
	}
	return false, nil
}
