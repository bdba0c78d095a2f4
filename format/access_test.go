package format_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
)

func panicOf(f func()) (text string) {
	defer func() {
		if r := recover(); r != nil {
			text = fmt.Sprint(r)
		}
	}()
	f()
	return ""
}

func TestAccessorsServeOnlyTheirTypes(t *testing.T) {
	decimal := format.Decimal(9, 2)
	types := []format.Type{decimal, format.ListOf(format.Float32)}
	for typ := format.Bool; typ <= format.TimestampUTC; typ++ {
		types = append(types, typ)
	}
	accessors := []struct {
		goType, serves string
		call           func(*format.Column)
	}{
		{"float64", "float64", func(c *format.Column) { format.Values[float64](c) }},
		{"float32", "float32 list<float32>", func(c *format.Column) { format.Values[float32](c) }},
		{"int64", "int64 timestamp timestamp_utc", func(c *format.Column) { format.Values[int64](c) }},
		{"int32", "int32 date", func(c *format.Column) { format.Values[int32](c) }},
		{"int16", "int16", func(c *format.Column) { format.Values[int16](c) }},
		{"int8", "int8 bool string binary", func(c *format.Column) { format.Values[int8](c) }},
		{"format.Int128", decimal.String(), func(c *format.Column) { format.Values[format.Int128](c) }},
		{"float64", "float64", func(c *format.Column) { format.Append(c, 1.5) }},
		{"bool", "bool int8", func(c *format.Column) { c.Bool(0) }},
		{"int64", "bool int8 int16 int32 int64 date timestamp timestamp_utc", func(c *format.Column) { c.Int(0) }},
		{"float64", "float32 float64", func(c *format.Column) { c.Float(0) }},
		{"time.Time", "int64 date timestamp timestamp_utc", func(c *format.Column) { c.Time(0) }},
		{"string", "string binary", func(c *format.Column) { c.Text(0) }},
	}
	for i, a := range accessors {
		for _, typ := range types {
			c := format.NewColumn(format.Field{Name: "x", Type: typ})
			c.AppendNull()
			want := fmt.Sprintf(`column "x" has type %s and cannot be used as %s`, typ, a.goType)
			if slices.Contains(strings.Fields(a.serves), typ.String()) {
				want = ""
			}
			if got := panicOf(func() { a.call(c) }); got != want {
				t.Errorf("accessor %d on %s: panic %q, want %q", i, typ, got, want)
			}
		}
		if got := panicOf(func() { a.call(nil) }); !strings.Contains(got, "unknown name") {
			t.Errorf("accessor %d on a missing column: panic %q", i, got)
		}
	}
}

func TestValuesOfReturnsErrors(t *testing.T) {
	b := format.NewBatch(format.Schema{{Name: "mass", Type: format.Int64}, {Name: "name", Type: format.String}})
	format.Append(&b.Columns[0], int64(7))
	if got, err := format.ValuesOf[int64](b, "Mass"); err != nil || !slices.Equal(got, []int64{7}) {
		t.Errorf("got %v, %v", got, err)
	}
	_, wrongType := format.ValuesOf[float64](b, "mass")
	_, text := format.ValuesOf[int8](b, "name")
	_, misspelt := format.ValuesOf[int64](b, "mas")
	for want, err := range map[string]error{
		"int64 and cannot be used as float64": wrongType, "string and cannot be": text, `did you mean "mass"`: misspelt,
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
