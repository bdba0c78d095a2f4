package delimited

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
)

func randomText(rng *rand.Rand, alphabet string, most int) string {
	text := make([]byte, rng.IntN(most+1))
	for i := range text {
		text[i] = alphabet[rng.IntN(len(alphabet))]
	}
	return string(text)
}

func TestMarksMatchALoop(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		text := []byte(randomText(rng, "ab,\"\r\n\x00\x01\x80\x8a\xac\xff+-", 300))
		sep := ",\x00|"[rng.IntN(3)]
		want := make([]uint64, len(text)/64+1)
		for i, b := range text {
			if b == sep || b == '"' || isLineEnd(b) {
				want[i/64] |= 1 << (i % 64)
			}
		}
		portable := make([]uint64, len(text)/64)
		markBlocksPortable(portable, text, sep, '"')
		if got := findMarks(nil, text, sep, '"'); !slices.Equal(got, want) ||
			!slices.Equal(portable, want[:len(portable)]) {
			t.Fatalf("%q: marks %x and %x, want %x", text, got, portable, want)
		}
	}
}

// TestRowsSurviveChunksAndParts has another writer quote cells that are made to
// look like rows, and cuts its file everywhere.
func TestRowsSurviveChunksAndParts(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 150 {
		schema, _ := nameColumns([]string{"x", "y", "z"}[:1+rng.IntN(3)])
		want, texts := format.NewBatch(schema), make([]string, 1+rng.IntN(3))
		alphabet := []string{"a,\"\n\r ", "\",\n", "abcdefgh,\n", "abc"}[rng.IntN(4)]
		for i := range texts {
			var buf bytes.Buffer
			w := csv.NewWriter(&buf)
			rows := [][]string{schema.Names()}
			for range rng.IntN(30) {
				row := make([]string, len(schema))
				for j := range row {
					row[j] = randomText(rng, alphabet, 12)
				}
				if strings.Join(row, "") != "" {
					rows = append(rows, row)
					for j, cell := range row {
						want.Columns[j].AppendText(cell)
					}
				}
			}
			if err := w.WriteAll(rows); err != nil {
				t.Fatal(err)
			}
			if texts[i] = buf.String(); rng.IntN(10) == 0 {
				texts[i] = gzipped(texts[i])
			}
		}
		tr := trial{
			dialect: Dialect{Delimiter: ","}, opts: Options{Default: format.String},
			chunkBytes: 1 + rng.IntN(200), parts: rng.IntN(12),
		}
		o := tr.read(t, writeInputs(t, texts...))
		if o.err != nil || o.rejects != nil {
			t.Fatalf("%+v of %q: %v %q", tr, texts, o.err, o.rejects)
		}
		if diff := formattest.Diff(want, o.batch); diff != "" {
			t.Fatalf("%+v of %q: %s", tr, texts, diff)
		}
	}
}

func TestWhatEmitWritesComesBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for range 200 {
		schema := formattest.Schema(rng)
		want := formattest.Batch(rng, schema, rng.IntN(30))
		var buf bytes.Buffer
		w, err := emit.NewWriter(&buf, schema, emit.Options{Format: emit.CSV, Delimiter: ",;\t|"[rng.IntN(4)]})
		if err != nil {
			t.Fatal(err)
		}
		if err := w.Write(want); err != nil {
			t.Fatal(err)
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		tr := trial{dialect: Dialect{Null: []string{""}}, opts: Options{Types: map[string]format.Type{}}}
		ambiguous := true // A row of nulls needs a column in which "" is null too.
		for _, f := range schema {
			tr.opts.Types[f.Name] = f.Type
			ambiguous = ambiguous && f.Type.Width() == 0 && !f.Type.IsList()
		}
		o := tr.read(t, writeInputs(t, buf.String()))
		if o.err != nil || o.rejects != nil {
			t.Fatalf("%.2000q: %v %q", buf.String(), o.err, o.rejects)
		}
		if diff := formattest.Diff(want, o.batch); diff != "" && !ambiguous {
			t.Fatalf("%.2000q: %s", buf.String(), diff)
		}
	}
}

