package foreign

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/arrowconv"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/shard/parquetfile"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/storage"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bytesSource is a Source that counts what is read from it, and reuses the caller's
// buffer as a remote file does.
type bytesSource struct {
	data   []byte
	read   int64
	mapped bool // Plain pages of a mapped file are read in place, and otherwise decoded.
}

func (m *bytesSource) Size() int64                                { return int64(len(m.data)) }
func (m *bytesSource) Mapped() bool                               { return m.mapped }
func (m *bytesSource) Prefetch(context.Context, ...storage.Range) {}

func (m *bytesSource) Bytes(_ context.Context, off, n int64, buf *[]byte) ([]byte, error) {
	m.read += n
	*buf = append((*buf)[:0], m.data[off:off+n]...)
	return (*buf)[:n:n], nil
}

// openAll opens all the columns that can be read, in their own types.
func openAll(ctx context.Context, src Source, budget int64) (*Reader, format.Schema, error) {
	f, err := Open(ctx, src, NewCache(cache.NewBudget(budget)))
	if err != nil {
		return nil, nil, err
	}
	m := &merger{byName: map[string]*merged{}}
	for _, c := range f.columns {
		m.add("", c)
	}
	schema := m.layout().Schema
	r, err := f.Reader("", schema)
	return r, schema, err
}

