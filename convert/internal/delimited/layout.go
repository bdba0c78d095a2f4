package delimited

import (
	"bytes"
	"cmp"
	"slices"
)

// layout is the head of a file split into rows under one candidate syntax, with
// the counts by which candidates are compared.
type layout struct {
	syntax
	head     *head
	rows     []headRow // from the header on, without blank ones
	skipped  int       // rows above the header that are not blank
	usual    int       // the most common number of fields above 1
	matches  int       // rows with as many fields as rows[0], itself included
	odd      int       // rows with a stray quote, or a quote inside an unquoted field
	rowNames bool      // an empty name has been put before those of the header
	clues    clues     // why escapes that the dialect does not give were tried
}

type headRow struct {
	record
	at         int
	line       int64
	filled     int // cells that are not blank
	used       int // cells up to the last that is not blank
	afterBlank bool
}

func newLayout(h *head, s syntax, d *Dialect) *layout {
	l := &layout{syntax: s, head: h}
	l.split()
	counts := map[int]int{}
	for _, r := range l.rows {
		if counts[r.fields]++; r.fields > 1 && counts[r.fields] > counts[l.usual] {
			l.usual = r.fields
		}
	}
	if d.SkipRows == 0 {
		l.skipped = l.findHeader(d.NoHeader || d.RowNames)
		l.rows = l.rows[l.skipped:]
	}
	l.addRowNames(d)
	for _, r := range l.rows {
		// A separator may trail the header, the rows or both.
		first := l.rows[0]
		if r.fields == first.fields || r.used <= first.fields && r.fields >= first.used && r.fields > 1 {
			l.matches++
		}
		if r.inner || r.stray >= 0 {
			l.odd++
		}
	}
	return l
}

func (l *layout) split() {
	text := l.head.text
	if l.head.cut {
		// Leave out a row that is cut within quotes, unless a stray quote would hide all.
		text = text[:cmp.Or(l.cut(text), len(text))]
	}
	var (
		r          record
		line       = l.head.line
		afterBlank bool
	)
	for at := 0; at < len(text) && len(l.rows) < headRows; at, line = r.next, line+1+int64(r.breaks) {
		if l.syntax.split(&r, text, at); r.blank(text) {
			afterBlank = true
			continue
		}
		row := headRow{record: r, at: at, line: line, afterBlank: afterBlank}
		row.cells, afterBlank = slices.Clone(r.cells), false
		for i := range row.cells {
			if len(l.cell(row, i)) > 0 {
				row.filled, row.used = row.filled+1, i+1
			}
		}
		l.rows = append(l.rows, row)
	}
}

// cell returns a trimmed cell, which is empty if the row is too short.
func (l *layout) cell(r headRow, i int) []byte {
	if i >= len(r.cells) {
		return nil
	}
	return trim(l.head.text[r.cells[i].from:r.cells[i].to])
}

func (l *layout) width() int {
	if len(l.rows) == 0 {
		return 0
	}
	return l.rows[0].fields
}

// even reports whether all rows match the first.
func (l *layout) even() bool { return l.matches == len(l.rows) }

// mostlyQuoted reports whether most rows have a quoted field.
func (l *layout) mostlyQuoted() bool {
	return 2*l.count(func(r headRow) bool { return r.quoted }) > len(l.rows)
}

// count returns the number of rows for which is returns true.
func (l *layout) count(is func(headRow) bool) (n int) {
	for _, r := range l.rows {
		if is(r) {
			n++
		}
	}
	return n
}

// beats reports whether l explains the head better than other.
func (l *layout) beats(other *layout) bool {
	return cmp.Or(
		cmp.Compare(l.matches*len(other.rows), other.matches*len(l.rows)),
		cmp.Compare(other.skipped, l.skipped),
		cmp.Compare(other.odd, l.odd),
	) > 0
}

// regular reports whether most rows agree on a number of fields that the first does not have.
func (l *layout) regular() bool {
	n := l.count(func(r headRow) bool { return r.fields == l.usual })
	return !l.even() && l.width() != l.usual && 3*n >= 2*(len(l.rows)-1)
}

// findHeader returns how many rows stand above the table. It is 0 unless they
// are clearly comments, a title or export details.
func (l *layout) findHeader(onlyComments bool) int {
	most := 0
	for _, r := range l.rows {
		if r.fields == l.usual {
			most = max(most, r.filled)
		}
	}
	full := func(r headRow) bool {
		if r.used == 2 && (most > 2 || bytes.HasSuffix(l.cell(r, 0), []byte(":"))) {
			return false // A label and its value.
		}
		return r.filled > max(1, most/2) &&
			(r.fields == l.usual || r.fields == r.used && r.used == l.usual-1 && l.rowsTrail())
	}
	comments := slices.IndexFunc(l.rows, func(r headRow) bool {
		first := l.cell(r, 0)
		return full(r) || !bytes.HasPrefix(first, []byte("#")) && !bytes.HasPrefix(first, []byte("```"))
	})
	at := slices.IndexFunc(l.rows, full)
	if at < 0 {
		return 0
	}
	if onlyComments || at == comments || l.countTyped(l.rows[at]) > 0 {
		return comments
	}
	typedBelow := at > comments && l.typedBelow(at)
	for _, r := range l.rows[comments:at] {
		paddedTitle := r.used == 1 && r.fields > 2
		unnamedIndex := r.fields == l.usual && len(l.cell(r, 0)) == 0
		if unnamedIndex || !l.rows[at].afterBlank && !paddedTitle && (r.filled > 2 || !typedBelow) {
			return comments
		}
	}
	return at
}

// rowsTrail reports whether every row of the usual width ends in a separator.
func (l *layout) rowsTrail() bool {
	return !slices.ContainsFunc(l.rows, func(r headRow) bool { return r.fields == l.usual && r.used == r.fields })
}

func (l *layout) typed(r headRow, i int) bool { return classify(l.cell(r, i))&(text|empty) == 0 }

// countTyped counts the cells that are numbers, dates or the like.
func (l *layout) countTyped(r headRow) (n int) {
	for i := range r.cells {
		if l.typed(r, i) {
			n++
		}
	}
	return n
}

// typedBelow reports whether some column is mostly typed below the given row.
func (l *layout) typedBelow(row int) bool {
	below := l.rows[row+1:]
	for i := range l.rows[row].cells {
		n := 0
		for _, r := range below {
			if l.typed(r, i) {
				n++
			}
		}
		if 2*n > len(below) {
			return true
		}
	}
	return false
}

// padded reports whether a space follows every separator of the first row and
// nearly every one of the others.
func (l *layout) padded() bool {
	spaced, bare := 0, 0
	for n, r := range l.rows {
		for _, c := range r.cells[min(1, r.used):r.used] {
			start, quoted := c.from, c.quoted(l.head.text)
			if quoted {
				start -= 2
			}
			switch {
			case start < c.to && l.head.text[start] == ' ':
				spaced++
			case quoted, c.from == c.to: // Some writers pad neither.
			case n == 0:
				return false
			default:
				bare++
			}
		}
	}
	return l.sep != ' ' && spaced > 9*bare
}
