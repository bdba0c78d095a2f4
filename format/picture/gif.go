package picture

import (
	"bytes"
	"image"
	"image/gif"
)

// decodeGIF decodes the first frame. Go's decoder blanks the transparent
// colour and returns the frame without the screen around it, so both are
// restored from the file.
func decodeGIF(dst planes, data []byte) error {
	img, err := gif.Decode(bytes.NewReader(data))
	if err != nil {
		return err
	}
	frame, ok := img.(*image.Paletted)
	if !ok || !frame.Rect.In(image.Rect(0, 0, dst.width, dst.height)) {
		return dst.fill(img)
	}
	colors, transparent := gifColors(data)
	table := new(palette)
	for i := range len(colors) / 3 {
		table[i] = [3]byte(colors[3*i:])
	}
	dst.paint(table[transparent])
	dst.fromPalette(frame, table)
	return nil
}

// gifColors returns the colour table of the first frame, and its transparent
// index or else 0.
func gifColors(data []byte) (colors []byte, transparent byte) {
	const screenSize, frameSize = 13, 10
	rest := cursor(data)
	table := func(flags byte) {
		if flags&0x80 != 0 {
			colors = rest.next(3 << (1 + flags&7))
		}
	}
	if screen := rest.next(screenSize); screen != nil {
		table(screen[10])
	}
	for len(rest) > 0 && rest[0] == '!' { // an extension
		if startsWith(rest, "!\xf9\x04????") && rest[3]&1 != 0 {
			transparent = rest[6]
		}
		rest.next(2)
		for size := rest.next(1); size != nil && size[0] > 0; size = rest.next(1) {
			rest.next(int(size[0]))
		}
	}
	if frame := rest.next(frameSize); frame != nil {
		table(frame[9])
	}
	return colors, transparent
}
