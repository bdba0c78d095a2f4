package images

import (
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
)

// A file with one of these extensions is meant as an image, so it is an error
// if it cannot be read. That goes for the formats that have no decoder, too.
var extensions = strings.Fields(".jpg .jpeg .jpe .jfif .png .gif .bmp .tif .tiff .webp .heic .heif .avif .jxl .jp2 .ppm .pgm")

// listImages returns the images among the inputs, in bytewise order of their names.
func listImages(inputs []string, req convert.Request) ([]fileset.Entry, error) {
	listing, err := fileset.Files(inputs, fileset.Options{Exclude: req.Location})
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(listing.Files, func(f fileset.Entry) bool {
		if slices.Contains(extensions, strings.ToLower(path.Ext(f.Name))) || slices.Contains(inputs, f.Path) || startsAsImage(f.Path) {
			return false
		}
		listing.Others = append(listing.Others, f.Path)
		return true
	})
	for _, line := range listing.Notices("images") {
		req.Notice(line)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: no JPEG, PNG, GIF, BMP, TIFF or WebP images found", strings.Join(inputs, ", "))
	}
	slices.SortFunc(files, fileset.ByName)
	return files, nil
}

func startsAsImage(file string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	head := make([]byte, picture.SniffLen)
	n, _ := io.ReadFull(f, head) // A short file is judged by what there is.
	return picture.Sniff(head[:n]) != ""
}

// readFile reads a file that must fit in a row. Its errors leave the path to the caller.
func readFile(file string) (data []byte, err error) {
	info, err := os.Stat(file)
	if err == nil && info.Size() >= format.MaxRowBytes {
		return nil, fmt.Errorf("the file has %d bytes and the limit is %d", info.Size(), format.MaxRowBytes)
	}
	if err == nil {
		data, err = os.ReadFile(file)
	}
	return data, fileset.WithoutPath(err)
}

// canonical spells a name as all systems would: macOS splits accents from their
// letters, and Windows writes backslashes.
func canonical(name string) string {
	return strings.TrimPrefix(norm.NFC.String(strings.ReplaceAll(name, `\`, "/")), "./")
}

// nameIndex finds images by what a fixation table may call them. Earlier levels
// go first: the name, its stem, and both of those without their folders.
type nameIndex [4]map[string]match

// match is the first image that has a key, and the second or noImage.
type match struct{ image, other int }

func newNameIndex(files []fileset.Entry) *nameIndex {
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
