package delimited

import (
	"fmt"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
)

// ambiguous forms can be read in two ways, between which other cells may decide.
const ambiguous = pointOrGroup | commaOrGroup | eitherFirst

// doubts lists the reasons why a cell that looks like a number or date may be kept as
// text, the most useful first, each with the option that overrides it.
var doubts = []struct {
	forms       form
	why, advice string
}{
	{leadingZero, "has a leading zero", "{Types}"},
	{inexact, "has more digits than a number holds", "{Types}"},
	{withUnit, "has a unit", ""},
	{nanoseconds, "is finer than a microsecond", ""},
	{comma | pointGroups, "may be written with a decimal comma", "{Decimal}"},
	{commaOrGroup | otherGroups, "may or may not be in groups of thousands", "{Decimal}"},
	{wide, "has more digits than a float holds", "{Types}"},
	{bareExponent | plusSign, "may be an id", "{Types}"},
	{pointOrGroup, "may have a decimal point or thousands", "{Decimal}"},
	{monthFirst, "has the month first, unlike other dates", "{DateOrder}"},
	{eitherFirst, "may have the day or the month first", "{DateOrder}"},
	{dayFirst, "has the day first, unlike other dates", "{DateOrder}"},
	{zone, "has a time zone, unlike other times", "{Types}"},
}

// noticeColumns reports the guesses behind the types, but does not flood the
// screen for a table of thousands of columns.
func (r *Reader) noticeColumns() {
	const most = 100
	var lines []string
	for i := range r.columns {
		lines = append(lines, r.columns[i].notices(r)...)
	}
	if len(lines) > most {
		lines = append(lines[:most],
			fmt.Sprintf("and %d more such guesses; sheaf info lists the types", len(lines)-most))
	}
	for _, line := range lines {
		r.notice(line)
	}
}

// notices returns the guesses behind the column's reading, one line each.
func (c *column) notices(r *Reader) (lines []string) {
	tell := func(forms form, message string) {
		if e := c.first(forms); e != nil {
			lines = append(lines, option.Sprintf("%s: column %q: %s "+message, e.at, c.name, excerpt(e.cell)))
		}
	}
	if c.typ == format.String {
		if c.given == 0 {
			forms, why := c.whyText()
			firstRow := place{r.files[0].Name, r.files[0].startLine}
			if forms == text && !r.dialect.NoHeader && c.first(forms).at == firstRow {
				why += "; if the header stands further down, pass {SkipRows}"
			}
			tell(forms, why)
		}
		return lines
	}
	if r.nullWords.given == nil && c.typ != format.Binary {
		tell(nullWord, "is read as null ({Null} sets the words)")
	}
	if r.hints.mark == 0 {
		switch {
		case c.mark == ',':
			tell(comma, "is read with a decimal comma ({Decimal} sets the mark)")
		case c.grouped:
			tell(groupForms('.'), "is read in groups of thousands ({Decimal} sets the mark)")
		case c.mark == '.' && r.hints.semicolons && c.seen&point == 0:
			tell(pointOrGroup, "is read with a decimal point ({Decimal} sets the mark)")
		}
	}
	if r.hints.order == 0 && c.order != 0 {
		tell(c.order, "shows the order of day and month for all ({DateOrder} sets it)")
	}
	return lines
}

// whyText explains why a column of mostly numbers or dates is text. It returns the forms
// to blame and a message for the first such cell, or 0 for a column of real text.
func (c *column) whyText() (form, string) {
	seen := c.seen &^ nulls
	if seen&text != 0 {
		if c.texts > c.values {
			return 0, ""
		}
		return text, "makes the column text, though most cells are not; to keep their type, " +
			"pass it to {Null}, or give the type with {Types} and {SkipErrors|on-error skip}"
	}
	for _, kind := range []form{numberForms, timeForms, boolean} {
		if first := c.first(^nulls); first != nil && first.forms&kind != 0 && seen&^kind != 0 {
			return seen &^ kind, "is of another kind than the cells above it, so the column is text"
		}
	}
	for _, d := range doubts {
		if seen&d.forms != 0 {
			message := d.why + ", so the column is text"
			if d.advice != "" {
				message += " (" + d.advice + " settles it)"
			}
			return d.forms, message
		}
	}
	return 0, ""
}

// complain says why a cell is not a value of the column's type, and what to do.
func (c *column) complain(cell []byte, forms form) string {
	why, advice := "is not "+describeType(c.typ), "keep it as text with "+c.typesOption(format.String)
	if c.given != 0 && !c.named {
		advice = option.Sprintf("{Append} cannot change the type from %s, "+
			"so convert all the inputs together with {Overwrite}", c.typ)
	}
	if isNumeric(c.typ) && forms&numberForms != 0 || c.typ.IsTime() && forms&timeForms != 0 {
		for _, d := range doubts {
			if forms&^c.allowed&d.forms&^zone == 0 {
				continue
			}
			why = d.why
			if d.advice == "{Types}" {
				advice = "read it as a number with " + c.typesOption(c.typ)
			} else if d.advice != "" {
				advice = "settle it with " + option.Spell(d.advice)
			}
			break
		}
	}
	return fmt.Sprintf("column %q: %s %s; %s", c.name, excerpt(string(cell)), why, advice)
}

// typesOption spells the option that gives the column a type.
func (c *column) typesOption(t format.Type) string {
	return option.Sprintf("{Types %s}", humanize.ShellWord(c.name+"="+t.String()))
}

func describeType(t format.Type) string {
	switch {
	case t == format.Bool:
		return "true or false"
	case t == format.Int64:
		return "an integer of up to 64 bits"
	case t == format.Float64:
		return "a number"
	case isNumeric(t):
		return "a number that " + t.String() + " holds"
	case t == format.Date:
		return "a date"
	case t == format.Timestamp:
		return "a timestamp without a time zone"
	case t == format.TimestampUTC:
		return "a timestamp with a time zone"
	case t == format.Binary:
		return "base64"
	}
	return "a JSON array of " + t.Elem().String()
}
