package parquetfile

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/internal/testutil/shardtest"
)

func mixedTable(rows int) *format.Batch {
	b := format.NewBatch(format.Schema{
		{Name: "id", Type: format.Int64}, {Name: "text", Type: format.String},
		{Name: "label", Type: format.String}, {Name: "noise", Type: format.Binary},
	})
	noise := rand.NewChaCha8([32]byte{})
	for i := range rows {
		format.Append(&b.Columns[0], int64(i))
		b.Columns[1].AppendText(fmt.Sprint("the text of row number ", i))
		b.Columns[2].AppendText([]string{"cat", "dog"}[i%2])
		blob := make([]byte, 300)
		_, _ = noise.Read(blob)
		b.Columns[3].AppendBytes(blob)
	}
	return b
}

func TestProfiles(t *testing.T) {
	rows := mixedTable(5000)
	for profile, want := range map[format.Profile]string{
		format.Balanced: "UNCOMPRESSED ZSTD UNCOMPRESSED+dictionary UNCOMPRESSED",
		format.Fast:     "UNCOMPRESSED UNCOMPRESSED UNCOMPRESSED UNCOMPRESSED",
		format.Compact:  "ZSTD ZSTD ZSTD+dictionary UNCOMPRESSED",
	} {
		f := openWithParquetGo(t, shards.Write(t, rows, profile, rows.Len()))
		var got []string
		for i, c := range f.Metadata().RowGroups[0].Columns {
			layout := c.MetaData.Codec.String()
			if slices.Contains(c.MetaData.Encoding, meta.RLEDictionary) {
				layout += "+dictionary"
			}
			got = append(got, layout)
			// With a column index that lacks bounds, Spark's filters return no rows.
			if c.ColumnIndexOffset != 0 || c.ColumnIndexLength != 0 {
				t.Errorf("%s: column %d has a column index", profile, i)
			}
			index, err := f.RowGroups()[0].ColumnChunks()[i].OffsetIndex()
			if err != nil {
				t.Fatal(err)
			}
			pageBytes := int(c.MetaData.TotalUncompressedSize) / index.NumPages()
			if profile != format.Compact && pageBytes > 64<<10 || profile == format.Compact && index.NumPages() > 2 {
				t.Errorf("%s: column %d has %d pages of %d bytes", profile, i, index.NumPages(), pageBytes)
			}
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s: got %s, want %s", profile, got, want)
		}
	}
}

func TestCompactProseIsAsSmallAsUnderAnotherEncoder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 5000)
	for i := range words {
		for range 2 + random.IntN(7) {
			words[i] += string(rune('a' + random.IntN(20)))
		}
	}
	common := rand.NewZipf(random, 1.1, 3, uint64(len(words)-1))
	rows := format.NewBatch(format.Schema{{Name: "text", Type: format.String}})
	for range 8000 {
		line := ""
		for len(line) < 70 {
			line += words[common.Uint64()] + " "
		}
		rows.Columns[0].AppendText(line)
	}
	peer, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		t.Fatal(err)
	}
	want := int64(len(peer.EncodeAll(appendPlain(nil, &rows.Columns[0], 0, rows.Len()), nil)))
	f := openWithParquetGo(t, shards.Write(t, rows, format.Compact, rows.Len()))
	if got := f.Metadata().RowGroups[0].Columns[0].MetaData.TotalCompressedSize; got > want*105/100 {
		t.Errorf("%d bytes, and %d under klauspost's fastest level", got, want)
	}
}

func TestOtherReadersCanSeekByTheOffsetIndex(t *testing.T) {
	rows := mixedTable(5000)
	for _, profile := range shardtest.Profiles {
		r := parquet.NewReader(openWithParquetGo(t, shards.Write(t, rows, profile, 3000)))
		for _, row := range []int{4999, 0, 1024, 2999, 3000, 1023} {
			got := make([]parquet.Row, 1)
			if err := r.SeekToRow(int64(row)); err != nil {
				t.Fatal(err)
			}
			if n, err := r.ReadRows(got); n != 1 {
				t.Fatal(err)
			}
			if got[0][0].Int64() != int64(row) || !bytes.Equal(got[0][1].ByteArray(), rows.Columns[1].Bytes(row)) {
				t.Errorf("%s: row %d is %v", profile, row, got[0][:2])
			}
		}
	}
}

