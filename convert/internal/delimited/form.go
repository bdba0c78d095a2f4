package delimited

import "bytes"

// form is a bit set of notations, such as integer or day-first date. The forms of a
// column are the union of those of its cells, and they alone decide its type.
type form uint32

const (
	empty    form = 1 << iota
	nullWord      // NA
	boolean       // true

	integer      // 12
	negative     // -12
	plusSign     // +12, or a telephone number
	wide         // an integer that int64 holds and float64 may not
	exponent     // 1e-3
	bareExponent // 12E3, or an id
	nonFinite    // NaN
	point        // 2.5
	comma        // 2,5
	pointOrGroup // 1.234
	commaOrGroup // 1,234
	pointGroups  // 1.234.567
	commaGroups  // 1,234,567
	otherGroups  // 1 234, and the groups of 1,234.5 or 1.234,5
	leadingZero  // 007
	inexact      // a number that neither int64 nor float64 holds

	plainDate   // 2024-01-31, 31 Jan 2024
	dayFirst    // 31/01/2024
	monthFirst  // 01/31/2024
	eitherFirst // 01/02/2024

	// Time of day. Each date form above is combined with one of the next three.
	noClock     // a date alone
	clock       // 08:05
	zone        // 08:05Z, 08:05+01:00
	nanoseconds // in addition, if the time is finer than a microsecond

	withUnit // $12, 12%
	text     // anything else

	nulls       = empty | nullWord
	numberForms = plainDate - integer
	timeForms   = withUnit - plainDate
	// unmarked numbers read the same whatever the decimal mark.
	unmarked = integer | negative | plusSign | wide | exponent | bareExponent | nonFinite
	// alwaysText forms make an inferred column text, whatever else it holds.
	alwaysText = text | withUnit | leadingZero | inexact | nanoseconds
)

// classify returns the forms of a trimmed cell. It knows no null words.
func classify(cell []byte) form {
	const longest = 1100 // a float64 written out in full
	switch {
	case len(cell) == 0:
		return empty
	case len(cell) > longest:
		return text
	case equalFold(cell, "true"), equalFold(cell, "false"):
		return boolean
	}
	if forms := classifyNumber(cell); forms != text {
		return forms
	}
	if bare := bytes.Trim(cell, "$€£¥%"); len(bare) < len(cell) && classifyNumber(trim(bare)) != text {
		return withUnit
	}
	_, forms := parseDateTime(cell)
	return forms
}

// equalFold reports whether cell is word in any letter case.
func equalFold(cell []byte, word string) bool {
	return len(cell) == len(word) && bytes.EqualFold(cell, []byte(word))
}

// nullWords says which cells are null.
type nullWords struct {
	// given is the user's words, which apply to every column. If it is nil,
	// usualNullWords apply to the columns that are not text.
	given []string
}

var usualNullWords = []string{"na", "n/a", "null", "none", "#n/a", "<na>", `\n`}

// match reports whether a trimmed cell is a null word.
func (w nullWords) match(cell []byte) bool {
	if w.given != nil {
		for _, word := range w.given {
			if string(cell) == word {
				return true
			}
		}
		return false
	}
	for _, word := range usualNullWords {
		if equalFold(cell, word) {
			return true
		}
	}
	return false
}

// classify returns the forms of a trimmed cell.
func (w nullWords) classify(cell []byte) form {
	if len(cell) > 0 && w.match(cell) {
		return nullWord
	}
	return classify(cell)
}
