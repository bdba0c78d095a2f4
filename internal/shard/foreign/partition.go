package foreign

import (
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
)

// A partition is the key=value folders above a file. Each gives a column one value in all its rows.
type partition []partitionKey

type partitionKey struct{ name, value string }

// hiveNull is the value by which Hive, Spark and pyarrow mean null.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// partitionOf parses a file's name. Of keys that repeat, the innermost counts.
func partitionOf(name string) (p partition) {
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		if key, value, ok := strings.Cut(folder, "="); ok && key != "" {
			k := partitionKey{unescape(key), unescape(value)}
			p = append(slices.DeleteFunc(p, func(outer partitionKey) bool { return outer.name == k.name }), k)
		}
	}
	return p
}

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return s
}

// constant returns one row with the value of a key, or a null if there is no such
// key, and whether the value belongs to the field's type.
func (p partition) constant(f format.Field) (*format.Column, bool) {
	c := format.NewColumn(f)
	i := slices.IndexFunc(p, func(k partitionKey) bool { return k.name == f.Name })
	if i < 0 || p[i].value == hiveNull {
		c.AppendNull()
		return c, true
	}
	if f.Type.IsNested() {
		return c, false
	}
	switch value := p[i].value; f.Type {
	case format.String, format.Binary:
		c.AppendText(value)
		return c, utf8.ValidString(value)
	case format.Date:
		day, err := time.Parse(time.DateOnly, value)
		format.Append(c, int32(day.Unix()/secondsPerDay))
		return c, err == nil
	default: // Only a number that prints as it is written is one: 007 is text.
		v, err := strconv.ParseInt(value, 10, 64)
		return c, err == nil && strconv.FormatInt(v, 10) == value && appendInt(c, v) == nil
	}
}

// partitionTypes returns, for each key above any of the files, the first of
// int64, date and string that holds all its values.
func partitionTypes(files []*Entry) map[string]format.Type {
	candidates := map[string][]format.Type{}
	for _, e := range files {
		p := partitionOf(e.Name)
		for _, key := range p {
			types, seen := candidates[key.name]
			if !seen {
				types = []format.Type{format.Int64, format.Date}
			}
			candidates[key.name] = slices.DeleteFunc(types, func(t format.Type) bool {
				_, ok := p.constant(format.Field{Name: key.name, Type: t})
				return !ok
			})
		}
	}
	types := map[string]format.Type{}
	for key, left := range candidates {
		types[key] = append(left, format.String)[0]
	}
	return types
}
