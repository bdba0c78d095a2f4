package arrowconv_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/arrowconv"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
)

func TestSlicesOfRecordsRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var got format.Batch
	for rows := range 40 {
		source := formattest.Batch(rng, formattest.AllTypes(), rows)
		record, err := arrowconv.ToRecord(source)
		if err != nil {
			t.Fatal(err)
		}
		from := rng.IntN(rows/2 + 1)
		to := rows - rng.IntN(rows/2+1)
		if err := arrowconv.FromRecord(&got, record.NewSlice(int64(from), int64(to))); err != nil {
			t.Fatal(err)
		}
		want := format.NewBatch(source.Schema())
		want.AppendRange(source, from, to)
		if diff := formattest.Diff(want, &got); diff != "" {
			t.Fatalf("rows %d to %d of %d: %s", from, to, rows, diff)
		}
	}
}

func TestSlicesOfNestedRecordsRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		source := formattest.Batch(rng, formattest.NestedSchema(rng), 20)
		record, err := arrowconv.ToRecord(source)
		if err != nil {
			t.Fatal(err)
		}
		from, to := rng.IntN(11), 10+rng.IntN(11)
		want, got := format.NewBatch(source.Schema()), format.NewBatch(source.Schema())
		want.AppendRange(source, from, to)
		for i, arr := range record.NewSlice(int64(from), int64(to)).Columns() {
			if err := arrowconv.AppendArray(&got.Columns[i], arr); err != nil {
				t.Fatal(err)
			}
		}
		if diff := formattest.Diff(want, got); diff != "" {
			t.Fatalf("rows %d to %d: %s", from, to, diff)
		}
	}
}

func TestTensorsKeepTheirShape(t *testing.T) {
	grid := format.TensorOf(format.Int8, 2, 3)
	want := format.Schema{{Name: "a", Type: grid}, {Name: "b", Type: format.MapOf(format.Date, format.ListOf(grid))}}
	if got, err := arrowconv.FromSchema(arrowconv.ToSchema(want)); err != nil || !got.Equal(want) {
		t.Errorf("got %v, %v", got, err)
	}
	short := parseArray(t, arrow.ListOf(arrow.PrimitiveTypes.Int8), `[[1]]`)
	if err := arrowconv.AppendArray(format.NewColumn(want[0]), short); !errors.Is(err, format.ErrUnsupported) {
		t.Errorf("one element for six gives %v", err)
	}
}

func parseArray(t *testing.T, dt arrow.DataType, values string) arrow.Array {
	t.Helper()
	arr, _, err := array.FromJSON(memory.DefaultAllocator, dt, strings.NewReader(values), array.WithUseNumber())
	if err != nil {
		t.Fatal(err)
	}
	return arr
}

func rawArray[T any](dt arrow.DataType, values ...T) arrow.Array {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(cast.Slice[byte](values))}
	return array.MakeFromData(array.NewData(dt, len(values), buffers, nil, 0, 0))
}

