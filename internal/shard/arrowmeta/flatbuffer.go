package arrowmeta

import (
	"encoding/binary"

	"github.com/sheaf/sheaf/internal/cast"
)

// A flatbuffer is read without trust. A read outside it gives zero and sets
// broken, which the caller checks once at the end.
type flatbuffer struct {
	data   []byte
	broken bool
}

// int returns the signed little-endian number of size bytes at pos.
func (b *flatbuffer) int(pos, size int64) int64 {
	if pos < 0 || pos > int64(len(b.data))-size {
		b.broken = true
		return 0
	}
	var word [8]byte
	copy(word[8-size:], b.data[pos:pos+size])
	return int64(binary.LittleEndian.Uint64(word[:])) >> (64 - 8*size)
}

// follow returns the position to which the offset at pos points.
func (b *flatbuffer) follow(pos int64) int64 { return pos + int64(uint32(b.int(pos, 4))) }

func (b *flatbuffer) root() table { return table{b, b.follow(0)} }

// A table at position 0 is absent, and all its fields have their defaults.
type table struct {
	buf *flatbuffer
	pos int64
}

func (t table) present() bool { return t.pos != 0 }

// field returns the position of the field in a slot, or 0 if it is absent.
func (t table) field(slot int64) int64 {
	if !t.present() {
		return 0
	}
	vtable, entry := t.pos-t.buf.int(t.pos, 4), 4+2*slot
	if entry >= int64(uint16(t.buf.int(vtable, 2))) {
		return 0
	}
	if offset := uint16(t.buf.int(vtable+entry, 2)); offset != 0 {
		return t.pos + int64(offset)
	}
	return 0
}

func (t table) int(slot, size, otherwise int64) int64 {
	if pos := t.field(slot); pos != 0 {
		return t.buf.int(pos, size)
	}
	return otherwise
}

func (t table) table(slot int64) table {
	if pos := t.field(slot); pos != 0 {
		return table{t.buf, t.buf.follow(pos)}
	}
	return table{t.buf, 0}
}

// vector returns the position and number of a vector's elements, which have
// size bytes each and all lie in the buffer.
func (t table) vector(slot, size int64) (pos, n int64) {
	if pos = t.field(slot); pos == 0 {
		return 0, 0
	}
	pos = t.buf.follow(pos) + 4
	if n = t.buf.int(pos-4, 4); t.buf.broken || n < 0 || n*size > int64(len(t.buf.data))-pos {
		t.buf.broken = true
		return 0, 0
	}
	return pos, n
}

// text returns a string that shares the buffer's memory.
func (t table) text(slot int64) string {
	pos, n := t.vector(slot, 1)
	return cast.String(t.buf.data[pos : pos+n])
}

// elements decodes each element of a vector from its position.
func elements[T any](t table, slot, size int64, decode func(pos int64) T) []T {
	pos, n := t.vector(slot, size)
	out := make([]T, n)
	for i := range n {
		out[i] = decode(pos + i*size)
	}
	return out
}
