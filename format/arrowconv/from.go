package arrowconv

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/float16"
)

var sheafTypes = map[arrow.Type]format.Type{
	arrow.NULL:              format.String,
	arrow.BOOL:              format.Bool,
	arrow.INT8:              format.Int8,
	arrow.INT16:             format.Int16,
	arrow.INT32:             format.Int32,
	arrow.INT64:             format.Int64,
	arrow.UINT8:             format.Int16,
	arrow.UINT16:            format.Int32,
	arrow.UINT32:            format.Int64,
	arrow.UINT64:            format.Decimal(20, 0),
	arrow.FLOAT16:           format.Float32,
	arrow.FLOAT32:           format.Float32,
	arrow.FLOAT64:           format.Float64,
	arrow.STRING:            format.String,
	arrow.LARGE_STRING:      format.String,
	arrow.STRING_VIEW:       format.String,
	arrow.BINARY:            format.Binary,
	arrow.LARGE_BINARY:      format.Binary,
	arrow.BINARY_VIEW:       format.Binary,
	arrow.FIXED_SIZE_BINARY: format.Binary,
	arrow.DATE32:            format.Date,
	arrow.DATE64:            format.Date,
}

// FromType returns the type that holds the values of an Arrow type.
//
// An unsigned integer becomes the next wider signed one, and uint64 becomes
// decimal(20,0). Float16 becomes float32. Large, view and fixed-size types become
// the plain ones, a dictionary becomes its values, and the null type becomes
// string. Timestamps become microseconds, in UTC if they have a zone. A map
// whose keys are nested becomes a list of structs. A fixed-size list becomes a tensor
// only if it is marked as an arrow.fixed_shape_tensor. For other types the error
// wraps [format.ErrUnsupported].
func FromType(dt arrow.DataType) (format.Type, error) { return checkedType(arrow.Field{Type: dt}) }

func checkedType(f arrow.Field) (format.Type, error) {
	t := fromField(f)
	if !t.Valid() {
		return 0, fmt.Errorf("the Arrow type %s is %w", f.Type, format.ErrUnsupported)
	}
	return t, nil
}

func fromField(f arrow.Field) format.Type {
	name, _ := f.Metadata.GetValue(extensionName)
	data, _ := f.Metadata.GetValue(extensionData)
	if ext, ok := f.Type.(arrow.ExtensionType); ok {
		name, data, f.Type = ext.ExtensionName(), ext.Serialize(), ext.StorageType()
	}
	t := fromType(f.Type)
	var m tensorMetadata
	if name == tensorExtension && t.IsList() && json.Unmarshal([]byte(data), &m) == nil &&
		slices.IsSorted(m.Permutation) {
		return format.TensorOf(t.Elem(), m.Shape...)
	}
	return t
}

func fromType(dt arrow.DataType) format.Type {
	switch dt := dt.(type) {
	case *arrow.DictionaryType:
		return fromField(arrow.Field{Type: dt.ValueType})
	case *arrow.StructType:
		fields := make([]format.Field, dt.NumFields())
		for i, f := range dt.Fields() {
			fields[i] = format.Field{Name: f.Name, Type: fromField(f)}
		}
		return format.StructOf(fields...)
	case arrow.ListLikeType:
		if m, ok := dt.(*arrow.MapType); ok && !fromField(m.KeyField()).IsNested() {
			return format.MapOf(fromField(m.KeyField()), fromField(m.ItemField()))
		}
		return format.ListOf(fromField(dt.ElemField()))
	case arrow.DecimalType:
		return format.Decimal(int(dt.GetPrecision()), int(dt.GetScale()))
	case *arrow.TimestampType:
		if dt.TimeZone == "" {
			return format.Timestamp
		}
		return format.TimestampUTC
	}
	return sheafTypes[dt.ID()]
}

