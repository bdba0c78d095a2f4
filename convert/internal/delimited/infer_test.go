package delimited

import (
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
)

// columnCase is the cells of one column, and its type and values.
type columnCase struct {
	cells  string // separated by |
	want   string // "" for text as typed
	notice string
	reject string
}

// runColumns puts the cells of each case in quotes, in a file with the separator.
func runColumns(t *testing.T, sep string, dialect Dialect, given format.Type, columns []columnCase) {
	var cases []tableCase
	for _, c := range columns {
		tc := tableCase{
			name: c.cells, text: "v" + sep + "other\n", dialect: dialect, want: "v " + c.want, notice: c.notice,
			opts: Options{Columns: []string{"v"}, Default: given},
		}
		if c.want == "" {
			tc.want = `v string: "` + strings.ReplaceAll(c.cells, "|", `" "`) + `"`
		}
		if c.reject != "" {
			tc.rejects = []string{c.reject}
		}
		for cell := range strings.SplitSeq(c.cells, "|") {
			tc.text += `"` + strings.ReplaceAll(cell, `"`, `""`) + `"` + sep + "x\n"
		}
		cases = append(cases, tc)
	}
	runCases(t, cases)
}

func TestInference(t *testing.T) {
	runColumns(t, ",", Dialect{}, 0, []columnCase{
		{cells: "1|-2|0| 3 |", want: "int64: 1 -2 0 3 null", notice: "-"},
		{cells: "9223372036854775807|-9223372036854775808", want: "int64: 9223372036854775807 -9223372036854775808"},
		{cells: "1|2.5|.5|5.|1e3|-1.5E-3|−2", want: "float64: 1 2.5 0.5 5 1000 -0.0015 -2", notice: "-"},
		{cells: "||7", want: "int64: null null 7"},
		{cells: "1|NaN|-inf|Infinity", want: "float64: 1 NaN -Inf +Inf"},
		{cells: "1e+21|1e-7", want: "float64: 1e+21 1e-07"},
		{cells: "0.1234567890123456789|100000000000000000000.0", want: "float64: 0.12345678901234568 1e+20"},
		{cells: "+1|-2", want: "int64: 1 -2"},
		{cells: "+1.5|2", want: "float64: 1.5 2"},
		{cells: "true|FALSE||NA", want: "bool: true false null null"},
		{
			cells: "NA|1|n/a|NULL|None|", want: "int64: null 1 null null null null",
			notice: `a:2: column "v": "NA" is read as null`,
		},
		{cells: "1,234|1,234.5|12", want: "float64: 1234 1234.5 12", notice: "groups of thousands"},
		{cells: "1,234|1,234,567", want: "int64: 1234 1234567"},

		{cells: "|", notice: "-"},
		{cells: "null|NA|None|ox|", notice: "-"},
		{cells: "NA|NA", notice: "-"},
		{cells: "Nan|inf"},
		{cells: "yes|no"},
		{cells: "1|007|01234", notice: `a:3: column "v": "007" has a leading zero`},
		{cells: "1.5|00.5"},
		{cells: "1|12345678901234567890", notice: "more digits"},
		{cells: "1|9223372036854775808"},
		{cells: "9007199254740993|2.5", notice: "more digits than a float holds"},
		{cells: "2.5|9007199254740993"},
		{cells: "2.5|9007199254740993.0"},
		{cells: "2.5|1e999"},
		{cells: "2.5|1e-999"},
		{cells: "2.5|1e+-3"},
		{cells: "12E3|45E1", notice: "may be an id"},
		{cells: "123|12E3"},
		{cells: "0x1F|0x20"},
		{cells: "$1,234.50|12 €|5%", notice: "has a unit"},
		{cells: "2.5|1_000"},
		{cells: "+4412345678|+4412345679", notice: "may be an id"},
		{cells: "123 456 789"},
		{cells: "1,234|5,678|12", notice: "--decimal"},
		{cells: "8,20|3", notice: "decimal comma"},
		{cells: "1.50|1.0|x7", notice: `a:4: column "v": "x7" makes the column text`},
		{cells: "kg|1|2|#DIV/0!", notice: `a:2: column "v": "kg"`},
		{cells: "1|true", notice: "another kind"},
		{cells: "1|2024-01-31", notice: "another kind"},
	})
}

