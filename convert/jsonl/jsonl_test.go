package jsonl

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	. "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
)

func source(t *testing.T, text string, opts Options) convert.Source {
	return New([]string{File(t, "a.jsonl", text)}, opts)
}

func exported(t *testing.T, ds *reader.Dataset) string {
	var out strings.Builder
	Must(0, export.JSONLines(t.Context(), ds, &out, ds.Manifest()))
	return strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", " ")
}

func zipped(write func(io.Writer)) string {
	var b bytes.Buffer
	z := Must(gzip.NewWriterLevel(&b, gzip.BestSpeed))
	write(z)
	Must(0, z.Close())
	return b.String()
}

func typesOf(list ...string) map[string]format.Type {
	types := map[string]format.Type{}
	for i := 0; i < len(list); i += 2 {
		types[list[i]] = Must(format.ParseType(list[i+1]))
	}
	return types
}

func TestEverydayFormsGiveOneTable(t *testing.T) {
	a, b := `{"n":1,"s":"é]\\"}`, `{"n":2,"s":"\"},{"}`
	wide := "\xff\xfe"
	for _, u := range utf16.Encode([]rune(a + "\r\n" + b)) {
		wide += string([]byte{byte(u), byte(u >> 8)})
	}
	for name, text := range map[string]string{
		"plain": a + "\n" + b + "\n", "no last newline": a + "\n" + b, "CRLF": a + "\r\n" + b + "\r\n", "CR": a + "\r" + b + "\r",
		"blank lines": "\n \n" + a + "\n\t\n " + b + "\n\n", "joined": "\ufeff" + a + "\n\ufeff" + b, "UTF-16": wide,
		"array": "[" + a + "," + b + "]", "indented array": "\ufeff[\n " + a + " ,\n " + b + "\n]\n",
		"indented objects": "{\n" + a[1:] + "\n{\n" + b[1:],
		"gzip":             zipped(func(w io.Writer) { fmt.Fprint(w, a+"\n"+b) }),
	} {
		if got := exported(t, Run(t, source(t, text, Options{}), convert.Options{}).Dataset); got != a+" "+b {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

// Each last row comes after more rows than the first guess looks at.
func TestTypesComeFromAllRows(t *testing.T) {
	const first = `{"n":1,"o":{"a":null},"l":[],"pad":"%0300d"}` + "\n"
	many := strings.Repeat(fmt.Sprintf(first, 0), (sampleChunks+1)*chunkBytes/300)
	for last, want := range map[string]string{
		`{"new":true}`:               "new bool",
		`{"n":2.5}`:                  "n float64",
		`{"n":NaN}`:                  "n float64",
		`{"n":18446744073709551615}`: "n decimal(20,0)",
		`{"n":"x"}`:                  "n string",
		`{"o":{"b":[1]}}`:            "o struct<a: string, b: list<int64>>",
		`{"l":[{"x":1}]}`:            "l list<struct<x: int64>>",
	} {
		s := source(t, many+last, Options{})
		ds := Run(t, s, convert.Options{}).Dataset
		if got := ds.Schema().String(); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", last, got)
		}
		if strings.Contains(last, "new") {
			if parts := InParts(t, s, 3); exported(t, parts) != exported(t, ds) {
				t.Error("three parts give other rows")
			}
			array := "[" + strings.ReplaceAll(many, "\n", ",\n") + last + "]"
			if exported(t, InParts(t, source(t, array, Options{}), 2)) != exported(t, ds) {
				t.Error("an array gives other rows")
			}
			if got := Run(t, source(t, many+last, Options{Columns: []string{"new"}}), convert.Options{}).Schema(); got.String() != want {
				t.Errorf("chosen alone: got %s", got)
			}
		}
	}
}

func TestOddValuesComeBack(t *testing.T) {
	var keys []string
	for i := range 1500 {
		keys = append(keys, fmt.Sprintf(`{"v":{"k%d":%d}}`, i, i))
	}
	for _, c := range []struct{ rows, schema, notice string }{
		{`{"v":1} {"v":"1"} {"v":[true]} {"v":null}`, "v string", "different kinds"},
		{`{"v":9007199254740993} {"v":0.5}`, "v string", "no one type holds"},
		{`{"v":NaN} {"v":-Infinity} {"v":1.5}`, "v float64", ""},
		{`{"v":{}} {"v":null}`, "v string", ""},
		{`{"v":[[1,null],[],null]} {"v":[]} {"v":null}`, "v list<list<int64>>", ""},
		{`{"v":` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + "}", "v ", "too deeply"},
		{strings.Join(keys, " "), "v map<string, int64>", "is a map"},
		{strings.Join(keys[:200], " "), "v map<string, int64>", "is a map"},
	} {
		r := Run(t, source(t, strings.ReplaceAll(c.rows, " ", "\n"), Options{}), convert.Options{})
		if got := exported(t, r.Dataset); got != c.rows || !strings.HasPrefix(r.Schema().String(), c.schema) ||
			!strings.Contains(r.Notices, c.notice) {
			t.Errorf("%.80s: got %.80s as %s, and %q", c.rows, got, r.Schema(), r.Notices)
		}
	}
}

func TestOptions(t *testing.T) {
	const text = `{"id":1,"ID":"x","m":{"lang":"en","n":[1,2]},"d":"2024-01-31","e":[[1,2],[3,4]]}` + "\n" + `{"id":2.5,"m":null,"m":{}}`
	for want, opts := range map[string]Options{
		`{"m.lang":"en","id":1.0} {"m.lang":null,"id":2.5}`: {Columns: []string{"M.lang", "id"}},
		`{"id":1,"ID_2":"x"}`:                               {Columns: []string{"id", "ID_2"}, Limit: 1},
		`{"d":"2024-01-31","m":{"lang":"en","n":"[1,2]"},"e":[[1.0,2.0],[3.0,4.0]]}`: {
			Columns: []string{"d", "m", "e"}, Limit: 1, Types: typesOf("d", "date", "m.n", "string", "e", "tensor<float32, 2x2>"),
		},
		`{"id":"1"} {"id":"2.5"}`: {Columns: []string{"id"}, DefaultType: format.String},
	} {
		if got := exported(t, Run(t, source(t, text, opts), convert.Options{}).Dataset); got != want {
			t.Errorf("%+v: got %s", opts, got)
		}
	}
	if r := Run(t, source(t, text, Options{}), convert.Options{}); !strings.Contains(r.Notices, `"m" twice`) {
		t.Errorf("the notices are %q", r.Notices)
	}
}

func TestABadLineHasItsNumber(t *testing.T) {
	for bad, want := range map[string]string{
		`{"n":2,"s":["a","b"`: "cut short", `{"n":2} {"n":3}`: "end of the value", `{'n':2}`: "double quotes", `[2]`: "must be an object",
		"{\"s\":[\"\xe9\"]}": "Encoding", `{"s":["\ud83d"]}`: "half of a character", `{"n":300}`: "int8 cannot hold",
		`{"s":` + strings.Repeat("[", 1e5): "nested more than",
	} {
		s := source(t, "{\"n\":1,\"s\":[\"a\"]}\r\n\r\n"+bad+"\r\n{\"n\":4}", Options{Types: typesOf("n", "int8")})
		if err := Fails(t, s); !strings.Contains(err.Error(), "a.jsonl:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %.300v", bad, err)
		}
		r := Run(t, s, convert.Options{SkipErrors: true})
		if got, rejects := exported(t, r.Dataset), Rejects(r.Dataset); got != `{"n":1,"s":["a"]} {"n":4,"s":null}` ||
			len(rejects) != 1 || rejects[0].Position != 3 {
			t.Errorf("%.40s: got %s and %v", bad, got, rejects)
		}
	}
}

func TestAPartNumbersLinesFromTheStartOfTheFile(t *testing.T) {
	s := source(t, strings.Repeat("{\"n\":1}\n", 99)+"{\"n\":\"x\"}\n", Options{Types: typesOf("n", "int8")})
	_, err := convert.Run(t.Context(), s, t.TempDir(), convert.Options{Part: convert.Part{Index: 1, Count: 2}})
	if err == nil || !strings.Contains(err.Error(), "a.jsonl:100: ") {
		t.Errorf("got %v", err)
	}
}

func TestFilesThatAreRefused(t *testing.T) {
	var keys strings.Builder
	for i := range format.MaxColumns + 1 {
		fmt.Fprintf(&keys, "{\"k%d\":1}\n", i)
	}
	whole := zipped(func(w io.Writer) { fmt.Fprint(w, strings.Repeat("{\"n\":1}\n", 100)) })
	for text, want := range map[string]string{
		"": "no keys", "[]": "no keys", "[{\"n\":1},\n{\"n\"": "line 2: the file ends", `[{"n":1}`: "cut short",
		`[{"n":1},]`: "between the rows", `[{"n":1}{"n":2}]`: "between the rows", `[{"n":1}] x`: "between the rows",
		"PAR1\x15": "Parquet", whole[:len(whole)-9]: "cut short", keys.String(): "limit on columns",
	} {
		if err := Fails(t, source(t, text, Options{})); !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v", text, err)
		}
	}
}

