package foreign

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/sheaf/sheaf/format"
)

// Layout is the columns of some files, taken as one table.
type Layout struct {
	Schema      format.Schema
	Unsupported []format.UnsupportedColumn
	Units       map[string]string // of the durations, which are integers in Schema, by column
	AsText      []string          // the timestamps that are strings in Schema, to keep their nanoseconds
}

// UnitOption returns the manifest's option for the unit of a column of durations.
// Such a column holds plain integers, so nothing else keeps units from being mixed.
func UnitOption(column string) string { return "unit:" + column }

// Find returns the position of a column in the schema, as [format.Schema.Find]
// does. If the column is one that cannot be read, the error says why.
func (l *Layout) Find(name string) (int, error) {
	i, err := l.Schema.Find(name)
	if err == nil && l.Schema[i].Name == name {
		return i, nil
	}
	for _, c := range l.Unsupported {
		if c.Name == name || err != nil && strings.EqualFold(c.Name, name) {
			return -1, (&Layout{Schema: l.Schema, Unsupported: []format.UnsupportedColumn{c}}).Refusal()
		}
	}
	return i, err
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
	advice := "there is no other column to choose with --columns, so flatten them with the tool that wrote them"
	if names := l.Schema.Names(); len(names) > 0 {
		const most = 20
		list := strings.Join(names[:min(len(names), most)], ",")
		if strings.ContainsFunc(list, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(",._-", r)
		}) {
			list = "'" + strings.ReplaceAll(list, "'", `'\''`) + "'"
		}
		advice = "choose among the others, as in --columns " + list
	}
	return unsupported("%s; %s", strings.Join(reasons, ", "), advice)
}
