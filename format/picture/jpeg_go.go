//go:build !libjpeg

package picture

import (
	"image"
	"image/jpeg"
	"sync"

	"github.com/sheaf/sheaf/format/picture/internal/fastjpeg"
)

// LibJPEG reports whether this build decodes JPEG through libjpeg-turbo.
const LibJPEG = false

func jpegConfig(data []byte) (image.Config, error) {
	if height, width, ok := fastjpeg.Size(data); ok {
		return image.Config{Height: height, Width: width}, nil
	}
	return configBy(jpeg.DecodeConfig)(data)
}

var jpegDecoders = sync.Pool{New: func() any { return new(fastjpeg.Decoder) }}

func decodeWholeJPEG(dst planes, data []byte) error {
	if decodeSmallerJPEG(dst.pix, data, Header{Height: dst.height, Width: dst.width}, 0) {
		return nil
	}
	return decodeBy(jpeg.Decode)(dst, data)
}

// decodeSmallerJPEG decodes a file of the usual kind with its sides halved shift times.
func decodeSmallerJPEG(dst, data []byte, h Header, shift int) bool {
	d := jpegDecoders.Get().(*fastjpeg.Decoder)
	d.Shift = shift
	ok := d.Decode(dst, data, h.Height, h.Width)
	if h.Height*h.Width <= 1<<22 { // The pool would keep larger buffers for each core.
		jpegDecoders.Put(d)
	}
	return ok
}