// FromSchema applies [FromType] to each field.
func FromSchema(s *arrow.Schema) (format.Schema, error) {
	schema := make(format.Schema, s.NumFields())
	for i, f := range s.Fields() {
		t, err := checkedType(f)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
		schema[i] = format.Field{Name: f.Name, Type: t}
	}
	return schema, nil
}

// FromRecord replaces the contents of dst with a copy of the record.
func FromRecord(dst *format.Batch, rec arrow.Record) error {
	schema, err := FromSchema(rec.Schema())
	if err != nil {
		return err
	}
	dst.Reset(schema)
	for i, arr := range rec.Columns() {
		if err := AppendArray(&dst.Columns[i], arr); err != nil {
			dst.Truncate(0)
			return fmt.Errorf("column %q: %w", schema[i].Name, err)
		}
	}
	return nil
}

// AppendArray adds a copy of an array's values to dst, which must have the type
// that [FromType] gives, but may have a tensor where that has a list. A value that
// dst cannot hold exactly, such as a time between two microseconds, is an error that
// wraps [format.ErrUnsupported]. After an error dst is as it was.
func AppendArray(dst *format.Column, arr arrow.Array) error {
	t, err := FromType(arr.DataType())
	if err != nil {
		return err
	}
	if withoutTensors(t) != withoutTensors(dst.Type) {
		return fmt.Errorf("an array of %s needs a column of %s, not of %s", arr.DataType(), t, dst.Type)
	}
	before := dst.Len()
	if before == 0 { // It may have only its Field set.
		dst.Reset(dst.Field)
	}
	if err := appendRange(dst, arr, 0, arr.Len()); err != nil {
		row := endedRows(dst) - before
		dst.Truncate(before)
		return fmt.Errorf("row %d: %w", row, err)
	}
	return nil
}

// withoutTensors returns t with a list for each tensor.
func withoutTensors(t format.Type) format.Type {
	switch {
	case t.IsMap():
		return format.MapOf(t.Elem().Field(0).Type, withoutTensors(t.Elem().Field(1).Type))
	case t.IsList():
		return format.ListOf(withoutTensors(t.Elem()))
	case t.IsStruct():
		fields := t.Fields()
		for i := range fields {
			fields[i].Type = withoutTensors(fields[i].Type)
		}
		return format.StructOf(fields...)
	}
	return t
}

// endedRows returns the rows of c, less a struct whose last field is still to come.
func endedRows(c *format.Column) int {
	if n := len(c.Children); n > 0 {
		return endedRows(&c.Children[n-1])
	}
	return c.Len()
}

func appendRange(dst *format.Column, arr arrow.Array, from, to int) error {
	if ext, ok := arr.(array.ExtensionArray); ok {
		arr = ext.Storage()
	}
	if from < to && arr.NullN() == 0 && sameLayout(arr.DataType(), dst.Type) {
		w, data := dst.Type.Width(), arr.Data()
		values := data.Buffers()[1].Bytes()[data.Offset()*w:]
		dst.AppendRange(&format.Column{Field: dst.Field, Data: values}, from, to)
		return nil
	}
	for i := from; i < to; i++ {
		if arr.DataType().ID() == arrow.NULL || arr.IsNull(i) {
			dst.AppendNull()
		} else if err := appendValue(dst, arr, i); err != nil {
			return err
		}
	}
	return nil
}

// sameLayout reports whether values of the two types have the same bytes.
func sameLayout(dt arrow.DataType, t format.Type) bool {
	return t != format.Bool && t.Width() > 0 && dt.ID() == toType(t).ID() && arrow.TypeEqual(dt, toType(t))
}