// readAll returns up to limit rows of a file.
func readAll(ctx context.Context, data []byte, limit int64) (*format.Batch, error) {
	r, schema, err := openAll(ctx, &bytesSource{data: data, mapped: true}, 1<<20)
	if err != nil {
		return nil, err
	}
	b := format.NewBatch(schema)
	for i := range schema {
		if err := r.Slice(ctx, &b.Columns[i], i, 0, min(limit, r.Rows())); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// expectRows checks a file whole, by a slice and by random rows, both mapped and not.
func expectRows(t *testing.T, data []byte, want *format.Batch) {
	t.Helper()
	expectRowsOf(t, &bytesSource{data: data}, want)
	expectRowsOf(t, &bytesSource{data: data, mapped: true}, want)
}

func expectRowsOf(t *testing.T, src Source, want *format.Batch) {
	t.Helper()
	rng, n := rand.New(rand.NewPCG(uint64(src.Size()), 1)), want.Len()
	r, schema, err := openAll(t.Context(), src, []int64{0, 1 << 20}[rng.IntN(2)])
	check(t, err)
	got, expected := format.NewBatch(schema), want.Clone()
	from := rng.IntN(n)
	to, rows := from+rng.IntN(n-from+1), make([]int64, 20)
	for i := range rows {
		rows[i] = rng.Int64N(int64(n))
	}
	slices.Sort(rows)
	expected.AppendRange(want, from, to)
	for _, row := range rows {
		expected.AppendRange(want, int(row), int(row)+1)
	}
	for i := range schema {
		check(t, r.Slice(t.Context(), &got.Columns[i], i, 0, r.Rows()))
		check(t, r.Slice(t.Context(), &got.Columns[i], i, int64(from), int64(to)))
		check(t, r.Gather(t.Context(), &got.Columns[i], i, rows))
	}
	if diff := formattest.Diff(expected, got); diff != "" {
		t.Error(diff)
	}
}

// inGroups returns random rows of every type, and the same cut into groups.
func inGroups(seed uint64) (all *format.Batch, groups []*format.Batch) {
	rng, all := rand.New(rand.NewPCG(seed, 0)), format.NewBatch(formattest.AllTypes())
	for _, n := range []int{1 + rng.IntN(600), 1, 1 + rng.IntN(100)} {
		groups = append(groups, formattest.Batch(rng, all.Schema(), n))
		all.AppendRange(groups[len(groups)-1], 0, n)
	}
	return all, groups
}

func TestSheafsOwnParquet(t *testing.T) {
	for i, profile := range []format.Profile{format.Balanced, format.Fast, format.Compact} {
		want, groups := inGroups(uint64(i))
		var file bytes.Buffer
		encoder := parquetfile.NewEncoder(want.Schema(), profile, format.Version, nil)
		shard, err := encoder.Begin(&file)
		check(t, err)
		for _, rows := range groups {
			g, err := encoder.Encode(rows)
			check(t, err)
			check(t, shard.Add(g))
		}
		check(t, shard.Finish())
		expectRows(t, file.Bytes(), want)
	}
}

func TestArrowFromItsOwnWriter(t *testing.T) {
	for i, codec := range [][]ipc.Option{nil, {ipc.WithLZ4()}, {ipc.WithZstd()}} {
		want, groups := inGroups(uint64(10 + i))
		if codec != nil { // The writer sets up a compressor for each buffer, which is slow.
			want, groups = groups[0], groups[:1]
		}
		options := append(codec, ipc.WithSchema(arrowconv.ToSchema(want.Schema())))
		file, err := os.Create(filepath.Join(t.TempDir(), "f"))
		check(t, err)
		var w interface {
			Write(arrow.Record) error
			io.Closer
		}
		if w = ipc.NewWriter(file, options...); i != 1 {
			w, err = ipc.NewFileWriter(file, options...)
			check(t, err)
		}
		for _, rows := range groups {
			record, err := arrowconv.ToRecord(rows)
			check(t, err)
			check(t, w.Write(record))
		}
		check(t, errors.Join(w.Close(), file.Close()))
		data, err := os.ReadFile(file.Name())
		check(t, err)
		expectRows(t, data, want)
	}
}

type encodedRow struct {
	Plain  int64    `parquet:"Plain,plain"`
	Delta  int64    `parquet:"Delta,delta"`
	Delta4 int32    `parquet:"Delta4,delta"`
	Split  float64  `parquet:"Split,split"`
	Text   string   `parquet:"Text"`
	Prefix string   `parquet:"Prefix,delta"`
	Label  *string  `parquet:"Label,dict"`
	Flag   bool     `parquet:"Flag"`
	Large  uint64   `parquet:"Large"`
	Bare   []int32  `parquet:"Bare"`
	Words  []string `parquet:"Words,list"`
	Maybe  *string  `parquet:"Maybe,plain"`
}

func encodedFile(t testing.TB, n int, options ...parquet.WriterOption) ([]byte, *format.Batch) {
	rng, rows := rand.New(rand.NewPCG(7, 8)), make([]encodedRow, n)
	var file bytes.Buffer
	w := parquet.NewGenericWriter[encodedRow](&file, options...)
	for i := range rows {
		text := fmt.Sprint("row ", rng.Int64()>>rng.IntN(64))
		rows[i] = encodedRow{
			rng.Int64(), int64(rng.Uint64()) >> (i / 32 % 64), int32(rng.Uint32()), rng.Float64(), text, text,
			[]*string{nil, new("a"), new("")}[rng.IntN(3)], rng.IntN(2) == 0, rng.Uint64(),
			[]int32{1, 2, 3}[rng.IntN(4):], []string{text, ""}[rng.IntN(3):], []*string{nil, &text}[rng.IntN(2)],
		}
		_, err := w.Write(rows[i : i+1])
		check(t, err)
	}
	check(t, w.Close())
	want := new(format.Batch)
	check(t, format.AppendStructs(want, rows))
	return file.Bytes(), want
}

func TestEncodingsAndCodecsFromParquetGo(t *testing.T) {
	codecs := []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Brotli, &parquet.Zstd, &parquet.Lz4Raw}
	for _, codec := range codecs {
		for version := 1; version <= 2; version++ {
			t.Run(fmt.Sprint(codec, version), func(t *testing.T) {
				data, want := encodedFile(t, 700,
					parquet.Compression(codec), parquet.DataPageVersion(version), parquet.PageBufferSize(1500), parquet.MaxRowsPerRowGroup(500))
				expectRows(t, data, want)
			})
		}
	}
}

func TestARandomRowCostsOnePage(t *testing.T) {
	const page = 4 << 10
	data, _ := encodedFile(t, 20_000, parquet.PageBufferSize(page))
	src := &bytesSource{data: data}
	r, schema, err := openAll(t.Context(), src, 1<<20)
	check(t, err)
	dst := format.NewColumn(schema[0])
	for _, step := range []struct{ row, least, most int64 }{{12_345, page / 2, 2 * page}, {12_346, 0, 0}, {77, page / 2, 2 * page}} {
		src.read = 0
		check(t, r.Gather(t.Context(), dst, 0, []int64{step.row}))
		if src.read < step.least || src.read > step.most {
			t.Errorf("row %d took %d bytes; want %d to %d", step.row, src.read, step.least, step.most)
		}
	}
}

func TestAScanDecodesAPageOnceWhateverTheBudget(t *testing.T) {
	data, _ := encodedFile(t, 2000)
	src := &bytesSource{data: data}
	r, schema, err := openAll(t.Context(), src, 0)
	check(t, err)
	b := format.NewBatch(schema)
	for from := int64(0); from < r.Rows(); from += 100 {
		for i := range schema {
			check(t, r.Slice(t.Context(), &b.Columns[i], i, from, from+100))
		}
	}
	if src.read > 2*src.Size() {
		t.Errorf("read %d bytes of a file of %d", src.read, src.Size())
	}
}

func samples(t testing.TB) map[string][]byte {
	files := map[string][]byte{}
	for _, name := range []string{"kinds.parquet", "kinds-delta.parquet", "kinds.arrow", "kinds.arrows"} {
		files[name] = readSample(t, name)
	}
	return files
}

func TestOneTableInFourFormsFromPyarrow(t *testing.T) {
	files := samples(t)
	want, err := readAll(t.Context(), files["kinds.arrow"], 100)
	check(t, err)
	const types = "id int64, bool bool, list_bool list<bool>, uint64 decimal(20,0), float64 float64, string string, " +
		"decimal22 decimal(22,3), nanos timestamp, time string, half float32, view string, decimal70 string, " +
		"category string, list_category list<string>, null string, struct struct<a: int32, b: string>, long list<int16>, last int32"
	if want.Schema().String() != types || want.Len() != 6 {
		t.Fatalf("got %d rows of %s", want.Len(), want.Schema())
	}
	for name, data := range files {
		t.Run(name, func(t *testing.T) { expectRows(t, data, want) })
	}
}

// survives reads bytes that may be damaged. They give a proper error, or valid
// rows that are the same however they are read.
func survives(t *testing.T, data []byte) {
	b, err := readAll(t.Context(), data, 1000)
	if err == nil {
		if err = b.Validate(); err == nil && b.Len() > 0 && b.Len() < 1000 {
			expectRows(t, data, b)
		}
	} else if errors.Is(err, format.ErrCorrupt) || errors.Is(err, format.ErrUnsupported) {
		return
	}
	check(t, err)
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestDamageNeverPanicsOrAllocatesWhatItClaims(t *testing.T) {
	for name, data := range samples(t) {
		stride := map[string]int{"kinds.arrows": 56, "kinds-delta.parquet": 12}[name] + 5
		for i := 0; i < len(data); i += stride {
			damaged := slices.Clone(data)
			copy(damaged[i:], []string{"\x7f", "\xfe\xff\xff\xff\x07", "\x00"}[i%3])
			before := allocated()
			survives(t, damaged)
			if n := allocated() - before; n > 64<<20 {
				t.Errorf("%s: damage at byte %d allocated %d bytes", name, i, n)
			}
		}
		for size := 0; size < len(data); size += 1 + size/8 {
			if b, err := readAll(t.Context(), data[:size], 100); !errors.Is(err, format.ErrCorrupt) && (err != nil || b.Len() > 0) {
				t.Errorf("%s cut to %d bytes: got %v", name, size, err)
			}
		}
	}
}

// BenchmarkRandomRow reads rows drawn at random, with and without room in the
// cache, beside parquet-go's own reader.
func BenchmarkRandomRow(b *testing.B) {
	const rows = 200_000
	data, _ := encodedFile(b, rows, parquet.Compression(&parquet.Snappy))
	rng := rand.New(rand.NewPCG(1, 1))
	for name, budget := range map[string]int64{"uncached": 0, "cached": 1 << 30} {
		b.Run(name, func(b *testing.B) {
			r, schema, err := openAll(b.Context(), &bytesSource{data: data}, budget)
			check(b, err)
			dst := new(format.Batch)
			for b.Loop() {
				dst.Reset(schema)
				row := []int64{rng.Int64N(rows)}
				for i := range schema {
					check(b, r.Gather(b.Context(), &dst.Columns[i], i, row))
				}
			}
		})
	}
	b.Run("parquet-go", func(b *testing.B) {
		r, dst := parquet.NewGenericReader[encodedRow](bytes.NewReader(data)), make([]parquet.Row, 1)
		for b.Loop() {
			check(b, r.SeekToRow(rng.Int64N(rows-1)))
			_, err := r.ReadRows(dst)
			check(b, err)
		}
	})
}

func fuzz(f *testing.F, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(survives)
}

func FuzzParquet(f *testing.F) {
	files := samples(f)
	encoded, _ := encodedFile(f, 9, parquet.DataPageVersion(1))
	nested, _ := nestedFile(f, 2, 9)
	fuzz(f, files["kinds.parquet"], files["kinds-delta.parquet"], encoded, splitLists(f), nested)
}

func FuzzArrow(f *testing.F) {
	files := samples(f)
	nested, _ := nestedFile(f, 3, 9)
	fuzz(f, files["kinds.arrow"], files["kinds.arrows"], nested)
}
