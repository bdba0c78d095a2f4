// Package npy reads and writes NumPy's .npy files of numbers.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/float16"
)

const magic = "\x93NUMPY"

// maxHeader is the limit on the bytes in a header. NumPy's own is 10,000.
const maxHeader = 1 << 16

// Array is an array of any number of dimensions.
type Array struct {
	Shape  []int
	Values []float64 // in C order: the last index varies fastest
}

// Parse reads a .npy file of format 1, 2 or 3 that holds floats of 16, 32 or 64
// bits, in either byte order and in C or Fortran order. Other types, pickled
// objects among them, give an error that wraps [format.ErrUnsupported].
func Parse(data []byte) (*Array, error) { return parse(data, "f") }

// ParseNumbers is like [Parse], but also reads integers, which are rounded to float64.
func ParseNumbers(data []byte) (*Array, error) { return parse(data, "fiu") }

// parse reads an array whose type has one of the given letters of NumPy's.
func parse(data []byte, kinds string) (*Array, error) {
	text, body, err := split(data)
	if err != nil {
		return nil, err
	}
	h, err := parseHeader(text, kinds)
	if err != nil {
		return nil, err
	}
	size := float64(h.width) // exact for any size that a file can have, and safe from overflow
	for _, n := range h.shape {
		size = min(size*float64(n), math.MaxInt64)
	}
	if size > float64(len(body)) {
		return nil, corrupt(fmt.Sprintf("it is cut short: %d bytes cannot hold shape %v", len(body), h.shape))
	}
	if extra := len(body) - int(size); extra > 0 {
		return nil, corrupt(fmt.Sprintf("%d bytes follow its array; save one array a file", extra))
	}
	a := &Array{Shape: h.shape, Values: make([]float64, len(body)/h.width)}
	for i := range a.Values {
		a.Values[i] = h.value(body[i*h.width:])
	}
	if h.fortran {
		a.Values = fromFortran(a.Values, a.Shape)
	}
	return a, nil
}

func corrupt(why string) error {
	return fmt.Errorf("%w: not a whole .npy file: %s", format.ErrCorrupt, why)
}

// split returns the text of the header and the bytes of the values.
func split(data []byte) (header string, body []byte, err error) {
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	switch {
	case bytes.HasPrefix(data, []byte("PK")):
		return "", nil, errors.New("a .npz archive, not a .npy file; write the one array with numpy.save")
	case !ok:
		return "", nil, errors.New("not a .npy file; write it with numpy.save")
	case len(rest) < 6:
		return "", nil, corrupt("it is cut short in its header")
	}
	var size int64
	switch rest[0] {
	case 1:
		size, rest = int64(binary.LittleEndian.Uint16(rest[2:])), rest[4:]
	case 2, 3:
		size, rest = int64(binary.LittleEndian.Uint32(rest[2:])), rest[6:]
	default:
		return "", nil, fmt.Errorf("%w: .npy format %d; formats 1 to 3 are read", format.ErrUnsupported, rest[0])
	}
	if size > int64(len(rest)) {
		return "", nil, corrupt("it is cut short in its header")
	}
	if size > maxHeader {
		return "", nil, fmt.Errorf("%w: a .npy header of %d bytes; the limit is %d", format.ErrUnsupported, size,
			maxHeader)
	}
	return string(rest[:size]), rest[size:], nil
}

type header struct {
	order   binary.ByteOrder
	kind    byte // f, i or u
	width   int  // of a value, in bytes
	fortran bool
	shape   []int
}

// value decodes the value at the start of b.
func (h *header) value(b []byte) float64 {
	bits := uint64(b[0])
	switch h.width {
	case 2:
		bits = uint64(h.order.Uint16(b))
	case 4:
		bits = uint64(h.order.Uint32(b))
	case 8:
		bits = h.order.Uint64(b)
	}
	switch unused := 64 - 8*h.width; {
	case h.kind == 'u':
		return float64(bits)
	case h.kind == 'i':
		return float64(int64(bits<<unused) >> unused)
	case h.width == 2:
		return float64(float16.Widen(uint16(bits)))
	case h.width == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

var numberType = regexp.MustCompile(`^([<>][fiu][248]|\|[iu]1)$`)

// The header is a Python dict with these three keys.
var (
	descrEntry   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	fortranEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

func parseHeader(text, kinds string) (header, error) {
	descr, fortran := descrEntry.FindStringSubmatch(text), fortranEntry.FindStringSubmatch(text)
	shape := shapeEntry.FindStringSubmatch(text)
	if descr == nil || fortran == nil || shape == nil {
		return header{}, corrupt("its header lacks descr, fortran_order or shape")
	}
	h := header{order: binary.LittleEndian, fortran: fortran[1] == "True"}
	switch dtype := descr[1]; {
	case numberType.MatchString(dtype) && strings.Contains(kinds, dtype[1:2]):
		h.kind, h.width = dtype[1], int(dtype[2]-'0')
		if dtype[0] == '>' {
			h.order = binary.BigEndian
		}
	case dtype == "|O" || dtype == "|O8":
		return header{}, fmt.Errorf("%w: the file holds pickled Python objects, which are never loaded; "+
			"save an array of floats", format.ErrUnsupported)
	case dtype == "":
		return header{}, fmt.Errorf("%w: the file holds records; save an array of floats", format.ErrUnsupported)
	default:
		return header{}, fmt.Errorf("%w: the file holds values of type %q; save them with .astype(\"float64\")",
			format.ErrUnsupported, dtype)
	}
	for field := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 wrote 3L.
		if err != nil || n < 0 {
			return header{}, corrupt(fmt.Sprintf("its shape is (%.100s)", shape[1]))
		}
		h.shape = append(h.shape, n)
	}
	return h, nil
}

// fromFortran reorders values whose first index varies fastest.
func fromFortran(values []float64, shape []int) []float64 {
	shape = slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 })
	out := make([]float64, len(values))
	for i, v := range values {
		at := 0
		for _, n := range shape {
			at, i = at*n+i%n, i/n
		}
		out[at] = v
	}
	return out
}

// Append appends to dst a .npy file of float32 values in C order. The product
// of shape must be their number.
func Append(dst []byte, values []float32, shape ...int) []byte {
	text := "{'descr': '<f4', 'fortran_order': False, 'shape': ("
	for _, n := range shape {
		text += strconv.Itoa(n) + ", "
	}
	text += ")}"
	const before, align = len(magic) + 4, 64
	text += strings.Repeat(" ", align-1-(before+len(text))%align) + "\n"
	dst = binary.LittleEndian.AppendUint16(append(dst, magic+"\x01\x00"...), uint16(len(text)))
	return append(append(dst, text...), cast.Slice[byte](values)...)
}
