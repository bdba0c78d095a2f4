package delimited

import "slices"

const rowNamesAdvice = "if each row starts with a row name that the header lacks, as R writes them, pass {RowNames}"

// addRowNames gives the header an empty first name if it is one short of the rows,
// and the dialect or the look of the file says that rows start with their names.
func (l *layout) addRowNames(d *Dialect) {
	if d.NoHeader || len(l.rows) == 0 {
		return
	}
	header := &l.rows[0]
	alone := len(l.rows) == 1
	short := !alone && l.rows[1].fields == header.fields+1
	if d.RowNames && (alone || short || l.usual == header.fields+1) || short && l.showsRowNames() {
		l.rowNames = true
		header.cells = slices.Insert(header.cells, 0, span{})
		header.fields++
		header.used++
	}
}

// showsRowNames recognises R's write.table, which quotes the names of all columns and
// rows, and a printed data frame, whose header is indented. Row names are distinct.
func (l *layout) showsRowNames() bool {
	text := l.head.text
	printed := l.runs && isSpace(text[l.rows[0].at]) && l.hasWideGap(l.rows[0])
	trailing := l.count(func(r headRow) bool { return r.used > l.width() }) == 0
	if !printed && !l.quotedHeader() || trailing {
		return false
	}
	seen := map[string]bool{}
	for _, r := range l.rows[1:] {
		name := string(l.cell(r, 0))
		if r.fields != l.width()+1 || seen[name] || r.afterBlank || !printed && !r.cells[0].quoted(text) {
			return false
		}
		seen[name] = true
	}
	return l.width() > 1 || l.countTyped(l.rows[1]) > 0 // One name could also be a title.
}

// quotedHeader reports whether every name of the header is in quotes.
func (l *layout) quotedHeader() bool {
	return !slices.ContainsFunc(l.rows[0].cells, func(c span) bool { return c != span{} && !c.quoted(l.head.text) }) &&
		l.rows[0].quoted
}
