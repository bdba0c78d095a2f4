package where

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/format"
)

// table returns four rows, of which the last is all nulls.
func table() *format.Batch {
	b := new(format.Batch)
	add := func(name string, t format.Type) *format.Column { return b.AddColumn(format.Field{Name: name, Type: t}) }
	noon := time.Date(2024, 1, 31, 12, 0, 0, 0, time.UTC)
	day := int32(noon.Unix() / 86400)
	format.Append(add("small", format.Int8), int8(-128), 2, 127)
	format.Append(add("big", format.Int64), int64(math.MinInt64), 1<<53, 1<<53+1)
	format.Append(add("Log P", format.Float64), -0.5, 0.1, math.NaN())
	format.Append(add("single", format.Float32), float32(0.1), 0.2, float32(math.Inf(1)))
	format.Append(add("price", format.Decimal(5, 2)), format.Int128Of(-150), format.Int128Of(10), format.Int128Of(11))
	format.Append(add("ok", format.Bool), true, false, true)
	format.Append(add("day", format.Date), day-1, day, day+1)
	format.Append(add("local", format.Timestamp), noon.UnixMicro()-1, noon.UnixMicro(), noon.UnixMicro()+1)
	format.Append(add("utc", format.TimestampUTC), noon.UnixMicro()-1, noon.UnixMicro(), noon.UnixMicro()+1)
	name := add("name", format.String)
	for _, s := range []string{"", "it's a and b", "null"} {
		name.AppendText(s)
	}
	list := add("list", format.ListOf(format.Int32))
	for range 3 {
		format.AppendList(list, []int32{1})
	}
	for i := range b.Columns {
		b.Columns[i].AppendNull()
	}
	return b
}

func matches(f *Filter, table *format.Batch) (rows []int) {
	var chosen format.Batch
	for _, name := range f.Columns() {
		chosen.Columns = append(chosen.Columns, *table.Column(name))
	}
	for row := range table.Len() {
		if f.Match(&chosen, row) {
			rows = append(rows, row)
		}
	}
	return rows
}

var cases = map[string][]int{
	"small = 2":                              {1},
	"small==2.0":                             {1},
	"small != 2":                             {0, 2},
	"small<>2.5":                             {0, 1, 2},
	"small = 2.5":                            nil,
	"small < 2.5":                            {0, 1},
	"small >= 2.5":                           {2},
	"small > -128.5":                         {0, 1, 2},
	"small > -127.5":                         {1, 2},
	"small<=-128":                            {0},
	"small < 128":                            {0, 1, 2},
	"small >= 1e300":                         nil,
	"big > 9007199254740992":                 {2},
	"big = -9223372036854775808":             {0},
	"big > -9223372036854775809":             {0, 1, 2},
	`"Log P" > 0`:                            {1},
	"`Log P` != 0.1":                         {0, 2},
	"log p = nan":                            {2},
	"Log P != NaN":                           {0, 1},
	"Log P < nan":                            nil,
	"Log P is null":                          {3},
	"Log P IS NOT NULL":                      {0, 1, 2},
	"single = 0.1":                           {0},
	"single < inf":                           {0, 1},
	"price = .1":                             {1},
	"price > 0.105":                          {2},
	"price < -1.499":                         {0},
	"ok = true":                              {0, 2},
	"day = 2024-01-31":                       {1},
	"day < '2024-01-31 06:00'":               {0, 1},
	"local >= 2024-01-31T12:00:00":           {1, 2},
	"local > 2024-01-31T12:00:00.000000":     {2},
	"utc = 2024-01-31T14:00:00+02:00":        {1},
	"name = ''":                              {0},
	"name = 'it''s a and b'":                 {1},
	`name = "null"`:                          {2},
	"name = null":                            {3},
	"name > j":                               {2},
	"list != null":                           {0, 1, 2},
	"small = 2 or name = null":               {1, 3},
	"small = 127 or small = 2 and ok = true": {2},
	"(small = -128 or small = 2) and ok = true": {0},
	"not small = 2":                 {0, 2},
	"not (small < 0 or ok = false)": {2},
	"not not small = 2":             {1},
	"not name is null":              {0, 1, 2},
	"not Log P > 0":                 {0, 2},
	"small in (2,127)":              {1, 2},
	"Log P not in (0.1)":            {0, 2},
	"name IN ('', null)":            {0, 3},
	"name != f(x),y":                {0, 1, 2},
	"small > 0 AND ok = true":       {2},
	"small > -128 and small < 127":  {1},
}

func TestMatch(t *testing.T) {
	b := table()
	for expr, want := range cases {
		f, err := Parse(expr, b.Schema())
		if err != nil {
			t.Errorf("%s: %v", expr, err)
		} else if got := matches(f, b); !slices.Equal(got, want) {
			t.Errorf("%s: matches rows %v, want %v", expr, got, want)
		}
	}
}

var refused = map[string]string{
	" ":                                 "is not a comparison",
	"small":                             "is not a comparison",
	"small >":                           "is not a comparison",
	"small => 2":                        "is not a comparison",
	"small is not":                      "is not a comparison",
	"1 < small < 3":                     "is not a comparison",
	"small > 1 and":                     "is not a comparison",
	"name = two words":                  "quote text",
	"(small = 1 or small = 2":           "never closed",
	"small = 1)":                        "check the brackets",
	"small in ()":                       "not one value",
	"small in (1, x)":                   "not a number",
	"smal = 1":                          `did you mean "small"`,
	"name = 'open":                      "never closed",
	"small = one":                       `"one" is not a number`,
	"small = 1e999999999":               "is not a number",
	"single = '1,5'":                    "is not a number",
	"ok = maybe":                        "not true or false",
	"day = 31.01.2024":                  "such as 2024-01-31",
	"local = 2024-01-31T12:00:00+01:00": "no time zone",
	"list = 1":                          "only with null",
	"small < null":                      "null has no order",
}

func TestRefused(t *testing.T) {
	for expr, want := range refused {
		if _, err := Parse(expr, table().Schema()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", expr, err, want)
		}
	}
}

func TestStringIgnoresSpelling(t *testing.T) {
	describe := func(expr string) string {
		f, err := Parse(expr, table().Schema())
		if err != nil {
			t.Fatal(err)
		}
		return f.String()
	}
	want := describe("small > 2 and name = a")
	if got := describe(`NAME=='a' AND "small">2`); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, other := range []string{"small >= 2 and name = a", "small > 2.5 and name = a", "small > 2 and name = A"} {
		if describe(other) == want {
			t.Errorf("%s is described as %s too", other, want)
		}
	}
}

// FuzzParse checks that whatever parses can be applied, and that its description
// parses to a filter that passes the same rows.
func FuzzParse(f *testing.F) {
	for expr := range cases {
		f.Add(expr)
	}
	for expr := range refused {
		f.Add(expr)
	}
	b := table()
	f.Fuzz(func(t *testing.T, expr string) {
		filter, err := Parse(expr, b.Schema())
		if err != nil {
			return
		}
		again, err := Parse(filter.String(), b.Schema())
		if err != nil {
			t.Fatalf("%s: %v", filter, err)
		}
		if got, want := matches(again, b), matches(filter, b); !slices.Equal(got, want) || again.String() != filter.String() {
			t.Fatalf("%s matches %v, and %s matches %v", filter, want, again, got)
		}
	})
}
