// Package picture decodes JPEG, PNG, GIF, BMP, TIFF and WebP files into the
// pixels that a model takes: 8-bit RGB, channels first.
//
// Grey, palette, alpha and CMYK images become RGB as they do in Pillow's
// convert("RGB"): alpha is dropped, not blended, and colour profiles are
// ignored. 16-bit samples keep their high byte. Of an animated GIF or PNG, or
// a TIFF of several pages, the first image is read.
//
// JPEG is decoded in Go, or under the build tag libjpeg by libjpeg-turbo, which
// reads more kinds and needs cgo. All functions are safe for concurrent use.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/bits"
	"slices"
	"strings"

	"golang.org/x/image/tiff"

	"github.com/sheaf/sheaf/format"
)

// ErrNotImage means that a file is in none of the formats that this package reads.
var ErrNotImage = errors.New("not a JPEG, PNG, GIF, BMP, TIFF or WebP image")

// Header is what a file says about its image.
type Header struct {
	Format        string      // "jpeg", "png", "gif", "bmp", "tiff" or "webp"
	Height, Width int         // as stored, before any rotation
	Orientation   Orientation // as EXIF gives it, or else XMP
}

// Memory returns about how many bytes it takes to decode the image, with those of the result.
func (h Header) Memory() int64 {
	perPixel := 3 + 4.0 // Most decoders first make an image of their own.
	if h.Format == "jpeg" {
		perPixel = 3 + 1.5 // Only some do, and its chroma is subsampled.
	}
	return int64(min(perPixel*float64(h.Height)*float64(h.Width), 1<<56))
}

// A codec reads one file format.
type codec struct {
	name     string
	magic    []string // how a file may start; '?' is any byte
	config   func(data []byte) (image.Config, error)
	decode   func(dst planes, data []byte) error
	metadata func(data []byte) (exif, xmp []byte) // nil if the format has neither
}

var codecs = []codec{
	{"jpeg", []string{"\xff\xd8\xff"}, jpegConfig, decodeJPEG, jpegMetadata},
	{"png", []string{pngSignature}, pngConfig, decodePNG, pngMetadata},
	{"gif", []string{"GIF87a", "GIF89a"}, configBy(gif.DecodeConfig), decodeGIF, nil},
	{"bmp", []string{"BM?????????????\x00\x00\x00"}, bmpConfig, decodeBMP, nil},
	{"tiff", []string{"II*\x00", "MM\x00*"}, tiffConfig, decodeTIFF, tiffMetadata},
	{"webp", []string{"RIFF????WEBP"}, webpConfig, decodeWebP, webpMetadata},
}

func configBy(read func(io.Reader) (image.Config, error)) func([]byte) (image.Config, error) {
	return func(data []byte) (image.Config, error) { return read(bytes.NewReader(data)) }
}

func decodeBy(read func(io.Reader) (image.Image, error)) func(planes, []byte) error {
	return func(dst planes, data []byte) error {
		img, err := read(bytes.NewReader(data))
		if err != nil {
			return err
		}
		return dst.fill(img)
	}
}

// SniffLen is the most bytes that [Sniff] looks at.
const SniffLen = 32

// Sniff returns the format of the file that starts with head, as in
// [Header.Format], or "" if it is no image that this package reads.
func Sniff(head []byte) string {
	if c := codecOf(head); c != nil {
		return c.name
	}
	return ""
}

func codecOf(data []byte) *codec {
	for i := range codecs {
		for _, magic := range codecs[i].magic {
			if startsWith(data, magic) {
				return &codecs[i]
			}
		}
	}
	return nil
}

func startsWith(data []byte, magic string) bool {
	if len(data) < len(magic) {
		return false
	}
	for i := range len(magic) {
		if magic[i] != '?' && magic[i] != data[i] {
			return false
		}
	}
	return true
}

// ParseHeader reads the size and orientation of the image file in data. It
// allocates nothing for pixels, so a caller can refuse an image that is too
// large. The error wraps [ErrNotImage], [format.ErrCorrupt] or
// [format.ErrUnsupported].
func ParseHeader(data []byte) (Header, error) {
	c := codecOf(data)
	if c == nil {
		return Header{}, ErrNotImage
	}
	config, err := c.config(data)
	if err != nil {
		return Header{}, c.explain(err)
	}
	if config.Height < 1 || config.Width < 1 {
		return Header{}, c.explain(errors.New("it has no pixels"))
	}
	h := Header{Format: c.name, Height: config.Height, Width: config.Width, Orientation: Upright}
	if c.metadata != nil {
		h.Orientation = orientationOf(c.metadata(data))
	}
	return h, nil
}

// Decode decodes the image file in data into dst: the red plane, then the green
// and the blue, each row by row from the top. The EXIF orientation is not
// applied. dst must have 3·Height·Width bytes, by the sizes that [ParseHeader]
// gives, whose errors Decode shares.
func Decode(dst, data []byte) error {
	h, err := ParseHeader(data)
	if err != nil {
		return err
	}
	if len(dst)%3 != 0 || int64(len(dst)/3) != int64(h.Height)*int64(h.Width) {
		return fmt.Errorf("an image %d high and %d wide does not decode to %d bytes", h.Height, h.Width, len(dst))
	}
	c := codecOf(data)
	if err := c.decode(planes{dst, h.Height, h.Width}, data); err != nil {
		return c.explain(err)
	}
	return nil
}

// DecodeSmaller is like [Decode], but may make the image 2, 4 or 8 times smaller each way, up
// to most times, if its format makes that quicker. Each pixel is then the mean of a square, and
// sides are rounded up. It reuses the memory of buf, and returns the pixels and the factor.
func DecodeSmaller(buf, data []byte, most int) (pixels []byte, factor int, err error) {
	h, err := ParseHeader(data)
	if err != nil {
		return nil, 0, err
	}
	if shift := min(bits.Len(uint(max(most, 1)))-1, 3); shift > 0 && h.Format == "jpeg" {
		size := 3 * ((h.Height-1)>>shift + 1) * ((h.Width-1)>>shift + 1)
		if buf = slices.Grow(buf[:0], size)[:size]; decodeSmallerJPEG(buf, data, h, shift) {
			return buf, 1 << shift, nil
		}
	}
	buf = slices.Grow(buf[:0], 3*h.Height*h.Width)[:3*h.Height*h.Width]
	return buf, 1, Decode(buf, data)
}

// unsupported names a feature of a valid file that no decoder here has.
type unsupported string

func (u unsupported) Error() string { return string(u) }

// explain sorts a decoder's error into damaged and unsupported.
func (c *codec) explain(err error) error {
	name := strings.ToUpper(c.name)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w: the %s file is cut short", format.ErrCorrupt, name)
	case is[jpeg.UnsupportedError](err):
		return fmt.Errorf("%w: %w; save the image again, or build Sheaf with -tags libjpeg",
			format.ErrUnsupported, err)
	case is[unsupported](err), is[png.UnsupportedError](err), is[tiff.UnsupportedError](err):
		return fmt.Errorf("%w: %w; save the image again as a plain PNG or JPEG", format.ErrUnsupported, err)
	}
	return fmt.Errorf("%w: the %s file does not decode: %w", format.ErrCorrupt, name, err)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
