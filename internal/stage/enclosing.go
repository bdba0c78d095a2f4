package stage

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/sheaf/sheaf/format"
)

// enclosingDataset returns the dataset above a local folder, or "" if there is
// none or if tools that list it pass over the folder.
func enclosingDataset(dir string) string {
	dir, err := filepath.Abs(dir)
	for err == nil && dir != filepath.Dir(dir) && strings.IndexAny(filepath.Base(dir), "_.") != 0 {
		dir = filepath.Dir(dir)
		if data, err := os.ReadFile(filepath.Join(dir, format.ManifestName)); err == nil {
			if _, err := format.DecodeManifest(data); err == nil {
				return dir
			}
		}
	}
	return ""
}
