//go:build !libjpeg

package picture

import (
	"image/jpeg"
	"sync"

	"github.com/sheaf/sheaf/format/picture/internal/fastjpeg"
)

// LibJPEG reports whether this build decodes JPEG through libjpeg-turbo.
const LibJPEG = false

var jpegConfig = configBy(jpeg.DecodeConfig)

var jpegDecoders = sync.Pool{New: func() any { return new(fastjpeg.Decoder) }}

func decodeJPEG(dst planes, data []byte) error {
	d := jpegDecoders.Get().(*fastjpeg.Decoder)
	defer jpegDecoders.Put(d)
	if img := d.Decode(data, dst.height, dst.width); img != nil {
		return dst.fill(img)
	}
	return decodeBy(jpeg.Decode)(dst, data)
}
