// Package parquetfile writes Sheaf's Parquet shards and reads rows from them.
//
// The shards use a small part of Parquet, which docs/format.md spells out.
// Pages are assembled straight from a column's buffers, and a row is read by
// going through the offset index to its page, and through a [blockIndex] to the
// few rows around it. Parquet that other tools wrote is
// the job of package foreign.
package parquetfile

import (
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
)

const magic = "PAR1"

// physical returns the Parquet type that stores the values of t, or of its
// elements, and the bytes that one takes; 0 for bits and byte arrays.
func physical(t format.Type) (meta.Type, int) {
	switch t = t.Elem(); {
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

// schemaElements returns the schema as the footer holds it. Every node is
// optional, and lists have the standard three levels.
func schemaElements(schema format.Schema) []meta.SchemaElement {
	elements := []meta.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(schema)))}}
	for _, f := range schema {
		if !f.Type.IsList() {
			elements = append(elements, leaf(f.Name, f.Type))
			continue
		}
		elements = append(elements,
			meta.SchemaElement{
				Name: f.Name, RepetitionType: thrift.New(meta.Optional), NumChildren: thrift.New[int32](1),
				ConvertedType: thrift.New(deprecated.List), LogicalType: meta.LogicalType{Value: &meta.ListType{}},
			},
			meta.SchemaElement{
				Name: "list", RepetitionType: thrift.New(meta.Repeated), NumChildren: thrift.New[int32](1),
			},
			leaf("element", f.Type.Elem()))
	}
	return elements
}

func path(f format.Field) []string {
	if f.Type.IsList() {
		return []string{f.Name, "list", "element"}
	}
	return []string{f.Name}
}

func leaf(name string, t format.Type) meta.SchemaElement {
	stored, width := physical(t)
	e := meta.SchemaElement{Name: name, Type: thrift.New(stored), RepetitionType: thrift.New(meta.Optional)}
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
