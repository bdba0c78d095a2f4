package parquetfile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/shardtest"
)

func words(rng *rand.Rand, n int) (text string) {
	vocabulary := strings.Fields("methyl hydroxy carboxamide sulfonyl imidazol tetrahydro pyridin acetate β- -2- (2S)-")
	for range n {
		text += vocabulary[rng.IntN(len(vocabulary))]
	}
	return text
}

// kindsOfColumn has a column for each way in which the balanced profile stores values.
// Values that are wholly random would reach few of them.
var kindsOfColumn = []struct {
	name   string
	typ    format.Type
	stored string // see describe
	add    func(rng *rand.Rand, c *format.Column, row int)
}{
	{"serial", format.Int64, "deltas", func(_ *rand.Rand, c *format.Column, row int) {
		format.Append(c, int64(1<<40-3*row))
	}},
	{"times", format.Timestamp, "deltas", func(rng *rand.Rand, c *format.Column, row int) {
		format.Append(c, int64(row)*1000+rng.Int64N(1000))
	}},
	{"steps", format.Int32, "deltas", func(rng *rand.Rand, c *format.Column, row int) {
		format.Append(c, int32(row/700*1000+row-5000)+rng.Int32N(2))
	}},
	{"extremes", format.Int32, "plain", func(_ *rand.Rand, c *format.Column, row int) {
		format.Append(c, int32(1<<31-2000+row))
	}},
	{"scores", format.Float64, "dictionary", func(rng *rand.Rand, c *format.Column, _ int) {
		format.Append(c, float64(rng.IntN(200))/10)
	}},
	{"small", format.Int16, "dictionary", func(rng *rand.Rand, c *format.Column, _ int) {
		format.Append(c, int16(rng.IntN(9)-4))
	}},
	{"labels", format.String, "dictionary", func(rng *rand.Rand, c *format.Column, _ int) {
		c.AppendText(words(rng, 1))
	}},
	{"names", format.String, "zstd blocks", func(rng *rand.Rand, c *format.Column, _ int) {
		c.AppendText(words(rng, rng.IntN(16)))
	}},
	{"digits", format.String, "zstd blocks", func(rng *rand.Rand, c *format.Column, _ int) {
		c.AppendText(fmt.Sprint(rng.Uint64()))
	}},
	{"uneven", format.String, "zstd blocks", func(rng *rand.Rand, c *format.Column, row int) {
		text := words(rng, 8)
		if row%900 == 450 {
			text = strings.Repeat(text, 1<<rng.IntN(12))
		}
		c.AppendText(text)
	}},
	{"noise", format.Binary, "blocks", func(rng *rand.Rand, c *format.Column, _ int) {
		c.AppendBytes(le.AppendUint64(le.AppendUint64(le.AppendUint64(le.AppendUint64(nil, rng.Uint64()), rng.Uint64()),
			rng.Uint64()), rng.Uint64()))
	}},
	{"tokens", format.ListOf(format.Int32), "zstd blocks", func(rng *rand.Rand, c *format.Column, _ int) {
		for range rng.IntN(40) {
			format.Append(c.Elems, rng.Int32N(2<<rng.IntN(15)))
		}
		c.EndRow()
	}},
	{"tags", format.ListOf(format.String), "zstd blocks", func(rng *rand.Rand, c *format.Column, _ int) {
		for range rng.IntN(4) {
			if rng.IntN(9) == 0 {
				c.Elems.AppendNull()
			} else {
				c.Elems.AppendText(words(rng, 3))
			}
		}
		c.EndRow()
	}},
}

// everyKind returns a table of kindsOfColumn, in which the given share of values is null.
func everyKind(rng *rand.Rand, rows int, nulls float64) *format.Batch {
	b := new(format.Batch)
	for _, kind := range kindsOfColumn {
		c := format.NewColumn(format.Field{Name: kind.name, Type: kind.typ})
		for row := range rows {
			if rng.Float64() < nulls {
				c.AppendNull()
			} else {
				kind.add(rng, c, row)
			}
		}
		b.Columns = append(b.Columns, *c)
	}
	return b
}

func describe(m meta.ColumnMetaData) string {
	var parts []string
	for part, has := range map[string]bool{
		"zstd": m.Codec == meta.Zstd, "blocks": len(m.KeyValueMetadata) > 0,
		"dictionary": slices.Contains(m.Encoding, meta.RLEDictionary),
		"deltas":     slices.Contains(m.Encoding, meta.DeltaBinaryPacked),
	} {
		if has {
			parts = append(parts, part)
		}
	}
	if parts == nil {
		return "plain"
	}
	slices.Sort(parts)
	slices.Reverse(parts)
	return strings.Join(parts, " ")
}

func TestBalancedStoresEachKindOfColumnInItsWay(t *testing.T) {
	rows := everyKind(rand.New(rand.NewPCG(1, 0)), 4000, 0)
	f := openWithParquetGo(t, shards.Write(t, rows, format.Balanced, rows.Len()))
	for i, c := range f.Metadata().RowGroups[0].Columns {
		if got, kind := describe(c.MetaData), kindsOfColumn[i]; got != kind.stored {
			t.Errorf("%s: got %s, want %s", kind.name, got, kind.stored)
		}
	}
}

func TestEveryKindOfColumnReadsBack(t *testing.T) {
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 0))
		profile, nulls := format.Balanced, []float64{0, 0.05, 0.9}[seed%3]
		if seed >= 6 {
			profile = shardtest.Profiles[1+seed%2]
		}
		if diff := shards.Compare(t, rng, everyKind(rng, 3100+rng.IntN(2000), nulls), profile); diff != "" {
			t.Fatalf("seed %d, %s: %s", seed, profile, diff)
		}
	}
}
