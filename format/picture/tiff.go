package picture

import (
	"bytes"
	"errors"
	"image"
	"io"
	"slices"

	"golang.org/x/image/tiff"
)

// Values of tagPhotometric.
const (
	tiffGrey = 1
	tiffRGB  = 2
	tiffCMYK = 5
)

// tiffSamples is a TIFF of 8-bit samples that x/image/tiff does not read: CMYK,
// grey with alpha, RGB with a spare channel, or one channel after another. It
// is handed to that decoder as grey images, to be decompressed only.
type tiffSamples struct {
	ifd
	photometric uint32
	samples     int // in a pixel
	planar      bool
}

// asSamples returns nil for a file that x/image/tiff should read or refuse itself.
func asSamples(data []byte) (*tiffSamples, error) {
	d, err := readIFD(data)
	if err != nil {
		return nil, err
	}
	t := &tiffSamples{d, d.first(tagPhotometric, 0), int(d.first(tagSamples, 1)), d.first(tagPlanar, 1) == 2}
	extra := d.first(tagExtraSamples, 0)
	plain := !slices.ContainsFunc(d.values(tagBits), func(bits uint32) bool { return bits != 8 }) &&
		d.first(tagBits, 1) == 8 && d.first(tagSampleFormat, 1) == 1 && extra != 1 // 1: multiplied by alpha
	switch {
	case plain && t.photometric == tiffCMYK && t.samples == 4,
		plain && t.photometric == tiffGrey && t.samples == 2,
		plain && t.photometric == tiffRGB && t.samples == 3 && t.planar,
		plain && t.photometric == tiffRGB && t.samples == 4 && (t.planar || extra == 0):
		return t, nil
	case t.planar && t.samples > 1:
		return nil, unsupported("a TIFF with separate planes of this kind")
	}
	return nil, nil
}

func tiffConfig(data []byte) (image.Config, error) {
	t, err := asSamples(data)
	if err != nil {
		return image.Config{}, err
	}
	if t == nil {
		return tiff.DecodeConfig(bytes.NewReader(data))
	}
	return image.Config{Height: int(t.first(tagHeight, 0)), Width: int(t.first(tagWidth, 0))}, nil
}

func decodeTIFF(dst planes, data []byte) error {
	t, err := asSamples(data)
	if err != nil {
		return err
	}
	if t == nil {
		return decodeBy(tiff.Decode)(dst, data)
	}
	pix, err := t.interleaved(dst.height, dst.width)
	if err != nil {
		return err
	}
	stride := dst.width * t.samples
	if t.first(tagPredictor, 1) == 2 { // A sample is stored as its difference from the pixel to its left.
		tile := int(t.first(tagTileWidth, 0)) * t.samples
		if tile == 0 {
			tile = stride
		}
		for row := range slices.Chunk(pix, stride) {
			for run := range slices.Chunk(row, tile) {
				for i := t.samples; i < len(run); i++ {
					run[i] += run[i-t.samples]
				}
			}
		}
	}
	switch t.photometric {
	case tiffCMYK:
		dst.fromCMYK(pix, stride)
	case tiffGrey:
		dst.pick(pix, stride, t.samples, 0)
	default:
		dst.pick(pix, stride, t.samples, 1)
	}
	return nil
}

// interleaved returns all the samples, pixel by pixel.
func (t *tiffSamples) interleaved(height, width int) ([]byte, error) {
	if !t.planar {
		return t.grey(height, width, t.samples, 0, 1)
	}
	pix := make([]byte, height*width*t.samples)
	for channel := range t.samples {
		plane, err := t.grey(height, width, 1, channel, t.samples)
		if err != nil {
			return nil, err
		}
		for i, v := range plane {
			pix[i*t.samples+channel] = v
		}
	}
	return pix, nil
}

// grey decodes one of several equal shares of the strips or tiles as a grey
// image that is stretch times as wide.
func (t *tiffSamples) grey(height, width, stretch, share, shares int) ([]byte, error) {
	tags := map[uint16][]uint32{
		tagHeight:      {uint32(height)},
		tagWidth:       {uint32(width * stretch)},
		tagTileWidth:   {t.first(tagTileWidth, 0) * uint32(stretch)},
		tagBits:        {8},
		tagPhotometric: {tiffGrey},
	}
	for _, tag := range []uint16{tagCompression, tagFillOrder, tagStripRows, tagTileHeight} {
		tags[tag] = t.values(tag)
	}
	for offsetsTag, sizesTag := range map[uint16]uint16{tagStripOffsets: tagStripBytes, tagTileOffsets: tagTileBytes} {
		offsets, sizes := t.values(offsetsTag), t.values(sizesTag)
		n := min(len(offsets), len(sizes))
		for i := share * n / shares; i < (share+1)*n/shares; i++ {
			if int64(offsets[i])+int64(sizes[i]) > int64(len(t.file)) { // The new directory would pass for pixels.
				return nil, io.ErrUnexpectedEOF
			}
			tags[offsetsTag], tags[sizesTag] = append(tags[offsetsTag], offsets[i]), append(tags[sizesTag], sizes[i])
		}
	}
	img, err := tiff.Decode(bytes.NewReader(t.replace(tags)))
	if err != nil {
		return nil, err
	}
	m, ok := img.(*image.Gray)
	if !ok || len(m.Pix) != height*width*stretch {
		return nil, errors.New("its samples do not fill the image")
	}
	return m.Pix, nil
}
