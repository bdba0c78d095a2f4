package measure

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
)

// Digest sums up the values of a batch, as bench/peers/tables.py does: for each
// column its nulls, then the lengths and the bytes of its other values.
func Digest(b *format.Batch) string {
	crc := crc32.NewIEEE()
	for i := range b.Columns {
		c := &b.Columns[i]
		if strings.Contains(c.Type.String(), "struct") { // Only Go reads these.
			for row := range c.Len() {
				fmt.Fprint(crc, c.Value(row))
			}
			continue
		}
		var nulls, lengths, values []byte
		width := c.Type.Width()
		for row := range c.Len() {
			nulls = append(nulls, 0)
			switch {
			case c.IsNull(row):
				nulls[row] = 1
			case c.Type.IsFloat() && c.Float(row) == 0: // DuckDB mixes up 0 and -0.
				values = append(values, make([]byte, width)...)
			case width > 0:
				values = append(values, c.Data[row*width:][:width]...)
			default:
				lengths = binary.LittleEndian.AppendUint64(lengths, uint64(c.Offsets[row+1]-c.Offsets[row]))
			}
		}
		if c.Type.IsList() {
			values = c.Elems.Data
		} else if width == 0 {
			values = c.Data
		}
		for _, part := range [][]byte{nulls, lengths, values} {
			crc.Write(part)
		}
	}
	return fmt.Sprintf("%d rows, %08x", b.Len(), crc.Sum32())
}

// ScanDigest is the Digest of all that a scan returns.
func ScanDigest(ctx context.Context, ds *reader.Dataset) (string, error) {
	all := format.NewBatch(ds.Schema())
	for b, err := range ds.Scan(ctx) {
		if err != nil {
			return "", err
		}
		all.AppendRange(b, 0, b.Len())
	}
	return Digest(all), nil
}
