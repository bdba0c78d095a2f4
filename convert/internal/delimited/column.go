package delimited

import (
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/option"
)

// column is one column of a Reader.
type column struct {
	name  string
	given format.Type // the type from the options or from the dataset appended to, or 0 to infer it
	named bool        // the user gave the type
	evidence
	reading
	allowed form // the forms that may be read as values
	quick   bool // the fast path is safe, as it cannot take a null word for a value

	fillText *string
	fill     *format.Column // one value that stands in for missing ones, or nil
}

// parser turns the blocks of one chunk into rows.
type parser struct {
	*scanner
	r    *Reader
	sink Sink
	told []form // by column, the forms that need no further notice
	// fault says why the latest cell could not be read. If mismatch is set, the
	// type guessed from the sample is wrong, not the cell.
	fault    string
	mismatch bool
}

// appendCells appends the cells of column i in rows [from, to) of the block. It
// returns the first row whose cell cannot be read, or to if there is none.
func (p *parser) appendCells(dst *format.Column, i, from, to int) int {
	c := &p.r.columns[i]
	for row := from; row < to; row++ {
		if c.quick && (!p.hasNull || c.typ != format.String) {
			cells := p.cells[row*p.width+p.sources[i] : to*p.width]
			if row += c.appendRun(dst, p.text, cells, p.width, p.r.final); row == to {
				break
			}
		}
		if !p.appendCell(dst, i, row) {
			return row
		}
	}
	return to
}

// appendRun is the fast path. It adds every stride-th cell for as long as they
// are written in the usual way, and returns how many it added.
func (c *column) appendRun(dst *format.Column, text []byte, cells []span, stride int, final bool) (n int) {
	most := (len(cells) + stride - 1) / stride
	cell := func(n int) []byte { return text[cells[n*stride].from:cells[n*stride].to] }
	var ok bool
	switch {
	case c.typ == format.String && c.fill == nil && (final || !c.undecided()):
		data, offsets := dst.Data, slices.Grow(dst.Offsets, most)
		for ; n < most; n++ {
			data = append(data, cell(n)...)
			offsets = append(offsets, len(data))
		}
		dst.Data, dst.Offsets = data, offsets
	case c.typ == format.Int64:
		values := spare[int64](dst, most)
		for ; n < most; n++ {
			if values[n], ok = quickInt(cell(n)); !ok {
				break
			}
		}
		dst.Data = dst.Data[:len(dst.Data)+8*n]
	case c.typ == format.Float64:
		values := spare[float64](dst, most)
		for ; n < most; n++ {
			if values[n], ok = quickFloat(cell(n), c.mark); !ok {
				break
			}
		}
		dst.Data = dst.Data[:len(dst.Data)+8*n]
	case c.typ.IsInt():
		for ; n < most; n++ {
			if v, ok := quickInt(cell(n)); !ok || !appendInt(dst, v) {
				break
			}
		}
	case c.typ.IsTime():
		for ; n < most; n++ {
			m, forms := parseDateTime(cell(n))
			if forms&^c.allowed != 0 {
				break
			}
			c.appendDateTime(dst, m, forms)
		}
	}
	if len(dst.Nulls) > 0 {
		dst.Nulls = append(dst.Nulls, make([]bool, dst.Len()-len(dst.Nulls))...)
	}
	return n
}

// spare returns room for n more values of eight bytes after those of dst.
func spare[T int64 | float64](dst *format.Column, n int) []T {
	dst.Data = slices.Grow(dst.Data, 8*n)
	return cast.Slice[T](dst.Data[len(dst.Data):][:8*n])
}

// undecided reports whether later cells could still give a text column another type.
func (c *column) undecided() bool { return c.given == 0 && c.seen&alwaysText == 0 }

// appendCell adds any cell, or sets the fault.
func (p *parser) appendCell(dst *format.Column, i, row int) bool {
	c := &p.r.columns[i]
	whole, quoted := p.cell(row, p.sources[i])
	cell := trim(whole)
	var forms form
	if c.typ != format.String || !p.r.final && c.undecided() {
		forms = p.r.nullWords.classify(cell)
	}
	if !p.r.final && forms&^(c.seen|nulls) != 0 && p.r.hints.decide(c.seen|forms, c.given) != c.reading {
		p.fault = fmt.Sprintf("column %q: %s is unlike the cells above it", c.name, excerpt(string(cell)))
		p.mismatch = true
		return false
	}
	if news := forms &^ (c.seen | p.told[i]); news != 0 {
		p.told[i] |= news
		p.noticeLate(c, forms, cell, row)
	}

	var missing bool
	switch c.typ {
	case format.String:
		missing = len(whole) == 0 && c.fill != nil ||
			!quoted && p.r.nullWords.given != nil && p.r.nullWords.match(whole)
		cell = whole
	case format.Binary: // A null word may well be base64.
		missing = !quoted && (forms == empty || forms == nullWord && p.r.nullWords.given != nil)
	default:
		missing = forms&nulls != 0
	}
	switch missing = missing || p.hasNull && p.isNull(row, p.sources[i]); {
	case missing && c.fill != nil:
		dst.AppendRange(c.fill, 0, 1)
	case missing:
		dst.AppendNull()
	case forms&^c.allowed != 0 || !c.appendValue(dst, cell):
		// Later rows may yet tell how to read a cell that is ambiguous.
		p.fault, p.mismatch = c.complain(cell, forms), !p.r.final && forms&^c.allowed&ambiguous != 0
		return false
	}
	return true
}

// noticeLate gives the notice for a form that was not in the sample but changes no type.
func (p *parser) noticeLate(c *column, forms form, cell []byte, row int) {
	if c.typ == format.String && forms&ambiguous == 0 || c.typ != format.String && forms != nullWord {
		return
	}
	late := *c
	late.evidence = evidence{seen: c.seen | forms, examples: []example{{forms, p.place(p.lines[row]), string(cell)}}}
	for _, notice := range late.notices(p.r) {
		p.sink.Notice(fmt.Sprint(c.name, forms), notice)
	}
}

// settle chooses the column's type and notation from its evidence, and parses its fill value.
func (c *column) settle(h hints) error {
	var fill []byte
	if c.fillText != nil {
		// The value counts as a cell, so that 3.16 can fill a column of integers.
		// It is always written with a decimal point.
		fill = []byte(*c.fillText)
		forms := classify(fill)
		if forms&(fractionForms('.')|bareExponent) != 0 {
			forms = exponent
		}
		if c.seen&^nulls == 0 && forms&alwaysText == 0 || isNumeric(h.decide(c.seen, 0).typ) && forms&^unmarked == 0 {
			c.seen |= forms
		}
	}
	c.reading = h.decide(c.seen, c.given)
	if c.allowed = c.accepts(); c.named {
		c.allowed |= c.tolerates()
	}
	if c.fillText == nil {
		return nil
	}
	c.fill = format.NewColumn(format.Field{Name: c.name, Type: c.typ})
	r := reading{typ: c.typ, mark: '.', order: c.order}
	if !r.appendAny(c.fill, fill) {
		return option.Errorf("{Fill}: column %q is %s, and %s is not %s; give another value, or pass %s",
			c.name, c.typ, excerpt(*c.fillText), describeType(c.typ), c.typesOption(format.String))
	}
	return nil
}
