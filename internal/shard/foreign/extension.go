package foreign

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/arrowmeta"
)

// An Arrow extension type is a plain type, its storage, with a name in the field's
// metadata that gives the values another meaning.

// applyExtension gives a column the meaning of its field's extension type, or of
// that of its lists' elements. If Sheaf does not know the type, the column keeps
// its storage and gets a notice.
func (c *column) applyExtension(field *arrowmeta.Field) {
	name, settings := field.Metadata["ARROW:extension:name"], []byte(field.Metadata["ARROW:extension:metadata"])
	isScalar := !isArrowList(field)
	if !isScalar && len(field.Children) == 1 {
		c.applyExtension(&field.Children[0])
	}
	storage := c.stored
	switch {
	case name == "" || c.refusal != "":
	case name == "arrow.json" && c.natural == format.String, name == "arrow.uuid" && c.meaning == uuid:
	case name == "arrow.bool8" && isScalar && c.natural == format.Int8:
		c.stored, c.storage = encoded(c.raw, format.Bool, nonZero, 0), &storage
	case name == "pandas.period" && isScalar && c.natural == format.Int64 && periodFormat(settings) != nil:
		c.stored, c.storage = encoded(c.raw, format.String, period, 0), &storage
		c.text = periodFormat(settings)
	case name == "arrow.fixed_shape_tensor" && field.Kind == arrowmeta.FixedSizeList && c.list:
		var t tensor
		if json.Unmarshal(settings, &t) != nil || !t.isValid(field.Size) {
			c.refusal = "is a tensor whose shape or permutation makes no sense"
			break
		}
		if c.axes = t.axes(); c.axes != nil && !t.isOwnInverse() {
			c.notice = fmt.Sprintf("is a tensor (%s) whose axes are read in the order %v, as Arrow specifies; "+
				"check its shape, because pyarrow's from_numpy_ndarray records the inverse order", name, t.Permutation)
		}
	default:
		c.notice = fmt.Sprintf("has the Arrow extension type %q, which Sheaf does not interpret; "+
			"it is read as it is stored, as %s", name, c.shape(c.natural))
	}
}

var periodName = regexp.MustCompile(`^\d*([A-Za-z]+)(?:-([A-Z]{3}))?$`)

// periodFormat returns what prints a pandas period as pandas does, or nil if the
// frequency is unknown. A period is a count of its unit since 1970.
func periodFormat(settings []byte) func(int64) (string, bool) {
	var s struct{ Freq string }
	_ = json.Unmarshal(settings, &s) // An empty frequency is unknown.
	parts := periodName.FindStringSubmatch(s.Freq)
	if parts == nil {
		return nil
	}
	const most = 1 << 40 // Within this many days, no sum below overflows.
	day := func(n int64) string { return time.Unix(n*secondsPerDay, 0).UTC().Format(time.DateOnly) }
	dated := func(text func(int64) string) func(int64) (string, bool) {
		return func(n int64) (string, bool) { return text(n), -most < n && n < most }
	}
	clock := func(unit time.Duration, layout string) func(int64) (string, bool) {
		perDay := int64(24 * time.Hour / unit)
		return func(n int64) (string, bool) {
			days := floorDiv(n, perDay)
			at := time.Time{}.Add(time.Duration(n-days*perDay) * unit)
			return day(days) + at.Format(layout), -most < days && days < most
		}
	}
	inYear := func(perYear int64, layout string) func(int64) (string, bool) {
		return dated(func(n int64) string {
			years := floorDiv(n, perYear)
			return fmt.Sprintf(layout, 1970+years, 1+n-years*perYear)
		})
	}
	switch parts[1] { // pandas 2.2 renamed some units.
	case "Y", "A":
		return inYear(1, "%[1]d")
	case "Q":
		return inYear(4, "%dQ%d")
	case "M":
		return inYear(12, "%04d-%02d")
	case "W":
		lastDay := int64(slices.Index(strings.Fields("SUN MON TUE WED THU FRI SAT"), parts[2]))
		const sunday = -4 // before 1 January 1970
		return dated(func(n int64) string {
			end := sunday + 7*n + max(lastDay, 0)
			return day(end-6) + "/" + day(end)
		})
	case "B":
		const monday = -3
		return dated(func(n int64) string { return day(n + 2*floorDiv(n-monday, 5)) })
	case "D":
		return dated(day)
	case "h", "H":
		return clock(time.Hour, " 15:04")
	case "min", "T":
		return clock(time.Minute, " 15:04")
	case "s", "S":
		return clock(time.Second, " 15:04:05")
	case "ms", "L":
		return clock(time.Millisecond, " 15:04:05.000")
	case "us", "U":
		return clock(time.Microsecond, " 15:04:05.000000")
	case "ns", "N":
		return clock(time.Nanosecond, " 15:04:05.000000000")
	}
	return nil
}

func (s stored) appendPeriod(dst *format.Column, n int64) error {
	if n == math.MinInt64 { // pandas' NaT
		dst.AppendNull()
		return nil
	}
	text, ok := s.text(n)
	if !ok {
		return unsupported("period %d is past the range of dates", n)
	}
	dst.AppendText(text)
	return nil
}

// An axis is a dimension of a tensor: its length, and the stored distance between its elements.
type axis struct{ length, stride int }

// tensor is the settings of a fixed-shape tensor. Its values are stored row by row in
// Shape, and its logical axis i is the stored axis Permutation[i].
type tensor struct{ Shape, Permutation []int }

// isValid reports whether the tensor needs no transposing, or has size elements and a true permutation.
func (t tensor) isValid(size int) bool {
	if slices.IsSorted(t.Permutation) {
		return true
	}
	const mostAxes = 64
	if len(t.Shape) != len(t.Permutation) || len(t.Shape) > mostAxes {
		return false
	}
	for i, length := range t.Shape {
		if length < 1 || size%length != 0 || !slices.Contains(t.Permutation, i) {
			return false
		}
		size /= length
	}
	return size == 1
}

func (t tensor) isOwnInverse() bool {
	for i, j := range t.Permutation {
		if t.Permutation[j] != i {
			return false
		}
	}
	return true
}

// axes returns the axes in their logical order, or nil if that is the stored order.
func (t tensor) axes() (axes []axis) {
	if slices.IsSorted(t.Permutation) {
		return nil
	}
	for _, i := range t.Permutation {
		stride := 1
		for _, length := range t.Shape[i+1:] {
			stride *= length
		}
		axes = append(axes, axis{t.Shape[i], stride})
	}
	return axes
}

// transpose appends the tensors of src to dst, each with its elements in the order of the axes.
func transpose(dst, src *format.Column, axes []axis) error {
	size := 1
	for _, a := range axes {
		size *= a.length
	}
	var picks []int
	for row := range src.Len() {
		if src.IsNull(row) {
			dst.AppendNull()
			continue
		}
		if n := src.Offsets[row+1] - src.Offsets[row]; n != size {
			return corrupt("a tensor has %d elements and not %d", n, size)
		}
		picks = resize(picks, size)
		for i := range picks {
			at, rest := src.Offsets[row], i
			for _, a := range slices.Backward(axes) {
				at, rest = at+rest%a.length*a.stride, rest/a.length
			}
			picks[i] = at
		}
		dst.Elems.AppendRows(src.Elems, picks)
		dst.EndRow()
	}
	return nil
}
