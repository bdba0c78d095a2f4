package delimited

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/klauspost/compress/zstd"
)

func utf16Text(order binary.AppendByteOrder, text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func gzipped(text string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	_, _ = w.Write([]byte(text)) // A buffer cannot fail.
	_ = w.Close()
	return buf.String()
}

func zstded(text string) string {
	w, _ := zstd.NewWriter(nil)
	return string(w.EncodeAll([]byte(text), nil))
}

func TestVariantsGiveTheSameTable(t *testing.T) {
	const tidy = "id,name\n1,café\n2,tea\n"
	cases := []tableCase{
		{name: "tidy", text: tidy, notice: "-"},
		{name: "semicolons", text: "id;name\n1;café\n2;tea\n", notice: "-"},
		{name: "tabs", text: "id\tname\n1\tcafé\n2\ttea\n", notice: "-"},
		{name: "pipes", text: "id|name\n1|café\n2|tea\n", notice: "-"},
		{name: "given separator", text: "id name\n1 café\n2 \"tea\"\n", dialect: Dialect{Delimiter: "space"}},
		{name: "sep line", text: "sep=:\r\nid:name\n1:café\n2:tea\n"},
		{name: "all quoted", text: "\"id\",\"name\"\n\"1\",\"café\"\n\"2\",\"tea\"", notice: "-"},
		{name: "all quoted with tabs", text: "\"id\"\t\"name\"\n\"1\"\t\"café\"\n\"2\"\t\"tea\"", notice: "-"},
		{name: "CRLF", text: "id,name\r\n1,café\r\n2,tea\r\n", notice: "-"},
		{name: "CR", text: "id,name\r1,café\r2,tea\r", notice: "-"},
		{name: "mixed ends and no last", text: "id,name\r\n1,café\r2,tea", notice: "-"},
		{name: "blank lines", text: "\n\nid,name\n\n1,café\n  \t\n,\n , \n2,tea\n\n\n", notice: "blank rows skipped"},
		{name: "space after separator", text: "id, name\n1, café\n2, \"tea\"\n", notice: "--keep-spaces"},
		{name: "space before all but quotes", text: "id, name\n1, café\n2,\"tea\"\n", notice: "--keep-spaces"},
		{name: "aligned", text: "id | name\n1  | café\n2  | tea \n", notice: "--keep-spaces"},
		{name: "trim", text: "id,name\n1, café\n2,tea \n", dialect: Dialect{Trim: true}},
		{name: "trailing separator", text: "id,name,\n1,café,\n2,tea,\n", notice: "--keep-trailing"},
		{name: "trailing on rows", text: "id,name\n1,café,\n2,tea,\n", notice: "--keep-trailing"},
		{name: "trailing on header", text: "id,name,\n1,café\n2,tea\n", notice: "--keep-trailing"},
		{name: "many trailing", text: "id;name;;;\n1;café;;;\n2;tea; ;;\n;;;;\n", notice: "--keep-trailing"},
		{name: "title and blank", text: "Drinks, 2024\n\nid;name\n1;café\n2;tea\n", notice: "skipped 2 lines"},
		{name: "title", text: "Drinks\n" + tidy, notice: "skipped 1 line above the table (--skip-rows"},
		{name: "padded title", text: "Drinks,\n,\n" + tidy, notice: "skipped 2 lines"},
		{name: "labels as wide as the table", text: "Exported:,2024-01-31\nBy:,me\n" + tidy, notice: "skipped 2 lines"},
		{
			name: "padded labels", text: "Exported,2024-01-31,\nid,name,x\n1,café,\n2,tea,\n",
			opts: Options{Columns: []string{"id", "name"}}, notice: "skipped 1 line",
		},
		{name: "comments", text: "# Exported: today\n# By: a, b, c\n" + tidy, notice: "skipped 2 lines"},
		{name: "given skip", text: "a,b\r\n\"\r" + tidy, dialect: Dialect{SkipRows: 2}, notice: "-"},
		{
			name: "header again", text: "id,name\n1,café\nid,name\n2,tea\n",
			notice: "a:3: skipped a repeat of the header",
		},
		{
			name: "header again, dressed", text: "id,name\n1,café\n\ufeff\"ID\", Name\nId ,name\n2,tea\n",
			notice: "a:3: skipped a repeat",
		},
		{name: "spaces in header", text: " id ,name\u00a0\n1,café\n2,tea\n", notice: "-"},
		{name: "UTF-8 mark", text: "\ufeff" + tidy, notice: "-"},
		{name: "UTF-16LE", text: utf16Text(binary.LittleEndian, "\ufeff"+tidy), notice: "-"},
		{name: "UTF-16BE", text: utf16Text(binary.BigEndian, "\ufeff"+tidy), notice: "-"},
		{name: "UTF-16 unmarked", text: utf16Text(binary.LittleEndian, tidy), notice: "utf-16le"},
		{name: "Windows-1252", text: "id,name\n1,\"caf\xe9\"\n2,tea\n", notice: "read as Windows-1252 (--encoding"},
		{
			name: "given encoding", text: "id,name\n1,caf\x8e\n2,tea\n", dialect: Dialect{Encoding: "macintosh"},
			notice: "-",
		},
		{name: "gzip", text: gzipped(tidy[:12]) + gzipped(tidy[12:]), notice: "-"},
		{name: "zstd of UTF-16", text: zstded(utf16Text(binary.LittleEndian, "\ufeff"+tidy)), notice: "-"},
		{name: "columns in another order", text: "id,name\n1,café\n", more: []string{"id,name\n", "NAME;Id\ntea;2\n"}},
		{
			name: "shared columns", text: "x,name,id\n0,café,1\n", more: []string{"id,y,name\n2,0,tea\n"},
			opts: Options{Columns: []string{"ID", "name"}},
		},
	}
	for i := range cases {
		cases[i].want = `id int64: 1 2; name string: "café" "tea"`
	}
	runCases(t, cases)
}

func TestLayouts(t *testing.T) {
	runCases(t, []tableCase{
		{
			name: "commas in a pipe file", text: "name|n\n1,2-diol|1\n1,3-diol|2\n",
			want: `name string: "1,2-diol" "1,3-diol"; n int64: 1 2`,
		},
		{name: "commas in its header too", text: "a,b|n\nc,d|1\n", want: `a,b string: "c,d"; n int64: 1`},
		{name: "quoted pipes in a comma file", text: "\"a|b\",n\n\"c|d\",1\n", want: `a|b string: "c|d"; n int64: 1`},
		{name: "one column", text: "name\nox\n1,2-diol\nyak\n", want: `name string: "ox" "1,2-diol" "yak"`},
		{
			name: "details or units", text: "Made by,me\nname,n\nox,1\nyak,2\n",
			want: `Made by string: "name" "ox" "yak"; me string: "n" "1" "2"`, notice: "pass --skip-rows",
		},
		{
			name: "one column or a title", text: "name\n1,2-diol\n1,3-diol\n",
			err: "--skip-rows 1, and if each line is one value, --delimiter none",
		},
		{
			name: "one column as told", text: "name\na,b\nc,d\n", dialect: Dialect{Delimiter: "none"},
			want: `name string: "a,b" "c,d"`,
		},
		{name: "one quoted column", text: "\"a|b\"\n\"c|d\"\n", want: `a|b string: "c|d"`},
		{
			name: "JSON as told", text: "{\"a\":1}\n", dialect: Dialect{Delimiter: "none", NoHeader: true},
			want: `column_1 string: "{\"a\":1}"`,
		},
		{name: "title over text", text: "Pets\nkind,name\nox,Bo\nyak,Al\n", err: "--skip-rows 1"},
		{name: "short header", text: "a,b\n1,2,3\n4,5,6\n7,8,9\n", err: "a:2: the row has 3 fields"},
		{
			name: "export details", text: "Exported,today,,,\na,b,c,d,e\n1,2,3,4,5\n",
			want: "a int64: 1; b int64: 2; c int64: 3; d int64: 4; e int64: 5", notice: "skipped 1 line",
		},
		{
			name: "no skipping", text: "#x,\na,b\n1,2\n", dialect: Dialect{SkipRows: -1},
			want: `#x string: "a" "1"; column_2 string: "b" "2"`,
		},
		{name: "hash in the header", text: "#id,n\n#a,1\n", want: `#id string: "#a"; n int64: 1`, notice: "-"},
		{
			name: "unnamed index", text: ",a\nx,y\n0,1\n1,2\n",
			want: `column_1 string: "x" "0" "1"; a string: "y" "1" "2"`,
		},
		{
			name: "names", text: "a,,A,a_2,column_2\n1,2,3,4,5\n", notice: `column 3 is "A_3"`,
			want: "a int64: 1; column_2_2 int64: 2; A_3 int64: 3; a_2 int64: 4; column_2 int64: 5",
		},
		{name: "header alone", text: "a,b", want: "a string:; b string:"},
		{
			name: "no header", text: "1,x\n2,y\n", dialect: Dialect{NoHeader: true},
			want: `column_1 int64: 1 2; column_2 string: "x" "y"`,
		},
		{name: "header like data", text: "1,x\n2,y\n", want: `1 int64: 2; x string: "y"`, notice: "--no-header"},
		{
			name: "spaces are data", text: "a,b\n x , y\nz,w\n", want: `a string: " x " "z"; b string: " y" "w"`,
			notice: "-",
		},
		{
			name: "kept spaces", text: "a, b\n1, y\n", dialect: Dialect{KeepSpaces: true},
			want: `a int64: 1; b string: " y"`,
		},
		{
			name: "kept trailing", text: "a,\n1,\n", dialect: Dialect{KeepTrailing: true},
			want: `a int64: 1; column_2 string: ""`,
		},
		{
			name: "kept blank rows", text: "a,b\n1,x\n,\n\n", dialect: Dialect{KeepBlankRows: true},
			want: `a int64: 1 null; b string: "x" ""`,
		},
		{
			name: "kept blank lines", text: "a\n1\n\n2\n", dialect: Dialect{KeepBlankRows: true},
			want: `a int64: 1 null 2`,
		},
		{name: "quoted empty row", text: "a,b\n1,x\n\"\",\n", want: `a int64: 1 null; b string: "x" ""`},
		{
			name: "kept header", text: "a\nb\na\n", dialect: Dialect{KeepRepeatedHeaders: true},
			want: `a string: "b" "a"`,
		},
		{
			name: "values that are names", text: "a,b\na,a\nb,b\na,c\n",
			want: `a string: "a" "b" "a"; b string: "a" "b" "c"`, notice: "-",
		},
		{
			name: "header in another order", text: "a,b\nx,y\nb,a\ny,x\n",
			err: "a:3: the header comes again with its columns in another order",
		},
		{name: "header in another order and case", text: "a,b\nx,y\nB,A\ny,x\n", err: "a:3: the header comes again"},
		{
			name: "ragged rows", text: "a,b\n1,\"x\ny\"\n2\n3,z\n4,z,z\n5,z,\n6,z\n",
			want: `a int64: 1 3 6; b string: "x\ny" "z" "z"`,
			rejects: []string{"a:4: the row has 1 field but the comma-separated table has 2 columns",
				"a:6: the row has 3 fields", "a:7: the row has 3 fields"},
		},
		{
			name: "late value after the trailing separator", text: "a,\n" + strings.Repeat("1,\n", headRows) + "2,x\n",
			want: "a int64:" + strings.Repeat(" 1", headRows), rejects: []string{"--keep-trailing"},
		},
		{
			name: "missing column", text: "a,b\n1,2\n", more: []string{"a,c\n1,2\n"},
			err: `b has no column "b", which a has`,
		},
		{
			name: "extra column", text: "a,b\n1,2\n", more: []string{"a,b,c\n1,2,3\n"},
			err: `b has a column "c", which a lacks`,
		},
		{
			name: "unknown column", text: "mass,b\n1,2\n", opts: Options{Columns: []string{"mas"}},
			err: `did you mean "mass"`,
		},
		{name: "column twice", text: "a,b\n1,2\n", opts: Options{Columns: []string{"a", "A"}}, err: "twice"},
	})
}

func TestQuotes(t *testing.T) {
	const plain = "plain text, one row a line (--quotes"
	runCases(t, []tableCase{
		{
			name: "RFC 4180", text: "a,b\r\n\"x,\"\"y\"\"\",\"1\r\n2\r3\n\"\r\n",
			want: `a string: "x,\"y\""; b string: "1\r\n2\r3\n"`, notice: "-",
		},
		{
			name: "RFC 4180 with tabs", text: "a\tb\n1\tx\n2\t\"y\tz\"\n3\t\"p\n\"\"q\"\"\"\n",
			want: `a int64: 1 2 3; b string: "x" "y\tz" "p\n\"q\""`, notice: "-",
		},
		{
			name: "line break in a name", text: "\"a\nb\",c\n1,2\n3\n", want: "a\nb int64: 1; c int64: 2",
			rejects: []string{"a:4:"},
		},
		{name: "inches", text: "a,b\n5\" disk,1\n", want: `a string: "5\" disk"; b int64: 1`},
		{
			name: "lone at the start", text: "a|b\n1|x\n2|\"y\n3|z\n", want: `a int64: 1 2 3; b string: "x" "\"y" "z"`,
			notice: plain,
		},
		{
			name: "lone ones pair up", text: "a\tb\n1\tx\n2\t\"y\n3\tz\n4\tw\"\n",
			want: `a int64: 1 2 3 4; b string: "x" "\"y" "z" "w\""`, notice: plain,
		},
		{
			name: "speech", text: "a|b\n1|\"Yes\"\n2|\"No,\" he said\n",
			want: `a int64: 1 2; b string: "\"Yes\"" "\"No,\" he said"`, notice: plain,
		},
		{
			name: "lone within", text: "a|b\n1|\"Yes\"\n2|5\" disk\n",
			want: `a int64: 1 2; b string: "\"Yes\"" "5\" disk"`, notice: plain,
		},
		{
			name: "lone among quoted", text: "a|b\n1|\"x|y\"\n2|\"z\n3|\"p|q\"\n",
			want: `a int64: 1 2 3; b string: "x|y" "\"z" "p|q"`,
		},
		{
			name: "lone and ragged", text: "a|b\n1|\"x\n2\n3|y\"\n", want: `a int64: 1 3; b string: "\"x" "y\""`,
			rejects: []string{"a:3:"},
		},
		{name: "one column", text: "a\nx\n\"y\nz\"\n", want: `a string: "x" "y\nz"`},
		{
			name: "told to enclose", text: "a|b\n1|\"x\n2|y\"\n", dialect: Dialect{Quotes: "rfc4180"},
			want: `a int64: 1; b string: "x\n2|y"`,
		},
		{
			name: "told to be plain", text: "a,b\n1,\"x\n2,y\"\n", dialect: Dialect{Quotes: "none"},
			want: `a int64: 1 2; b string: "\"x" "y\""`,
		},
		{
			name: "never closed", text: "a,b\n1,x\n2,\"y\n3,z\n", want: `a int64: 1 3; b string: "x" "z"`,
			rejects: []string{"a:3: a quote opens a field here"},
		},
		{
			name: "closed by the next", text: "a,b\n\"1\n\",\"y\n3,\"z\"\n", want: `a int64: 3; b string: "z"`,
			rejects: []string{"a:3: a quote opens"},
		},
		{name: "in the header", text: "a,\"b\n1,2\n", err: "a:1: a quote opens"},
	})
}

func TestEncodings(t *testing.T) {
	long := strings.Repeat("x", 70<<10)
	ascii := "a,b\n" + strings.Repeat("1,x\n", 60) + "1," + long + "\n"
	last := Options{Columns: []string{"a"}}
	ones := "a string:" + strings.Repeat(` "1"`, 61)
	runCases(t, []tableCase{
		{name: "late Windows-1252", text: ascii + "\x80,x\n", opts: last, want: ones + ` "€"`, notice: "Windows-1252"},
		{name: "late UTF-8", text: ascii + "€,x\n", opts: last, want: ones + ` "€"`},
		{name: "Windows-1252 header", text: "gr\xf6\xdfe,b\n1,2\ngr\xf6\xdfe,b\n", want: "größe int64: 1; b int64: 2"},
		{
			name: "bad byte in UTF-8", text: "a\né\nü\n\xe9\n", want: `a string: "é" "ü"`,
			rejects: []string{"a:4: the row has bytes that are not valid"},
		},
		{
			name: "UTF-8 in Windows-1252", text: "a\n\xe9\n\xe9\né\n", want: `a string: "é" "é"`,
			rejects: []string{"a:4: the row is UTF-8"},
		},
		{name: "neither", text: "a\n\xe9\n\x81\n", want: `a string: "é"`, rejects: []string{"0x81 is neither"}},
		{
			name: "surrogates", text: utf16Text(binary.LittleEndian, "\ufeffa\n😀\ufffd\n") + "\x00\xd8\n\x00x",
			want: `a string: "😀�"`, rejects: []string{"a:3:", "a:4:"},
		},
		{
			name: "Shift JIS", text: "a\n\x95\x5c\n\x95\n", dialect: Dialect{Encoding: "sjis"}, want: `a string: "表"`,
			rejects: []string{"a:3:"},
		},
	})
}

func TestFilesThatAreNoTables(t *testing.T) {
	zipped := gzipped("a,b\n" + strings.Repeat("1,2\n", 100))
	runCases(t, []tableCase{
		{name: "empty", text: "", err: "a: the file is empty"},
		{name: "blank", text: "\ufeff \n\n", err: "a: the file is empty"},
		{name: "all skipped", text: "a\n", dialect: Dialect{SkipRows: 3}, err: "--skip-rows 3"},
		{name: "Parquet", text: "PAR1\x15\x04", err: "a: this is a Parquet file"},
		{name: "spreadsheet", text: "PK\x03\x04", err: "spreadsheet"},
		{name: "packed JSON", text: gzipped(`{"a":1,"b":2}`), err: "this is JSON"},
		{name: "binary", text: "\x7fELF\x02\x01\x01\x00\x00", err: "zero bytes"},
		{name: "cut gzip", text: zipped[:len(zipped)-9], err: "cut short"},
		{name: "wrong checksum", text: zipped[:len(zipped)-8] + "12345678", err: "checksum"},
		{name: "unknown encoding", text: "a", dialect: Dialect{Encoding: "klingon"}, err: "--encoding cannot be"},
		{name: "misspelt separator", text: "a", dialect: Dialect{Delimiter: "tabs"}, err: "--delimiter cannot be"},
	})
}

func TestLimits(t *testing.T) {
	runCases(t, []tableCase{
		{name: "header", text: strings.Repeat("x", maxHeaderBytes+1), err: "limit of 4 MiB"},
		{name: "name", text: strings.Repeat("x", 5000) + ",b\n", err: "the limit is 4096"},
		{name: "columns", text: strings.Repeat("x,", 50_000) + "x\n", err: "50001 columns and the limit is 16384"},
	})
	rows := strings.Repeat("3,z\n", 100)
	for text, want := range map[string]string{
		"a,b\n1,x\n2," + strings.Repeat("y", 300) + "\n": "a:3: the row is longer than the limit",
		"a,b\n1,x\n2,\"y\n" + rows:                       "a quote opens here that may never close",
	} {
		o := trial{chunkBytes: 16, rowBytes: 256}.read(t, writeInputs(t, text))
		if o.err == nil || !strings.Contains(o.err.Error(), want) {
			t.Errorf("error %v, want %q", o.err, want)
		}
	}
	// In a pipe file, a quote with no mate in reach is text.
	text := strings.ReplaceAll("a,b\n"+rows+"2,\"y\n"+rows, ",", "|")
	if o := (trial{chunkBytes: 16, rowBytes: 256}).read(t, writeInputs(t, text)); o.err != nil || o.batch.Len() != 201 {
		t.Errorf("a lone quote gave %+v", o)
	}
}
