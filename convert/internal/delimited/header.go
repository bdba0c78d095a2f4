package delimited

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/convert/internal/textfile"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
)

// adopt sets the file's columns and the offset of its first row from the chosen layout.
func (f *file) adopt(l *layout, d *Dialect, notice func(string)) error {
	first, body := l.rows[0], l.rows[1:]
	here := place{f.Name, first.line}
	if bytes.IndexByte(l.head.text[first.at:first.end], 0) >= 0 && !d.NoHeader {
		return option.Errorf("%s: this is not text, for it holds zero bytes; "+
			"save it as CSV in UTF-8, or pass {Encoding}", f.Name)
	}
	if l.skipped > 0 {
		notice(option.Sprintf("%s: skipped %s above the table ({SkipRows} sets how many)",
			f.Name, humanize.Count(int(first.line-1), "line")))
	}
	if f.padded = d.Trim; !d.Trim && !d.KeepSpaces && l.padded() {
		f.padded = true
		notice(option.Sprintf("%s: a space follows each separator, so cells are trimmed "+
			"({KeepSpaces} keeps them whole)", f.Name))
	}
	columns := f.countColumns(l, d)
	if f.trailing {
		notice(option.Sprintf("%s: rows end in a separator, which adds no column ({KeepTrailing} makes it one)",
			f.Name))
	}
	if f.rowNames = l.rowNames; f.rowNames && !d.RowNames {
		notice(option.Sprintf("%s: the header is one name short, so the first column is read as row names "+
			"({RowNames} says so; {SkipRows %d} makes the line a title)", here, first.line))
	}
	names := make([]string, columns)
	if d.NoHeader {
		f.start, f.startLine = l.head.offset+int64(first.at), first.line
		f.header, _ = nameColumns(names)
		return nil
	}

	if reason := f.charset.check(l.head.text[first.at:first.end]); reason != "" {
		return fmt.Errorf("%s: %s", here, reason)
	}
	if first.stray >= 0 && f.strictQuotes {
		return option.Errorf("%s: "+strayQuote, here)
	}
	f.isHeaderKey = map[string]bool{}
	for i := range names {
		cell := l.cell(first, i)
		if !d.KeepRepeatedHeaders && (i > 0 || !f.rowNames) {
			key := string(appendHeaderKey(nil, cell))
			f.headerKeys, f.isHeaderKey[key] = append(f.headerKeys, key), true
		}
		if i < len(first.cells) && l.escapes.changes(cell, first.cells[i].quoted(l.head.text)) {
			cell = l.escapes.appendUnescaped(nil, cell)
		}
		if f.charset.is1252() {
			cell = append1252(nil, cell)
		}
		names[i] = strings.TrimSpace(strings.TrimPrefix(string(cell), textfile.ByteOrderMark))
		if len(names[i]) > format.MaxNameBytes {
			return option.Errorf("%s: the name of column %d has %d bytes and the limit is %d; "+
				"check {Delimiter}, or pass {NoHeader}", here, i+1, len(names[i]), format.MaxNameBytes)
		}
	}
	if f.rowNames && !slices.Contains(names, "column_1") {
		names[0] = "column_1"
	}
	var renamed []string
	if f.header, renamed = nameColumns(names); len(renamed) > 0 {
		notice(fmt.Sprintf("%s: names must be present and distinct, so %s", here, strings.Join(renamed, ", ")))
	}
	if typed := l.countTyped(first); typed > 0 && (len(body) == 0 || typed >= l.countTyped(body[0])) {
		notice(option.Sprintf("%s: taken as the header, though it looks like data ({NoHeader} makes it a row)", here))
	}
	f.start, f.startLine = l.head.offset+int64(first.next), first.line+1+int64(first.breaks)
	return nil
}

// countColumns returns the number of columns, without the empty fields that come
// from separators at the end of every row. It sets f.width and f.trailing.
func (f *file) countColumns(l *layout, d *Dialect) int {
	first := l.rows[0]
	columns := first.fields
	if d.NoHeader && l.regular() {
		columns = l.usual
	}
	f.width = columns
	if l.usual > columns && l.regularlyTrails() {
		f.width = min(l.usual, format.MaxColumns)
	}
	if d.KeepTrailing {
		return f.width
	}
	used := 1
	for _, r := range l.rows {
		if r.used <= columns {
			used = max(used, r.used)
		}
	}
	f.trailing = used < f.width
	return used
}

// regularlyTrails reports whether the rows below the first have only empty
// fields beyond its last, and all have some.
func (l *layout) regularlyTrails() bool {
	return !slices.ContainsFunc(l.rows[1:], func(r headRow) bool { return r.fields == l.width() }) &&
		l.rowsTrail() &&
		slices.ContainsFunc(l.rows[1:], func(r headRow) bool { return r.fields == l.usual && r.used <= l.width() })
}

// nameColumns makes the names distinct in any letter case, as Spark needs, and
// describes the first few that it changed.
func nameColumns(names []string) (header format.Schema, renamed []string) {
	const mostTold = 5
	owner := make(map[string]int, len(names)) // A name as written wins over one that is made up.
	for i, name := range slices.Backward(names) {
		owner[strings.ToLower(name)] = i
	}
	suffix := map[string]int{}
	for i, name := range names {
		if name == "" || owner[strings.ToLower(name)] != i {
			if name == "" {
				name = fmt.Sprintf("column_%d", i+1)
			}
			for stem, key := name, strings.ToLower(name); ; {
				if _, taken := owner[strings.ToLower(name)]; !taken {
					break
				}
				suffix[key]++
				name = fmt.Sprintf("%s_%d", stem, suffix[key]+1)
			}
			owner[strings.ToLower(name)] = i
			if len(renamed) < mostTold {
				renamed = append(renamed, fmt.Sprintf("column %d is %q", i+1, name))
			} else if len(renamed) == mostTold {
				renamed = append(renamed, "and so on")
			}
		}
		header = append(header, format.Field{Name: name, Type: format.String})
	}
	return header, renamed
}
