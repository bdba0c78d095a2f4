package picture

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"math/bits"
	"slices"
)

// BMP is decoded here because x/image/bmp reads only uncompressed files of some
// header versions, and none with 16 bits a pixel or other bit fields.

// Values of a BMP header's compression field.
const (
	bmpPlain          = 0
	bmpRLE8           = 1
	bmpRLE4           = 2
	bmpBitFields      = 3
	bmpAlphaBitFields = 6
)

// bmpFile is a BMP file whose header has been read.
type bmpFile struct {
	height, width int
	topDown       bool
	depth         int // bits in a pixel
	compression   uint32
	masks         [3]uint32 // the bits of red, green and blue, if depth > 8
	colors        palette   // if depth <= 8; an index that the file does not define is black
	pixels        []byte    // the rest of the file
}

func parseBMP(data []byte) (*bmpFile, error) {
	const fileHeaderSize, coreSize, infoSize = 14, 12, 40
	le, rest := binary.LittleEndian, cursor(data[fileHeaderSize:])
	size := int(le.Uint32(rest))
	if !slices.Contains([]int{coreSize, 16, infoSize, 52, 56, 64, 108, 124}, size) {
		return nil, unsupported(fmt.Sprintf("a BMP header of %d bytes", size))
	}
	// Each version from 16 bytes on extends the one before. Missing fields are 0.
	var info [infoSize + 12]byte
	if copy(info[:], rest.next(size)) == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	f, entrySize := &bmpFile{compression: le.Uint32(info[16:])}, 4
	if size == coreSize {
		f.width, f.height, f.depth = int(le.Uint16(info[4:])), int(le.Uint16(info[6:])), int(le.Uint16(info[10:]))
		entrySize = 3
	} else {
		f.width, f.height = int(int32(le.Uint32(info[4:]))), int(int32(le.Uint32(info[8:])))
		f.height, f.topDown, f.depth = max(f.height, -f.height), f.height < 0, int(le.Uint16(info[14:]))
	}
	if f.width > 0 && f.height > math.MaxInt/4/f.width {
		return nil, errors.New("its size is impossible")
	}

	f.masks = [3]uint32{0xff0000, 0xff00, 0xff}
	if f.depth == 16 {
		f.masks = [3]uint32{0x7c00, 0x3e0, 0x1f}
	}
	direct := f.depth == 16 || f.depth == 24 || f.depth == 32
	switch c := f.compression; {
	case direct && (c == bmpBitFields || c == bmpAlphaBitFields):
		if size == infoSize { // The masks follow the header.
			copy(info[infoSize:], rest.next(12))
		}
		if masks := [3]uint32{le.Uint32(info[40:]), le.Uint32(info[44:]), le.Uint32(info[48:])}; masks != [3]uint32{} {
			f.masks = masks
		}
	case c == bmpPlain && (direct || slices.Contains([]int{1, 2, 4, 8}, f.depth)):
	case c == bmpRLE8 && f.depth == 8, c == bmpRLE4 && f.depth == 4:
	default:
		return nil, unsupported(fmt.Sprintf("a BMP with compression %d and %d bits a pixel", c, f.depth))
	}

	// Some programs write 0, or the start of the palette, as the start of the pixels.
	start, tableStart := int64(le.Uint32(data[10:])), int64(len(data)-len(rest))
	var tableSize int64
	if !direct {
		if tableSize = int64(entrySize) * int64(le.Uint32(info[32:])); tableSize == 0 {
			tableSize = int64(entrySize) << f.depth
		}
	}
	if start <= tableStart {
		start = tableStart + tableSize
	}
	table := rest.next(int(min(tableSize, start-tableStart)))
	if table == nil {
		return nil, io.ErrUnexpectedEOF
	}
	for i := range min(len(table)/entrySize, len(f.colors)) {
		bgr := table[i*entrySize:]
		f.colors[i] = [3]byte{bgr[2], bgr[1], bgr[0]}
	}
	f.pixels = data[min(start, int64(len(data))):]
	return f, nil
}

