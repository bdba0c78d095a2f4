package foreign

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/dremel"
)

// A leaf is a column in Parquet's sense: it holds the values of one leaf node.
type leaf struct {
	node     *node
	position int // among the file's leaves
	physical pq.Type
	raw      format.Type
	width    int // the bytes of a plain value; 0 for booleans and byte arrays
	levels   *dremel.Levels
}

// repeats reports whether the leaf lies in a list.
func (l *leaf) repeats() bool { return l.levels.MaxRepetition > 0 }

// finish sets what depends on the whole column, and on the properties in the file's footer.
func (l *leaf) finish(properties map[string]string) {
	var optional []bool
	for n := l.node; n != nil; n = n.parent {
		optional = append(optional, n.optional)
	}
	slices.Reverse(optional)
	l.levels = dremel.NewLevels(l.node.rawBranch, optional)
	l.node.legacy = sparkCalendar(properties, l.node.stored)
}

// parseParquetSchema sets f.columns. It returns the leaves of each column, and the number of all leaves.
func (f *File) parseParquetSchema(elems []pq.SchemaElement, bySpark bool) (leaves [][]*leaf, count int, err error) {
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
		p := columnParser{rest: elems[:size], position: position, bySpark: bySpark}
		n := p.field(0)
		f.columns, leaves = append(f.columns, column{node: n, refusal: p.refusal}), append(leaves, p.leaves)
		elems = elems[size:]
	}
	if int(root.NumChildren.V) != len(f.columns) {
		return nil, 0, corrupt("the schema lists %d columns and has %d", root.NumChildren.V, len(f.columns))
	}
	return leaves, count, nil
}

func isPrimitive(e *pq.SchemaElement) bool { return e.Type.Valid && e.NumChildren.V == 0 }

func isRepeated(e *pq.SchemaElement) bool { return e.RepetitionType.V == pq.Repeated }

// columnParser makes nodes of the elements of one column. It follows the rules in
// Parquet's LogicalTypes.md, which include those for the forms of older writers.
type columnParser struct {
	rest     []pq.SchemaElement // a whole tree, less what has been parsed
	position int                // of the column's first leaf
	bySpark  bool

	leaves  []*leaf
	refusal string // Once it is set, the parser only unwinds.
}

// field parses the next element. One that is repeated, but not as part of a list or a
// map, is a list of itself.
func (p *columnParser) field(depth int) *node {
	e := &p.rest[0]
	if isRepeated(e) {
		return &node{name: e.Name, kind: listNode, children: []*node{p.value(depth + 1)}}
	}
	n := p.value(depth)
	n.optional = e.RepetitionType.V != pq.Required
	return n
}

// value parses the next element, whatever its repetition.
func (p *columnParser) value(depth int) *node {
	e := &p.rest[0]
	_, isList := logicalType(e).(*pq.ListType)
	_, isMap := logicalType(e).(*pq.MapType)
	_, isVariant := logicalType(e).(*pq.VariantType)
	switch {
	case isPrimitive(e):
		return p.primitive()
	case depth >= format.MaxDepth:
		p.refusal = tooDeep
	case isVariant:
		p.refusal = refusedType(depth, "a variant")
	case !isList && !isMap || e.NumChildren.V != 1 || !isRepeated(&p.rest[1]):
		return p.fields(depth)
	}
	if p.refusal != "" {
		return &node{name: e.Name}
	}
	p.rest = p.rest[1:]
	repeated, list := &p.rest[0], &node{name: e.Name, kind: listNode}
	// Old writers left out the middle of a list's three levels. They gave these two
	// names to a struct of one field.
	isStruct := repeated.Name == "array" || repeated.Name == e.Name+"_tuple"
	switch {
	case isMap && repeated.NumChildren.V == 2:
		return newMap(e.Name, p.fields(depth+1))
	case repeated.NumChildren.V != 1 || isStruct || isRepeated(&p.rest[1]):
		list.children = []*node{p.value(depth + 1)}
	default:
		p.rest = p.rest[1:]
		list.children = []*node{p.field(depth + 1)}
	}
	return list
}

// fields parses the next element as a struct.
func (p *columnParser) fields(depth int) *node {
	e := &p.rest[0]
	n := &node{name: e.Name, kind: structNode}
	if p.rest = p.rest[1:]; e.NumChildren.V == 0 {
		p.refusal = refusedType(depth, emptyStruct)
	}
	for len(n.children) < int(e.NumChildren.V) && p.refusal == "" {
		n.children = append(n.children, p.field(depth+1))
	}
	return n
}

func (p *columnParser) primitive() *node {
	e := &p.rest[0]
	l := &leaf{node: &node{name: e.Name}, position: p.position + len(p.leaves), physical: e.Type.V}
	p.rest, p.leaves = p.rest[1:], append(p.leaves, l)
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
		if e.TypeLength.V > 0 {
			l.raw, l.width = format.Binary, int(e.TypeLength.V)
		}
	}
	var ok bool
	if l.node.stored, ok = l.stored(logicalType(e), p.bySpark); !ok || l.raw == 0 {
		p.refusal = "has a type that does not suit its " + l.physical.String() + " values"
	}
	return l.node
}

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
