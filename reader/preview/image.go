package preview

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image/jpeg"
	"image/png"
	"strings"

	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/internal/humanize"
)

// imageFigure is a picture and what lies on top of it, all in the coordinates of
// its full size.
type imageFigure struct {
	Height, Width int
	Source, Heat  template.URL
	Scanpaths     []scanpath
	Others        string // the fixations of further scanpaths, as an SVG path of dots
}

const (
	maxImagePixels = 64 << 20
	thumbnailSide  = 560
	losslessPixels = 200 * 200 // Up to here, single pixels can be seen.
)

// drawImage decodes and encodes again, so that the page is small, every browser
// can show it, and no browser turns it by its EXIF tag.
func drawImage(data []byte, turn bool) (figure, error) {
	header, err := picture.ParseHeader(data)
	if err != nil {
		return figure{}, err
	}
	if int64(header.Height)*int64(header.Width) > maxImagePixels {
		return figure{}, fmt.Errorf("%d × %d pixels are too many", header.Height, header.Width)
	}
	pixels := make([]byte, 3*header.Height*header.Width)
	if err := picture.Decode(pixels, data); err != nil {
		return figure{}, err
	}
	img := &imageFigure{Height: header.Height, Width: header.Width}
	pixels, height, width := shrink(pixels, img.Height, img.Width, thumbnailSide)
	if turn {
		turned := make([]byte, len(pixels))
		header.Orientation.Apply(turned, pixels, height, width)
		pixels = turned
		height, width = header.Orientation.Size(height, width)
		img.Height, img.Width = header.Orientation.Size(img.Height, img.Width)
	}

	var file bytes.Buffer
	if thumbnail := picture.Image(pixels, height, width); height*width <= losslessPixels {
		err = png.Encode(&file, thumbnail)
		img.Source = dataURL("image/png", file.Bytes())
	} else {
		err = jpeg.Encode(&file, thumbnail, &jpeg.Options{Quality: 82})
		img.Source = dataURL("image/jpeg", file.Bytes())
	}
	caption := fmt.Sprintf("%s, %d × %d, %s",
		strings.ToUpper(header.Format), img.Height, img.Width, humanize.Size(int64(len(data))))
	return figure{Image: img, Caption: caption}, err
}

// shrink averages planes of samples down until no side is longer than side.
func shrink[T byte | float32](planes []T, height, width, side int) (small []T, newHeight, newWidth int) {
	longest := max(height, width)
	if longest <= side {
		return planes, height, width
	}
	newHeight, newWidth = max(1, height*side/longest), max(1, width*side/longest)
	for ; len(planes) > 0; planes = planes[height*width:] {
		for y := range newHeight {
			top, bottom := y*height/newHeight, (y+1)*height/newHeight
			for x := range newWidth {
				left, right := x*width/newWidth, (x+1)*width/newWidth
				sum := 0.0
				for row := top; row < bottom; row++ {
					for _, v := range planes[row*width+left : row*width+right] {
						sum += float64(v)
					}
				}
				small = append(small, T(sum/float64((bottom-top)*(right-left))))
			}
		}
	}
	return small, newHeight, newWidth
}

// dataURL must be given a constant media type.
func dataURL(mediaType string, data []byte) template.URL {
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data))
}
