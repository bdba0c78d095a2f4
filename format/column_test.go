package format_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
)

func text(c *format.Column, row int) string { return fmt.Sprintf("%#v", c.Value(row)) }

// A slice of printed values is the plain twin of a column.
func TestAppendingAndTruncating(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 0))
		for _, f := range formattest.AllTypes() {
			got := &format.Batch{Columns: []format.Column{*format.NewColumn(f)}}
			c, want := &got.Columns[0], []string{}
			for range 12 {
				src := &formattest.Batch(rng, format.Schema{f}, 8).Columns[0]
				rows := rng.Perm(8)[:rng.IntN(8)]
				switch rng.IntN(4) {
				case 0:
					c.AppendRows(src, rows)
				case 1:
					c.AppendRange(src, 3, 6)
					rows = []int{3, 4, 5}
				case 2:
					c.AppendNull()
					want, rows = append(want, "<nil>"), nil
				case 3:
					want, rows = want[:rng.IntN(len(want)+1)], nil
					c.Truncate(len(want))
				}
				for _, row := range rows {
					want = append(want, text(src, row))
				}
				if err := got.Validate(); err != nil || c.Len() != len(want) {
					t.Fatalf("seed %d, %s: %d rows, want %d: %v", seed, f.Type, c.Len(), len(want), err)
				}
			}
			for row := range want {
				if text(c, row) != want[row] {
					t.Fatalf("seed %d, %s, row %d: got %s, want %s", seed, f.Type, row, text(c, row), want[row])
				}
			}
		}
	}
}

func TestValidateRefuses(t *testing.T) {
	column := func(typ format.Type, fill func(*format.Column)) *format.Batch {
		b := format.NewBatch(format.Schema{{Name: "c", Type: typ}})
		fill(&b.Columns[0])
		return b
	}
	ragged := column(format.Int8, func(c *format.Column) { format.Append(c, int8(1)) })
	ragged.AddColumn(format.Field{Name: "d", Type: format.Int8})
	for want, b := range map[string]*format.Batch{
		`"d" has 0 rows`:       ragged,
		"not a whole number":   column(format.Int64, func(c *format.Column) { c.Data = append(c.Data, 1, 0, 0, 0) }),
		"no bool":              column(format.Bool, func(c *format.Column) { format.Append(c, int8(2)) }),
		"10.00 has too many":   column(format.Decimal(3, 2), func(c *format.Column) { format.Append(c, format.Int128Of(-999), format.Int128Of(1000)) }),
		"-10.00 has too many":  column(format.Decimal(3, 2), func(c *format.Column) { format.Append(c, format.Int128Of(999), format.Int128Of(-1000)) }),
		"row 0 is not UTF-8":   column(format.String, func(c *format.Column) { c.AppendText("β"[:1]); c.AppendText("β"[1:]) }),
		"Offsets must ascend":  column(format.Binary, func(c *format.Column) { c.Data = []byte("unended") }),
		"null but not empty":   column(format.Binary, func(c *format.Column) { c.AppendText("x"); c.Nulls = []bool{true} }),
		"1 entries in Nulls":   column(format.Int8, func(c *format.Column) { c.Nulls = []bool{true} }),
		"elements: row 0 is n": column(format.ListOf(format.String), func(c *format.Column) { c.Elems.AppendText("\xff"); c.EndRow() }),
	} {
		if err := b.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

// The rows are long enough for the vector instructions, which start at 32 bytes.
func TestValidateNamesTheFirstRowThatIsNotUTF8(t *testing.T) {
	good := []string{"a", "plain text", "β", "語", "🌾", "\uFFFD", "\U0010FFFF"}
	bad := []string{"\x80", "\xff", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "語"[:2], "🌾"[:3]}
	rng := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		b, want := format.NewBatch(format.Schema{{Name: "c", Type: format.String}}), ""
		for row := range 4 {
			var value []byte
			for range rng.IntN(40) {
				pieces := good
				if rng.IntN(100) == 0 {
					pieces = bad
				}
				value = append(value, pieces[rng.IntN(len(pieces))]...)
			}
			b.Columns[0].AppendText(string(value))
			if want == "" && !utf8.Valid(value) {
				want = fmt.Sprintf("row %d is not UTF-8", row)
			}
		}
		if err := b.Validate(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Fatalf("%q: want %q, got %v", b.Columns[0].Data, want, err)
		}
	}
}

func TestCompareOrdersValuesThenNaNThenNull(t *testing.T) {
	c := format.NewColumn(format.Field{Type: format.Float64})
	format.Append(c, math.Inf(-1), math.Copysign(0, -1), 0, math.Inf(1), math.NaN(), math.NaN())
	c.AppendNull()
	ranks := []int{0, 1, 1, 2, 3, 3, 4}
	for i := range ranks {
		for j := range ranks {
			if got, want := format.Compare(c, i, c, j), max(-1, min(1, ranks[i]-ranks[j])); got != want {
				t.Errorf("%v and %v: got %d, want %d", c.Value(i), c.Value(j), got, want)
			}
		}
	}
}

func TestDecimalText(t *testing.T) {
	for want, v := range map[string]format.Int128{
		"0.00": {}, "-0.05": format.Int128Of(-5), "12.30": format.Int128Of(1230), "184467440737095516.16": {Hi: 1},
	} {
		if got := v.Text(2); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func ExampleBatch() {
	b := format.NewBatch(format.Schema{{Name: "name", Type: format.String}, {Name: "ids", Type: format.ListOf(format.Int32)}})
	name, ids := b.Column("name"), b.Column("ids")
	name.AppendText("ethanol")
	format.AppendList(ids, []int32{2, 71, 1})
	name.AppendText("unknown")
	ids.AppendNull()

	for row := range b.Len() {
		fmt.Println(name.Text(row), format.List[int32](ids, row), ids.IsNull(row))
	}
	// Output:
	// ethanol [2 71 1] false
	// unknown [] true
}
