package fileset

import (
	"fmt"

	"github.com/sheaf/sheaf/internal/humanize/filekind"
)

// Wanted describes the files that a source takes, to a user who gave another kind.
type Wanted struct {
	Name string // as in "an image"
	Save string // how to make one, as in "save each image as a PNG file"
	// Text says that the files go to a reader of text, which unpacks archives
	// and explains the kinds of text that it refuses.
	Text bool
}

// Mismatch returns an error that says what the file that starts with head is and
// what to do with it, or nil if its kind is not known. It does not name the file.
// The caller has ruled out the kinds that it takes.
func (w Wanted) Mismatch(head []byte) error {
	kind, advice := filekind.Of(head), w.Save
	switch {
	case kind == nil, w.Text && (kind.Packed() || kind.Text):
		return nil
	case kind.Packed(), kind == filekind.LFSPointer:
		return kind.Mismatch(w.Name)
	case kind.Load != "":
		advice = kind.Load + " and " + w.Save
	}
	return fmt.Errorf("this is %s, not %s; %s", kind.Name, w.Name, advice)
}
