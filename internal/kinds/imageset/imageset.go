// Package imageset is the layout of an image dataset, on which its converter,
// its views and its export agree.
package imageset

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
)

// Kind is the kind in the manifest.
const Kind = "images"

// The columns that every image dataset has.
var (
	Name        = format.Field{Name: "name", Type: format.String}
	Image       = format.Field{Name: "image", Type: format.Binary}
	Height      = format.Field{Name: "height", Type: format.Int32}
	Width       = format.Field{Name: "width", Type: format.Int32}
	Orientation = format.Field{Name: "orientation", Type: format.Int8}
)

// The columns that depend on the conversion's options. Fixations lie scanpath
// after scanpath, each in viewing order.
var (
	Pixels       = format.Field{Name: "pixels", Type: format.Binary} // RGB planes
	NumFixations = format.Field{Name: "num_fixations", Type: format.Int32}
	Scanpaths    = format.Field{Name: "scanpath_lengths", Type: format.ListOf(format.Int32)}
	X            = format.Field{Name: "x", Type: format.ListOf(format.Float64)}
	Y            = format.Field{Name: "y", Type: format.ListOf(format.Float64)}
	Subject      = format.Field{Name: "subject", Type: format.ListOf(format.String)}
	Index        = format.Field{Name: "index", Type: format.ListOf(format.Int32)}
	Scanpath     = format.Field{Name: "scanpath", Type: format.ListOf(format.String)}
	HistoryOnly  = format.Field{Name: "history_only", Type: format.ListOf(format.Bool)} // such a fixation is no item
	Class        = format.Field{Name: "class", Type: format.String}
	Label        = format.Field{Name: "label", Type: format.Int64}
	Centerbias   = format.Field{Name: "centerbias", Type: format.String} // a MapID
)

// MapTable is the name of the side table of centerbias maps.
const MapTable = "centerbias"

// The columns of that table, besides Height and Width.
var (
	MapID     = format.Field{Name: "id", Type: format.String}
	MapValues = format.Field{Name: "map", Type: format.Binary} // little-endian float32, row by row
)

// Keys of the manifest's options.
const (
	OptionOrient     = "orient"           // "true" if sizes, fixations and maps are those of the rotated image
	OptionCenterbias = "centerbias"       // the kind of source
	OptionAttributes = "fixation_columns" // a JSON array; see [Attributes]
)

// FromFolder is the value of OptionCenterbias when each image came with a map.
const FromFolder = "folder"

// Stores reports whether a dataset has a column, with its type.
func Stores(m *format.Manifest, f format.Field) bool { return slices.Contains(m.Schema, f) }

// Oriented reports whether a dataset's conversion applied the EXIF rotation.
func Oriented(m *format.Manifest) bool { return m.Options[OptionOrient] == "true" }

// Attributes returns the lists that have a value for each fixation, but for X, Y and HistoryOnly.
func Attributes(m *format.Manifest) format.Schema {
	var names []string
	_ = json.Unmarshal([]byte(m.Options[OptionAttributes]), &names) // Most datasets have none.
	return slices.DeleteFunc(slices.Clone(m.Schema), func(f format.Field) bool {
		return f != Subject && f != Index && (!f.Type.IsList() || !slices.Contains(names, f.Name))
	})
}

// AttributePrefix starts the name of a fixation table's column that would clash with another.
const AttributePrefix = "fixation_"

// Reserved returns the names that the dataset or its views use, given whether it has fixations.
func Reserved(fixations bool) kinds.Reserved {
	names := format.Schema{Name, Image, Height, Width, Orientation, Pixels, Centerbias}.Names()
	if fixations {
		names = slices.Concat(names, format.Schema{NumFixations, Scanpaths, X, Y, Subject, Index, Scanpath,
			HistoryOnly}.Names(),
			strings.Fields("x_hist y_hist weight mask mask_x mask_y mask_count"))
	}
	return kinds.Reserved{Prefix: kinds.ListPrefix, Names: names}
}

// Inside reports whether a coordinate, truncated toward zero, is a pixel of an
// axis that has size pixels.
func Inside(v float64, size int) bool { return v > -1 && v < float64(size) }

// Stem returns a slash-separated name without its last extension.
func Stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
