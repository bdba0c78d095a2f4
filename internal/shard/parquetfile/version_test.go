package parquetfile

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/shardtest"
)

// withChunk returns the file with its first column chunk's metadata changed.
func withChunk(t *testing.T, file []byte, change func(*meta.ColumnMetaData)) []byte {
	t.Helper()
	footer := openWithParquetGo(t, file).Metadata()
	change(&footer.RowGroups[0].Columns[0].MetaData)
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), footer)
	if err != nil {
		t.Fatal(err)
	}
	start := len(file) - 8 - int(le.Uint32(file[len(file)-8:]))
	return slices.Concat(file[:start], encoded, le.AppendUint32(nil, uint32(len(encoded))), []byte(magic))
}

func TestWhatANewerReleaseMayWriteIsErrVersion(t *testing.T) {
	table := mixedTable(100)
	for _, column := range table.Columns {
		rows := &format.Batch{Columns: []format.Column{column}}
		for _, profile := range shardtest.Profiles {
			file := shards.Write(t, rows, profile, rows.Len())
			page := int(openWithParquetGo(t, file).Metadata().RowGroups[0].Columns[0].MetaData.DataPageOffset)
			levels := page + bytes.Index(file[page:], le.AppendUint32(nil, rleLevels))
			withField := func(at int, value byte) []byte {
				changed := bytes.Clone(file)
				changed[at] = value << 1
				return changed
			}
			for name, changed := range map[string][]byte{
				"page type":      withField(page+1, byte(meta.DataPageV2)),
				"page encoding":  withField(levels-1, 42),
				"level encoding": withField(levels+1, 4),
				"codec":          withChunk(t, file, func(m *meta.ColumnMetaData) { m.Codec = meta.Snappy }),
				"chunk encoding": withChunk(t, file, func(m *meta.ColumnMetaData) { m.Encoding[0] = 42 }),
			} {
				for _, err := range shards.ReadErrors(t, changed, rows.Schema()) {
					if !errors.Is(err, format.ErrVersion) || errors.Is(err, format.ErrCorrupt) {
						t.Errorf("%s, %s, unknown %s: %v", column.Name, profile, name, err)
					}
				}
			}
		}
	}
}
