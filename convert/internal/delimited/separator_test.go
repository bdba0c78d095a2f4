package delimited

import (
	"encoding/binary"
	"strings"
	"testing"
)

func TestRareSeparators(t *testing.T) {
	const animals = `name string: "ox" "emu"; mass float64: 700 36.5`
	noHeader := Dialect{NoHeader: true}
	runCases(t, []tableCase{
		{name: "aligned", text: "name   mass\nox    700.0\nemu    36.5\n", want: animals},
		{name: "indented", text: "# by me\n  name  mass \r\n    ox   700 \r\n\r\n   emu  36.5\r\n", want: animals},
		{name: "aligned text", text: "a    b\nox   xx\nému  y\n", want: `a string: "ox" "ému"; b string: "xx" "y"`},
		{name: "quoted names", text: "\"name\" \"mass\"\n\"ox\" 700\n\"emu\" 36.5\n", want: animals},
		{
			name: "given runs", text: "name mass\nox\t 700\nemu 36.5", dialect: Dialect{Delimiter: "whitespace"},
			want: animals,
		},
		{
			name: "one space given", text: "name   mass\nox    700.0\nemu  36.5\n", dialect: Dialect{Delimiter: "space"},
			want:    "name string:; column_2 string:; column_3 string:; mass string:",
			rejects: []string{"--delimiter whitespace", "--delimiter whitespace"},
		},
		{
			name: "comma and space", text: "name, n\n1,2-diol, 1\n\"a, b\", 2\n",
			want: `name string: "1,2-diol" "a, b"; n int64: 1 2`,
		},
		{
			name: "comma and space, too late", text: "a, b\n" + strings.Repeat("1, x\n", headRows) + "2, 1,2-diol\n",
			opts: Options{Columns: []string{"a"}}, want: "a int64:" + strings.Repeat(" 1", headRows),
			rejects: []string{"pass --delimiter ', '"},
		},
		{
			name: "double colons", text: "1::Ox: A Life::a|b\n2::Yak, Again::c\n", dialect: noHeader,
			want: `column_1 int64: 1 2; column_2 string: "Ox: A Life" "Yak, Again"; column_3 string: "a|b" "c"`,
		},
		{
			name: "given word", text: "name<SEP>mass\nox<SEP>700\nemu<SEP>36.5", dialect: Dialect{Delimiter: "<SEP>"},
			want: animals,
		},
		{
			name: "given tabs", text: "name\t\tmass\nox\t\t700\nemu\t\t36.5", dialect: Dialect{Delimiter: `\t\t`},
			want: animals,
		},
		{name: "pattern", text: "a", dialect: Dialect{Delimiter: `\s+`}, err: "whitespace"},

		{
			name: "sentences", text: "It rains.  Go in.\nWe ate 2 figs.\nSo  it all goes.\n", dialect: noHeader,
			want: `column_1 string: "It rains.  Go in." "We ate 2 figs." "So  it all goes."`,
		},
		{name: "numbered", text: "Room 1\nRoom 2\n", dialect: noHeader, want: `column_1 string: "Room 1" "Room 2"`},
		{
			name: "names in C++", text: "std::map\nstd::set\n", dialect: noHeader,
			want: `column_1 string: "std::map" "std::set"`,
		},
	})
}

func TestOneColumnNamesAPossibleSeparator(t *testing.T) {
	for text, want := range map[string]string{
		"x y\n1 2\n3 4\n": "pass --delimiter whitespace",
		"name       mass\nsea otter  30\nox   700\n": "pass --delimiter whitespace",
		"a::b\nc::d\n": "pass --delimiter '::'",
		"It rains.\nWe go in now.\nAll is well.\n": "no separator found",
	} {
		var notices string
		table, err := Open(writeInputs(t, text), Dialect{}, func(text string) { notices += text })
		if err != nil {
			t.Fatal(err)
		}
		if table.NoticeSeparators(); len(table.Header()) != 1 || !strings.Contains(notices, want) {
			t.Errorf("%q gives %v and %q, want %q", text, table.Header(), notices, want)
		}
	}
}

func TestRowNames(t *testing.T) {
	const (
		named  = `column_1 string: "ox" "emu"; mass float64: 700 36.5; legs int64: 4 2`
		header = "\"mass\"\t\"legs\"\n"
		ox     = "\"ox\"\t700\t4\n"
		emu    = "\"emu\"\t36.5\t2\n"
	)
	bare := strings.ReplaceAll(header+ox+emu, `"`, "")
	runCases(t, []tableCase{
		{name: "tabs", text: header + ox + emu, want: named, notice: "read as row names (--row-names"},
		{name: "joined", text: header + ox, more: []string{header + emu}, want: named},
		{name: "header again", text: header + ox + header + emu, dialect: Dialect{RowNames: true},
			want: named, notice: "a repeat of the header"},
		{name: "printed", text: "      mass  legs\nox   700.0     4\nemu   36.5     2\n", want: named},
		{name: "given", text: "# note\n" + bare, dialect: Dialect{RowNames: true}, want: named},
		{name: "not given", text: bare + "yak\t580\t4\n", err: "pass --row-names"},
		{
			name: "spaces", text: `"name" "n"` + "\n" + `"1" "sea otter, \"Al\"" 3` + "\n" + `"2" "a, b" NA` + "\n",
			want: `column_1 int64: 1 2; name string: "sea otter, \"Al\"" "a, b"; n int64: 3 null`,
		},
		{name: "a vector", text: "\"x\"\n\"1\" 5\n\"2\" 6\n", want: "column_1 int64: 1 2; x int64: 5 6"},
		{name: "quoted title", text: "\"Pets\"\n\"name\",\"n\"\n\"ox\",1\n", want: `name string: "ox"; n int64: 1`},
		{name: "trailing separator", text: "\"a\",\"b\"\n\"x\",1,\n\"y\",2,\n",
			want: `a string: "x" "y"; b int64: 1 2`},
	})
}

func TestJoinedAndEmptyFiles(t *testing.T) {
	const (
		joined = "\ufeffox,1\n\ufeffemu,2\n\ufeff\"a,\nb\",3\n\ufeff\n\"\ufeffc\",4\n"
		want   = `column_1 string: "ox" "emu" "a,\nb" "\ufeffc"; column_2 int64: 1 2 3 4`
	)
	noHeader := Dialect{NoHeader: true}
	runCases(t, []tableCase{
		{name: "byte order marks", text: joined, dialect: noHeader, want: want, notice: "byte order mark"},
		{name: "in UTF-16", text: utf16Text(binary.LittleEndian, joined), dialect: noHeader, want: want},
		{
			name: "a value after many separators", text: "a,b\n1,2\n" + strings.Repeat(",", 40_000) + "x\n",
			want: "a int64: 1; b int64: 2", rejects: []string{"a:3: the row has 40,001 fields"},
		},
		{
			name: "empty parts", text: "", more: []string{"a\n1\n", gzipped(""), "a\n2\n"}, want: "a int64: 1 2",
			notice: "a and 1 other file: empty, so skipped",
		},
		{
			name: "and rows to skip", text: "", more: []string{"x\na\n1\n"}, dialect: Dialect{SkipRows: 1},
			want: "a int64: 1",
		},
		{name: "only empty parts", text: "", more: []string{"\n"}, err: "the file is empty"},
		{
			name: "Windows-1251", text: "a\n\xcc\xee\xf1\xea\xe2\xe0\n", want: `a string: "Ìîñêâà"`,
			notice: "(--encoding names another); the text does not look Western",
		},
	})
}
