package picture

import (
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
)

// The TIFF tags that are read here. EXIF blocks are laid out as TIFF files.
const (
	tagWidth        = 256
	tagHeight       = 257
	tagBits         = 258
	tagCompression  = 259
	tagPhotometric  = 262
	tagFillOrder    = 266
	tagStripOffsets = 273
	tagOrientation  = 274
	tagSamples      = 277
	tagStripRows    = 278
	tagStripBytes   = 279
	tagPlanar       = 284
	tagPredictor    = 317
	tagTileWidth    = 322
	tagTileHeight   = 323
	tagTileOffsets  = 324
	tagTileBytes    = 325
	tagExtraSamples = 338
	tagSampleFormat = 339
	tagXMP          = 700
)

const (
	ifdEntrySize = 12
	typeShort    = 3
	typeLong     = 4
)

// ifd is the first directory of a TIFF file.
type ifd struct {
	file  []byte
	order interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}
	entries []byte
}

var errNoTIFFHeader = errors.New("no TIFF header")

func readIFD(file []byte) (ifd, error) {
	d := ifd{file: file, order: binary.LittleEndian}
	if startsWith(file, "MM\x00*????") {
		d.order = binary.BigEndian
	} else if !startsWith(file, "II*\x00????") {
		return d, errNoTIFFHeader
	}
	rest := cursor(file)
	rest.next(int(d.order.Uint32(file[4:])))
	if count := rest.next(2); count != nil {
		d.entries = rest.next(ifdEntrySize * int(d.order.Uint16(count)))
	}
	if d.entries == nil {
		return d, io.ErrUnexpectedEOF
	}
	return d, nil
}

// field returns the bytes of a tag's integers, and the width of one. There are
// no bytes if the tag is missing or holds none.
func (d *ifd) field(tag uint16) (data []byte, width int) {
	for entry := range slices.Chunk(d.entries, ifdEntrySize) {
		kind := d.order.Uint16(entry[2:])
		if d.order.Uint16(entry) != tag || kind != typeShort && kind != typeLong {
			continue
		}
		width, count := 2, int(d.order.Uint32(entry[4:]))
		if kind == typeLong {
			width = 4
		}
		rest := cursor(entry[8:])
		if width*count > len(rest) {
			rest = d.file
			rest.next(int(d.order.Uint32(entry[8:])))
		}
		return rest.next(width * count), width
	}
	return nil, 2
}

// integer reads a number of 2 or 4 bytes.
func (d *ifd) integer(data []byte) uint32 {
	if len(data) == 4 {
		return d.order.Uint32(data)
	}
	return uint32(d.order.Uint16(data))
}

// values returns a tag's integers, or nil if it is missing or holds none.
func (d *ifd) values(tag uint16) (values []uint32) {
	for v := range slices.Chunk(d.field(tag)) {
		values = append(values, d.integer(v))
	}
	return values
}

// first returns a tag's first integer, or otherwise if it has none.
func (d *ifd) first(tag uint16, otherwise uint32) uint32 {
	if data, width := d.field(tag); len(data) > 0 {
		return d.integer(data[:width])
	}
	return otherwise
}

// replace returns a copy of the file whose first directory has the given tags,
// less those with no values.
func (d *ifd) replace(tags map[uint16][]uint32) []byte {
	file := slices.Clone(d.file)
	var entries []byte
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		values := tags[tag]
		if len(values) == 0 {
			continue
		}
		inline := values[0]
		if len(values) > 1 {
			inline = uint32(len(file))
			for _, v := range values {
				file = d.order.AppendUint32(file, v)
			}
		}
		entries = d.order.AppendUint16(d.order.AppendUint16(entries, tag), typeLong)
		entries = d.order.AppendUint32(d.order.AppendUint32(entries, uint32(len(values))), inline)
	}
	d.order.PutUint32(file[4:], uint32(len(file)))
	file = append(d.order.AppendUint16(file, uint16(len(entries)/ifdEntrySize)), entries...)
	return d.order.AppendUint32(file, 0) // no next directory
}