// plainRows is the twin of the scanner and of everything that cuts text. It
// follows the comment on [syntax] byte by byte, and returns the rows of two
// fields with the lines of the others.
func plainRows(text string) (rows [][]string, bad []int) {
	line, isEnd := 2, func(i int) bool { return i >= len(text) || strings.IndexByte(",\r\n", text[i]) >= 0 }
	skipSpaces := func(i int) int { return len(text) - len(strings.TrimLeft(text[i:], " ")) }
	for at := 0; at < len(text); line++ {
		var row []string
		start, strayLine, blank := line, 0, true
		for more := true; more; at++ {
			from, cell, quoted := skipSpaces(at), "", false
			if strings.HasPrefix(text[from:], `"`) {
				i := from + 1
				for ; i < len(text) && (text[i] != '"' || strings.HasPrefix(text[i:], `""`)); i++ {
					if cell += text[i : i+1]; text[i] == '"' {
						i++
					}
				}
				if quoted = i < len(text) && isEnd(skipSpaces(i+1)); quoted {
					at = skipSpaces(i + 1)
					line += strings.Count(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(cell), "\n")
				} else if strayLine == 0 {
					strayLine = line
				}
			}
			if !quoted {
				for cell = ""; !isEnd(at); at++ {
					cell += text[at : at+1]
				}
			}
			row, blank = append(row, cell), blank && !quoted && strings.Trim(cell, " \t") == ""
			if more = strings.HasPrefix(text[at:], ","); strings.HasPrefix(text[at:], "\r\n") {
				at++
			}
		}
		switch {
		case blank:
		case strayLine > 0:
			bad = append(bad, strayLine)
		case len(row) != 2:
			bad = append(bad, start)
		default:
			rows = append(rows, row)
		}
	}
	return rows, bad
}

func FuzzRows(f *testing.F) {
	rng := rand.New(rand.NewPCG(4, 4))
	for range 100 {
		f.Add(randomText(rng, "aaaa,,\"\"\n\n\r ", 200), uint8(rng.IntN(100)), uint8(rng.IntN(16)))
	}
	f.Fuzz(func(t *testing.T, body string, chunkBytes, parts uint8) {
		if !utf8.ValidString(body) {
			t.Skip()
		}
		tr := trial{
			dialect: Dialect{Delimiter: ",", Encoding: "utf-8", SkipRows: -1, KeepSpaces: true,
				KeepRepeatedHeaders: true},
			opts: Options{Default: format.String}, chunkBytes: 1 + int(chunkBytes), parts: int(parts % 16),
		}
		o := tr.read(t, writeInputs(t, "x,y\n0,0\n"+body))
		if o.err != nil {
			t.Fatal(o.err)
		}
		rows, bad := plainRows("0,0\n" + body)
		want := format.NewBatch(o.batch.Schema())
		for _, row := range rows {
			want.Columns[0].AppendText(row[0])
			want.Columns[1].AppendText(row[1])
		}
		if diff := formattest.Diff(want, o.batch); diff != "" || len(bad) != len(o.rejects) {
			t.Fatalf("%s; rejects %q, want lines %v", diff, o.rejects, bad)
		}
		for i, line := range bad {
			if !strings.HasPrefix(o.rejects[i], fmt.Sprintf("a:%d:", line)) {
				t.Fatalf("reject %q, want line %d", o.rejects[i], line)
			}
		}
	})
}

// FuzzGuesses lets everything be guessed. The rows must be valid, and must not
// depend on how much of the file the sample saw.
func FuzzGuesses(f *testing.F) {
	for _, seed := range []string{
		"Title\n\na;b;\n1,5;01/02/2024;\nNA;31/01/2024;\n", "a|b\n1|\"x\n2.5|y\"\n", "\xff\xfea\x00\n\x001\x00",
		"sep=,\na, b\n\"1\", caf\xe9\n", "# c\na\tb\n1\t2024-01-31T01:00Z\na\tb\n", gzipped("a,b\n1,true\n"),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		inputs := writeInputs(t, text)
		whole, sampled := trial{chunkBytes: 2*len(text) + 1000}.read(t, inputs), trial{chunkBytes: 1}.read(t, inputs)
		if whole.err != nil || sampled.err != nil || len(whole.rejects)+len(sampled.rejects) > 0 {
			return
		}
		if diff := formattest.Diff(whole.batch, sampled.batch); diff != "" {
			t.Fatal(diff)
		}
	})
}

