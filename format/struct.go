package format

import (
	"fmt"
	"reflect"
	"regexp"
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
//	*E                           that of E
//
// A nil pointer or a nil slice is a null. No other value is: a zero is a zero.
//
// A tag gives a column another name, another type or both, as in
// `sheaf:"Log P"`, `sheaf:",date"` and `sheaf:"price,decimal(9,2)"`. A decimal is
// held in a string or, unscaled, in an [Int128]. A name that has a comma in it
// ends with one more. The tag `sheaf:"-"` leaves a field out.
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
	bound, err := bind(fields, b)
	if err != nil {
		return err
	}
	for i := range b.Columns {
		if !slices.ContainsFunc(bound, func(f boundField) bool { return f.column == &b.Columns[i] }) {
			return fmt.Errorf("%s has no field for column %q", reflect.TypeFor[T](), b.Columns[i].Name)
		}
	}
	before, structs := b.Len(), reflect.ValueOf(rows)
	for _, f := range bound {
		for i := range rows {
			if err := f.put(f.column, structs.Index(i).FieldByIndex(f.index)); err != nil {
				b.Truncate(before)
				return fmt.Errorf("row %d: field %s: %w", i, f.path, err)
			}
		}
	}
	return nil
}

// Structs returns the rows of b as structs that share no memory with it. Each
// field needs a column of its name, in any letter case; other columns are
// passed over. [SchemaOf] describes the fields and their tags.
//
// A field may have any type that holds its column's values exactly, so an int64
// column can be read into an int16 as long as its values fit. A value that does
// not fit is an error, and so is a null for a field that cannot be nil.
func Structs[T any](b *Batch) ([]T, error) {
	fields, err := structFields(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	bound, err := bind(fields, b)
	if err != nil {
		return nil, err
	}
	rows := make([]T, b.Len())
	structs := reflect.ValueOf(rows)
	for _, f := range bound {
		for i := range rows {
			if err := f.get(structs.Index(i).FieldByIndex(f.index), f.column, i); err != nil {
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

// boundField is a field paired with a column of a batch.
type boundField struct {
	structField
	codec
	column *Column
}

func bind(fields []structField, b *Batch) ([]boundField, error) {
	schema := b.Schema()
	bound := make([]boundField, len(fields))
	for i, f := range fields {
		at, err := schema.Find(f.Name)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w; name its column in a `sheaf:\"NAME\"` tag", f.path, err)
		}
		column := &b.Columns[at]
		c, ok := codecFor(f.goType, column.Type)
		// An Int128 means another number under another scale.
		if !ok || holdsInt128(f.goType) && f.Type.Scale() != column.Type.Scale() {
			return nil, fmt.Errorf("field %s, of %s as %s, does not match column %q of %s; give the field the column's type",
				f.path, f.goType, f.Type, column.Name, column.Type)
		}
		bound[i] = boundField{f, c, column}
	}
	return bound, nil
}

func schemaOfFields(fields []structField) Schema {
	schema := make(Schema, len(fields))
	for i, f := range fields {
		schema[i] = f.Field
	}
	return schema
}

var fieldsByType sync.Map // of []structField

func structFields(t reflect.Type) ([]structField, error) {
	if fields, ok := fieldsByType.Load(t); ok {
		return fields.([]structField), nil
	}
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct", t)
	}
	fields, err := collectFields(t, t.String(), nil)
	if err != nil {
		return nil, err
	}
	if err := schemaOfFields(fields).Validate(); err != nil {
		return nil, fmt.Errorf("the exported fields of %s: %w", t, err)
	}
	fieldsByType.Store(t, fields)
	return fields, nil
}

func collectFields(t reflect.Type, path string, index []int) ([]structField, error) {
	var fields []structField
	for sf := range t.Fields() {
		f := structField{path: path + "." + sf.Name, index: slices.Concat(index, sf.Index), goType: sf.Type}
		tag := sf.Tag.Get("sheaf")
		switch {
		case tag == "-":
		case sf.Anonymous && sf.Type.Kind() == reflect.Struct && !isScalarStruct(sf.Type):
			inner, err := collectFields(sf.Type, f.path, f.index)
			if err != nil {
				return nil, err
			}
			fields = append(fields, inner...)
		case sf.Anonymous && sf.Type.Kind() == reflect.Pointer:
			return nil, fmt.Errorf("field %s: an embedded pointer is %w; embed the struct itself", f.path, ErrUnsupported)
		case sf.IsExported():
			var err error
			if f.Field, err = columnOf(sf, tag); err != nil {
				return nil, fmt.Errorf("field %s: %w", f.path, err)
			}
			fields = append(fields, f)
		}
	}
	return fields, nil
}

// tagSyntax finds the last comma that is not inside a decimal's brackets.
var tagSyntax = regexp.MustCompile(`^(.*?),([^,(]*(?:\([^)]*\)>?)?)$`)

func columnOf(sf reflect.StructField, tag string) (Field, error) {
	f := Field{Name: tag, Type: defaultType(sf.Type, 0)}
	if match := tagSyntax.FindStringSubmatch(tag); match != nil {
		f.Name = match[1]
		if name := strings.TrimSpace(match[2]); name != "" {
			var err error
			if f.Type, err = ParseType(name); err != nil {
				return f, err
			}
		}
	}
	if f.Name == "" {
		f.Name = sf.Name
	}
	if !f.Type.Valid() {
		if holdsInt128(sf.Type) {
			return f, fmt.Errorf("%s needs its digits in a tag such as `sheaf:\",decimal(9,2)\"`", sf.Type)
		}
		return f, fmt.Errorf("%s is %w as a column; leave the field out with the tag `sheaf:\"-\"`", sf.Type, ErrUnsupported)
	}
	if _, ok := codecFor(sf.Type, f.Type); !ok {
		return f, fmt.Errorf("%s cannot hold a column of %s", sf.Type, f.Type)
	}
	return f, nil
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

// maxNesting is the depth of *[]*E. It stops a type that contains itself.
const maxNesting = 3

// defaultType returns the column type of a Go type, or an invalid one.
func defaultType(t reflect.Type, depth int) Type {
	switch {
	case depth > maxNesting:
		return 0
	case t.ConvertibleTo(timeType):
		return TimestampUTC
	case t.Kind() == reflect.Pointer:
		return defaultType(t.Elem(), depth+1)
	case isBytes(t):
		return Binary
	case isSequence(t):
		return ListOf(defaultType(t.Elem(), depth+1))
	}
	return typeOfKind[t.Kind()]
}

func isScalarStruct(t reflect.Type) bool { return t == int128Type || t.ConvertibleTo(timeType) }

func isSequence(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Array }

func isBytes(t reflect.Type) bool { return isSequence(t) && t.Elem().Kind() == reflect.Uint8 }

func holdsInt128(t reflect.Type) bool {
	for range maxNesting {
		if isSequence(t) || t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
	}
	return t == int128Type
}