func bmpConfig(data []byte) (image.Config, error) {
	f, err := parseBMP(data)
	if err != nil {
		return image.Config{}, err
	}
	return image.Config{Height: f.height, Width: f.width}, nil
}

func decodeBMP(dst planes, data []byte) error {
	f, err := parseBMP(data)
	if err != nil {
		return err
	}
	if f.compression == bmpRLE8 || f.compression == bmpRLE4 {
		return f.decodeRuns(dst)
	}
	rowSize := (f.width*f.depth + 7) / 8
	stride := (rowSize + 3) &^ 3
	if len(f.pixels) < rowSize || (len(f.pixels)-rowSize)/stride < f.height-1 { // The last row needs no padding.
		return io.ErrUnexpectedEOF
	}
	for i := range f.height {
		src := f.pixels[i*stride:][:rowSize]
		r, g, b := f.row(dst, i)
		if f.depth > 8 {
			for channel, out := range [][]byte{r, g, b} {
				extractField(out, src, f.depth/8, f.masks[channel])
			}
			continue
		}
		for x := range r {
			c := &f.colors[packedIndex(src, x, f.depth)]
			r[x], g[x], b[x] = c[0], c[1], c[2]
		}
	}
	return nil
}

// row returns the row of dst that is the i-th in the file.
func (f *bmpFile) row(dst planes, i int) (r, g, b []byte) {
	if f.topDown {
		return dst.row(i)
	}
	return dst.row(f.height - 1 - i)
}

// packedIndex returns the i-th number of depth bits in src, high bits first.
func packedIndex(src []byte, i, depth int) byte {
	return src[i*depth>>3] << (i * depth & 7) >> (8 - depth)
}

// extractField fills dst with one bit field of little-endian pixels of size
// bytes. A narrow field is scaled to 255, and a wide one keeps its high byte.
func extractField(dst, src []byte, size int, mask uint32) {
	shift := max(bits.TrailingZeros32(mask), bits.Len32(mask)-8)
	most := mask >> shift
	if most == 255 && shift%8 == 0 && shift/8 < size { // a whole byte, as in most files
		for x := range dst {
			dst[x] = src[x*size+shift/8]
		}
		return
	}
	for x := range dst {
		var pixel uint32
		for i, v := range src[x*size:][:size] {
			pixel |= uint32(v) << (8 * i)
		}
		dst[x] = byte(pixel >> shift & most * 255 / max(most, 1))
	}
}

// decodeRuns decodes run-length encoded pixels. As in Pillow, those that the
// file steps over have the first colour, and it must reach the last pixel.
func (f *bmpFile) decodeRuns(dst planes) error {
	const endOfRow, endOfImage, move = 0, 1, 2 // what may follow a count of 0
	dst.paint(f.colors[0])
	rest := cursor(f.pixels)
	for x, y := 0, 0; y < f.height-1 || y == f.height-1 && x < f.width; {
		code := rest.next(2)
		if code == nil {
			return io.ErrUnexpectedEOF
		}
		count, src := int(code[0]), code[1:] // A run repeats the indexes in one byte.
		if count == 0 {
			switch count = int(code[1]); count {
			case endOfRow:
				x, y = 0, y+1
				continue
			case endOfImage:
				return fmt.Errorf("its pixels end in row %d of %d", y+1, f.height)
			case move:
				if by := rest.next(2); by != nil {
					x, y = x+int(by[0]), y+int(by[1])
				}
				continue
			}
			if src = rest.next((count*f.depth + 7) / 8); src == nil { // indexes as they are
				return io.ErrUnexpectedEOF
			}
			rest.next(len(src) % 2) // padding
		}
		r, g, b := f.row(dst, y)
		for i := range min(count, f.width-x) {
			c := &f.colors[packedIndex(src, i%(8*len(src)/f.depth), f.depth)]
			r[x+i], g[x+i], b[x+i] = c[0], c[1], c[2]
		}
		x += count
	}
	return nil
}
