package emit

import (
	"bytes"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/arrowconv"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func output(t *testing.T, opts Options, schema format.Schema, batches ...*format.Batch) string {
	t.Helper()
	var out strings.Builder
	w, err := NewWriter(&out, schema, opts)
	check(t, err)
	for _, b := range batches {
		check(t, w.Write(b))
	}
	check(t, w.Close())
	return out.String()
}

func structOutput[T any](t *testing.T, opts Options, rows ...T) string {
	t.Helper()
	var b format.Batch
	check(t, format.AppendStructs(&b, rows))
	return output(t, opts, b.Schema(), &b)
}

func TestExactText(t *testing.T) {
	type scalars struct {
		Day   time.Time `sheaf:",date"`
		Local time.Time `sheaf:",timestamp"`
		UTC   time.Time
		Price string `sheaf:",decimal(9,2)"`
		Long  string `sheaf:",decimal(20,2)"`
		ID    uint64
		Blob  []byte
		Small float32
	}
	day := time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)
	row := scalars{day, day, day.Add(1500 * time.Microsecond), "-0.5", "1", math.MaxUint64, []byte{0xfb, 0xff}, 0.1}
	type floats struct{ V []float64 }
	type pair struct {
		Text   *string `sheaf:"a|b"`
		Number *int
	}
	type single struct{ V *string }
	type blob struct {
		B []byte
		N *int
	}
	asJSON, asCSV := Options{}, Options{Format: CSV}

	for _, c := range [][2]string{
		{structOutput(t, asJSON, row), `{"Day":"2024-01-31","Local":"2024-01-31T00:00:00","UTC":"2024-01-31T00:00:00.001500Z",` +
			`"Price":-0.50,"Long":"1.00","ID":18446744073709551615,"Blob":"+/8=","Small":0.1}` + "\n"},
		{structOutput(t, asCSV, row), "Day,Local,UTC,Price,Long,ID,Blob,Small\n" +
			"2024-01-31,2024-01-31T00:00:00,2024-01-31T00:00:00.001500Z,-0.50,1.00,18446744073709551615,+/8=,0.1\n"},
		{structOutput(t, asJSON, floats{[]float64{3, math.Copysign(0, -1), 1e21, 1e-7, math.NaN(), math.Inf(1), math.Inf(-1)}}),
			`{"V":[3.0,-0.0,1e+21,1e-07,"NaN","Infinity","-Infinity"]}` + "\n"},
		{structOutput(t, asJSON, single{new("<α>\"\\\n\x1b\x7f\u009b\u2028")}, single{}),
			`{"V":"<α>\"\\\n\u001b\u007f\u009b\u2028"}` + "\n" + `{"V":null}` + "\n"},
		{structOutput(t, asCSV, pair{nil, new(0)}, pair{new(""), nil}, pair{}, pair{new(" a"), nil}, pair{new("a;\"\r\n"), nil}),
			"\"a|b\",Number\n,0\n\"\",\n,\"\"\n\" a\",\n\"a;\"\"\r\n\",\n"},
		{structOutput(t, Options{Format: CSV, Delimiter: '\t'}, pair{new("a,b"), new(1)}), "\"a|b\"\tNumber\na,b\t1\n"},
		{structOutput(t, asCSV, single{}, single{new("a;b")}, single{new("=1")}), "V\n\"\"\n\"a;b\"\n=1\n"},
		{structOutput(t, asCSV, blob{}, blob{B: []byte{}}), "B,N\n,\"\"\n\"\",\n"},
		{structOutput[single](t, asCSV), "V\n"},
		{structOutput(t, Options{Format: CSV, EscapeFormulas: true},
			pair{new("=1+1"), new(-1)}, pair{new(" @x"), nil}, pair{new("\tx"), nil}, pair{new("＋1"), nil}, pair{new("a;=b"), nil}),
			"\"a|b\",Number\n'=1+1,-1\n' @x,\n\"'\tx\",\n'＋1,\n\"a;=b\",\n"},
	} {
		if diff := cmp.Diff(c[1], c[0]); diff != "" {
			t.Error(diff)
		}
	}
}