func TestArraysThatArrowBuilt(t *testing.T) {
	number, text, fixed := arrow.PrimitiveTypes, arrow.BinaryTypes, arrow.FixedWidthTypes
	for _, c := range []struct {
		arr  arrow.Array
		want string
	}{
		{parseArray(t, arrow.Null, `[null]`), "string [<nil>]"},
		{parseArray(t, fixed.Boolean, `[true, null, false]`), "bool [true <nil> false]"},
		{rawArray(number.Uint8, uint8(255)), "int16 [255]"},
		{rawArray(number.Uint16, uint16(65535)), "int32 [65535]"},
		{rawArray(number.Uint32, uint32(4294967295)), "int64 [4294967295]"},
		{rawArray(number.Uint64, uint64(math.MaxUint64)), "decimal(20,0) [18446744073709551615]"},
		{rawArray[uint16](fixed.Float16, 0x3e00, 0x0001, 0x8000, 0x7bff, 0xfc00, 0x7e00), "float32 [1.5 5.9604645e-08 -0 65504 -Inf NaN]"},
		{parseArray(t, text.LargeString, `["α", null, ""]`), "string [α <nil> ]"},
		{parseArray(t, text.StringView, `["short", "longer than twelve bytes"]`), "string [short longer than twelve bytes]"},
		{parseArray(t, text.LargeBinary, `["AQI="]`), "binary [[1 2]]"},
		{parseArray(t, &arrow.FixedSizeBinaryType{ByteWidth: 2}, `["AQI=", null]`), "binary [[1 2] <nil>]"},
		{parseArray(t, &arrow.Decimal256Type{Precision: 9, Scale: 2}, `["-1.25"]`), "decimal(9,2) [-1.25]"},
		{rawArray(fixed.Date64, int64(-86_400_000)), "date [1969-12-31 00:00:00 +0000 UTC]"},
		{rawArray(&arrow.TimestampType{Unit: arrow.Second}, int64(61)), "timestamp [1970-01-01 00:01:01 +0000 UTC]"},
		{rawArray(&arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "Asia/Tokyo"}, int64(-1000)),
			"timestamp_utc [1969-12-31 23:59:59.999999 +0000 UTC]"},
		{parseArray(t, &arrow.DictionaryType{IndexType: number.Int8, ValueType: text.String}, `["b", null, "a", "b"]`), "string [b <nil> a b]"},
		{parseArray(t, arrow.LargeListOf(number.Uint8), `[[1, null], null, []]`), "list<int16> [[1 <nil>] <nil> []]"},
		{array.NewSlice(parseArray(t, arrow.FixedSizeListOf(2, number.Int8), `[[1, 2], [3, 4], [5, 6]]`), 1, 3), "list<int8> [[3 4] [5 6]]"},
		{parseArray(t, arrow.MapOf(text.String, number.Uint8), `[[{"key": "a", "value": null}], null, []]`),
			"map<string, int16> [[map[key:a value:<nil>]] <nil> []]"},
		{parseArray(t, arrow.StructOf(arrow.Field{Name: "a", Type: arrow.ListOf(number.Int8)}), `[{"a": []}, {"a": null}, null]`),
			"struct<a: list<int8>> [map[a:[]] map[a:<nil>] <nil>]"},
		{array.NewSlice(parseArray(t, arrow.ListViewOf(number.Int8), `[[1], [2, 3], [4]]`), 1, 3), "list<int8> [[2 3] [4]]"},
	} {
		column, err := convert(c.arr)
		if err != nil {
			t.Errorf("%s: %v", c.arr.DataType(), err)
			continue
		}
		values := make([]any, column.Len())
		for i := range values {
			values[i] = column.Value(i)
		}
		if got := fmt.Sprint(column.Type, values); got != c.want {
			t.Errorf("%s gives %s; want %s", c.arr.DataType(), got, c.want)
		}
	}
}

func convert(arr arrow.Array) (*format.Column, error) {
	t, err := arrowconv.FromType(arr.DataType())
	column := format.NewColumn(format.Field{Type: t})
	if err != nil {
		return column, err
	}
	return column, arrowconv.AppendArray(column, arr)
}

func TestWhatWouldChangeIsRefused(t *testing.T) {
	number := arrow.PrimitiveTypes.Int8
	for _, arr := range []arrow.Array{
		rawArray[int64](arrow.FixedWidthTypes.Timestamp_ns, 1000, 1001),
		rawArray[int64](arrow.FixedWidthTypes.Timestamp_s, 0, math.MaxInt64/1000),
		rawArray[int64](arrow.FixedWidthTypes.Date64, 0, 1),
		parseArray(t, &arrow.Decimal256Type{Precision: 39}, `[]`),
		parseArray(t, arrow.MapOf(number, arrow.FixedWidthTypes.Duration_s), `[]`),
		parseArray(t, arrow.StructOf(), `[]`),
	} {
		if column, err := convert(arr); !errors.Is(err, format.ErrUnsupported) || column.Len() > 0 {
			t.Errorf("%s gives %d rows and %v", arr.DataType(), column.Len(), err)
		}
	}
	if err := arrowconv.AppendArray(format.NewColumn(format.Field{Type: format.Int16}), rawArray(number, int8(1))); err == nil {
		t.Error("int8 values went into an int16 column")
	}
	huge := format.Column{Field: format.Field{Type: format.Binary}, Offsets: []int{0, math.MaxInt32 + 1}}
	if _, err := arrowconv.ToRecord(&format.Batch{Columns: []format.Column{huge}}); !errors.Is(err, format.ErrUnsupported) {
		t.Errorf("a column of 2 GiB gives %v", err)
	}
}

func ExampleToRecord() {
	batch := format.NewBatch(format.Schema{{Name: "tokens", Type: format.ListOf(format.Int32)}, {Name: "kept", Type: format.Bool}})
	format.AppendList(batch.Column("tokens"), []int32{2, 17, 1})
	batch.Column("tokens").AppendNull()
	format.Append(batch.Column("kept"), true, false)

	record, err := arrowconv.ToRecord(batch)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer record.Release()
	fmt.Println(record.Column(0), record.Column(1))
	// Output: [[2 17 1] (null)] [true false]
}