// Bounds are compared with every value in parquet-go's order for the type.
func TestBoundsAreExactOrAbsent(t *testing.T) {
	bounded := map[format.Type]bool{}
	for seed := range uint64(40) {
		rows := formattest.Batch(rand.New(rand.NewPCG(seed, 0)), formattest.AllTypes(), 6)
		f := openWithParquetGo(t, shards.Write(t, rows, format.Fast, rows.Len()))
		for i, chunk := range f.RowGroups()[0].ColumnChunks() {
			values := make([]parquet.Value, chunk.NumValues())
			r := parquet.NewColumnChunkValueReader(chunk)
			for done := 0; done < len(values); {
				n, err := r.ReadValues(values[done:])
				if n == 0 {
					t.Fatal(err)
				}
				for range n {
					values[done] = values[done].Clone()
					done++
				}
			}
			values = slices.DeleteFunc(values, parquet.Value.IsNull)
			nulls := chunk.NumValues() - int64(len(values))
			field, stats := rows.Columns[i].Field, f.Metadata().RowGroups[0].Columns[i].MetaData.Statistics
			if stats.NullCount != nulls {
				t.Errorf("seed %d, %s: null count %d, want %d", seed, field.Type, stats.NullCount, nulls)
			}
			if stats.MinValue == nil && stats.MaxValue == nil {
				continue
			}
			bounded[field.Type] = true
			kind, compare := chunk.Type().Kind(), chunk.Type().Compare
			if compare(kind.Value(stats.MinValue), slices.MinFunc(values, compare)) != 0 ||
				compare(kind.Value(stats.MaxValue), slices.MaxFunc(values, compare)) != 0 {
				t.Errorf("seed %d, %s: bounds %x and %x for %v",
					seed, field.Type, stats.MinValue, stats.MaxValue, values)
			}
		}
	}
	for _, typ := range formattest.Types() {
		if want := !typ.IsList() && typ != format.Binary; bounded[typ] != want {
			t.Errorf("%s has bounds: %t", typ, bounded[typ])
		}
	}
}

func TestFloatBounds(t *testing.T) {
	bounds := func(values ...float64) string {
		c := format.NewColumn(format.Field{Type: format.Float64})
		format.Append(c, values...)
		var s meta.Statistics
		setBounds(&s, c)
		return fmt.Sprintf("%x %x", s.MinValue, s.MaxValue)
	}
	if got := bounds(1, math.NaN(), 2); got != " " {
		t.Errorf("bounds %q leave out a NaN", got)
	}
	for _, zero := range []float64{0, math.Copysign(0, -1)} {
		if got, want := bounds(zero), "0000000000000080 0000000000000000"; got != want {
			t.Errorf("bounds of %v: got %s, want %s", zero, got, want)
		}
	}
}

func TestLargeValuesStayOutOfTheFooter(t *testing.T) {
	b := format.NewBatch(format.Schema{{Name: "text", Type: format.String}, {Name: "blob", Type: format.Binary}})
	for i := range b.Columns {
		b.Columns[i].AppendText(strings.Repeat("x", 1<<20))
	}
	file := shards.Write(t, b, format.Fast, 1)
	if extra := len(file) - 2<<20; extra > 500 {
		t.Errorf("the file has %d bytes besides its values", extra)
	}
}

func TestAColumnHasOneCodecInAShard(t *testing.T) {
	mixed := mixedTable(400)
	text, noise := &mixed.Columns[1], &mixed.Columns[3]
	want := format.NewBatch(format.Schema{{Name: "a", Type: format.Binary}, {Name: "b", Type: format.Binary}})
	for i, c := range []*format.Column{text, noise, noise, text} {
		want.Columns[i/2].AppendRange(c, 0, c.Len())
	}
	for _, profile := range []format.Profile{format.Balanced, format.Compact} {
		file := shards.Write(t, want, profile, mixed.Len())
		if diff := formattest.Diff(want, readWithParquetGo(t, file, want.Schema())); diff != "" {
			t.Errorf("%s: %s", profile, diff)
		}
		c := openWithParquetGo(t, file).Metadata().RowGroups[1].Columns
		if c[0].MetaData.Codec != meta.Zstd || c[1].MetaData.Codec != meta.Uncompressed {
			t.Errorf("%s: the second group has the codecs %v and %v", profile, c[0].MetaData.Codec, c[1].MetaData.Codec)
		}
	}
}

func TestTextBoundsWithCommonPrefixes(t *testing.T) {
	for seed := range uint64(300) {
		rng, c := rand.New(rand.NewPCG(seed, 0)), format.NewColumn(format.Field{Type: format.String})
		texts := make([]string, 1+rng.IntN(20))
		for i := range texts {
			texts[i] = "abcdefghij"[:1+rng.IntN(10)] + []string{"", "\x00", "a", "β"}[rng.IntN(4)]
			c.AppendText(texts[i])
		}
		var s meta.Statistics
		if setBounds(&s, c); string(s.MinValue) != slices.Min(texts) || string(s.MaxValue) != slices.Max(texts) {
			t.Fatalf("bounds %q and %q for %q", s.MinValue, s.MaxValue, texts)
		}
	}
}
