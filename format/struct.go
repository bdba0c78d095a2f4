package format

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// SchemaOf returns the columns of the struct type T: one for each exported
// field, with those of embedded structs in their place.
//
//	Go type                      Column type
//	bool, string                 bool, string
//	int8 to int64, int           int8 to int64, int64
//	uint8, uint16, uint32        int16, int32, int64
//	uint64, uint                 decimal(20,0)
//	float32, float64             float32, float64
//	[]byte, [N]byte              binary
//	time.Time                    timestamp_utc
//	[]E, [N]E                    list<E>
//	struct                       struct<...>, with fields as these rules give
//	map[K]V                      map<K, V>, stored in the order of its keys
//	*E                           that of E
//
// A nil pointer, slice or map is a null. No other value is: a zero is a zero.
//
// A tag gives a column another name, another type or both, as in
// `sheaf:"Log P"`, `sheaf:",date"` and `sheaf:"price,decimal(9,2)"`. A decimal is
// held in a string or, unscaled, in an [Int128]. A tensor, as in
// `sheaf:",tensor<float32, 4x6>"`, is held in one slice or array, or in one inside
// another for each side. A name that has a comma in it ends with one more. The tag
// `sheaf:"-"` leaves a field out.
func SchemaOf[T any]() (Schema, error) {
	fields, err := structFields(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	return schemaOfFields(fields), nil
}

// AppendStructs adds a row to b for each struct. A batch with no columns is
// given those of [SchemaOf]; otherwise fields and columns are paired by name,
// and none may be left over.
//
// A value that its column cannot hold exactly is an error, and b stays as it
// was. That includes a time between two microseconds.
func AppendStructs[T any](b *Batch, rows []T) error {
	fields, err := structFields(reflect.TypeFor[T]())
	if err != nil {
		return err
	}
	if len(b.Columns) == 0 {
		b.Reset(schemaOfFields(fields))
	}
	schema := b.Schema()
	bound, err := bind(fields, schema)
	if err == nil {
		err = checkCovered(reflect.TypeFor[T](), bound, schema)
	}
	if err != nil {
		return err
	}
	before, structs := b.Len(), reflect.ValueOf(rows)
	for _, f := range bound {
		column := f.column.In(b)
		for i := range rows {
			if err := f.put(column, structs.Index(i).FieldByIndex(f.index)); err != nil {
				b.Truncate(before)
				return fmt.Errorf("row %d: field %s: %w", i, f.path, err)
			}
		}
	}
	return nil
}

// Structs returns the rows of b as structs that share no memory with it. Each
// field needs a column or a path of its name, in any letter case; other columns, and
// other fields of a struct column, are passed over. [SchemaOf]
// describes the fields and their tags.
//
// A field may have any type that holds its column's values exactly, so an int64
// column can be read into an int16 as long as its values fit. A value that does
// not fit is an error, and so is a null for a field that cannot be nil.
func Structs[T any](b *Batch) ([]T, error) {
	fields, err := structFields(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	bound, err := bind(fields, b.Schema())
	if err != nil {
		return nil, err
	}
	rows := make([]T, b.Len())
	structs := reflect.ValueOf(rows)
	for _, f := range bound {
		column := f.column.In(b)
		for i := range rows {
			if err := f.get(structs.Index(i).FieldByIndex(f.index), column, i); err != nil {
				return nil, fmt.Errorf("row %d of the batch: column %q, field %s: %w", i, f.column.Name, f.path, err)
			}
		}
	}
	return rows, nil
}

// structField is a field of a struct and the column that it stands for.
type structField struct {
	Field
	path   string // as in "main.Molecule.LogP"
	index  []int
	goType reflect.Type
}

// boundField is a field paired with a column of a batch, or with a field of a struct column.
type boundField struct {
	structField
	codec
	column Path
}

func bind(fields []structField, schema Schema) ([]boundField, error) {
	bound := make([]boundField, len(fields))
	for i, f := range fields {
		column, err := schema.Lookup(f.Name)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w; name its column in a `sheaf:\"NAME\"` tag", f.path, err)
		}
		c, err := codecFor(f.goType, column.Type)
		// An Int128 means another number under another scale.
		if errors.Is(err, errOtherSort) || holdsInt128(f.goType) && scaleOf(f.Type) != scaleOf(column.Type) {
			return nil, fmt.Errorf("field %s, of %s as %s, does not match column %q of %s; give the field "+
				"the column's type",
				f.path, f.goType, f.Type, column.Name, column.Type)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", column.Name, err)
		}
		bound[i] = boundField{f, c, column}
	}
	return bound, nil
}

// checkCovered checks that the fields of a Go type give each column one value.
func checkCovered(goType reflect.Type, bound []boundField, schema Schema) error {
	covered := make([]bool, len(schema))
	for _, f := range bound {
		if len(f.column.steps) > 0 {
			return fmt.Errorf("field %s is only a part of column %q; write that whole, from a struct",
				f.path, schema[f.column.Column].Name)
		}
		covered[f.column.Column] = true
	}
	if i := slices.Index(covered, false); i >= 0 {
		return fmt.Errorf("%s has no field for column %q", goType, schema[i].Name)
	}
	return nil
}

func schemaOfFields(fields []structField) Schema {
	schema := make(Schema, len(fields))
	for i, f := range fields {
		schema[i] = f.Field
	}
	return schema
}

var fieldsByType sync.Map // of []structField

// structFields returns the fields of a struct that lies inside the given Go types.
func structFields(t reflect.Type, outer ...reflect.Type) ([]structField, error) {
	if fields, ok := fieldsByType.Load(t); ok {
		return fields.([]structField), nil
	}
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct", t)
	}
	fields, err := collectFields(t, t.String(), nil, append(outer, t))
	if err != nil {
		return nil, err
	}
	if err := schemaOfFields(fields).Validate(); err != nil {
		return nil, fmt.Errorf("the exported fields of %s: %w", t, err)
	}
	fieldsByType.Store(t, fields)
	return fields, nil
}

