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

// annotate gives a node of c, and those below it, what an Arrow field says beyond
// the stored types: units, shapes and extension types. If Sheaf does not know an
// extension type, the node keeps its storage and the column gets a notice.
func (c *column) annotate(n *node, field *arrowmeta.Field) {
	if len(field.Children) != len(n.children) {
		return
	}
	for i, child := range n.children {
		c.annotate(child, &field.Children[i])
	}
	switch {
	case field.Kind == arrowmeta.Duration && n.natural == format.Int64:
		n.unit = map[int]string{0: "seconds", 3: "milliseconds", 6: "microseconds", 9: "nanoseconds"}[field.Scale]
	case field.Kind == arrowmeta.FixedSizeList && n.kind == listNode:
		n.shape = []int{field.Size}
	}
	name, settings := field.Metadata["ARROW:extension:name"], []byte(field.Metadata["ARROW:extension:metadata"])
	storage := n.stored
	switch {
	case name == "":
	case name == "arrow.json" && n.natural == format.String, name == "arrow.uuid" && n.meaning == uuid:
	case name == "arrow.bool8" && n.natural == format.Int8:
		n.stored, n.storage = encoded(n.raw, format.Bool, nonZero, 0), &storage
	case name == "pandas.period" && n.natural == format.Int64 && periodFormat(settings) != nil:
		n.stored, n.storage = encoded(n.raw, format.String, period, 0), &storage
		n.text = periodFormat(settings)
	case name == "arrow.fixed_shape_tensor" && n.shape != nil:
		c.applyTensor(n, settings)
	case huggingFaceArray.MatchString(name) && n.kind == listNode:
		// It is lists of lists, and its settings are their lengths and the type of the values.
		var shape []int
		_ = json.Unmarshal(settings, &[]any{&shape}) // Lists of no known length stay lists.
		for ; len(shape) > 0 && n.kind == listNode; n, shape = n.children[0], shape[1:] {
			n.shape = shape[:1]
		}
	default:
		c.notice = fmt.Sprintf("has the Arrow extension type %q, which Sheaf does not interpret; "+
			"it is read as it is stored, as %s", name, n.typ())
	}
}

var huggingFaceArray = regexp.MustCompile(`^datasets\..*\.Array\dDExtensionType$`)

// applyTensor gives a fixed-size list the shape in the settings of Arrow's tensor type.
func (c *column) applyTensor(n *node, settings []byte) {
	var t tensor
	if json.Unmarshal(settings, &t) != nil || !t.isValid(n.shape[0]) {
		c.refusal = "is a tensor whose shape or permutation makes no sense"
		return
	}
	if n.shape, n.axes = t.Shape, t.axes(); n.axes == nil {
		return
	}
	for i, a := range n.axes {
		n.shape[i] = a.length
	}
	if !t.isOwnInverse() {
		c.notice = fmt.Sprintf("is a tensor (arrow.fixed_shape_tensor) whose axes are read in the order %v, as Arrow "+
			"specifies; check its shape, because pyarrow's from_numpy_ndarray records the inverse order", t.Permutation)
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

// isValid reports whether the tensor has size elements, and a true permutation or none.
func (t tensor) isValid(size int) bool {
	const mostAxes = 64
	permuted := len(t.Permutation) > 0
	if permuted && len(t.Shape) != len(t.Permutation) || len(t.Shape) > mostAxes {
		return false
	}
	for i, length := range t.Shape {
		if length == 0 && size == 0 && !permuted {
			return true
		}
		if length < 1 || size%length != 0 || permuted && !slices.Contains(t.Permutation, i) {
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

// transpose puts the elements of each of c's tensors in the order of the axes.
func transpose(c *format.Column, axes []axis) error {
	size := 1
	for _, a := range axes {
		size *= a.length
	}
	picks := make([]int, c.Elems.Len())
	for row := range c.Len() {
		if c.IsNull(row) {
			continue
		}
		first := c.Offsets[row]
		if n := c.Offsets[row+1] - first; n != size {
			return errTensorSize(n, size)
		}
		for i := range size {
			at, rest := first, i
			for _, a := range slices.Backward(axes) {
				at, rest = at+rest%a.length*a.stride, rest/a.length
			}
			picks[first+i] = at
		}
	}
	moved := format.NewColumn(c.Elems.Field)
	moved.AppendRows(c.Elems, picks)
	c.Elems = moved
	return nil
}

func errTensorSize(has, want int) error {
	return corrupt("a tensor has %d elements and not %d", has, want)
}
