package images

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/delimited"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/convert/internal/samplelist"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/option"
)

// extensions mark a file as meant to be an image, so that it is an error if it
// cannot be read. That goes for the formats that have no decoder, too.
var extensions = strings.Fields(".jpg .jpeg .jpe .jfif .png .gif .bmp .tif .tiff .webp .heic .heif .avif " +
	".jxl .jp2 .ppm .pgm")

var hasImageName = fileset.HasExtension(extensions...)

var (
	wantedImage = fileset.Wanted{Name: "an image", Save: "save each image as a PNG or JPEG file"}
	wantedMap   = fileset.Wanted{Name: "a .npy file", Save: "save each map as a file of its own with numpy.save"}
)

// fileLimit bounds an image or a map.
var fileLimit = fileset.Limit{Bytes: format.MaxRowBytes - 1, Why: "a row holds just under 1 GiB"}

// listImages returns the images among the inputs, in bytewise order of their names.
func listImages(inputs []string, req convert.Request) ([]fileset.File, error) {
	isImage := func(f fileset.File) bool {
		return hasImageName(f.Name) || picture.Sniff(f.Head(picture.SniffLen)) != ""
	}
	files, err := fileset.List(req, inputs, fileset.Filter{What: "images", Wanted: wantedImage, Content: isImage})
	if errors.Is(err, fileset.ErrNone) {
		return nil, fmt.Errorf("%s: no JPEG, PNG, GIF, BMP, TIFF or WebP images found", strings.Join(inputs, ", "))
	}
	slices.SortFunc(files, fileset.ByName)
	return files, err
}

// readList sets c.list and c.files.
func (c *conversion) readList(ctx context.Context, inputs []string) (err error) {
	if len(inputs) > 1 {
		return option.Errorf("with {List}, the only input is the folder that its paths start from")
	}
	c.list, err = samplelist.Open(ctx, c.request, []string{c.List}, samplelist.Options{
		PathColumn: c.PathColumn, Root: strings.Join(inputs, ""), Dialect: delimited.Dialect(c.Dialect),
		Types: c.Types, SharedTypes: true, Extensions: extensions, Own: c.reserved(),
	})
	if err != nil {
		return err
	}
	for f, err := range c.list.Files {
		if err != nil {
			return err
		}
		c.files = append(c.files, f)
	}
	if len(c.files) == 0 {
		return fmt.Errorf("%s: the list names no images", c.List)
	}
	return nil
}

// canonical returns one spelling for the forms that a name takes on different
// systems: macOS splits accents from their letters, and Windows writes backslashes.
func canonical(name string) string {
	return strings.TrimPrefix(norm.NFC.String(strings.ReplaceAll(name, `\`, "/")), "./")
}

// nameIndex finds images by what a fixation table may call them. Its maps are
// tried in order: by name, by stem, and by both of those without their folders.
type nameIndex [4]map[string]match

// match holds the first image that has a key. If the key is ambiguous, other is the second, or else noImage.
type match struct{ image, other int }

func newNameIndex(files []fileset.File) *nameIndex {
	index := new(nameIndex)
	for level := range index {
		index[level] = map[string]match{}
	}
	for i, f := range files {
		name := canonical(f.Name)
		keys := []string{name, imageset.Stem(name)}
		if base := path.Base(name); base != name {
			keys = append(keys, base, imageset.Stem(base))
		}
		for level, key := range keys {
			if m, ok := index[level][key]; !ok {
				index[level][key] = match{i, noImage}
			} else if m.other == noImage {
				index[level][key] = match{m.image, i}
			}
		}
	}
	return index
}

func (x *nameIndex) find(name string) (match, bool) {
	name = canonical(name)
	for _, level := range x {
		if m, ok := level[name]; ok {
			return m, true
		}
	}
	return match{}, false
}