func TestDecimalCommas(t *testing.T) {
	runColumns(t, ";", Dialect{}, 0, []columnCase{
		{cells: "3|12,5", want: "float64: 3 12.5", notice: "decimal comma (--decimal"},
		{cells: "1.234|1.234,5|1,234|1\u00a0234,5", want: "float64: 1234 1234.5 1.234 1234.5"},
		{cells: "1.234|2.500", want: "float64: 1.234 2.5", notice: "read with a decimal point"},
		{cells: "1,234|2,500", notice: "--decimal"},
		{cells: "1.234|2,500"},
		{cells: "1.5|2,5"},
		{cells: "192.168.100.200"},
	})
	runColumns(t, ",", Dialect{Decimal: ","}, 0, []columnCase{
		{cells: "1,234|1.234", want: "float64: 1.234 1234", notice: "-"},
		{cells: "1.234|1.234.567", want: "int64: 1234 1234567"},
	})
	runColumns(t, ";", Dialect{Decimal: "."}, 0, []columnCase{{cells: "1,234|5", want: "int64: 1234 5", notice: "-"}})
	runCases(t, []tableCase{{
		name: "points beside decimal commas", text: "a;b\n1.234;1\n2.500;1,5\n",
		want: `a string: "1.234" "2.500"; b float64: 1 1.5`, notice: "decimal point or thousands",
	}})
}

func TestDates(t *testing.T) {
	t.Setenv("TZ", "America/New_York")
	runColumns(t, ",", Dialect{}, 0, []columnCase{
		{cells: "2024-01-31|2024/2/29||1969-12-31", want: "date: 2024-01-31 2024-02-29 null 1969-12-31", notice: "-"},
		{cells: "01.02.2024|31.01.2024", want: "date: 2024-02-01 2024-01-31", notice: "--date-order"},
		{cells: "31/01/2024|01/02/2024", want: "date: 2024-01-31 2024-02-01"},
		{cells: "1/2/2024|1/31/2024", want: "date: 2024-01-02 2024-01-31"},
		{cells: "31 Jan 2024|1-feb-2024|March 3, 2024", want: "date: 2024-01-31 2024-02-01 2024-03-03"},
		{
			cells: "2024-01-31|2024-01-31T08:05|2024-03-10 02:30:01.25",
			want:  "timestamp: 2024-01-31 2024-01-31T08:05:00 2024-03-10T02:30:01.25",
		},
		{cells: "1/31/2024 12:05 AM|1/2/2024 1:05:09 pm", want: "timestamp: 2024-01-31T00:05:00 2024-01-02T13:05:09"},
		{
			cells: "2024-01-31T01:00:00Z|2024-01-31 01:00:00+05:30|" +
				"2024-01-31T01:00:00.000001000-0100|2024-01-31 01:00:00 UTC",
			want: "timestamp_utc: 2024-01-31T01:00:00 2024-01-30T19:30:00 " +
				"2024-01-31T02:00:00.000001 2024-01-31T01:00:00",
		},
		{cells: "01/02/2024|03/04/2024", notice: "the day or the month first, so the column is text (--date-order"},
		{cells: "31/01/2024|01/31/2024", notice: "unlike other dates"},
		{cells: "2024-01-31|2023-02-29"},
		{cells: "2024-01-31T24:00:00"},
		{cells: "2024-01-31T01:00:00|2024-01-31T01:00:00Z", notice: "time zone"},
		{cells: "2024-01-31T01:00:00|2024-01-31T01:00:00.123456789", notice: "microsecond"},
		{cells: "1.2.3|12:30|31/01/24"},
	})
	runColumns(t, ",", Dialect{DateOrder: "mdy"}, 0,
		[]columnCase{{cells: "01/02/2024", want: "date: 2024-01-02", notice: "-"}})
}

func TestGivenTypes(t *testing.T) {
	for given, columns := range map[format.Type][]columnCase{
		format.String: {{cells: "1|NA||2.50", notice: "-"}},
		format.Bool:   {{cells: "1|No|t|2", want: "bool: true false true", reject: `"2" is not true or false`}},
		format.Int8: {{cells: "-128|128|007|1e2|12.0|NA", want: "int8: -128 7 100 12 null",
			reject: `a:3: column "v": "128" is not a number that int8 holds`}},
		format.Int64: {
			{cells: "1|2.5", want: "int64: 1", reject: "keep it as text with --types v=string"},
			{cells: "1|9223372036854775808", want: "int64: 1", reject: "64 bits"},
			{cells: "1|1,234", want: "int64: 1", reject: "settle it with --decimal"},
		},
		format.Float32: {{cells: "0.1|1e39|inf", want: "float32: 0.1 +Inf", reject: "float32"}},
		format.Float64: {
			{cells: "12E3|1.2.3|01.5", want: "float64: 12000 1.5", reject: `"1.2.3" is not a number;`},
			{cells: "1,234|1,234.5", want: "float64: 1234 1234.5"},
		},
		format.Decimal(38, 2): {{
			cells: "-0.5|123456789012345678901234567890123456.78|1.234|1.230|15e-2", reject: `"1.234"`,
			want: "decimal(38,2): -0.50 123456789012345678901234567890123456.78 1.23 0.15",
		}},
		format.Decimal(3, 1): {{cells: "99.9|100", want: "decimal(3,1): 99.9", reject: "decimal(3,1)"}},
		format.Date: {
			{cells: "01/02/2024|01/31/2024", want: "date: 2024-01-02 2024-01-31"},
			{cells: "01/02/2024", want: "date:", reject: "--date-order"},
			{cells: "2024-01-31 08:00", want: "date:", reject: "is not a date"},
		},
		format.Timestamp: {{cells: "2024-01-31T01:00:00Z", want: "timestamp:",
			reject: "without a time zone"}},
		format.TimestampUTC: {{cells: "2024-01-31T01:00:00", want: "timestamp_utc: 2024-01-31T01:00:00"}},
		format.Binary:       {{cells: "aGk=||null|?", want: `binary: "hi" "" "\x9e\xe9e"`, reject: "base64"}},
		format.ListOf(format.Int32): {{cells: "[1, null]|[]||[2,2.5]|[3]", want: "list<int32>: [1 <nil>] [] null [3]",
			reject: "JSON array of int32"}},
		format.ListOf(format.String): {{cells: `["a","\n"]|[["b"]]`, want: "list<string>: [a \n]",
			reject: "JSON array of string"}},
	} {
		t.Run(given.String(), func(t *testing.T) { runColumns(t, ",", Dialect{}, given, columns) })
	}
}

