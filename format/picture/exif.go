package picture

import (
	"bytes"
	"encoding/binary"
)

// cursor is the unread part of a file.
type cursor []byte

// next consumes n bytes. If there are fewer it consumes all and returns nil.
func (c *cursor) next(n int) []byte {
	if n < 0 || n > len(*c) {
		*c = nil
		return nil
	}
	head := (*c)[:n]
	*c = (*c)[n:]
	return head
}

const exifPrefix = "Exif\x00\x00"

// exifOrientation reads an EXIF block. Like image viewers, it takes an image
// whose block is missing or damaged to be upright.
func exifOrientation(block []byte) Orientation {
	dir, err := readIFD(bytes.TrimPrefix(block, []byte(exifPrefix)))
	if err != nil {
		return Upright
	}
	if o := dir.first(tagOrientation, 1); o >= 1 && o <= 8 {
		return Orientation(o)
	}
	return Upright
}

func jpegEXIF(data []byte) []byte {
	for marker, body := range jpegSegments(data) {
		if marker == jpegScan {
			break
		}
		if marker == jpegApp1 && startsWith(body, exifPrefix) {
			return body
		}
	}
	return nil
}

func pngEXIF(data []byte) []byte {
	for c := range pngChunks(data) {
		if c.is("eXIf") {
			return c.body()
		}
	}
	return nil
}

func webpEXIF(data []byte) []byte {
	rest := cursor(data[12:])
	for head := rest.next(8); head != nil; head = rest.next(8) {
		body := rest.next(int(binary.LittleEndian.Uint32(head[4:])))
		if string(head[:4]) == "EXIF" {
			return body
		}
		rest.next(len(body) % 2) // padding
	}
	return nil
}