func collectFields(t reflect.Type, path string, index []int, outer []reflect.Type) ([]structField, error) {
	var fields []structField
	for sf := range t.Fields() {
		f := structField{path: path + "." + sf.Name, index: slices.Concat(index, sf.Index), goType: sf.Type}
		tag := sf.Tag.Get("sheaf")
		switch {
		case tag == "-":
		case sf.Anonymous && sf.Type.Kind() == reflect.Struct && !isScalarStruct(sf.Type):
			inner, err := collectFields(sf.Type, f.path, f.index, outer)
			if err != nil {
				return nil, err
			}
			fields = append(fields, inner...)
		case sf.Anonymous && sf.Type.Kind() == reflect.Pointer:
			return nil, fmt.Errorf("field %s: an embedded pointer is %w; embed the struct itself", f.path,
				ErrUnsupported)
		case sf.IsExported():
			var err error
			if f.Field, err = columnOf(sf, tag, outer); err != nil {
				return nil, fmt.Errorf("field %s: %w", f.path, err)
			}
			fields = append(fields, f)
		}
	}
	return fields, nil
}

// splitTag cuts a tag at the comma that the name of a type follows, or else at its last.
func splitTag(tag string) (name, typeName string) {
	last := strings.LastIndexByte(tag, ',')
	if last < 0 {
		return tag, ""
	}
	for i := last; i >= 0 && strings.TrimSpace(tag[last+1:]) != ""; i = strings.LastIndexByte(tag[:i], ',') {
		if _, err := ParseType(tag[i+1:]); err == nil {
			return tag[:i], tag[i+1:]
		}
	}
	// The type has a mistake, so show all of it: it starts before its first bracket.
	if open := strings.IndexAny(tag, "(<"); strings.ContainsAny(tag[last:], ")>") && strings.Contains(tag[:open+1],
		",") {
		last = strings.LastIndexByte(tag[:open], ',')
	}
	return tag[:last], strings.TrimSpace(tag[last+1:])
}

func columnOf(sf reflect.StructField, tag string, outer []reflect.Type) (Field, error) {
	name, typeName := splitTag(tag)
	t, err := defaultType(sf.Type, outer)
	if typeName != "" && err == nil {
		t, err = ParseType(typeName)
	}
	f := Field{Name: cmp.Or(name, sf.Name), Type: t}
	switch {
	case errors.Is(err, errRecursive), err == nil && !t.Valid() && !holdsInt128(sf.Type):
		return f, fmt.Errorf("%s is %w as a column; leave the field out with the tag `sheaf:\"-\"`", sf.Type,
			ErrUnsupported)
	case err != nil:
		return f, err
	case !t.Valid():
		return f, fmt.Errorf("%s needs its digits in a tag such as `sheaf:\",decimal(9,2)\"`", sf.Type)
	}
	if _, err = codecFor(sf.Type, t); errors.Is(err, errOtherSort) {
		return f, fmt.Errorf("%s cannot hold a column of %s", sf.Type, t)
	}
	return f, err
}

var (
	timeType   = reflect.TypeFor[time.Time]()
	int128Type = reflect.TypeFor[Int128]()

	typeOfKind = map[reflect.Kind]Type{
		reflect.Bool: Bool, reflect.String: String, reflect.Float32: Float32, reflect.Float64: Float64,
		reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64, reflect.Int: Int64,
		reflect.Uint8: Int16, reflect.Uint16: Int32, reflect.Uint32: Int64,
		reflect.Uint64: Decimal(20, 0), reflect.Uint: Decimal(20, 0),
	}
)

var errRecursive = errors.New("the type contains itself")

// defaultType returns the column type of a Go type that lies inside others, or an
// invalid one. The error is about a field of a struct.
func defaultType(t reflect.Type, outer []reflect.Type) (Type, error) {
	switch {
	case slices.Contains(outer, t):
		return 0, errRecursive
	case t.ConvertibleTo(timeType):
		return TimestampUTC, nil
	case isBytes(t):
		return Binary, nil
	case t.Kind() == reflect.Struct && t != int128Type:
		fields, err := structFields(t, outer...)
		return StructOf(schemaOfFields(fields)...), err
	case !hasElem(t):
		return typeOfKind[t.Kind()], nil
	}
	outer = append(outer, t)
	elem, err := defaultType(t.Elem(), outer)
	switch {
	case err != nil || t.Kind() == reflect.Pointer:
		return elem, err
	case t.Kind() == reflect.Map:
		key, err := defaultType(t.Key(), outer)
		return MapOf(key, elem), err
	}
	return ListOf(elem), nil
}

func hasElem(t reflect.Type) bool {
	return isSequence(t) || t.Kind() == reflect.Pointer || t.Kind() == reflect.Map
}

func isScalarStruct(t reflect.Type) bool { return t == int128Type || t.ConvertibleTo(timeType) }

func isSequence(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Array }

func isBytes(t reflect.Type) bool { return isSequence(t) && t.Elem().Kind() == reflect.Uint8 }

// holdsInt128 reports whether t is Int128, or has it for its innermost elements.
func holdsInt128(t reflect.Type) bool {
	for i := 0; i <= 2*MaxDepth && hasElem(t); i++ {
		t = t.Elem()
	}
	return t == int128Type
}

// scaleOf returns the scale of the innermost elements of t, or of a map's values.
func scaleOf(t Type) int {
	for t.IsList() {
		if t.IsMap() {
			t = t.Elem().Field(1).Type
		} else {
			t = t.Elem()
		}
	}
	return t.Scale()
}
