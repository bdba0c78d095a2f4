package kinds

import (
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
)

// Duration is the column, in seconds, that follows [FilesSchema] if any file is a WAV.
var Duration = format.Field{Name: "duration", Type: format.Float64}

// PathColumnOption is the manifest's option for the name of a sample list's
// column of paths. A dataset that came from no list has none.
const PathColumnOption = "path_column"

// ListName is the name under which an export writes the sample list.
const ListName = "samples.csv"

// listPrefix starts the name of a list's column that would clash with one of ours.
const listPrefix = "list_"

// DescribesFile reports whether a name, in any letter case, is that of a column
// which a files dataset has of its own.
func DescribesFile(name string) bool {
	same := func(f format.Field) bool { return strings.EqualFold(f.Name, name) }
	return slices.ContainsFunc(FilesSchema, same) || same(Duration)
}

// StoredName returns what a files dataset calls a column of its sample list.
func StoredName(listed string) string {
	if DescribesFile(listed) {
		return listPrefix + listed
	}
	return listed
}

// ListedName is the inverse of [StoredName].
func ListedName(stored string) string {
	if name := strings.TrimPrefix(stored, listPrefix); DescribesFile(name) {
		return name
	}
	return stored
}
