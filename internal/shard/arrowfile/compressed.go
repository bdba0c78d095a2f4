package arrowfile

import (
	"context"
	"encoding/binary"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/zstd"
	"github.com/sheaf/sheaf/storage"
)

// readCompressed appends the rows of spans to dst. A compressed array is
// decoded whole, and kept if only a part of it is wanted.
func (r *reader) readCompressed(ctx context.Context, spans []span, dst *format.Column) error {
	var (
		held    *array
		decoded *format.Column
	)
	for _, p := range spans {
		var err error
		if p.to-p.from == p.array.rows {
			if err := r.decode(ctx, p.array, dst); err != nil {
				return err
			}
			continue
		}
		if p.array != held {
			held = p.array
			decoded, err = p.array.decoded.Load(r.budget, func() (*format.Column, int, error) {
				c := format.NewColumn(dst.Field)
				err := r.decode(ctx, p.array, c)
				return c, shard.Footprint(c), err
			})
			if err != nil {
				return err
			}
		}
		dst.AppendRange(decoded, int(p.from), int(p.to))
	}
	return nil
}

// decode appends all the rows of a compressed array to dst.
func (r *reader) decode(ctx context.Context, a *array, dst *format.Column) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.unpacked = s.unpacked[:0]
	plain, err := r.unpack(ctx, s, a)
	if err != nil {
		return err
	}
	s.spans = append(s.spans[:0], span{plain, 0, a.rows})
	return s.read(ctx, &s.unpacked, dst)
}

// unpack decompresses the buffers of a into s.unpacked, and returns an array
// that locates them there.
func (r *reader) unpack(ctx context.Context, s *scratch, a *array) (*array, error) {
	plain := &array{validity: a.validity, offsets: a.offsets, values: a.values, rows: a.rows}
	for _, buffer := range []*storage.Range{&plain.validity, &plain.offsets, &plain.values} {
		data, err := r.file.Bytes(ctx, buffer.Off, buffer.Len, &s.bytes)
		if err != nil {
			return nil, err
		}
		start := len(s.unpacked)
		if s.unpacked, err = appendBuffer(s.unpacked, data); err != nil {
			return nil, err
		}
		*buffer = storage.Range{Off: int64(start), Len: int64(len(s.unpacked) - start)}
	}
	var err error
	if a.inner != nil {
		plain.inner, err = r.unpack(ctx, s, a.inner)
	}
	return plain, err
}

// appendBuffer decodes a buffer of a compressed batch: nothing, or the length of
// its content and a zstd frame, or -1 and its content.
func appendBuffer(dst, data []byte) ([]byte, error) {
	if len(data) == 0 {
		return dst, nil
	}
	if len(data) < 8 {
		return dst, shard.Corruptf("a compressed buffer has no length")
	}
	size := int64(binary.LittleEndian.Uint64(data))
	if size == -1 {
		return append(dst, data[8:]...), nil
	}
	return zstd.Decompress(dst, data[8:], size)
}

// memory is a bufferSource of decompressed buffers.
type memory []byte

func (m *memory) Append(_ context.Context, dst []byte, ranges []storage.Range) ([]byte, error) {
	for _, r := range ranges {
		dst = append(dst, (*m)[r.Off:r.Off+r.Len]...)
	}
	return dst, nil
}
