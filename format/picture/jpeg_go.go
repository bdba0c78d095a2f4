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
	d := jpegDecoders.Get().(*fastjpeg.Decoder)
	defer jpegDecoders.Put(d)
	if d.Decode(dst.pix, data, dst.height, dst.width) {
		return nil
	}
	return decodeBy(jpeg.Decode)(dst, data)
}
