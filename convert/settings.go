package convert

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/internal/kinds/imageset"
)

// alwaysHashed lists the fields that the first release hashed whether or not they
// were set. It must never change: its datasets hold those digests.
var alwaysHashed = map[string][]string{
	"csv.Options": {"Dialect", "Columns", "Types", "DefaultType", "Fill", "Limit", "Tokenize", "TokenizerName"},
	"csv.Dialect": {
		"Delimiter", "Quotes", "Encoding", "SkipRows", "NoHeader", "Null", "Decimal", "DateOrder",
		"Trim", "KeepSpaces", "KeepBlankRows", "KeepTrailing", "KeepRepeatedHeaders",
	},
	"midi.Options":    {"Truncate"},
	"parquet.Options": {"Columns"},
}

// modulePath is the import path of Sheaf's module.
var modulePath = path.Dir(reflect.TypeFor[Job]().PkgPath())

// hashSettings returns a digest of all but the inputs that decides the dataset's
// bytes, as it would be with the given limit on the rows.
func (r *run) hashSettings(limit int64) (string, error) {
	m, options := r.draft, maps.Clone(r.draft.Options)
	delete(options, imageset.OptionAttributes) // It follows from the inputs, and the first release had none.
	data, err := json.Marshal([]any{
		m.Kind, m.Format, m.Profile, m.SortKey, options, r.sizes.ShardSize, r.opts.SkipErrors, limit,
		setFields(r.job.Settings, limit),
	})
	if err != nil {
		return "", fmt.Errorf("recording the source's settings: %w", err)
	}
	return fmt.Sprintf("%016x", xxh3.Hash(data)), nil
}

// setFields returns settings without the unset fields of Sheaf's own structs, so
// that a new option changes no digest until it is used. An option that does not
// change the rows is tagged `json:"-"`. A field named Limit gets the given limit.
func setFields(settings any, limit int64) any {
	switch settings := settings.(type) {
	case []any:
		list := slices.Clone(settings)
		for i := range list {
			list[i] = setFields(list[i], limit)
		}
		return list
	case map[string]any:
		members := map[string]any{}
		for name, value := range settings {
			members[name] = setFields(value, limit)
		}
		return members
	}
	v := reflect.ValueOf(settings)
	if v.Kind() != reflect.Struct || !strings.HasPrefix(v.Type().PkgPath(), modulePath+"/") {
		return settings
	}
	var fields []reflect.StructField
	var values []any
	for field, value := range v.Fields() {
		if field.Name == "Limit" {
			value = reflect.ValueOf(limit)
		}
		if field.IsExported() && (!value.IsZero() || slices.Contains(alwaysHashed[v.Type().String()], field.Name)) {
			fields = append(fields, reflect.StructField{Name: field.Name, Type: reflect.TypeFor[any](), Tag: field.Tag})
			values = append(values, setFields(value.Interface(), limit))
		}
	}
	set := reflect.New(reflect.StructOf(fields)).Elem()
	for i := range values {
		set.Field(i).Set(reflect.ValueOf(&values[i]).Elem())
	}
	return set.Interface()
}