// TestLateRowsDecideAsEarlyOnes tries columns of every mixture of forms.
func TestLateRowsDecideAsEarlyOnes(t *testing.T) {
	samples := strings.Split("|NA|true|1|-1|+1|9007199254740993|1e-3|12E3|NaN|2.5|2,5|"+
		"1.234|1,234|1.234.567|1,234,567|1 234|1,234.5|1.234,5|007|"+
		"2024-01-31|31/01/2024|01/31/2024|01/02/2024|2024-01-31 08:00|2024-01-31T08:00Z|x", "|")
	rng := rand.New(rand.NewPCG(5, 5))
	for range 600 {
		sep, near := ",;"[rng.IntN(2):][:1], rng.IntN(len(samples))
		text := "a" + sep + "b\n"
		for range 2 + rng.IntN(4) {
			text += fmt.Sprintf("%q%s%q\n", samples[(near+rng.IntN(8))%len(samples)], sep, samples[10+rng.IntN(3)])
		}
		inputs := writeInputs(t, text)
		whole, sampled := trial{chunkBytes: 1000}.read(t, inputs), trial{chunkBytes: 1}.read(t, inputs)
		if whole.err != nil || sampled.err != nil || whole.restarts > 0 || len(whole.rejects)+len(sampled.rejects) > 0 {
			t.Fatalf("%q: %+v and %+v", text, whole, sampled)
		}
		if show(whole.batch) != show(sampled.batch) {
			t.Errorf("%q gives\n%s\nbut from a sample\n%s", text, show(whole.batch), show(sampled.batch))
		}
	}
}

func FuzzCells(f *testing.F) {
	rng := rand.New(rand.NewPCG(6, 6))
	for range 100 {
		f.Add(randomText(rng, "-", 1) + randomText(rng, "0123456789", 20) + randomText(rng, ".", 1) +
			randomText(rng, "0123456789", 9))
	}
	for _, seed := range []string{"1e+05", "1.5E-3", "-0", "1.e+5", "1,234.5", "2024-02-29",
		"1999-12-31T23:59:59.123456-07:30", "0e999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cell := []byte(text)
		forms := classify(cell)
		wantInt, intErr := strconv.ParseInt(text, 10, 64)
		if v, ok := quickInt(cell); ok && (intErr != nil || v != wantInt || forms&^(integer|negative|wide) != 0) {
			t.Errorf("quickInt gives %d, with forms %b", v, forms)
		}
		wantFloat, floatErr := strconv.ParseFloat(text, 64)
		accepted := reading{typ: format.Float64, mark: '.'}.accepts()
		if v, ok := quickFloat(cell, '.'); ok &&
			(floatErr != nil || math.Float64bits(v) != math.Float64bits(wantFloat) || forms&^accepted != 0) {
			t.Errorf("quickFloat gives %v, with forms %b", v, forms)
		}
		if n, ok := readNumber(nil, cell, '.'); ok && floatErr == nil && len(text) < 100 &&
			!strings.ContainsAny(text, "eE") {
			want, _ := new(big.Rat).SetString(text)
			want.Mul(want, big.NewRat(1000, 1))
			fits := want.IsInt() && len(strings.TrimPrefix(want.Num().String(), "-")) <= 25
			if v, ok := n.scaled(25, 3); ok != fits || ok && v.Big().Cmp(want.Num()) != 0 {
				t.Errorf("scaled gives %v, %v, want %v", v.Big(), ok, want)
			}
		}
		for _, layout := range []string{time.DateOnly, time.RFC3339Nano, "02/01/2006", "2 Jan 2006"} {
			want, err := time.Parse(layout, text)
			if m, forms := parseDateTime(cell); err == nil && forms&timeForms != 0 &&
				m.unixMicro() != want.UnixMicro() {
				t.Errorf("parseDateTime gives %+v, want %v", m, want)
			}
		}
	})
}
