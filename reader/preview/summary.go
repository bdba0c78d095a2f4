package preview

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/internal/humanize"
)

// summary describes the sampled values of a column.
type summary struct {
	format.Field
	Note      string     // says if fewer rows were read than the sample has
	Histogram *histogram // of the values or their lengths
	Commonest []share    // instead, for a column of few distinct values
	Facts     []fact

	measures []float64 // each row's value or length; NaN for a null
}

func summarize(c *format.Column, sampled int) summary {
	s := summary{Field: c.Field, measures: measures(c)}
	if c.Len() < sampled {
		s.Note = "from " + humanize.Count(c.Len(), "row") + ", as its values are large"
	}
	present := rowsWhere(c, func(i int) bool { return !c.IsNull(i) })
	switch t := c.Type; {
	case len(present) == 0:
	case t.IsList():
		s.describeLists(c.Elems)
	case t == format.Binary:
		s.describeLengths("size", func(v float64) string { return humanize.Size(int64(v)) })
	case t == format.String || t == format.Bool || t.IsInt() && len(countLabels(c, present)) <= commonestShown:
		s.describeLabels(c, present)
	default:
		s.describeNumbers(c, len(present))
	}
	s.add("null", percent(c.Len()-len(present), c.Len()))
	return s
}

func (s *summary) add(label, value string) { s.Facts = append(s.Facts, fact{label, value}) }

func rowsWhere(c *format.Column, keep func(int) bool) []int {
	var rows []int
	for i := range c.Len() {
		if keep(i) {
			rows = append(rows, i)
		}
	}
	return rows
}

func measures(c *format.Column) []float64 {
	values := make([]float64, c.Len())
	for i := range values {
		switch t := c.Type; {
		case c.IsNull(i):
			values[i] = math.NaN()
		case t.Width() == 0:
			values[i] = float64(c.Offsets[i+1] - c.Offsets[i])
		case t.IsFloat():
			values[i] = c.Float(i)
		case t.IsDecimal():
			unscaled, _ := format.Values[format.Int128](c)[i].Big().Float64()
			values[i] = unscaled / math.Pow10(t.Scale())
		default:
			values[i] = float64(c.Int(i))
		}
	}
	return values
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// finiteOnly removes the other values in place.
func finiteOnly(values []float64) []float64 {
	return slices.DeleteFunc(values, func(v float64) bool { return !isFinite(v) })
}

// sortedFinite returns a copy of the finite values, in order.
func sortedFinite(values []float64) []float64 {
	finite := finiteOnly(slices.Clone(values))
	slices.Sort(finite)
	return finite
}

// ordinary reports whether row i of a fixed-width column is neither null nor NaN nor infinite.
func ordinary(c *format.Column, i int) bool {
	return !c.IsNull(i) && (!c.Type.IsFloat() || isFinite(c.Float(i)))
}

// extremes returns the rows of the least and greatest ordinary values.
func extremes(c *format.Column) (low, high int, ok bool) {
	for i := range c.Len() {
		switch {
		case !ordinary(c, i):
		case !ok:
			low, high, ok = i, i, true
		case format.Compare(c, i, c, low) < 0:
			low = i
		case format.Compare(c, i, c, high) > 0:
			high = i
		}
	}
	return low, high, ok
}

// describeNumbers shows values from the column itself, because a float64 would
// round a long id.
func (s *summary) describeNumbers(c *format.Column, present int) {
	rows := rowsWhere(c, func(i int) bool { return ordinary(c, i) })
	if len(rows) > 0 {
		slices.SortFunc(rows, func(i, j int) int { return format.Compare(c, i, c, j) })
		values := sortedFinite(s.measures)
		s.Histogram = valueHistogram(c, values, rows[0], rows[len(rows)-1], "row")
		s.add("median", shortValue(c, rows[(len(rows)-1)/2]))
		if !c.Type.IsTime() {
			s.add("mean", formatNumber(mean(values)))
		}
	}
	if len(rows) < present {
		s.add("not finite", percent(present-len(rows), c.Len()))
	}
}

// valueHistogram bins the finite measures of c, whose extremes are in the rows low and high.
func valueHistogram(c *format.Column, values []float64, low, high int, noun string) *histogram {
	h := newHistogram(values, !c.Type.IsFloat() && c.Type.Scale() == 0, numberLabel(c.Type), noun)
	h.Low, h.High = shortValue(c, low), shortValue(c, high)
	return h
}

// describeLists draws the elements if they are numbers, and otherwise the lengths.
func (s *summary) describeLists(elems *format.Column) {
	s.describeLengths("length", formatCount)
	if elems.Type.Width() == 0 || elems.Type == format.Bool {
		return
	}
	if low, high, ok := extremes(elems); ok {
		s.add("lengths", span(s.Histogram.Low, s.Histogram.High))
		s.Histogram = valueHistogram(elems, finiteOnly(measures(elems)), low, high, "element")
		s.Histogram.Unit = "elements"
	}
}

func (s *summary) describeLengths(unit string, label func(float64) string) {
	lengths := sortedFinite(s.measures)
	s.Histogram = newHistogram(lengths, true, label, "row")
	s.Histogram.Unit = unit
	s.add("median "+unit, label(lengths[(len(lengths)-1)/2]))
}

const commonestShown = 4

func countLabels(c *format.Column, rows []int) map[string]int {
	counts := map[string]int{}
	for _, i := range rows {
		counts[string(emit.AppendText(nil, c, i))]++
	}
	return counts
}

func (s *summary) describeLabels(c *format.Column, present []int) {
	counts := countLabels(c, present)
	if len(counts) <= commonestShown || len(counts) <= len(present)/2 {
		s.Commonest = commonest(counts, c.Len(), commonestShown)
	} else {
		s.describeLengths("bytes", formatCount)
	}
	s.add("distinct", humanize.Number(len(counts)))
	if empty := counts[""]; empty > 0 {
		s.add("empty", percent(empty, c.Len()))
	}
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v / float64(len(values)) // Dividing first cannot overflow.
	}
	return sum
}

// numberLabel returns the function that prints a measure of the type.
func numberLabel(t format.Type) func(float64) string {
	switch {
	case t == format.Date:
		return func(days float64) string { return time.Unix(int64(days)*24*60*60, 0).UTC().Format(time.DateOnly) }
	case t.IsTime():
		return func(micros float64) string { return time.UnixMicro(int64(micros)).UTC().Format(time.DateTime) }
	}
	return formatNumber
}

// shortValue prints a fixed-width value: a float rounded, any other in full.
func shortValue(c *format.Column, i int) string {
	if c.Type.IsFloat() {
		return formatNumber(c.Float(i))
	}
	return string(emit.AppendText(nil, c, i))
}

func formatNumber(v float64) string {
	if size := math.Abs(v); size >= 1e5 && size < 1e15 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

func formatCount(v float64) string { return humanize.Number(int64(v)) }

// percent never rounds a part to none or to all.
func percent(part, whole int) string {
	switch value := 100 * float64(part) / float64(whole); {
	case part == 0:
		return "0%"
	case part == whole:
		return "100%"
	case value < 0.1:
		return "<0.1%"
	default:
		return fmt.Sprintf("%.1f%%", min(value, 99.9))
	}
}

// commonest returns the labels that are counted most often.
func commonest(counts map[string]int, total, most int) []share {
	labels := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
	var shares []share
	for _, label := range labels[:min(most, len(labels))] {
		shares = append(shares, newShare(cmp.Or(excerpt([]byte(label), cellRunes), `""`), counts[label], total))
	}
	return shares
}