func TestALineOverTheLimitIsSkippedWhole(t *testing.T) {
	text := zipped(func(w io.Writer) { fmt.Fprint(w, `{"n":1}`+"\n") }) +
		strings.Repeat(zipped(func(w io.Writer) { fmt.Fprint(w, strings.Repeat("x", 1<<20)) }), MaxRowBytes>>20+3) +
		zipped(func(w io.Writer) { fmt.Fprint(w, "\n"+`{"n":3}`) })
	r := Run(t, source(t, text, Options{}), convert.Options{SkipErrors: true})
	if got, rejects := exported(t, r.Dataset), Rejects(r.Dataset); got != `{"n":1} {"n":3}` || len(rejects) != 1 ||
		rejects[0].Position != 2 || !strings.Contains(rejects[0].Reason, "limit") {
		t.Errorf("got %s and %v", got, rejects)
	}
}

func TestAppendKeepsTheTypes(t *testing.T) {
	dir, appending := t.TempDir(), convert.Options{Append: true}
	RunIn(t, dir, source(t, `{"x":0.5,"m":{"a":1,"v":1},"s":"a"}`+"\n"+`{"m":{"v":"b"}}`, Options{}), appending)
	r := RunIn(t, dir, source(t, `{"m":{"v":"c"},"x":2}`, Options{}), appending)
	if got := exported(t, r.Dataset); !strings.HasSuffix(got, `{"x":2.0,"m":{"a":null,"v":"c"},"s":null}`) {
		t.Errorf("got %s", got)
	}
	for text, want := range map[string]string{`{"y":1}`: "cannot add", `{"m":{"b":1}}`: "lacks", `{"s":1}`: "cannot hold"} {
		if _, err := convert.Run(t.Context(), source(t, text, Options{}), dir, appending); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

// However a file is cut into chunks, it has the same rows on the same lines.
func FuzzChunks(f *testing.F) {
	f.Add("[{\"a\":\"]\\\\\"},\r\n {\"b\":[1,{}]}, 3 ]", uint8(3))
	f.Add("{\"a\":1}\r\n\r{\"a\":2}\n\n{", uint8(2))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		rows := func(chunkBytes int) (found string) {
			path := File(t, "a", text+strings.Repeat(" ", 4<<10-len(text)%(4<<10))+text)
			in := &input{files: []fileset.File{fileset.Stat(path, "a")}, chunkBytes: chunkBytes}
			for c, err := range in.chunks(convert.Span{To: 1 << 40}) {
				if err != nil {
					return found + "error"
				}
				for line, record := range c.records {
					found += fmt.Sprintf("%d %q\n", line, record)
				}
			}
			return found
		}
		if got, want := rows(1+int(size)), rows(chunkBytes); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
