//go:build !libjpeg

package picture

import (
	"image/jpeg"
	"sync"

	"github.com/sheaf/sheaf/internal/baseline"
)

// LibJPEG reports whether this build decodes JPEG through libjpeg-turbo.
const LibJPEG = false

var jpegConfig = configBy(jpeg.DecodeConfig)

var jpegDecoders = sync.Pool{New: func() any { return new(baseline.Decoder) }}

func decodeJPEG(dst planes, data []byte) error {
	d := jpegDecoders.Get().(*baseline.Decoder)
	defer jpegDecoders.Put(d)
	if img := d.Decode(data, dst.height, dst.width); img != nil {
		return dst.fill(img)
	}
	return decodeBy(jpeg.Decode)(dst, data)
}
