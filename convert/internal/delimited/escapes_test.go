package delimited

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
)

const (
	sparkNotice = "as Spark and R write them (--escapes none"
	dumpNotice  = "as in a PostgreSQL or MySQL dump (--escapes none"
	maybeNotice = "they may be escapes (--escapes all"
)

// lines returns a table of two columns, id and text, with the given cells as its text.
func lines(sep string, cells ...string) string {
	text := "id" + sep + "text\n"
	for i, cell := range cells {
		text += fmt.Sprint(i, sep, cell, "\n")
	}
	return text
}

// values is how [show] writes the table that [lines] makes. "NULL" is null.
func values(texts ...string) string {
	ids, cells := "id int64:", "; text string:"
	for i, text := range texts {
		ids, cells = ids+fmt.Sprint(" ", i), cells+fmt.Sprintf(" %q", text)
	}
	return ids + strings.ReplaceAll(cells, `"NULL"`, "null")
}

func TestSparkEscapes(t *testing.T) {
	runCases(t, []tableCase{
		{
			name: "as Spark wrote them", notice: sparkNotice,
			text: lines(",", `"c,\\d"`, `back\slash`, `"a\"b"`, `"\"start"`, `"end\""`, `"e\\\"f"`, `"g,h\\"`, `i\`,
				`""`, "\"two\nlines \\\"q\\\"\"", `"\"\""`, `\N`, `x\\y`),
			want: values(`c,\d`, `back\slash`, `a"b`, `"start`, `end"`, `e\"f`, `g,h\`, `i\`,
				``, "two\nlines \"q\"", `""`, `\N`, `x\\y`),
		},
		{
			name: "tabs", text: lines("\t", "plain", `"say \"hi\" now"`, `g,h\`, "\"a\tb\""), notice: sparkNotice,
			want: values("plain", `say "hi" now`, `g,h\`, "a\tb"),
		},
		{
			name: "separators in every row", text: lines(",", `"\"a\", b"`, `"\"c\", d"`, `"\"e\", f"`, `"\"g\", h"`),
			want: values(`"a", b`, `"c", d`, `"e", f`, `"g", h`),
		},
		{name: "one column", text: "a\nx\n\"\\\"y\\\"\nz\"\n", want: `a string: "x" "\"y\"\nz"`},
		{name: "header", text: "\"a \\\"b\\\", c\",d\n1,2\n", want: `a "b", c int64: 1; d int64: 2`},
		{
			name: "first row", text: "\"a\\\",b\",1\nc,2\n", dialect: Dialect{NoHeader: true},
			want: `column_1 string: "a\",b" "c"; column_2 int64: 1 2`,
		},
		{name: "R doubles no backslash", text: lines(",", `"C:\dir \"x\""`), want: values(`C:\dir "x"`)},
		{
			name: "a part without quotes", text: "a,b\n\"x,\\\\\",1\n", more: []string{"a,b\n\"y\\\"z\",2\n"},
			want: `a string: "x,\\" "y\"z"; b int64: 1 2`, notice: "a and 1 other file: a backslash",
		},
		{
			name: "given", text: lines(",", `"a,\\"`), dialect: Dialect{Escapes: "quoted"},
			want: values(`a,\`), notice: "-",
		},
		{
			name: "turned off", text: lines(",", "x", `"a\"b"`), dialect: Dialect{Escapes: "none"}, want: values("x"),
			rejects: []string{"pass --escapes quoted"},
		},
		{
			name: "beside doubled quotes", text: lines(",", `"a""b\\"`, `"c\"d"`), want: values(`a"b\\`),
			rejects: []string{"a:3: a quote opens"},
		},
	})
}

func TestDumpEscapes(t *testing.T) {
	all := Dialect{Escapes: "all"}
	runCases(t, []tableCase{
		{
			name: "PostgreSQL", notice: dumpNotice,
			text: lines("\t", `"q"`, `one\ttwo`, `a\r\nb`, `\N`, `C:\\dir`, `\\N`, ``) + "\\.\n",
			want: values(`"q"`, "one\ttwo", "a\r\nb", "NULL", `C:\dir`, `\N`, ""),
		},
		{name: "null first", text: lines("\t", "x", `\N`, `a\nb`), want: values("x", "NULL", "a\nb")},
		{
			name: "MySQL", text: lines("\t", "plain", "one\\\ttwo", "a\r\\\nb", `\012`, "c\rd"), notice: dumpNotice,
			want: values("plain", "one\ttwo", "a\r\nb", "\x0012", "c\rd"),
		},
		{name: "MySQL with line ends alone", text: lines("\t", "x", "a\\\nb"), want: values("x", "a\nb")},
		{
			name: "MySQL in the first row", text: "a\\\tb\t1\nc\t2\n", dialect: Dialect{NoHeader: true},
			want: `column_1 string: "a\tb" "c"; column_2 int64: 1 2`,
		},
		{
			name: "MySQL with commas and quotes", text: lines(",", `"a\"b, c"`, `\N`, `"\\N"`, "\"d\\\ne\""),
			want: values(`a"b, c`, "NULL", `\N`, "d\ne"),
		},
		{
			name: "fill", text: lines("\t", `\N`, `\t`), opts: Options{Fill: map[string]string{"text": "-"}},
			want: values("-", "\t"),
		},
		{name: "null number", text: "a\tb\n1\t\\t\n\\N\tx\n", want: `a int64: 1 null; b string: "\t" "x"`},
		{name: "given", text: lines("\t", `a\nb`, `\d`), dialect: all, want: values("a\nb", `\d`), notice: "-"},
		{
			name: "lines of bad rows", text: lines("\t", "a\\\nb") + "x\n1\tc\\", dialect: all, want: values("a\nb"),
			rejects: []string{"a:4: the row has 1 field", "a:5: the file ends in a backslash"},
		},
		{
			name: "turned off", text: lines("\t", "x", "a\\\tb"), dialect: Dialect{Escapes: "none"}, want: values("x"),
			rejects: []string{"--escapes all"},
		},
	})
}

func TestBackslashesThatAreText(t *testing.T) {
	asTyped := func(name, sep, notice string, cells ...string) tableCase {
		return tableCase{name: name, text: lines(sep, cells...), want: values(cells...), notice: notice}
	}
	runCases(t, []tableCase{
		{
			name: "RFC 4180", text: lines(",", `"C:\dir\"`, `"a\""b"`, `"\\srv"`), notice: "-",
			want: values(`C:\dir\`, `a\"b`, `\\srv`),
		},
		{
			name: "a quoted tab", text: lines("\t", `\N`, `a\nb`, "\"c\td\""), notice: maybeNotice,
			want: values(`\N`, `a\nb`, "c\td"),
		},
		{
			name: "doubled quotes", text: lines("\t", `\N`, `a\nb`, `"c""d"`), notice: maybeNotice,
			want: values(`\N`, `a\nb`, `c"d`),
		},
		asTyped("Windows paths", "\t", "-", `C:\temp\new`, `\\srv\share\`, `C:\`),
		asTyped("paths that could be escapes", "\t", maybeNotice, `C:\temp\new`, `\N`),
		asTyped("ends of lines", "\t", maybeNotice, `C:\`, `D:\`),
		asTyped("nulls alone", "\t", maybeNotice, "x", `\N`),
		asTyped("letters alone", "\t", maybeNotice, "x", `a\nb`),
		asTyped("in a comma file", ",", maybeNotice, `\N`, `a\nb`),
		asTyped("LaTeX after all", "\t", "-", `\N`, `\beta`, `\alpha`),
		asTyped("SMILES", "|", "-", `F/C=C\F`, `C/C=C\N`),
		asTyped("JSON strings", "\t", "--escapes", `"a \"b\""`, `"c\u00e9"`),
		asTyped("JSON objects", "\t", "--quotes", `{"a":"b \"c\""}`),
		{
			name: "beside a ragged row", text: "a\tb\nC:\\\t1\nx\n", want: `a string: "C:\\"; b int64: 1`,
			rejects: []string{"a:3:"},
		},
	})
}

func TestPartsSayWhichEscapesToPass(t *testing.T) {
	text := "a,b\n" + strings.Repeat("1,x\n", 2*headRows) + strings.Repeat("1,"+strings.Repeat("y", 200)+"\n", 400)
	o := trial{chunkBytes: 32, parts: 3}.read(t, writeInputs(t, text+`2,"a\"b"`))
	if o.err == nil || !strings.HasSuffix(o.err.Error(), "again with --escapes quoted") {
		t.Errorf("error %v", o.err)
	}
}

// TestWritersSurviveChunksAndParts writes random cells as other programs do.
func TestWritersSurviveChunksAndParts(t *testing.T) {
	quote := func(pairs ...string) func(string) string {
		return func(cell string) string {
			if cell != "" && !strings.ContainsAny(cell, ",:\t\" \r\n") {
				return cell
			}
			return `"` + strings.NewReplacer(pairs...).Replace(cell) + `"`
		}
	}
	spark, rfc := quote(`"`, `\"`, `\`, `\\`), quote(`"`, `""`)
	mysql := strings.NewReplacer(`\`, `\\`, "\t", "\\\t", "\n", "\\\n").Replace
	writers := []struct {
		dialect Dialect
		sep     string
		write   func(string) string
	}{
		{Dialect{Delimiter: ",", Escapes: "quoted"}, ",", spark},
		{Dialect{Delimiter: ",", Escapes: "all"}, ",", func(cell string) string {
			return `"` + strings.ReplaceAll(mysql(cell), `"`, `\"`) + `"`
		}},
		{Dialect{Delimiter: "tab", Escapes: "all", Quotes: "none"}, "\t", mysql},
		{Dialect{Delimiter: "::", Quotes: "rfc4180"}, "::", rfc},
		{Dialect{Delimiter: " , ", Quotes: "rfc4180"}, " , ", rfc},
		{Dialect{Delimiter: "whitespace", Escapes: "quoted"}, " \t ", spark},
	}
	rng := rand.New(rand.NewPCG(7, 7))
	for i := range 360 {
		w := writers[i%len(writers)]
		schema, _ := nameColumns([]string{"x", "y", "z"})
		want, text := format.NewBatch(schema), strings.Join(schema.Names(), w.sep)+"\n"
		alphabet := []string{"a,:\"\\\n\r\t ", "\\\n\"", "abcdefgh\\\n"}[rng.IntN(3)]
		for range rng.IntN(30) {
			cells := []string{randomText(rng, alphabet, 8), "-" + randomText(rng, alphabet, 8), ""}
			cells[2] = strings.TrimRight(randomText(rng, alphabet, 8), "\r") // MySQL would make it half a CRLF.
			for j, cell := range cells {
				want.Columns[j].AppendText(cell)
				cells[j] = w.write(cell)
			}
			text += []string{"", "\ufeff"}[rng.IntN(8)/7] + strings.Join(cells, w.sep) + []string{"\n", "\r\n"}[i/6%2]
		}
		w.dialect.KeepSpaces = true
		tr := trial{w.dialect, Options{Default: format.String}, 1 + rng.IntN(100), 0, rng.IntN(12)}
		o := tr.read(t, writeInputs(t, text))
		if o.err != nil || o.rejects != nil {
			t.Fatalf("%+v of %q: %v %q", tr, text, o.err, o.rejects)
		}
		if diff := formattest.Diff(want, o.batch); diff != "" {
			t.Fatalf("%+v of %q: %s", tr, text, diff)
		}
	}
}

// FuzzSyntaxes reads any text under each separator and kind of escapes. Where it
// is cut must change neither the rows nor the rejects.
func FuzzSyntaxes(f *testing.F) {
	rng := rand.New(rand.NewPCG(8, 8))
	for i := range 100 {
		f.Add(randomText(rng, "aaN,,::\"\"\\\\\n\n\r ", 150), uint8(i), uint8(rng.IntN(60)), uint8(rng.IntN(16)))
	}
	f.Fuzz(func(t *testing.T, body string, kind, chunkBytes, parts uint8) {
		if !utf8.ValidString(body) {
			t.Skip()
		}
		sep := []string{",", "::", ", ", " "}[kind%4]
		d := Dialect{
			Delimiter: sep, Escapes: escapesNames[kind/4%3], Quotes: "rfc4180", Encoding: "utf-8", SkipRows: -1,
			KeepSpaces: true, KeepRepeatedHeaders: true,
		}
		if sep == " " {
			d.Delimiter = "whitespace"
		}
		if kind/12%2 == 1 && d.Escapes != "quoted" {
			d.Quotes = "none"
		}
		inputs, opts := writeInputs(t, "x"+sep+"y\n0"+sep+"0\n"+body), Options{Default: format.String}
		whole := trial{dialect: d, opts: opts, chunkBytes: len(body) + 100}.read(t, inputs)
		cut := trial{dialect: d, opts: opts, chunkBytes: 1 + int(chunkBytes), parts: int(parts % 16)}.read(t, inputs)
		if whole.err != nil || cut.err != nil {
			t.Fatal(whole.err, cut.err)
		}
		if diff := formattest.Diff(whole.batch, cut.batch); diff != "" || len(whole.rejects) != len(cut.rejects) {
			t.Fatalf("%+v: %s; rejects %q and %q", d, diff, whole.rejects, cut.rejects)
		}
		for i, reject := range whole.rejects {
			if at, _, _ := strings.Cut(reject, " "); !strings.HasPrefix(cut.rejects[i], at) {
				t.Fatalf("%+v: reject %q, want %q", d, cut.rejects[i], reject)
			}
		}
	})
}
