// Package fastjpeg decodes the JPEG files that cameras and most programs write:
// 8-bit grey or YCbCr, in one sequential scan or progressive. It uses libjpeg's
// arithmetic, so its pixels equal that library's, and it reuses its memory.
//
// It reports no errors. A file that is unusual or damaged is declined, and the
// caller turns to image/jpeg.
//
// Decoding has three stages. Scans are read into blocks of coefficients, the
// inverse DCT turns blocks into samples, and package ycbcr turns samples into
// pixels. The last two take one row of MCUs (minimum coded units) at a time, so
// that the samples stay in the cache, and they alone depend on the output's size.
// On amd64 the inner loops are assembly; each has a portable twin of equal output.
package fastjpeg

import (
	"bytes"
	"encoding/binary"

	"github.com/sheaf/sheaf/format/picture/internal/ycbcr"
)

// Markers, which follow a byte 0xff.
const (
	markerBaseline    = 0xc0
	markerExtended    = 0xc1
	markerProgressive = 0xc2
	markerHuffman     = 0xc4
	markerRestart     = 0xd0 // the first of eight, which are used in turn
	markerScan        = 0xda
	markerQuant       = 0xdb
	markerInterval    = 0xdd
	markerApp         = 0xe0 // the first of sixteen
	markerAdobe       = 0xee
	markerComment     = 0xfe
)

var startOfImage, endOfImage = []byte{0xff, 0xd8}, []byte{0xff, 0xd9}

// Decoder decodes one file at a time. The zero value is ready for use.
type Decoder struct {
	// Shift, up to 3, is how many times Decode halves the sides of the image. They are rounded up.
	Shift int

	frame
	interval int // MCUs between restart markers, or 0
	quant    [4]quantTable
	tables   [2][4]huffman // DC and AC

	scan   scan
	stream []byte // the coded data of one restart interval, without its stuffing

	blocks  []block     // one row of MCUs of a sequential file, or all of a progressive one
	nonzero []uint64    // for each block of the latter, a bit for each AC coefficient that is not 0, in zigzag order
	samples ycbcr.Image // the last two rows of MCUs
}

// frame is what the frame header says.
type frame struct {
	height, width int
	progressive   bool
	count         int // of components: 1 or 3, or 0 before the header
	components    [3]component
	rows, columns int // of MCUs
	mcuSize       int // blocks in an MCU
}

// maxMCUSize is the most blocks in an MCU: four of luma, and two of chroma.
const maxMCUSize = 6

// component is one channel: Y, Cb or Cr.
type component struct {
	id, quant    byte
	down, across int // blocks in an MCU: 1 or 2
	first        int // the index of its first block in an MCU

	lastDC int16 // of the block before
	// For each coefficient, 1 more than the lowest bit that scans have brought, or 0 before the first.
	progress [64]byte
}

type quantTable struct {
	steps   block
	defined bool
}

// Size returns the size of the image in a JPEG file. It returns false if the
// headers are not of the usual kind.
func Size(data []byte) (height, width int, ok bool) {
	var f frame
	for data, ok = bytes.CutPrefix(data, startOfImage); ok; {
		var marker byte
		var body []byte
		switch marker, body, data = cutSegment(data); marker {
		case markerBaseline, markerExtended, markerProgressive:
			ok = f.read(marker, body)
		case markerScan:
			return f.height, f.width, f.count > 0
		default:
			ok = marker == markerHuffman || marker == markerQuant || marker == markerInterval || isMetadata(marker)
		}
	}
	return 0, 0, false
}

