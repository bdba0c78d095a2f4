package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/format"
)

// This file holds the flags that the converters of tables share.

// limitVar defines --limit. It returns what checks it, and then the source's other options.
func limitVar(flags *pflag.FlagSet, limit *int64) func(validate func() error) error {
	flags.Int64Var(limit, "limit", 0, "convert only the first `N` rows")
	return func(validate func() error) error {
		if flags.Changed("limit") && *limit < 1 {
			return usagef("--limit must be at least 1")
		}
		if err := validate(); err != nil {
			return usagef("%w", err)
		}
		return nil
	}
}

// typesVar defines --types. Unless others is nil, a type without a name is stored there.
func typesVar(flags *pflag.FlagSet, types map[string]format.Type, others *format.Type) {
	usage := "give types as `NAME=TYPE,...`"
	if others != nil {
		usage += "; a TYPE alone, such as string, is for all other columns"
	}
	flags.Func("types", usage, func(value string) error { return parseTypes(types, others, value) })
}

// parseTypes reads a list such as "string,id=int32,price=decimal(9,2)". Names and
// types may hold commas, so an entry ends at the first comma that follows a type.
func parseTypes(types map[string]format.Type, others *format.Type, list string) (err error) {
	start := 0
	for end := range len(list) + 1 {
		if end < len(list) && list[end] != ',' {
			continue
		}
		entry := list[start:end]
		equals := strings.LastIndexByte(entry, '=')
		var t format.Type
		if t, err = format.ParseType(entry[equals+1:]); err != nil {
			if equals >= 0 && !strings.ContainsAny(entry[equals:], "(<") {
				return err
			}
			continue
		}
		if start = end + 1; equals >= 0 {
			types[entry[:equals]] = t
		} else if others != nil {
			*others = t
		} else {
			return fmt.Errorf("%q is not NAME=TYPE", entry)
		}
	}
	return err
}
