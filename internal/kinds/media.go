package kinds

import (
	"errors"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
)

// Medium is a sort of file that any dataset may hold, whole, in a binary column or in
// Hugging Face's struct of bytes and path.
type Medium struct {
	What    string   // as in "images"
	Mention string   // of the option that names the column
	Usual   []string // the names that such a column has
}

// The media that views decode.
var (
	Pictures = Medium{"images", "{ImageColumn}", strings.Fields("image img jpg jpeg png webp gif bmp tif tiff")}
	Sounds   = Medium{"sounds", "{AudioColumn}", strings.Fields("audio wav flac")}
)

// MediaColumn says where a dataset keeps a medium.
type MediaColumn struct {
	Column string // that holds the files, at any depth
	// Paths lead to the files' bytes and, if the dataset has them, to their names.
	Paths []string
}

// Find returns the named column, or by default the only one that can be meant.
func (m Medium) Find(location string, stored format.Schema, name string) (MediaColumn, error) {
	find := func(name string, t format.Type) (string, bool) {
		path, err := stored.Lookup(name)
		return path.Name, err == nil && path.Type == t
	}
	bytesOf := func(name string) (string, bool) {
		if path, ok := find(name+".bytes", format.Binary); ok {
			return path, true
		}
		return find(name, format.Binary)
	}
	if name == "" {
		candidates := slices.DeleteFunc(stored.Names(), func(name string) bool { _, ok := bytesOf(name); return !ok })
		usual := slices.DeleteFunc(slices.Clone(candidates), func(name string) bool {
			return !slices.Contains(m.Usual, strings.ToLower(name))
		})
		switch {
		case len(usual) == 1:
			name = usual[0]
		case len(candidates) == 1:
			name = candidates[0]
		case len(candidates) == 0:
			return MediaColumn{}, option.Errorf("%s is no dataset of %s: no column holds files; make one "+
				"with 'sheaf convert'",
				location, m.What)
		default:
			return MediaColumn{}, option.Errorf("%s: the %s could be in any of %s; name one with "+m.Mention,
				location, m.What, strings.Join(candidates, ", "))
		}
	}
	path, err := stored.Lookup(name)
	if err != nil {
		return MediaColumn{}, option.Errorf("%s: "+m.Mention+": %w", location, err)
	}
	data, ok := bytesOf(name)
	if !ok {
		return MediaColumn{}, option.Errorf("%s: "+m.Mention+": column %q is %s; name one that is binary, "+
			"or a struct with a field bytes", location, path.Name, path.Type)
	}
	found := MediaColumn{stored[path.Column].Name, []string{data}}
	for _, name := range []string{"name", name + ".path", "key", "file_name", "path"} {
		if path, ok := find(name, format.String); ok {
			found.Paths = append(found.Paths, path)
			break
		}
	}
	return found, nil
}

// MediaAt borrows a file and its name from a batch of [MediaColumn.Paths].
func MediaAt(b *format.Batch, i int) (file []byte, name string, err error) {
	if len(b.Columns) > 1 {
		name = b.Columns[1].Text(i)
	}
	if b.Columns[0].IsNull(i) {
		err = errors.New(option.Sprintf("column %q is null; leave such rows out with {Where}, "+
			"or if they only point to files, store the files themselves", b.Columns[0].Name))
	}
	return b.Columns[0].Bytes(i), name, err
}

// Others returns views of the chosen columns of the datasets but for those that a view
// has a use of its own for, or nil if none is left.
func Others[D Dataset[D]](datasets []D, own Reserved) ([]D, error) {
	names := slices.DeleteFunc(datasets[0].Schema().Names(), func(name string) bool {
		column, _, _ := strings.Cut(name, ".")
		return own.Has(name) || own.Has(column)
	})
	if len(names) == 0 {
		return nil, nil
	}
	return SelectEach(datasets, names...)
}