// Decode decodes a JPEG file of the given size into dst: the red plane, then the
// green and the blue. It returns false, and may have written to dst, if the file
// is not of the usual kind, has another size, or has any flaw.
func (d *Decoder) Decode(dst, data []byte, height, width int) (ok bool) {
	d.frame, d.interval = frame{}, 0
	for i := range d.quant {
		d.quant[i].defined, d.tables[0][i].defined, d.tables[1][i].defined = false, false, false
	}
	started := false // whether a scan has been read
	for data, ok = bytes.CutPrefix(data, startOfImage); ok; {
		var marker byte
		var body []byte
		if marker, body, data = cutSegment(data); marker != markerScan {
			// Quantization tables are applied at the end, so none may change between scans.
			ok = (!started || marker != markerQuant) && d.readSegment(marker, body)
			continue
		}
		if d.height != height || d.width != width || !d.readScanHeader(body) || !started && !d.allocate(len(data)) {
			return false
		}
		started = true
		data, ok = d.readScan(dst, data)
		if ended := ok && bytes.HasPrefix(data, endOfImage); ended || !d.progressive {
			return ended && d.finish(dst)
		}
	}
	return false
}

// cutSegment splits off the marker segment that data starts with. The marker is 0 if there is none.
func cutSegment(data []byte) (marker byte, body, rest []byte) {
	if len(data) < 4 || data[0] != 0xff {
		return 0, nil, nil
	}
	end := 2 + int(binary.BigEndian.Uint16(data[2:]))
	if end < 4 || end > len(data) {
		return 0, nil, nil
	}
	return data[1], data[4:end], data[end:]
}

func isMetadata(marker byte) bool { return marker&0xf0 == markerApp || marker == markerComment }

func (d *Decoder) readSegment(marker byte, body []byte) bool {
	switch marker {
	case markerBaseline, markerExtended, markerProgressive:
		return d.read(marker, body)
	case markerHuffman:
		return d.readHuffman(body)
	case markerQuant:
		return d.readQuant(body)
	case markerInterval:
		if len(body) == 2 {
			d.interval = int(binary.BigEndian.Uint16(body))
		}
		return len(body) == 2
	case markerAdobe: // Its last byte is 0 if the channels are RGB.
		return len(body) >= 12 && (body[11] == 1 || d.count == 1)
	}
	return isMetadata(marker)
}

// read reads a frame header. Luma may have twice the samples of chroma along either axis.
func (f *frame) read(marker byte, body []byte) bool {
	if f.count > 0 || len(body) < 6 || body[0] != 8 {
		return false
	}
	f.height, f.width = int(binary.BigEndian.Uint16(body[1:])), int(binary.BigEndian.Uint16(body[3:]))
	n, body := int(body[5]), body[6:]
	if n != 1 && n != 3 || len(body) != 3*n || body[0] == 'R' { // R, G and B are not YCbCr.
		return false
	}
	if n == 3 && (body[0] == body[3] || body[0] == body[6] || body[3] == body[6]) {
		return false
	}
	for i := range n {
		id, sampling, quant := body[3*i], body[3*i+1], body[3*i+2]
		if quant > 3 || sampling != 0x11 && (i > 0 || sampling != 0x12 && sampling != 0x21 && sampling != 0x22) {
			return false
		}
		if n == 1 {
			sampling = 0x11
		}
		c := component{id: id, quant: quant, across: int(sampling >> 4), down: int(sampling & 15), first: f.mcuSize}
		f.components[i], f.mcuSize = c, f.mcuSize+c.down*c.across
	}
	f.count, f.progressive = n, marker == markerProgressive
	f.rows, f.columns = ceilDiv(f.height, 8*f.components[0].down), ceilDiv(f.width, 8*f.components[0].across)
	return f.height > 0 && f.width > 0
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (d *Decoder) readQuant(body []byte) bool {
	for ; len(body) >= 65 && body[0] < 4; body = body[65:] {
		table := &d.quant[body[0]]
		for k, slot := range slots {
			table.steps[slot] = int16(body[1+k])
		}
		table.defined = true
	}
	return len(body) == 0
}

func (d *Decoder) readHuffman(body []byte) bool {
	for len(body) >= 17 && body[0]&^0x13 == 0 {
		class, counts, end := body[0]>>4, body[1:17], 17
		for _, n := range counts {
			end += int(n)
		}
		if end > len(body) || !d.tables[class][body[0]&3].build(counts, body[17:end], class == 0) {
			return false
		}
		body = body[end:]
	}
	return len(body) == 0
}
