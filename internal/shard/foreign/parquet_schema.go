package foreign

import (
	"math/bits"

	"github.com/parquet-go/parquet-go/deprecated"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
)

// A leaf is the Parquet column that holds the values of a column that we read.
type leaf struct {
	position int // among the file's leaves
	physical pq.Type
	raw      format.Type
	width    int // the bytes of a plain value; 0 for booleans and byte arrays

	list bool
	// Definition levels. Under listLevel a list is null, and at it the list is
	// empty. At valueLevel there is a value, and at any other a null.
	listLevel, valueLevel int32
}

// levelBits returns the width of a definition level.
func (l *leaf) levelBits() int { return bits.Len32(uint32(l.valueLevel)) }

// parseParquetSchema sets f.columns. It returns the leaf of each column, or nil
// for one that is refused, and the number of all leaves.
func (f *File) parseParquetSchema(elems []pq.SchemaElement, bySpark bool) (leaves []*leaf, count int, err error) {
	if len(elems) == 0 {
		return nil, 0, corrupt("the footer has no schema")
	}
	root, elems := elems[0], elems[1:]
	for len(elems) > 0 {
		position, size := count, 0 // A column is a tree, listed depth first.
		for open := 1; open > 0; size++ {
			if size == len(elems) || elems[size].NumChildren.V < 0 {
				return nil, 0, corrupt("the schema is cut short")
			}
			if open += int(elems[size].NumChildren.V) - 1; isPrimitive(&elems[size]) {
				count++
			}
		}
		c, l := parquetColumn(elems[:size], bySpark)
		if l != nil {
			l.position = position
		}
		f.columns, leaves, elems = append(f.columns, c), append(leaves, l), elems[size:]
	}
	if int(root.NumChildren.V) != len(f.columns) {
		return nil, 0, corrupt("the schema lists %d columns and has %d", root.NumChildren.V, len(f.columns))
	}
	return leaves, count, nil
}

func isPrimitive(e *pq.SchemaElement) bool { return e.Type.Valid && e.NumChildren.V == 0 }

func parquetColumn(tree []pq.SchemaElement, bySpark bool) (column, *leaf) {
	top, last := &tree[0], &tree[len(tree)-1]
	c := column{name: top.Name, refusal: refuseNested(tree)}
	if c.refusal != "" {
		return c, nil
	}
	l := &leaf{physical: last.Type.V}
	for i := range tree {
		if tree[i].RepetitionType.V == pq.Repeated {
			l.list, l.listLevel = true, l.valueLevel
		}
		if tree[i].RepetitionType.V != pq.Required {
			l.valueLevel++
		}
	}
	switch l.physical {
	case pq.Boolean:
		l.raw = format.Bool
	case pq.Int32:
		l.raw, l.width = format.Int32, 4
	case pq.Int64:
		l.raw, l.width = format.Int64, 8
	case pq.Float:
		l.raw, l.width = format.Float32, 4
	case pq.Double:
		l.raw, l.width = format.Float64, 8
	case pq.Int96:
		l.raw, l.width = format.Binary, 12
	case pq.ByteArray:
		l.raw = format.Binary
	case pq.FixedLenByteArray:
		if last.TypeLength.V > 0 {
			l.raw, l.width = format.Binary, int(last.TypeLength.V)
		}
	}
	var ok bool
	if c.stored, ok = l.stored(logicalType(last), bySpark); !ok || l.raw == 0 {
		c.refusal = "has a type that does not suit its " + l.physical.String() + " values"
		return c, nil
	}
	c.list = l.list
	return c, l
}

// refuseNested says why a column cannot be read, unless it is a primitive or one
// of the three forms of a list of primitives.
func refuseNested(tree []pq.SchemaElement) string {
	top, last := &tree[0], &tree[len(tree)-1]
	repeated := func(e *pq.SchemaElement) bool { return e.RepetitionType.V == pq.Repeated }
	if isPrimitive(top) {
		return ""
	}
	switch logicalType(top).(type) {
	case *pq.MapType:
		return "is a map"
	case *pq.VariantType:
		return "is a variant"
	case *pq.ListType:
	default:
		return "is a struct"
	}
	if !repeated(top) && top.NumChildren.V == 1 && repeated(&tree[1]) && isPrimitive(last) {
		// Old writers gave these two names to a struct of one field.
		isStruct := tree[1].Name == "array" || tree[1].Name == top.Name+"_tuple"
		if len(tree) == 2 || len(tree) == 3 && !isStruct && !repeated(last) {
			return ""
		}
	}
	return nestedList
}

const nestedList = "is a list of lists, structs or maps"

// logicalType returns an element's annotation, from its older form if need be.
func logicalType(e *pq.SchemaElement) pq.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := pq.TimeUnit{Value: &pq.MilliSeconds{}}, pq.TimeUnit{Value: &pq.MicroSeconds{}}
	switch t := e.ConvertedType.V; t {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &pq.StringType{}
	case deprecated.Map, deprecated.MapKeyValue:
		return &pq.MapType{}
	case deprecated.List:
		return &pq.ListType{}
	case deprecated.Decimal:
		return &pq.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case deprecated.Date:
		return &pq.DateType{}
	case deprecated.TimeMillis:
		return &pq.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &pq.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &pq.TimestampType{Unit: millis, IsAdjustedToUTC: true}
	case deprecated.TimestampMicros:
		return &pq.TimestampType{Unit: micros, IsAdjustedToUTC: true}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &pq.IntType{BitWidth: 8 << (t - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &pq.IntType{BitWidth: 8 << (t - deprecated.Int8), IsSigned: true}
	}
	return nil
}

// stored returns what the leaf's values mean, and whether the annotation suits them.
func (l *leaf) stored(logical pq.LogicalTypeValue, bySpark bool) (stored, bool) {
	raw := l.raw
	if l.physical == pq.Int96 { // Spark stores instants so, and Impala wall-clock times.
		return timestamp(raw, int96, 9, bySpark), true
	}
	switch t := logical.(type) {
	case *pq.StringType, *pq.EnumType, *pq.JsonType:
		return plain(raw, format.String), raw == format.Binary
	case *pq.IntType:
		s, ok := integer(raw, int(t.BitWidth), t.IsSigned)
		return s, ok && raw.IsInt()
	case *pq.DecimalType:
		if raw == format.Binary {
			return decimal(raw, decimalBig, int(t.Precision), int(t.Scale))
		}
		s, ok := decimal(raw, decimalInt, int(t.Precision), int(t.Scale))
		return s, ok && raw.IsInt()
	case *pq.DateType:
		return plain(raw, format.Date), raw == format.Int32
	case *pq.TimeType:
		return encoded(raw, format.String, timeOfDay, places(t.Unit)), raw.IsInt() && places(t.Unit) > 0
	case *pq.TimestampType:
		return timestamp(raw, instant, places(t.Unit), t.IsAdjustedToUTC), raw == format.Int64 && places(t.Unit) > 0
	case *pq.UUIDType:
		return encoded(raw, format.String, uuid, 0), l.width == 16 && raw == format.Binary
	case *pq.Float16Type:
		return encoded(raw, format.Float32, half, 0), l.width == 2
	case *pq.NullType:
		return encoded(raw, format.String, nothing, 0), true
	}
	return plain(raw, raw), true
}

// places returns the decimal places of a second that a unit counts, or 0.
func places(unit pq.TimeUnit) int {
	switch unit.Value.(type) {
	case *pq.MilliSeconds:
		return 3
	case *pq.MicroSeconds:
		return 6
	case *pq.NanoSeconds:
		return 9
	}
	return 0
}
