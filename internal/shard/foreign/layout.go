package foreign

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
)

// Layout is the columns of some files, taken as one table.
type Layout struct {
	Schema      format.Schema
	Unsupported []format.UnsupportedColumn
	Units       map[string]string          // of the durations, which are integers in Schema, by path
	AsText      []string                   // the timestamps that are strings in Schema, to keep their nanoseconds
	Features    map[string]json.RawMessage // as [format.Manifest.Features]

	nodes         []*node // of Schema
	fileNotices   []string
	columnNotices map[string]string
}

// Fits reports whether type t holds all the values of one of the columns.
func (l *Layout) Fits(column int, t format.Type) bool { return l.nodes[column].becomes(t, true) }

// Notices returns what a user who reads the given columns should know.
func (l *Layout) Notices(chosen format.Schema) []string {
	notices := slices.Clone(l.fileNotices)
	for _, f := range chosen {
		if notice := l.columnNotices[f.Name]; notice != "" {
			notices = append(notices, fmt.Sprintf("column %q %s", f.Name, notice))
		}
	}
	return notices
}

// UnitOption returns the manifest's option for the unit of a column of durations.
// Such a column holds plain integers, so nothing else keeps units from being mixed.
func UnitOption(column string) string { return "unit:" + column }

// Choose returns the named columns or fields inside them, or all columns if none is
// named. If a named column cannot be read, the error says why.
func (l *Layout) Choose(names []string) (paths []format.Path, err error) {
	if len(names) == 0 {
		for i, f := range l.Schema {
			paths = append(paths, format.Path{Field: f, Column: i})
		}
	}
	chosen := map[string]bool{}
	for _, name := range names {
		p, err := l.find(name)
		if err != nil {
			return nil, err
		}
		if chosen[p.Name] {
			return nil, fmt.Errorf("column %q is chosen twice", name)
		}
		paths, chosen[p.Name] = append(paths, p), true
	}
	return paths, nil
}

// find is [format.Schema.Lookup], but also knows the columns that cannot be read.
func (l *Layout) find(name string) (format.Path, error) {
	p, err := l.Schema.Lookup(name)
	if err == nil && p.Name == name {
		return p, nil
	}
	top, _, _ := strings.Cut(name, ".")
	for _, c := range l.Unsupported {
		if c.Name == name || err != nil && (strings.EqualFold(c.Name, name) || strings.EqualFold(c.Name, top)) {
			return p, (&Layout{Schema: l.Schema, Unsupported: []format.UnsupportedColumn{c}}).Refusal()
		}
	}
	return p, err
}

// Refusal returns an error that names the columns that cannot be read, or nil if
// there are none.
func (l *Layout) Refusal() error {
	if len(l.Unsupported) == 0 {
		return nil
	}
	var reasons []string
	for _, c := range l.Unsupported {
		reasons = append(reasons, fmt.Sprintf("column %q %s", c.Name, c.Reason))
	}
	names, why := l.Schema.Names(), strings.Join(reasons, ", ")
	if len(names) == 0 {
		return option.Errorf("%w: %s; there is no other column to choose with {Columns}, "+
			"so change their types with the tool that wrote them", format.ErrUnsupported, why)
	}
	const most = 20
	list := humanize.ShellWord(strings.Join(names[:min(len(names), most)], ","))
	return option.Errorf("%w: %s; choose among the others, as in {Columns %s}", format.ErrUnsupported, why, list)
}