func TestOptions(t *testing.T) {
	fill := func(value string) Options { return Options{Fill: map[string]string{"A": value}} }
	base := func(t format.Type) Options {
		return Options{Base: format.Schema{{Name: "B", Type: format.String}, {Name: "A", Type: t}}}
	}
	named := base(format.Int64)
	named.Types = map[string]format.Type{"a": format.Int64}
	runCases(t, []tableCase{
		{
			name: "fill", text: "a,b\n1,x\n,x\nNA,x\n", opts: fill("3.16"),
			want: `a float64: 1 3.16 3.16; b string: "x" "x" "x"`,
		},
		{
			name: "fill text", text: "a,b\n,x\nNA,x\ny,x\n", opts: fill("?"),
			want: `a string: "?" "NA" "y"; b string: "x" "x" "x"`,
		},
		{
			name: "fill text with a number", text: "a,b\n,x\n1,x\ny,x\n", opts: fill("0"),
			want: `a string: "0" "1" "y"; b string: "x" "x" "x"`,
		},
		{
			name: "fill decimal commas", text: "a;b\n;x\n1,5;x\n", opts: fill("3.16"),
			want: `a float64: 3.16 1.5; b string: "x" "x"`,
		},
		{name: "fill of another type", text: "a,b\n1,x\n,x\n", opts: fill("3,x"), err: `--fill: column "a" is int64`},
		{
			name: "fill of another type, late", text: "a,b\n,x\n1,x\n", opts: fill("x"),
			err: `--fill: column "a" is int64`,
		},
		{
			name: "fill that fits only late", text: "a,b\n1,x\n,x\ny,x\n", opts: fill("z"),
			want: `a string: "1" "z" "y"; b string: "x" "x" "x"`,
		},
		{
			name: "null words", text: "a,b\n1,-\n-999,\"-\"\n-,NA\n", dialect: Dialect{Null: []string{"-999", "-"}},
			want: `a int64: 1 null null; b string: null "-" "NA"`,
		},
		{name: "limit", text: "a\n1\n\n2.5\nx\n", opts: Options{Limit: 2}, want: "a float64: 1 2.5"},
		{
			name: "limit after bad rows", text: "a,b\nx,1\n300,1\n,1\n3,2.5\n4,x\n",
			opts: Options{Limit: 2, Types: map[string]format.Type{"a": format.Int8}},
			want: "a int8: null 3; b float64: 1 2.5",
		},
		{
			name: "limit before a file", text: "a\n1\n2\n3\n", more: []string{"a\nx\n"}, opts: Options{Limit: 3},
			want: "a int64: 1 2 3",
		},
		{
			name: "marks of two places", text: "a;b\n1,5;1,234\n", more: []string{"a,b\n1.234,2.5\n"},
			want: `a string: "1,5" "1.234"; b string: "1,234" "2.5"`, notice: "--decimal",
		},
		{name: "type in a later file", text: "a\n1\n", more: []string{"a\n2\n2.5\n"}, want: "a float64: 1 2 2.5"},
		{name: "base", text: "a,b\n1,2\n", opts: base(format.Float64), want: `B string: "2"; A float64: 1`},
		{
			name: "base never widens", text: "a,b\n1,x\n2.5,x\n007,x\n", opts: base(format.Int64),
			want:    `B string: "x"; A int64: 1`,
			rejects: []string{"--append cannot change the type from int64", "leading zero"},
		},
		{
			name: "base never rounds", text: "a,b\n9007199254740993,x\n", opts: base(format.Float64),
			want: `B string:; A float64:`, rejects: []string{"more digits"},
		},
		{name: "base and a given type", text: "a,b\n007,x\n", opts: named, want: `B string: "x"; A int64: 7`},
		{
			name: "base lacks a column", text: "a,b,c\n1,2,3\n", opts: base(format.Int64),
			err: `a has a column "c", which the dataset lacks`,
		},
	})
}
