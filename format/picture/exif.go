package picture

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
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

const (
	exifPrefix = "Exif\x00\x00"
	xmpPrefix  = "http://ns.adobe.com/xap/1.0/\x00"
)

var xmpOrientation = regexp.MustCompile(`tiff:Orientation(?:=["']|>)([1-8])`)

// orientationOf follows Pillow: XMP counts only if EXIF has no orientation. Like image
// viewers, it takes an image whose metadata is missing or damaged to be upright.
func orientationOf(exif, xmp []byte) Orientation {
	const missing = 1 << 31
	code := uint32(missing)
	if dir, err := readIFD(bytes.TrimPrefix(exif, []byte(exifPrefix))); err == nil {
		code = dir.first(tagOrientation, missing)
	}
	if match := xmpOrientation.FindSubmatch(xmp); code == missing && match != nil {
		code = uint32(match[1][0] - '0')
	}
	if code < 1 || code > 8 {
		return Upright
	}
	return Orientation(code)
}

func jpegMetadata(data []byte) (exif, xmp []byte) {
	for marker, body := range jpegSegments(data) {
		switch {
		case marker == jpegScan:
			return exif, xmp
		case marker == jpegApp1 && exif == nil && startsWith(body, exifPrefix):
			exif = body
		case marker == jpegApp1 && startsWith(body, xmpPrefix):
			xmp = body
		}
	}
	return exif, xmp
}

func pngMetadata(data []byte) (exif, xmp []byte) {
	for c := range pngChunks(data) {
		if c.is("eXIf") && exif == nil {
			exif = c.body()
		} else if (c.is("iTXt") || c.is("tEXt")) && startsWith(c.body(), "XML:com.adobe.xmp\x00") {
			xmp = c.body()
		}
	}
	return exif, xmp
}

func tiffMetadata(data []byte) (exif, xmp []byte) {
	dir, _ := readIFD(data) // Without a directory there are no entries.
	for entry := range slices.Chunk(dir.entries, ifdEntrySize) {
		if rest := cursor(data); dir.order.Uint16(entry) == tagXMP {
			rest.next(int(dir.order.Uint32(entry[8:])))
			xmp = rest.next(int(dir.order.Uint32(entry[4:])))
		}
	}
	return data, xmp
}

func webpMetadata(data []byte) (exif, xmp []byte) {
	rest := cursor(data[12:])
	for head := rest.next(8); head != nil; head = rest.next(8) {
		body := rest.next(int(binary.LittleEndian.Uint32(head[4:])))
		if string(head[:4]) == "EXIF" && exif == nil {
			exif = body
		} else if string(head[:4]) == "XMP " {
			xmp = body
		}
		rest.next(len(body) % 2) // padding
	}
	return exif, xmp
}
