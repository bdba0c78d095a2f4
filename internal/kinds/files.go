package kinds

import (
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
)

// Duration is the column, in seconds, that follows [FilesSchema] if any file is a sound.
var Duration = format.Field{Name: "duration", Type: format.Float64}

// PathColumnOption is the manifest's option for the name of a sample list's
// column of paths. A dataset that came from no list has none.
const PathColumnOption = "path_column"

// ListName is the name under which an export writes the sample list.
const ListName = "samples.csv"

// ListPrefix starts the name of a list's column that would clash with one of ours.
const ListPrefix = "list_"

// Reserved is the names that a kind of dataset keeps for itself, in any letter case.
// A column of a user's table that has one of them is stored with the prefix.
type Reserved struct {
	Prefix string
	Names  []string
}

// FilesReserved is those of a dataset of files.
var FilesReserved = Reserved{ListPrefix, append(FilesSchema.Names(), Duration.Name)}

// Has reports whether a name is reserved.
func (r Reserved) Has(name string) bool {
	return slices.ContainsFunc(r.Names, func(own string) bool { return strings.EqualFold(own, name) })
}

// Stored returns what the dataset calls a user's column.
func (r Reserved) Stored(given string) string {
	if r.Has(given) {
		return r.Prefix + given
	}
	return given
}

// Given is the inverse of [Reserved.Stored].
func (r Reserved) Given(stored string) string {
	if name := strings.TrimPrefix(stored, r.Prefix); r.Has(name) {
		return name
	}
	return stored
}
