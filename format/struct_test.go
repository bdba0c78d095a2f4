package format_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/format"
)

type label string

type origin struct {
	Source label
}

type everyField struct {
	origin
	Flag     bool
	Small    int8
	Count    int
	Byte     uint8
	Hash     uint64
	Single   float32
	LogP     *float64 `sheaf:"Log P"`
	Note     *string  `sheaf:"note, long,"`
	Blob     []byte
	Digest   [2]byte
	When     time.Time
	Day      time.Time     `sheaf:",date"`
	Price    string        `sheaf:"price,decimal(38,2)"`
	Cents    format.Int128 `sheaf:",decimal(9,2)"`
	Rates    []string      `sheaf:",list<decimal(3,1)>"`
	Tokens   []int32
	Point    [2]float32
	Words    []*string
	Left     map[string]int `sheaf:"-"`
	internal int
}

func TestSchemaOf(t *testing.T) {
	schema, err := format.SchemaOf[everyField]()
	if err != nil {
		t.Fatal(err)
	}
	want := "Source string, Flag bool, Small int8, Count int64, Byte int16, Hash decimal(20,0), Single float32, " +
		"Log P float64, note, long string, Blob binary, Digest binary, When timestamp_utc, Day date, " +
		"price decimal(38,2), Cents decimal(9,2), Rates list<decimal(3,1)>, Tokens list<int32>, Point list<float32>, Words list<string>"
	if schema.String() != want {
		t.Errorf("got  %s\nwant %s", schema, want)
	}
}

func TestStructsRoundTrip(t *testing.T) {
	day := time.Date(1969, 7, 20, 0, 0, 0, 0, time.UTC)
	rows := []everyField{
		{Price: "0.00"}, // zeros and nulls
		{Price: "0.00", LogP: new(0.0), Note: new(""), Blob: []byte{}, Tokens: []int32{}, Words: []*string{nil, new("")}},
		{
			origin: origin{"lab"}, internal: 0, Flag: true, Small: -128, Count: math.MinInt64, Byte: 255, Hash: math.MaxUint64, Single: 0.1,
			LogP: new(-1.5), Note: new("α"), Blob: []byte{0xff, 0}, Digest: [2]byte{1, 2}, When: day.Add(time.Microsecond), Day: day,
			Price: "-" + strings.Repeat("9", 36) + ".05", Cents: format.Int128Of(-199), Rates: []string{"-0.5"},
			Tokens: []int32{1, 2}, Point: [2]float32{3, 4}, Words: []*string{new("a")},
		},
	}
	var b format.Batch
	if err := format.AppendStructs(&b, rows); err != nil {
		t.Fatal(err)
	}
	if err := b.Validate(); err != nil {
		t.Fatal(err)
	}
	for column, want := range map[string][]any{
		"Log P":  {nil, 0.0, -1.5},
		"Hash":   {"0", "0", "18446744073709551615"},
		"Cents":  {"0.00", "0.00", "-1.99"},
		"Tokens": {nil, []any{}, []any{int64(1), int64(2)}},
		"Day":    {time.Time{}, time.Time{}, day},
	} {
		c := b.Column(column)
		if diff := cmp.Diff(want, []any{c.Value(0), c.Value(1), c.Value(2)}); diff != "" {
			t.Errorf("column %s:\n%s", column, diff)
		}
	}
	got, err := format.Structs[everyField](&b)
	if err != nil {
		t.Fatal(err)
	}
	clear(b.Column("Blob").Data) // The structs must not borrow from the batch.
	if diff := cmp.Diff(rows, got, cmp.AllowUnexported(everyField{})); diff != "" {
		t.Error(diff)
	}
}

type box[T any] struct{ V T }

// store puts v in a column of the named type.
func store[T any](typeName string, v T) (*format.Batch, error) {
	columnType, err := format.ParseType(typeName)
	if err != nil {
		return nil, err
	}
	b := format.NewBatch(format.Schema{{Name: "v", Type: columnType}})
	err = format.AppendStructs(b, []box[T]{{v}})
	if err != nil && b.Len() > 0 {
		return nil, fmt.Errorf("a failed append left %d rows", b.Len())
	}
	return b, err
}

// through stores v, reads it back as an Out, and prints that or the error.
func through[Out, In any](typeName string, v In) string {
	b, err := store(typeName, v)
	if err != nil {
		return "write: " + err.Error()
	}
	rows, err := format.Structs[box[Out]](b)
	if err != nil {
		return "read: " + err.Error()
	}
	return fmt.Sprint(rows[0].V)
}

