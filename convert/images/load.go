package images

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/internal/memory"
	"github.com/sheaf/sheaf/internal/option"
)

// imageFile is an image whose header has been read.
type imageFile struct {
	name        string
	data        []byte
	shape                           // after the rotation
	orientation picture.Orientation // as the file has it
	turn        picture.Orientation // the one to apply
}

func (img *imageFile) unturned() bool { return img.orientation != img.turn }

func (c *conversion) load(f fileset.File) (*imageFile, error) {
	data, err := f.Read(nil, fileLimit)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, errors.New("the file is empty")
	}
	h, err := picture.ParseHeader(data)
	if err != nil && picture.Sniff(data) == "" {
		return nil, cmp.Or(wantedImage.Mismatch(data), err)
	} else if err != nil {
		return nil, err
	}
	img := &imageFile{name: f.Name, data: data, orientation: h.Orientation, turn: picture.Upright}
	if c.Orient {
		img.turn = h.Orientation
	}
	img.height, img.width = img.turn.Size(h.Height, h.Width)
	if int64(img.height) > c.MaxPixels/int64(img.width) {
		return nil, option.Errorf("the image is %v, which is more than %d pixels; "+
			"raise {MaxPixels} if it is meant to be so large", img.shape, c.MaxPixels)
	}
	if c.Pixels && img.cells() >= (format.MaxRowBytes-len(data))/3 {
		return nil, option.Errorf("the image is %v, so its pixels do not fit in a row of %d bytes; leave out {Pixels}",
			img.shape, format.MaxRowBytes)
	}
	if err := memory.Afford(c.memoryOf(h)); err != nil {
		return nil, fmt.Errorf("the image is %v, so %w", img.shape, err)
	}
	return img, nil
}

// memoryOf returns about how much memory it takes to convert an image.
func (c *conversion) memoryOf(h picture.Header) (bytes int64) {
	cells := int64(h.Height) * int64(h.Width)
	if !c.NoCheck {
		bytes = h.Memory()
	}
	if c.Pixels {
		bytes += 6 * cells // They are copied on their way to a shard.
	}
	if fitted(c.Centerbias) {
		bytes += 32 * cells // four grids
	} else if c.Centerbias != "" {
		bytes += 20 * cells // one grid, and its values on their way
	}
	return bytes
}

// memoryFor is like memoryOf, from the start of a file.
func (c *conversion) memoryFor(f fileset.File) int64 {
	for _, head := range []int64{8 << 10, 256 << 10, fileLimit.Bytes} {
		if h, err := picture.ParseHeader(f.Head(head)); err == nil {
			return c.memoryOf(h)
		} else if head >= f.Size {
			break
		}
	}
	return 0 // Its task says what is wrong.
}

// check proves that an image decodes.
func (c *conversion) check(img *imageFile) error {
	if c.NoCheck {
		return nil
	}
	if img.cells() > 1<<20 { // A pool would keep such a buffer for each core.
		return picture.Decode(make([]byte, 3*img.cells()), img.data)
	}
	buf, ok := c.scratch.Get().(*[]byte)
	if !ok {
		buf = new([]byte)
	}
	defer c.scratch.Put(buf)
	*buf = slices.Grow((*buf)[:0], 3*img.cells())
	return picture.Decode((*buf)[:3*img.cells()], img.data)
}
