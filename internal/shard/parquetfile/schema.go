// Package parquetfile writes Sheaf's Parquet shards and reads rows from them.
//
// The shards use a small part of Parquet, which docs/format.md spells out.
// Pages are assembled straight from a column's buffers, and a row is read by
// going through the offset index to its page, and through a [blockIndex] to the
// few rows around it. Parquet that other tools wrote is
// the job of package foreign.
package parquetfile

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/dremel"
)

const magic = "PAR1"

// valueType returns the type at the end of a branch; see package dremel.
func valueType(t format.Type) format.Type {
	for t.IsNested() {
		if t = t.Elem(); t.IsStruct() {
			t = t.Field(0).Type
		}
	}
	return t
}

// physical returns the Parquet type that stores the values of a branch, and the
// bytes that one takes; 0 for bits and byte arrays.
func physical(t format.Type) (meta.Type, int) {
	switch t = valueType(t); {
	case t == format.Bool:
		return meta.Boolean, 0
	case t == format.String || t == format.Binary:
		return meta.ByteArray, 0
	case t == format.Float32:
		return meta.Float, 4
	case t == format.Float64:
		return meta.Double, 8
	case t.Width() <= 4 || t.IsDecimal() && t.Precision() <= 9:
		return meta.Int32, 4
	case t.Width() == 8 || t.Precision() <= 18:
		return meta.Int64, 8
	}
	return meta.FixedLenByteArray, 16
}

// storedWidth returns the second result of physical.
func storedWidth(t format.Type) int {
	_, stored := physical(t)
	return stored
}

// fileSchema is a schema as a Parquet file has it. Lists, tensors and maps have the
// standard three levels, and every node is optional but for the keys of maps.
type fileSchema struct {
	elements []meta.SchemaElement
	leaves   []leaf
}

// leaf is a column in Parquet's sense: each row group has one chunk of it.
type leaf struct {
	format.Field          // the name of the table's column, and the type of the branch
	path         []string // in the file's schema
	levels       *dremel.Levels
}

func newFileSchema(schema format.Schema) *fileSchema {
	s := &fileSchema{elements: []meta.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(schema)))}}}
	for _, f := range schema {
		branches := dremel.Leaves(f.Type)
		s.add(f, meta.Optional, nil, nil, func(path []string, optional []bool) {
			t := branches[0].Type
			s.leaves = append(s.leaves, leaf{format.Field{Name: f.Name, Type: t}, slices.Clone(path),
				dremel.NewLevels(t, optional)})
			branches = branches[1:]
		})
	}
	return s
}

// add appends the elements of a field, and calls found for each of its leaves. The path
// leads to the field's parent, and optional is as [dremel.NewLevels] takes it.
func (s *fileSchema) add(
	f format.Field, repetition meta.FieldRepetitionType, path []string, optional []bool, found func([]string, []bool),
) {
	path, optional = append(path, f.Name), append(optional, repetition == meta.Optional)
	group := func(name string, repetition meta.FieldRepetitionType, children int) *meta.SchemaElement {
		s.elements = append(s.elements, meta.SchemaElement{
			Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(int32(children)),
		})
		return &s.elements[len(s.elements)-1]
	}
	switch t := f.Type; {
	case t.IsStruct():
		group(f.Name, repetition, t.NumFields())
		for _, field := range t.Fields() {
			s.add(field, meta.Optional, path, optional, found)
		}
	case t.IsMap():
		e := group(f.Name, repetition, 1)
		e.ConvertedType, e.LogicalType.Value = thrift.New(deprecated.Map), &meta.MapType{}
		group("key_value", meta.Repeated, 2)
		path, optional = append(path, "key_value"), append(optional, false) // An entry is never null.
		s.add(t.Elem().Field(0), meta.Required, path, optional, found)
		s.add(t.Elem().Field(1), meta.Optional, path, optional, found)
	case t.IsList():
		e := group(f.Name, repetition, 1)
		e.ConvertedType, e.LogicalType.Value = thrift.New(deprecated.List), &meta.ListType{}
		group("list", meta.Repeated, 1)
		s.add(format.Field{Name: "element", Type: t.Elem()}, meta.Optional, append(path, "list"), optional, found)
	default:
		e := valueElement(f.Name, t)
		e.RepetitionType = thrift.New(repetition)
		s.elements = append(s.elements, e)
		found(path, optional)
	}
}

func valueElement(name string, t format.Type) meta.SchemaElement {
	stored, width := physical(t)
	e := meta.SchemaElement{Name: name, Type: thrift.New(stored)}
	annotate := func(logical meta.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
	}
	micros := meta.TimeUnit{Value: &meta.MicroSeconds{}}
	switch {
	case t == format.Int8:
		annotate(&meta.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int8)
	case t == format.Int16:
		annotate(&meta.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
	case t == format.String:
		annotate(&meta.StringType{}, deprecated.UTF8)
	case t == format.Date:
		annotate(&meta.DateType{}, deprecated.Date)
	case t == format.TimestampUTC:
		annotate(&meta.TimestampType{IsAdjustedToUTC: true, Unit: micros}, deprecated.TimestampMicros)
	case t == format.Timestamp: // The converted type would claim UTC.
		e.LogicalType.Value = &meta.TimestampType{Unit: micros}
	case t.IsDecimal():
		precision, scale := int32(t.Precision()), int32(t.Scale())
		annotate(&meta.DecimalType{Precision: precision, Scale: scale}, deprecated.Decimal)
		e.Precision, e.Scale = thrift.New(precision), thrift.New(scale)
		if stored == meta.FixedLenByteArray {
			e.TypeLength = thrift.New(int32(width))
		}
	}
	return e
}
