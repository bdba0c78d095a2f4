package delimited

import "github.com/sheaf/sheaf/format"

// reading is a column's type together with the notation of its numbers or dates.
type reading struct {
	typ     format.Type
	mark    byte // the decimal mark: '.', ',' or unknownMark
	grouped bool // marks between thousands are allowed
	order   form // dayFirst, monthFirst, or 0 if it is unknown
}

// unknownMark stands for an unknown decimal mark. It is a digit because the number
// parsers can never meet one where they look for the mark.
const unknownMark = '0'

// hints holds the options and the facts about the whole table that affect a column's reading.
type hints struct {
	mark       byte // given by the user, or 0
	order      form // given by the user, or 0
	semicolons bool // some file has semicolons, as is usual where decimal commas are
	mixed      bool // only some of the files have that separator
	commaSeen  bool // some column has decimal commas
}

// decide returns the reading of a column that has the forms seen. The type is
// inferred if given is 0.
func (h hints) decide(seen form, given format.Type) reading {
	seen &^= nulls
	r := reading{typ: given}
	if given == 0 {
		r.typ = format.String
		switch {
		case seen == 0 || seen&alwaysText != 0:
		case seen == boolean:
			r.typ = format.Bool
		case seen&^numberForms == 0:
			r.typ = format.Int64 // until the mark is known
		case seen&zone != 0:
			r.typ = format.TimestampUTC
		case seen&clock != 0:
			r.typ = format.Timestamp
		default:
			r.typ = format.Date
		}
	}
	switch {
	case isNumeric(r.typ):
		r.mark, r.grouped = h.marks(seen)
		if given == 0 {
			r.typ = numberType(seen, r.mark)
		}
	case r.typ.IsTime() && h.order != 0:
		r.order = h.order
	case r.typ.IsTime() && seen&dayFirst != 0:
		r.order = dayFirst
	case r.typ.IsTime():
		r.order = seen & monthFirst
	}
	if given == 0 && (r.typ == format.String || seen&^r.accepts() != 0) {
		return reading{typ: format.String}
	}
	return r
}

// marks chooses the decimal mark. Groups are allowed only once it is certain.
func (h hints) marks(seen form) (mark byte, grouped bool) {
	switch {
	case h.mark != 0:
		return h.mark, true
	case h.semicolons && seen&comma != 0:
		mark = ','
	case seen&(point|commaGroups) != 0:
		mark = '.'
	case h.semicolons && seen&pointOrGroup != 0 && (h.commaSeen || seen&(commaOrGroup|pointGroups) != 0):
		return unknownMark, false
	default:
		return '.', false
	}
	if h.mixed && seen&groupForms(mark)&ambiguous != 0 {
		return unknownMark, false // The cell that shows the mark and the ambiguous cell may be from different locales.
	}
	return mark, seen&groupForms(mark) != 0
}

func fractionForms(mark byte) form {
	switch mark {
	case '.':
		return point | pointOrGroup
	case ',':
		return comma | commaOrGroup
	}
	return 0
}

func groupForms(mark byte) form {
	if mark == ',' {
		return pointOrGroup | pointGroups | otherGroups
	}
	return commaOrGroup | commaGroups | otherGroups
}

// numberType chooses among integers, floats and text. Forms that may be ids or
// words are numbers only beside others that surely are.
func numberType(seen form, mark byte) format.Type {
	fractions := seen&(fractionForms(mark)|exponent) != 0
	switch {
	case fractions:
		return format.Float64
	case seen == nonFinite, seen&bareExponent != 0, seen&(plusSign|negative) == plusSign:
		return format.String
	case seen&nonFinite != 0:
		return format.Float64
	}
	return format.Int64
}

// accepts returns the forms that the reading takes with nothing lost or guessed.
func (r reading) accepts() form {
	switch {
	case r.typ == format.Bool:
		return boolean
	case isNumeric(r.typ):
		forms := unmarked | fractionForms(r.mark)
		if r.grouped {
			forms |= groupForms(r.mark)
		}
		if r.typ.IsFloat() {
			return forms &^ wide
		}
		return forms&^nonFinite | inexact // The value is checked against the type.
	case r.typ.IsTime():
		forms := plainDate | r.order
		if r.order != 0 {
			forms |= eitherFirst
		}
		switch r.typ {
		case format.TimestampUTC:
			return forms | zone
		case format.Timestamp:
			return forms | clock | noClock
		}
		return forms | noClock
	}
	return ^form(0)
}

// tolerates returns the further forms that a type takes when the user has named it.
func (r reading) tolerates() form {
	switch {
	case r.typ == format.Bool:
		return integer | text
	case r.typ == format.TimestampUTC:
		return clock | noClock
	case isNumeric(r.typ):
		return leadingZero | wide | inexact
	}
	return 0
}

func isNumeric(t format.Type) bool { return t.IsInt() || t.IsFloat() || t.IsDecimal() }
