package samplelist

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"

	"github.com/sheaf/sheaf/convert/internal/delimited"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
)

var digits = regexp.MustCompile(`\d+`)

// lacksHeader reports whether the first line of the first list is a sample, and
// tells the user if so. It is one if it names a file, or if it looks so much like
// the next line that its file must be missing.
func (l *List) lacksHeader(ctx context.Context, list string) bool {
	cells, req := l.firstPaths(ctx, list), l.req
	first, next := cells[0], cells[1]
	if first == "" {
		return false
	}
	found, extension := l.finder.find(list, first), path.Ext(first)
	// A header such as "text" may be the name of a file by chance.
	if extension == "" && path.Ext(next) != "" && !digits.MatchString(first) {
		if !isMissing(found.File) && found.extension == "" {
			req.Notice(option.Sprintf("%s: the first line is taken as the header, though %q is a file "+
				"({NoHeader} makes it a row)", list, first))
		}
		return false
	}
	alike := extension != "" && extension == path.Ext(next) ||
		digits.MatchString(first) && digits.ReplaceAllString(first, "0") == digits.ReplaceAllString(next, "0")
	if !alike && !fileset.HasExtension(l.opts.Extensions...)(first) && isMissing(found.File) {
		return false
	}
	req.Notice(fmt.Sprintf("%s: the first line names a file, so it is a row and the list has no header", list))
	return true
}

// firstPaths returns the cells in the column of paths on the first two lines of
// the first list. Errors are left for the proper reading of the list to report.
func (l *List) firstPaths(ctx context.Context, list string) (cells [2]string) {
	dialect, req := l.opts.Dialect, l.req
	dialect.NoHeader, req.Notice = true, func(string) {}
	t, _, err := fileset.OpenTable(req, []string{list}, dialect, saveList)
	if err != nil {
		return cells
	}
	// A name other than column_1, column_2 and so on can only be in a header.
	column, err := t.Header().Find(cmp.Or(l.opts.PathColumn, t.Header()[0].Name))
	if err != nil {
		return cells
	}
	rows, err := t.Reader(ctx, delimited.Options{Default: format.String, Limit: int64(len(cells))})
	if err != nil {
		return cells
	}
	line := 0
	for row, err := range fileset.Rows(rows) {
		if err != nil || line == len(cells) {
			break
		}
		if row.Reason == "" {
			cells[line] = row.Batch.Columns[column].Text(row.Index)
		}
		line++
	}
	return cells
}
