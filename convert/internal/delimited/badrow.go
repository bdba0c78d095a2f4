package delimited

import (
	"bytes"

	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
)

const strayQuote = "a quote opens a field here and does not close it; " +
	"close it and double any quote within, or pass {Quotes none} if quotes are plain text"

// misfit explains a row with the wrong number of fields.
func (s *scanner) misfit(r *record, at, ends int) string {
	columns, row := len(s.header), s.text[at:r.end]
	fitsWith := func(sep separator) bool {
		var other record
		candidate := syntax{sep, s.quotes, s.escapes}
		candidate.split(&other, row, 0)
		return other.fields == columns && columns > 1
	}
	advice, other := "mend the row, or leave it out with {SkipErrors|on-error skip}", ""
	switch {
	case s.sep == ' ' && !s.runs && (fitsWith(whitespace) || bytes.Contains(row, []byte("  "))):
		other = "; " + whitespace.advice()
	case r.fields > columns && r.fields <= s.width:
		advice = "it has a value where the first rows only end in a separator; pass {KeepTrailing}"
	case s.oneByte() && fitsWith(s.spaced()):
		other = "; " + s.spaced().advice()
	case !s.quotes && bytes.IndexByte(row, '"') >= 0:
		advice = "quotes are read as plain text; if they enclose fields, pass {Quotes rfc4180}"
	case s.from == 0 && s.line == 0 && ends == 0:
		if advice += "; if the header is not the line above, pass {SkipRows}"; r.fields == columns+1 && !s.rowNames {
			advice += "; " + rowNamesAdvice
		}
	}
	// The backslash that matters may end the line above.
	advice += s.adviseEscapes(s.text[max(0, at-len("\\\r\n")):r.next])
	return option.Sprintf("the row has %s but the %s-separated table has %s; "+advice+"%s",
		humanize.Count(r.fields, "field"), s.name(), humanize.Count(columns, "column"), other)
}

// adviseEscapes returns advice for a bad row whose text may hold an escaped quote,
// separator or line end, or else "".
func (s *scanner) adviseEscapes(text []byte) string {
	for _, b := range []byte{'"', s.sep, '\r', '\n'} {
		if s.escapes == noEscapes && bytes.Contains(text, []byte{'\\', b}) {
			return "; if its backslashes are escapes, pass {Escapes quoted} for those of Spark, " +
				"or {Escapes all} for those of PostgreSQL and MySQL"
		}
	}
	return ""
}