func appendValue(dst *format.Column, arr arrow.Array, i int) error {
	switch a := arr.(type) {
	case *array.Dictionary:
		j := a.GetValueIndex(i)
		if j < 0 || j >= a.Dictionary().Len() {
			return fmt.Errorf("%w: entry %d of a dictionary of %d", format.ErrCorrupt, j, a.Dictionary().Len())
		}
		return appendRange(dst, a.Dictionary(), j, j+1)
	case *array.Struct:
		for j := range dst.Children {
			if err := appendRange(&dst.Children[j], a.Field(j), i, i+1); err != nil {
				return err
			}
		}
		dst.EndRow()
	case array.ListLike:
		start, end := a.ValueOffsets(i)
		if dst.Type.IsTensor() && int(end-start) != dst.Type.FixedLen() {
			return fmt.Errorf("%w: a list of %d elements does not fit %s", format.ErrUnsupported, end-start, dst.Type)
		}
		if err := appendRange(dst.Elems, a.ListValues(), int(start), int(end)); err != nil {
			return err
		}
		dst.EndRow()
	case interface{ Value(int) string }:
		dst.AppendText(a.Value(i))
	case interface{ Value(int) []byte }:
		dst.AppendBytes(a.Value(i))
	case *array.Date64:
		return appendDate64(dst, int64(a.Value(i)))
	case *array.Timestamp:
		return appendTimestamp(dst, int64(a.Value(i)), a.DataType().(*arrow.TimestampType).Unit)
	case *array.Decimal256:
		words := a.Value(i).Array()
		if sign := uint64(int64(words[1]) >> 63); words[2] != sign || words[3] != sign {
			return fmt.Errorf("%w: a value has too many digits for %s", format.ErrCorrupt, a.DataType())
		}
		format.Append(dst, format.Int128{Lo: words[0], Hi: int64(words[1])})
	default:
		return appendNumber(dst, arr, i)
	}
	return nil
}

func appendNumber(dst *format.Column, arr arrow.Array, i int) error {
	switch a := arr.(type) {
	case *array.Boolean:
		format.Append(dst, a.Value(i))
	case *array.Int8:
		format.Append(dst, a.Value(i))
	case *array.Int16:
		format.Append(dst, a.Value(i))
	case *array.Int32:
		format.Append(dst, a.Value(i))
	case *array.Int64:
		format.Append(dst, a.Value(i))
	case *array.Uint8:
		format.Append(dst, int16(a.Value(i)))
	case *array.Uint16:
		format.Append(dst, int32(a.Value(i)))
	case *array.Uint32:
		format.Append(dst, int64(a.Value(i)))
	case *array.Uint64:
		format.Append(dst, format.Int128{Lo: a.Value(i)})
	case *array.Float16:
		format.Append(dst, float16.Widen(a.Value(i).Uint16()))
	case *array.Float32:
		format.Append(dst, a.Value(i))
	case *array.Float64:
		format.Append(dst, a.Value(i))
	case *array.Date32:
		format.Append(dst, int32(a.Value(i)))
	case *array.Decimal128:
		format.Append(dst, format.Int128{Lo: a.Value(i).LowBits(), Hi: a.Value(i).HighBits()})
	default:
		return fmt.Errorf("an array of the Go type %T is %w", arr, format.ErrUnsupported)
	}
	return nil
}

func appendDate64(dst *format.Column, milliseconds int64) error {
	const day = 24 * 60 * 60 * 1000
	days := int32(milliseconds / day)
	if int64(days)*day != milliseconds {
		return fmt.Errorf("%w: no date starts %d ms after 1970; cast the column to timestamps", format.ErrUnsupported,
			milliseconds)
	}
	format.Append(dst, days)
	return nil
}

func appendTimestamp(dst *format.Column, v int64, unit arrow.TimeUnit) error {
	micros, exact := v/1000, v%1000 == 0
	if unit != arrow.Nanosecond {
		factor := unit.Multiplier().Microseconds()
		micros = v * factor
		exact = micros/factor == v
	}
	if !exact {
		return fmt.Errorf("%w: 64 bits of microseconds cannot hold the time %d %s after 1970; round the "+
			"column, or cast it to integers",
			format.ErrUnsupported, v, unit)
	}
	format.Append(dst, micros)
	return nil
}
