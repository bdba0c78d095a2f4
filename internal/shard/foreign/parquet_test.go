package foreign

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/sheaf/sheaf/format"
)

// handMade returns a file of one int32 column without a page index, in forms that
// no writer at hand makes. Each page is its count of values and its body.
func handMade(t testing.TB, repetition pq.FieldRepetitionType, levels pq.Encoding, rows int64, counts []int32, bodies ...string) []byte {
	marshal := func(v any) []byte {
		data, err := thrift.Marshal(&compact, v)
		check(t, err)
		return data
	}
	file, meta := []byte(ParquetMagic), pq.ColumnMetaData{Type: pq.Int32, DataPageOffset: 4}
	for i, body := range bodies {
		header := pq.PageHeader{UncompressedPageSize: int32(len(body)), CompressedPageSize: int32(len(body))}
		header.DataPageHeader = thrift.New(pq.DataPageHeader{NumValues: counts[i], DefinitionLevelEncoding: levels, RepetitionLevelEncoding: levels})
		file, meta.NumValues = slices.Concat(file, marshal(&header), []byte(body)), meta.NumValues+int64(counts[i])
	}
	footer := marshal(&pq.FileMetaData{
		Schema: []pq.SchemaElement{
			{NumChildren: thrift.New(int32(1))},
			{Name: "n", Type: thrift.New(pq.Int32), RepetitionType: thrift.New(repetition)},
		},
		RowGroups: []pq.RowGroup{{NumRows: rows, Columns: []pq.ColumnChunk{{MetaData: meta}}}},
	})
	return withFooter(file, footer)
}

func withFooter(file, footer []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(append(file, footer...), uint32(len(footer))), ParquetMagic...)
}

func int32s(values ...int32) string {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return string(data)
}

// splitLists holds [1] [2 3 4 5 6] [] [7], and the second list spans three pages.
// The levels are in the old encoding, highest bit first.
func splitLists(t testing.TB) []byte {
	return handMade(t, pq.Repeated, pq.BitPacked, 4, []int32{3, 2, 3},
		"\x20\xe0"+int32s(1, 2, 3), "\xc0\xc0"+int32s(4, 5), "\x80\xa0"+int32s(6, 7))
}

func TestListsThatRunOnIntoLaterPages(t *testing.T) {
	want := format.NewBatch(format.Schema{{Name: "n", Type: format.ListOf(format.Int32)}})
	for _, list := range [][]int32{{1}, {2, 3, 4, 5, 6}, {}, {7}} {
		format.AppendList(&want.Columns[0], list)
	}
	expectRows(t, splitLists(t), want)
}

func TestFilesThatAreRefused(t *testing.T) {
	const vast = 1<<31 - 1
	for _, c := range []struct {
		data []byte
		kind error
		text string
	}{
		{nil, format.ErrCorrupt, "empty"},
		{[]byte("version https://git-lfs.github.com/spec/v1\n"), format.ErrCorrupt, "git lfs pull"},
		{[]byte("PARE...."), format.ErrUnsupported, "encrypted"},
		{[]byte("FEA1...."), format.ErrUnsupported, "Feather"},
		{[]byte("PAR1 and no more"), format.ErrCorrupt, "cut short"},
		{withFooter([]byte(ParquetMagic), bytes.Repeat([]byte{0xfc}, 1<<20)), format.ErrCorrupt, "too deeply"},
		{handMade(t, pq.Required, pq.RLE, 1<<40, []int32{1}, int32s(1)), format.ErrCorrupt, "1 values for"},
		{handMade(t, pq.Required, pq.RLE, 1<<26, []int32{1 << 26}, int32s(1)), format.ErrCorrupt, "ends before"},
		{handMade(t, pq.Optional, pq.RLE, vast, []int32{vast}, int32s(6)+"\xfe\xff\xff\xff\x0f\x00"), format.ErrUnsupported, "smaller row groups"},
		{handMade(t, pq.Repeated, pq.BitPacked, 1, []int32{2}, "\x80\xc0"+int32s(1, 2)), format.ErrCorrupt, "inside a list"},
	} {
		before := allocated()
		if _, err := readAll(t.Context(), c.data, 1); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.text) {
			t.Errorf("want %q with %q, got %v", c.kind, c.text, err)
		}
		if n := allocated() - before; n > 16<<20 {
			t.Errorf("%q: allocated %d bytes", c.text, n)
		}
	}
}

func TestEveryBitWidthAgainstParquetGo(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for width := 1; width <= 64; width++ {
		wide, narrow := make([]int64, 1+rng.IntN(400)), []int32(nil)
		for i := range wide {
			wide[i] = int64(rng.Uint64() >> (64 - width))
			narrow = append(narrow, slices.Repeat([]int32{int32(wide[i])}, 1+20*(i%50/49))...)
		}
		data, err := new(delta.BinaryPackedEncoding).EncodeInt64(nil, wide)
		check(t, err)
		if got, rest, err := decodeDeltas(nil, append(data, 9), len(wide)); err != nil || !slices.Equal(got, wide) || len(rest) != 1 {
			t.Errorf("deltas of %d bits: %v", width, err)
		}
		if width > 32 {
			continue
		}
		data, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(nil, narrow)
		check(t, err)
		if got, err := decodeHybrid([]int32(nil), data, width, len(narrow)); err != nil || !slices.Equal(got, narrow) {
			t.Errorf("runs of %d bits: %v", width, err)
		}
	}
}

func TestBothFormsOfTheFirstLZ4Codec(t *testing.T) {
	text := bytes.Repeat([]byte("sheaf "), 50)
	block := make([]byte, len(text))
	n, err := lz4.CompressBlock(text, block, nil)
	check(t, err)
	framed := append(binary.BigEndian.AppendUint64(nil, uint64(len(text))<<32|uint64(n)), block[:n]...)
	for copies, src := range map[int][]byte{1: block[:n], 2: slices.Repeat(framed, 2)} {
		if got, err := parquetCodecs[pq.Lz4].decompress(nil, src, copies*len(text)); err != nil || !bytes.Equal(got, slices.Repeat(text, copies)) {
			t.Errorf("%d copies: got %q, %v", copies, got, err)
		}
	}
}

func TestCodecsDoNotBelieveASize(t *testing.T) {
	for name, c := range parquetCodecs {
		if c == nil {
			continue
		}
		before := allocated()
		if _, err := c.decompress(nil, []byte("\x80\x80\x80\x80\x04 not compressed"), 1<<30); !errors.Is(err, format.ErrCorrupt) {
			t.Errorf("%s: got %v", name, err)
		}
		if n := allocated() - before; n > 16<<20 {
			t.Errorf("%s allocated %d bytes", name, n)
		}
	}
}
