package images

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/option"
)

// Folders is the value of [Options.Labels] that takes an image's class from its first
// subfolder. Its label is the place of that among the classes, sorted bytewise.
const Folders = "folders"

var errNoClass = errors.New("it is in no subfolder, so it has no class; give the folder that holds a folder " +
	"for each class")

// classOf returns the first folder of a name, or "".
func classOf(name string) string {
	if class, _, ok := strings.Cut(canonical(name), "/"); ok {
		return class
	}
	return ""
}

// classLabel is how Hugging Face's datasets describes a column of labels.
type classLabel struct {
	Names []string `json:"names"`
	Type  string   `json:"_type"`
}

func labelFeature(classes []string) map[string]json.RawMessage {
	feature, _ := json.Marshal(classLabel{classes, "ClassLabel"}) // They are strings.
	return map[string]json.RawMessage{imageset.Label.Name: feature}
}

// findClasses returns the sorted classes of the files, or those of the dataset that they are appended to.
func findClasses(files []fileset.File, base *format.Manifest) ([]string, error) {
	found := map[string]bool{}
	for _, f := range files {
		found[classOf(f.Name)] = true
	}
	if delete(found, ""); len(found) == 0 {
		return nil, option.Errorf("{Labels folders}: %s: %w", files[0].Shown, errNoClass)
	}
	classes := slices.Sorted(maps.Keys(found))
	var stored classLabel
	if base == nil || json.Unmarshal(base.Features[imageset.Label.Name], &stored) != nil ||
		!slices.IsSorted(stored.Names) {
		return classes, nil // The pipeline refuses an append that does not match.
	}
	for _, class := range classes {
		if !slices.Contains(stored.Names, class) {
			return nil, option.Errorf("the dataset has no class %q, and a new one would renumber its labels; "+
				"convert all the images again with {Overwrite}", class)
		}
	}
	return stored.Names, nil
}
