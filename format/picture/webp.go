package picture

import (
	"bytes"
	"image"

	"golang.org/x/image/webp"

	"github.com/sheaf/sheaf/format/picture/internal/ycbcr"
)

func webpConfig(data []byte) (image.Config, error) {
	const flagsAt, animated = 20, 2
	if startsWith(data, "RIFF????WEBPVP8X?????") && data[flagsAt]&animated != 0 {
		return image.Config{}, unsupported("an animated WebP")
	}
	return webp.DecodeConfig(bytes.NewReader(data))
}

func decodeWebP(dst planes, data []byte) error {
	img, err := webp.Decode(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if m, ok := img.(*image.NYCbCrA); ok {
		img = &m.YCbCr
	}
	lossy, ok := img.(*image.YCbCr)
	if !ok {
		return dst.fill(img)
	}
	if err := dst.checkSize(lossy); err != nil {
		return err
	}
	dst.fromRows(ycbcr.From(lossy).VideoRow)
	return nil
}
