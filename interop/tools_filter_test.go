//go:build interop

package interop

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/writer"
)

// filterRows returns a column of each scalar type in ascending order, so that
// statistics rule out most pages, and columns whose bounds are hard to get right.
func filterRows(n int) *format.Batch {
	rng, rows := rand.New(rand.NewPCG(5, 6)), new(format.Batch)
	add := func(name string, t format.Type, value func(c *format.Column, i int)) {
		c := rows.AddColumn(format.Field{Name: name, Type: t})
		for i := range n {
			value(c, i)
		}
	}
	add("id", format.Int64, func(c *format.Column, i int) { format.Append(c, int64(i)) })
	for _, f := range formattest.AllTypes() {
		if f.Type.IsList() {
			continue
		}
		drawn := format.NewBatch(format.Schema{f})
		for drawn.Len() < n {
			drawn.AppendRange(formattest.Batch(rng, drawn.Schema(), 50), 0, 50)
		}
		values, order := &drawn.Columns[0], rng.Perm(n)
		slices.SortFunc(order, func(a, b int) int { return format.Compare(values, a, values, b) })
		add(f.Name, f.Type, func(c *format.Column, i int) { c.AppendRange(values, order[i], order[i]+1) })
	}
	add("nans", format.Float64, func(c *format.Column, i int) {
		if i%1000 == 7 {
			format.Append(c, math.NaN())
		} else {
			format.Append(c, float64(i-n/3))
		}
	})
	add("long_text", format.String, func(c *format.Column, i int) { c.AppendText(fmt.Sprintf("a%s%05d", strings.Repeat("麦", 40), i)) })
	add("high_bytes", format.Binary, func(c *format.Column, i int) {
		c.AppendBytes(fmt.Appendf(bytes.Repeat([]byte{0xff}, i*100/n), "%05d", i))
	})
	add("blob", format.Binary, func(c *format.Column, i int) {
		c.AppendBytes(bytes.Repeat(fmt.Appendf(nil, "%05d", i), 1+2000*(i%100/99)))
	})
	return rows
}

// literal returns row i of a column in the tool's SQL.
func literal(tool string, c *format.Column, i int) string {
	const clock = "2006-01-02 15:04:05.000000"
	dialect := func(spark, duckdb string) string { return map[string]string{"spark": spark, "duckdb": duckdb}[tool] }
	switch t := c.Type; {
	case t == format.String:
		return "'" + c.Text(i) + "'"
	case t == format.Binary:
		return fmt.Sprintf("unhex('%x')", c.Bytes(i))
	case t == format.Date:
		return c.Time(i).Format("date '2006-01-02'")
	case t == format.Timestamp:
		return dialect("timestamp_ntz '", "timestamp '") + c.Time(i).Format(clock) + "'"
	case t == format.TimestampUTC:
		return dialect("timestamp '", "timestamptz '") + c.Time(i).Format(clock) + "+00:00'"
	case t.IsFloat():
		name := map[format.Type]string{format.Float32: "float", format.Float64: "double"}[t]
		return fmt.Sprintf("cast('%s' as %s)", strings.TrimPrefix(strconv.FormatFloat(c.Float(i), 'g', -1, 8*t.Width()), "+"), name)
	case t.IsDecimal():
		return fmt.Sprintf("cast('%v' as %s)", c.Value(i), t)
	}
	return fmt.Sprint(c.Value(i))
}

// conditions returns SQL conditions, and for each the count and the sum of the ids
// of the rows that meet it. Both tools put NaN above all numbers, as Compare does.
func conditions(tool string, rows *format.Batch) (sql []string, want [][2]int64) {
	for i := range rows.Columns[1:] {
		c := &rows.Columns[i+1]
		add := func(condition string, meets func(row int) bool) {
			var found [2]int64
			for row := range c.Len() {
				if c.IsNull(row) == (condition == "is null") && meets(row) {
					found = [2]int64{found[0] + 1, found[1] + int64(row)}
				}
			}
			sql, want = append(sql, c.Name+" "+condition), append(want, found)
		}
		last := c.Len() - 1
		for c.IsNull(last) {
			last--
		}
		middle := last / 3
		compare := func(op string, pivot int, signs ...int) {
			add(op+" "+literal(tool, c, pivot), func(row int) bool { return slices.Contains(signs, format.Compare(c, row, c, pivot)) })
		}
		add("is null", func(int) bool { return true })
		compare("=", middle, 0)
		compare("<=", 0, -1, 0)
		compare(">", 2*middle, 1)
		compare(">=", last, 0, 1)
		if c.Type == format.String {
			text := []rune(c.Text(2 * middle))
			prefix := string(text[:max(1, len(text)-2)])
			add("like '"+prefix+"%'", func(row int) bool { return strings.HasPrefix(c.Text(row), prefix) })
			add("like '%β%'", func(row int) bool { return strings.Contains(c.Text(row), "β") })
		}
		if c.Name == "blob" {
			compare("=", 99, 0)
			if tool == "spark" { // DuckDB has no like for binaries.
				add("like '001%'", func(row int) bool { return bytes.HasPrefix(c.Bytes(row), []byte("001")) })
			}
		}
	}
	return sql, want
}

func TestFilteredReadsReturnTheRightRows(t *testing.T) {
	rows := filterRows(6000)
	for _, profile := range []format.Profile{format.Balanced, format.Fast, format.Compact} {
		dir := writeDataset(t, rows, writer.Options{Profile: profile, ShardSize: int64(rows.Size(0, rows.Len()) * 2 / 3)})
		for _, tool := range []string{"duckdb", "spark"} {
			t.Run(string(profile)+"/"+tool, func(t *testing.T) {
				sql, want := conditions(tool, rows)
				got := ask[[][2]int64](t, "select", tool, dir, sql)
				for i := range want {
					if got[i] != want[i] {
						t.Errorf("where %.200s: want a count and sum of ids of %v, got %v", sql[i], want[i], got[i])
					}
				}
			})
		}
	}
}