func TestStructsNeverChangeAValue(t *testing.T) {
	tokyo := time.Date(2024, 1, 31, 0, 0, 0, 0, time.FixedZone("JST", 9*60*60))
	for _, c := range []struct{ got, prefix, suffix string }{
		{through[int8]("int64", 127), "127", ""},
		{through[int8]("int64", 128), "read", "128 does not fit int8 exactly; use a wider type"},
		{through[uint64]("int64", -1), "read", "-1 does not fit uint64 exactly; use a wider type"},
		{through[int]("int16", 1<<15), "write", "32768 does not fit int16 exactly; use a wider type"},
		{through[int]("int64", uint64(1<<63)), "write", "does not fit int64 exactly; use a wider type"},
		{through[int64]("decimal(20,0)", uint64(1<<63)), "read", "does not fit int64 exactly; use a wider type"},
		{through[float64]("int64", 1<<53), "9.007199254740992e+15", ""},
		{through[float64]("int64", 1<<53+1), "read", "does not fit float64 exactly; use a wider type"},
		{through[float64]("int64", math.MaxInt64), "read", "does not fit float64 exactly; use a wider type"},
		{through[float32]("int32", 1<<24+1), "read", "does not fit float32 exactly; use a wider type"},
		{through[int]("int64", 2.5), "write", "2.5 does not fit int64 exactly; use a wider type"},
		{through[float64]("float32", 0.5), "0.5", ""},
		{through[float64]("float32", 0.1), "write", "0.1 does not fit float32 exactly; use a wider type"},
		{through[float32]("float64", 0.5), "read", "give the field the column's type"},
		{through[int]("float64", 1.0), "read", "give the field the column's type"},
		{through[float64]("decimal(9,2)", "1.25"), "read", "give the field the column's type"},
		{through[int]("int64", (*int)(nil)), "read", "the value is null; make room for that with *int"},
		{through[[]int]("list<int64>", []*int{nil}), "read", "element 0: the value is null; make room for that with *int"},
		{through[[3]int]("list<int64>", []int{1}), "read", "a value of length 1 does not fit [3]int; use a slice"},
		{through[[]byte]("list<int16>", []int{1, 255}), "[1 255]", ""},
		{through[string]("string", "\xff"), "write", "not UTF-8; store such bytes in a binary column"},
		{through[string]("decimal(4,2)", "-.500"), "-0.50", ""},
		{through[string]("decimal(4,0)", ".0"), "0", ""},
		{through[string]("decimal(4,2)", "1.005"), "write", "does not fit decimal(4,2) exactly; use a wider type"},
		{through[string]("decimal(4,2)", "100"), "write", "does not fit decimal(4,2) exactly; use a wider type"},
		{through[string]("decimal(38,0)", "1"+strings.Repeat("0", 60)), "write", "use a wider type"},
		{through[string]("decimal(4,2)", ".-5"), "write", "is not a decimal number"},
		{through[string]("decimal(4,2)", ""), "write", "is not a decimal number"},
		{through[time.Time]("timestamp_utc", tokyo), "2024-01-30 15:00:00", ""},
		{through[time.Time]("timestamp", tokyo), "2024-01-31 00:00:00", ""},
		{through[time.Time]("date", tokyo), "2024-01-31 00:00:00", ""},
		{through[time.Time]("date", tokyo.Add(time.Hour)), "write", "use a timestamp"},
		{through[time.Time]("timestamp", tokyo.Add(1)), "write", "Truncate(time.Microsecond)"},
		{through[time.Time]("timestamp", tokyo.AddDate(300_000, 0, 0)), "write", "Truncate(time.Microsecond)"},
	} {
		if !strings.HasPrefix(c.got, c.prefix) || !strings.HasSuffix(c.got, c.suffix) {
			t.Errorf("got %q, want %q ... %q", c.got, c.prefix, c.suffix)
		}
	}
}

func schemaError[T any]() error {
	_, err := format.SchemaOf[T]()
	return err
}

func readError[T any](b *format.Batch) error {
	_, err := format.Structs[T](b)
	return err
}

func TestStructsThatDoNotMatch(t *testing.T) {
	type loop []loop
	type cents struct {
		V format.Int128 `sheaf:",decimal(9,2)"`
	}
	type badTag struct {
		V int `sheaf:",omitempty"`
	}
	type wrongTag struct {
		V bool `sheaf:",date"`
	}
	mills := format.NewBatch(format.Schema{{Name: "v", Type: format.Decimal(9, 3)}, {Name: "name", Type: format.String}})
	for want, err := range map[string]error{
		"int is not a struct":            schemaError[int](),
		"has no columns":                 schemaError[struct{}](),
		"chan int is not supported":      schemaError[box[map[int]chan int]](),
		"loop is not supported":          schemaError[box[loop]](),
		"needs its digits":               schemaError[box[format.Int128]](),
		"embedded pointer":               schemaError[struct{ *origin }](),
		"have the same name":             schemaError[struct{ ID, Id int }](),
		`unknown type "omitempty"`:       schemaError[badTag](),
		"cannot hold a column of date":   schemaError[wrongTag](),
		`column "v" of decimal(9,3)`:     readError[cents](mills),
		`"Nane" (did you mean "name"?)`:  readError[struct{ Nane string }](mills),
		`has no field for column "name"`: format.AppendStructs(mills, []box[string]{{"1"}}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func ExampleAppendStructs() {
	type molecule struct {
		Name string   `sheaf:"name"`
		LogP *float64 `sheaf:"Log P"`
	}
	var batch format.Batch
	if err := format.AppendStructs(&batch, []molecule{{"ethanol", new(-0.31)}, {"argon", nil}}); err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(batch.Schema())
	fmt.Println(batch.Column("Log P").Value(0), batch.Column("Log P").Value(1))
	// Output:
	// name string, Log P float64
	// -0.31 <nil>
}
