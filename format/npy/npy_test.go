package npy_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/npy"
)

func file(version byte, descr, fortran, shape string, order binary.ByteOrder, values any) []byte {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", descr, fortran, shape)
	data := binary.LittleEndian.AppendUint16([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', version, 0}, uint16(len(header)))
	if version > 1 {
		data = append(data, 0, 0)
	}
	data, err := binary.Append(append(data, header...), order, values)
	if err != nil {
		panic(err)
	}
	return data
}

var (
	little, big = binary.LittleEndian, binary.BigEndian

	want = []float64{1, -2, 0.5, 0, math.Inf(-1), 0x1p-24}
	same = map[string][]byte{
		"float64":    file(1, "'<f8'", "False", "(2, 3)", little, want),
		"big-endian": file(2, "'>f8'", "False", "(2, 3)", big, want),
		"float32":    file(3, "'<f4'", "False", "(2,3,)", little, []float32{1, -2, 0.5, 0, float32(want[4]), 0x1p-24}),
		"float16":    file(1, "'>f2'", "False", "(2, 3)", big, []uint16{0x3c00, 0xc000, 0x3800, 0, 0xfc00, 1}),
		"fortran":    file(1, `"<f8"`, "True", "(2L, 3L)", little, []float64{1, 0, -2, want[4], 0.5, 0x1p-24}),
	}
)

func TestLayoutsGiveTheSameArray(t *testing.T) {
	for name, data := range same {
		if a, err := npy.Parse(data); err != nil || !slices.Equal(a.Shape, []int{2, 3}) ||
			!slices.Equal(a.Values, want) {
			t.Errorf("%s: got %v, %v", name, a, err)
		}
		for n := range data {
			if _, err := npy.Parse(data[:n]); err == nil {
				t.Errorf("%s: no error when cut to %d bytes", name, n)
			}
		}
	}
}

func TestIntegers(t *testing.T) {
	for descr, c := range map[string]struct {
		order  binary.ByteOrder
		values any
		want   []float64
	}{
		"'|u1'": {little, []uint8{0, 255}, []float64{0, 255}},
		"'|i1'": {little, []int8{-128, 127}, []float64{-128, 127}},
		"'>i2'": {big, []int16{-2, 300}, []float64{-2, 300}},
		"'<u4'": {little, []uint32{1, 1 << 31}, []float64{1, 1 << 31}},
		"'<i8'": {little, []int64{-1, 1 << 40}, []float64{-1, 1 << 40}},
	} {
		a, err := npy.ParseNumbers(file(1, descr, "False", "(2,)", c.order, c.values))
		if err != nil || !slices.Equal(a.Values, c.want) {
			t.Errorf("%s: got %v, %v", descr, a, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	tests := []struct {
		data []byte
		kind error
		text string
	}{
		{file(1, "'|O'", "False", "(1,)", little, []byte("pickle")), format.ErrUnsupported, "pickled"},
		{file(1, "[('a', '<f8')]", "False", "(6,)", little, want), format.ErrUnsupported, "records"},
		{file(1, "'<c16'", "False", "(3,)", little, want), format.ErrUnsupported, "astype"},
		{file(4, "'<f8'", "False", "(6,)", little, want), format.ErrUnsupported, "format 4"},
		{file(1, "'<f8'", "False", "(4294967296, 4294967296)", little, want), format.ErrCorrupt, "cut short"},
		{file(1, "'<f8'", "False", "()", little, []byte{1, 2, 3}), format.ErrCorrupt, "cut short"},
		{file(1, "'<f8'", "False", "(-2, -3)", little, want), format.ErrCorrupt, "shape"},
		{file(1, "'<f8'", "False", "(5,)", little, want), format.ErrCorrupt, "8 bytes follow"},
		{[]byte("PK\x03\x04"), nil, ".npz"},
	}
	for _, tt := range tests {
		if _, err := npy.Parse(tt.data); err == nil || tt.kind != nil && !errors.Is(err, tt.kind) ||
			!strings.Contains(err.Error(), tt.text) {
			t.Errorf("got %v, want %q", err, tt.text)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, data := range same {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		a, err := npy.ParseNumbers(data)
		if err != nil {
			return
		}
		count := 1
		for _, n := range a.Shape {
			count *= n
		}
		if count != len(a.Values) || 2*count > len(data) {
			t.Fatalf("%d values of shape %v from %d bytes", len(a.Values), a.Shape, len(data))
		}
	})
}

func Example() {
	data := npy.Append(nil, []float32{1, 2, 3, 4, 5, 6}, 2, 3)
	a, err := npy.Parse(data)
	if err != nil {
		panic(err)
	}
	fmt.Println(a.Shape, a.Values)
	// Output: [2 3] [1 2 3 4 5 6]
}
