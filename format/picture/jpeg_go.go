//go:build !libjpeg

package picture

import "image/jpeg"

// LibJPEG reports whether this build decodes JPEG through libjpeg-turbo.
const LibJPEG = false

var (
	jpegConfig = configBy(jpeg.DecodeConfig)
	decodeJPEG = decodeBy(jpeg.Decode)
)