func TestCSVQuotesWhatReadersWouldDrop(t *testing.T) {
	type row struct{ A, B string }
	if got, want := structOutput(t, Options{Format: CSV}, row{"\uFEFFa", `\N`}), "A,B\n\"\uFEFFa\",\"\\N\"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNestedText(t *testing.T) {
	typ, err := format.ParseType(`struct<"a\"": map<int8, string>, t: tensor<int8, 2x1x2>>`)
	check(t, err)
	b := format.NewBatch(format.Schema{{Name: "c", Type: typ}})
	c := &b.Columns[0]
	entries, tensor := &c.Children[0], &c.Children[1]
	c.AppendNull()
	entries.EndRow()
	tensor.AppendNull()
	c.EndRow()
	format.Append(&entries.Elems.Children[0], int8(7))
	entries.Elems.Children[1].AppendNull()
	entries.Elems.EndRow()
	entries.EndRow()
	format.AppendList(tensor, []int8{1, 2, 3, 4})
	c.EndRow()
	for form, want := range map[Format]string{
		JSON: `{"c":null}
{"c":{"a\"":[],"t":null}}
{"c":{"a\"":[{"key":7,"value":null}],"t":[[[1,2]],[[3,4]]]}}
`,
		CSV: `c
""
"{""a\"""":[],""t"":null}"
"{""a\"""":[{""key"":7,""value"":null}],""t"":[[[1,2]],[[3,4]]]}"
`,
	} {
		if got := output(t, Options{Format: form}, b.Schema(), b); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

// matches reports whether a value that the standard library parsed is row i of c.
func matches(parsed any, c *format.Column, i int) bool {
	text := fmt.Sprint(parsed)
	switch want := c.Value(i).(type) {
	case nil:
		return parsed == nil
	case []any:
		list, ok := parsed.([]any)
		for j := range want {
			ok = ok && len(list) == len(want) && matches(list[j], c.Elems, c.Offsets[i]+j)
		}
		return ok && len(list) == len(want)
	case float32, float64:
		got, err := strconv.ParseFloat(text, 8*c.Type.Width())
		return err == nil && (math.Float64bits(got) == math.Float64bits(c.Float(i)) || math.IsNaN(got) && math.IsNaN(c.Float(i)))
	case []byte:
		got, err := base64.StdEncoding.DecodeString(text)
		return err == nil && bytes.Equal(got, want)
	case time.Time:
		layouts := map[format.Type]string{format.Date: time.DateOnly, format.Timestamp: "2006-01-02T15:04:05", format.TimestampUTC: time.RFC3339}
		got, err := time.Parse(layouts[c.Type], text)
		return err == nil && got.Equal(want)
	default:
		return text == fmt.Sprint(want)
	}
}

func parseJSON[T any](t *testing.T, text string) (v T) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	check(t, decoder.Decode(&v))
	return v
}

func TestTextReadsBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		b := formattest.Batch(rng, formattest.AllTypes(), 30)
		lines := strings.Split(output(t, Options{}, b.Schema(), b), "\n")
		records, err := csv.NewReader(strings.NewReader(output(t, Options{Format: CSV}, b.Schema(), b))).ReadAll()
		check(t, err)
		if len(lines) != b.Len()+1 || len(records) != b.Len()+1 {
			t.Fatalf("%d rows give %d lines of JSON and %d of CSV", b.Len(), len(lines)-1, len(records)-1)
		}
		for row := range b.Len() {
			object := parseJSON[map[string]any](t, lines[row])
			for i := range b.Columns {
				c, text := &b.Columns[i], records[row+1][i]
				var cell any = text
				if c.IsNull(row) && text == "" {
					cell = nil
				} else if c.Type.IsList() {
					cell = parseJSON[any](t, text)
				}
				rewritten := c.Type == format.String && strings.Contains(c.Text(row), "\r\n") // by encoding/csv
				if !matches(object[c.Name], c, row) || !rewritten && !matches(cell, c, row) {
					t.Fatalf("%s %#v is %#v in JSON and %q in CSV", c.Type, c.Value(row), object[c.Name], text)
				}
			}
		}
	}
}

func TestArrowStreamKeepsBatches(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	schema := formattest.AllTypes()
	var batches []*format.Batch
	for _, rows := range []int{0, 1, 100, 7} {
		stream, err := ipc.NewReader(strings.NewReader(output(t, Options{Format: Arrow}, schema, batches...)))
		check(t, err)
		for _, want := range batches {
			record, err := stream.Read()
			check(t, err)
			var got format.Batch
			check(t, arrowconv.FromRecord(&got, record))
			if diff := formattest.Diff(want, &got); diff != "" {
				t.Fatal(diff)
			}
		}
		if _, err := stream.Read(); !errors.Is(err, io.EOF) || stream.Schema().NumFields() != len(schema) {
			t.Fatalf("the stream of %d batches ends with %v", len(batches), err)
		}
		batches = append(batches, formattest.Batch(rng, schema, rows))
	}
}

func TestFailuresReachTheCaller(t *testing.T) {
	b := formattest.Batch(rand.New(rand.NewPCG(7, 8)), formattest.AllTypes(), 3)
	reader, closed := io.Pipe()
	check(t, reader.Close())
	for _, f := range []Format{JSON, CSV, Arrow} {
		w, err := NewWriter(closed, b.Schema(), Options{Format: f})
		check(t, err)
		if err := w.Write(&format.Batch{Columns: b.Columns[1:]}); err == nil || errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: a batch of another schema gives %v", f, err)
		}
		if err := w.Write(b); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: a closed pipe gives %v", f, err)
		}
	}
	for _, opts := range []Options{{Format: "xml"}, {Format: CSV, Delimiter: '"'}} {
		if _, err := NewWriter(io.Discard, b.Schema(), opts); err == nil {
			t.Errorf("%+v is accepted", opts)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	type molecule struct {
		ID            int64
		Name, Formula string
		Mass          float64
		LogP          *float64
	}
	rows := make([]molecule, 256)
	for i := range rows {
		rows[i] = molecule{int64(i), strings.Repeat("2,3-dimethyl", 7), "C9H8O4", float64(i) / 7, nil}
		if i%20 > 0 {
			rows[i].LogP = new(float64(i) / 100)
		}
	}
	var batch format.Batch
	check(b, format.AppendStructs(&batch, rows))
	for _, f := range []Format{JSON, CSV, Arrow} {
		b.Run(string(f), func(b *testing.B) {
			w, err := NewWriter(io.Discard, batch.Schema(), Options{Format: f})
			check(b, err)
			b.ReportAllocs()
			for b.Loop() {
				check(b, w.Write(&batch))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(rows)), "ns/row")
		})
	}
}
