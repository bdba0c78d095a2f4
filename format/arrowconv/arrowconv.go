// Package arrowconv converts between Sheaf's batches and Apache Arrow records.
// It is the only package whose API has Arrow's types.
//
// Each Sheaf type has an Arrow type that holds the same values. Coming from
// Arrow, [FromType] picks a type that loses nothing, and a value that would
// change is an error.
package arrowconv

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
)

var arrowTypes = map[format.Type]arrow.DataType{
	format.Bool:         arrow.FixedWidthTypes.Boolean,
	format.Int8:         arrow.PrimitiveTypes.Int8,
	format.Int16:        arrow.PrimitiveTypes.Int16,
	format.Int32:        arrow.PrimitiveTypes.Int32,
	format.Int64:        arrow.PrimitiveTypes.Int64,
	format.Float32:      arrow.PrimitiveTypes.Float32,
	format.Float64:      arrow.PrimitiveTypes.Float64,
	format.String:       arrow.BinaryTypes.String,
	format.Binary:       arrow.BinaryTypes.Binary,
	format.Date:         arrow.FixedWidthTypes.Date32,
	format.Timestamp:    &arrow.TimestampType{Unit: arrow.Microsecond},
	format.TimestampUTC: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
}

func toType(t format.Type) arrow.DataType {
	switch {
	case t.IsStruct():
		return arrow.StructOf(toFields(t.Fields())...)
	case t.IsMap():
		entry := toFields(t.Elem().Fields())
		return arrow.MapOfWithMetadata(entry[0].Type, entry[0].Metadata, entry[1].Type, entry[1].Metadata)
	case t.IsTensor():
		return arrow.FixedSizeListOfField(int32(t.FixedLen()), toField("item", t.Elem()))
	case t.IsList():
		return arrow.ListOfField(toField("item", t.Elem()))
	case t.IsDecimal():
		return &arrow.Decimal128Type{Precision: int32(t.Precision()), Scale: int32(t.Scale())}
	}
	return arrowTypes[t]
}

// Arrow's extension type for tensors, and the keys of a field's metadata that name it.
const (
	tensorExtension = "arrow.fixed_shape_tensor"
	extensionName   = "ARROW:extension:name"
	extensionData   = "ARROW:extension:metadata"
)

type tensorMetadata struct {
	Shape       []int `json:"shape"`
	Permutation []int `json:"permutation,omitempty"`
}

func toField(name string, t format.Type) arrow.Field {
	f := arrow.Field{Name: name, Type: toType(t), Nullable: true}
	if shape := t.Shape(); len(shape) > 1 {
		data, _ := json.Marshal(tensorMetadata{Shape: shape}) // Numbers cannot fail.
		f.Metadata = arrow.NewMetadata([]string{extensionName, extensionData}, []string{tensorExtension, string(data)})
	}
	return f
}

func toFields(schema format.Schema) []arrow.Field {
	fields := make([]arrow.Field, len(schema))
	for i, f := range schema {
		fields[i] = toField(f.Name, f.Type)
	}
	return fields
}

// ToSchema returns the Arrow form of a schema, whose types must be valid. All
// its fields are nullable, but for the keys of maps. A tensor is a fixed-size list,
// which is marked as an arrow.fixed_shape_tensor if it has several sides.
func ToSchema(schema format.Schema) *arrow.Schema { return arrow.NewSchema(toFields(schema), nil) }

// ToRecord returns a record that borrows the values of a valid batch; it can be
// used until the batch changes. Only offsets, nulls and bools are copied. Each
// buffer has its exact length, and offsets start from zero.
//
// It fails if a column holds more bytes or elements than Arrow's 32-bit offsets reach.
func ToRecord(b *format.Batch) (arrow.Record, error) {
	arrays := make([]arrow.Array, len(b.Columns))
	for i := range b.Columns {
		c := &b.Columns[i]
		if c.Len() != b.Len() {
			return nil, fmt.Errorf("column %q has %d rows but column %q has %d", c.Name, c.Len(), b.Columns[0].Name,
				b.Len())
		}
		data, err := toData(c)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
		arrays[i] = array.MakeFromData(data)
	}
	return array.NewRecord(ToSchema(b.Schema()), arrays, int64(b.Len())), nil
}

func toData(c *format.Column) (arrow.ArrayData, error) {
	if !c.Type.Valid() {
		return nil, fmt.Errorf("%w: its type is not valid", format.ErrUnsupported)
	}
	buffers := make([]*memory.Buffer, 1, 3)
	nulls := 0
	if slices.Contains(c.Nulls, true) {
		var valid []byte
		valid, nulls = packBits(c.Nulls, false)
		buffers[0] = memory.NewBufferBytes(valid)
	}
	if c.Type.Width() == 0 && !c.Type.IsStruct() && !c.Type.IsTensor() {
		offsets, err := narrowOffsets(c.Offsets)
		if err != nil {
			return nil, err
		}
		buffers = append(buffers, memory.NewBufferBytes(cast.Slice[byte](offsets)))
	}
	var children []arrow.ArrayData
	switch {
	case c.Type.IsNested():
		if c.Len() == 0 { // It may have only its Field set.
			c = format.NewColumn(c.Field)
		}
		inner := c.Children
		if c.Type.IsList() {
			inner = []format.Column{*c.Elems}
		}
		for i := range inner {
			child, err := toData(&inner[i])
			if err != nil {
				return nil, err
			}
			children = append(children, child)
		}
	case c.Type == format.Bool:
		bits, _ := packBits(format.Values[bool](c), true)
		buffers = append(buffers, memory.NewBufferBytes(bits))
	default:
		buffers = append(buffers, memory.NewBufferBytes(slices.Clip(c.Data)))
	}
	return array.NewData(toType(c.Type), c.Len(), buffers, children, nulls, 0), nil
}

// packBits sets a bit for each value that equals set, and counts the others.
func packBits(values []bool, set bool) (bits []byte, unset int) {
	bits = make([]byte, (len(values)+7)/8)
	for i, v := range values {
		if v == set {
			bits[i/8] |= 1 << (i % 8)
		} else {
			unset++
		}
	}
	return bits, unset
}

func narrowOffsets(offsets []int) ([]int32, error) {
	if n := len(offsets); n > 0 && offsets[n-1] > math.MaxInt32 {
		return nil, fmt.Errorf("%w: it holds %d bytes or elements and an Arrow array holds under 2^31; use "+
			"smaller batches",
			format.ErrUnsupported, offsets[n-1])
	}
	narrow := make([]int32, max(1, len(offsets)))
	for i, offset := range offsets {
		narrow[i] = int32(offset)
	}
	return narrow, nil
}
