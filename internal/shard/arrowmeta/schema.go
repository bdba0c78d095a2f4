package arrowmeta

import (
	"fmt"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
)

// Kind is a member of the union Type in Arrow's Schema.fbs.
type Kind uint8

// The kinds, numbered as in the format.
const (
	Null Kind = iota + 1
	Int
	Float
	Binary
	Utf8
	Bool
	Decimal
	Date
	Time
	Timestamp
	Interval
	List
	Struct
	Union
	FixedSizeBinary
	FixedSizeList
	Map
	Duration
	LargeBinary
	LargeUtf8
	LargeList
	RunEndEncoded
	BinaryView
	Utf8View
	ListView
	LargeListView
)

// Schema describes the columns of a file.
type Schema struct {
	Fields   []Field
	Metadata map[string]string
}

// Field describes a column, or a child of one.
type Field struct {
	Name string
	Kind Kind

	Bits      int    // the width of a number, a decimal, a date or a time of any kind
	Signed    bool   // Int
	Precision int    // Decimal
	Scale     int    // Decimal; for Time, Timestamp and Duration, the decimal places of a second
	Zone      string // Timestamp
	Size      int    // FixedSizeBinary: bytes; FixedSizeList: elements
	Dense     bool   // Union

	Children []Field
	Metadata map[string]string

	// Index is set if the values are in a dictionary. A record batch then holds
	// integers of this type, and no children.
	Index        *Field
	DictionaryID int64
}

// Buffers returns how many buffers the field itself has in a record batch. A
// view has as many more as its entry in [Batch.Variadic] says.
func (f *Field) Buffers() int {
	switch f.Kind {
	case Null, RunEndEncoded:
		return 0
	case Struct, FixedSizeList:
		return 1
	case Union:
		if !f.Dense {
			return 1
		}
	case Binary, Utf8, LargeBinary, LargeUtf8, ListView, LargeListView:
		return 3
	}
	return 2
}

const maxDepth = 64

func parseSchema(t table) (Schema, error) {
	if t.int(0, 2, 0) != 0 && !t.buf.broken {
		return Schema{}, fmt.Errorf("%w: the Arrow file is big-endian; write it again with pyarrow",
			format.ErrUnsupported)
	}
	budget := int64(len(t.buf.data)) / 4
	schema := Schema{parseFields(t, 1, 0, &budget), parseMetadata(t, 2, &budget)}
	if !t.present() || t.buf.broken {
		return Schema{}, shard.Corruptf("the schema cannot be decoded")
	}
	return schema, nil
}

// parseMetadata decodes a vector of key-value pairs, which count against the budget as fields do.
func parseMetadata(parent table, slot int64, budget *int64) map[string]string {
	pos, n := parent.vector(slot, 4)
	if *budget -= n; n == 0 || *budget < 0 {
		parent.buf.broken = parent.buf.broken || *budget < 0
		return nil
	}
	metadata := map[string]string{}
	for i := range n {
		pair := table{parent.buf, parent.buf.follow(pos + 4*i)}
		const longestKey = 256 // Pairs may share one long key, which each would hash again.
		if key := pair.text(0); len(key) <= longestKey {
			metadata[key] = pair.text(1)
		}
	}
	return metadata
}

// parseFields decodes a vector of fields. Tables may share children, so a small
// buffer can describe a vast tree; budget is how many more fields may follow.
func parseFields(parent table, slot int64, depth int, budget *int64) []Field {
	buf := parent.buf
	_, n := parent.vector(slot, 4)
	if *budget -= n; *budget < 0 || depth > maxDepth {
		buf.broken = true
		return nil
	}
	return elements(parent, slot, 4, func(pos int64) Field {
		t := table{buf, buf.follow(pos)}
		f := parseType(Kind(t.int(2, 1, 0)), t.table(3))
		f.Name, f.Children = t.text(0), parseFields(t, 5, depth+1, budget)
		f.Metadata = parseMetadata(t, 6, budget)
		if dictionary := t.table(4); dictionary.present() {
			index := Field{Kind: Int, Bits: 32, Signed: true}
			if given := dictionary.table(1); given.present() {
				index = parseType(Int, given)
			}
			f.Index, f.DictionaryID = &index, dictionary.int(0, 8, 0)
		}
		return f
	})
}

func parseType(kind Kind, t table) Field {
	f := Field{Kind: kind}
	choice := func(last, otherwise int64) int { // the enumeration in the first slot
		v := t.int(0, 2, otherwise)
		if v < 0 || v > last {
			t.buf.broken = true
			return 0
		}
		return int(v)
	}
	switch kind {
	case Int:
		f.Bits, f.Signed = int(t.int(0, 4, 0)), t.int(1, 1, 0) != 0
	case Float:
		f.Bits = 16 << choice(2, 0)
	case Decimal:
		f.Precision, f.Scale, f.Bits = int(t.int(0, 4, 0)), int(t.int(1, 4, 0)), int(t.int(2, 4, 128))
	case Date:
		f.Bits = 32 << choice(1, 1)
	case Time:
		f.Scale, f.Bits = 3*choice(3, 1), int(t.int(1, 4, 32))
	case Timestamp:
		f.Scale, f.Bits, f.Zone = 3*choice(3, 0), 64, t.text(1)
	case Duration:
		f.Scale, f.Bits = 3*choice(3, 1), 64
	case FixedSizeBinary, FixedSizeList:
		f.Size = int(t.int(0, 4, 0))
	case Union:
		f.Dense = choice(1, 0) == 1
	}
	return f
}
