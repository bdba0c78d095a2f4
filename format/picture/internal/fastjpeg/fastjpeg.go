// Package fastjpeg is a fast path for the JPEG files that cameras and most
// programs write: one sequential scan of 8-bit grey or YCbCr. It uses libjpeg's
// arithmetic, so its samples equal that library's, and it reuses its memory.
//
// It judges nothing. Whatever is unusual or damaged is left to image/jpeg, which
// also is its plain twin in tests.
package fastjpeg

import (
	"bytes"
	"encoding/binary"
	"image"
	"slices"
)

// Markers, which follow a byte 0xff.
const (
	markerBaseline = 0xc0
	markerExtended = 0xc1
	markerHuffman  = 0xc4
	markerRestart  = 0xd0 // the first of eight, which are used in turn
	markerEnd      = 0xd9
	markerScan     = 0xda
	markerQuant    = 0xdb
	markerInterval = 0xdd
	markerApp      = 0xe0 // the first of sixteen
	markerAdobe    = 0xee
	markerComment  = 0xfe
)

// Decoder decodes one file at a time. The zero value is ready for use.
type Decoder struct {
	height, width int
	components    []component
	interval      int // units between restart markers, or 0

	quant  [4]quantTable
	tables [2][4]huffman // DC and AC
	stream []byte        // of one interval, without its stuffing
}

type component struct {
	id           byte
	down, across int // blocks in a unit
	quant        *quantTable
	dc, ac       *huffman

	samples []byte // whole units, row by row
	stride  int
	last    int32 // the DC value of the block before
}

type quantTable struct {
	steps   [64]int32 // in the order of the stream
	defined bool
}

// Decode returns the image in a JPEG file as an *image.Gray or *image.YCbCr, which
// is valid until the next call. It returns nil if the file is not of the usual
// kind, does not have the given size, or has any flaw.
func (d *Decoder) Decode(data []byte, height, width int) image.Image {
	d.height, d.width, d.components, d.interval = height, width, d.components[:0], 0
	for i := range d.quant {
		d.quant[i].defined, d.tables[0][i].defined, d.tables[1][i].defined = false, false, false
	}
	rest, ok := bytes.CutPrefix(data, []byte{0xff, 0xd8})
	for ok && len(rest) >= 4 && rest[0] == 0xff {
		marker, end := rest[1], 2+int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			break
		}
		if marker == markerScan && d.readScanHeader(rest[4:end]) && d.readScan(rest[end:]) {
			return d.image()
		}
		ok, rest = d.readSegment(marker, rest[4:end]), rest[end:]
	}
	return nil
}

func (d *Decoder) readSegment(marker byte, body []byte) bool {
	switch marker {
	case markerBaseline, markerExtended:
		return d.readFrame(body)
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
		return len(body) >= 12 && (body[11] == 1 || len(d.components) == 1)
	}
	return marker&0xf0 == markerApp || marker == markerComment
}

func (d *Decoder) readFrame(body []byte) bool {
	if len(d.components) > 0 || len(body) < 6 || body[0] != 8 ||
		int(binary.BigEndian.Uint16(body[1:])) != d.height || int(binary.BigEndian.Uint16(body[3:])) != d.width {
		return false
	}
	n, body := int(body[5]), body[6:]
	if n != 1 && n != 3 || len(body) != 3*n || body[0] == 'R' { // R, G and B are not YCbCr.
		return false
	}
	d.components = slices.Grow(d.components, n)[:n]
	for i := range d.components {
		c, sampling, quant := &d.components[i], body[3*i+1], body[3*i+2]
		if quant > 3 || sampling != 0x11 && (i > 0 || sampling != 0x12 && sampling != 0x21 && sampling != 0x22) {
			return false
		}
		c.id, c.across, c.down, c.quant = body[3*i], int(sampling>>4), int(sampling&15), &d.quant[quant]
		if n == 1 {
			c.across, c.down = 1, 1
		}
	}
	return true
}

func (d *Decoder) readQuant(body []byte) bool {
	for ; len(body) >= 65 && body[0] < 4; body = body[65:] {
		table := &d.quant[body[0]]
		for i := range table.steps {
			table.steps[i] = int32(body[1+i])
		}
		table.defined = true
	}
	return len(body) == 0
}

func (d *Decoder) readHuffman(body []byte) bool {
	for len(body) >= 17 && body[0]&^0x13 == 0 {
		counts, end := body[1:17], 17
		for _, n := range counts {
			end += int(n)
		}
		if end > len(body) || !d.tables[body[0]>>4][body[0]&3].build(counts, body[17:end]) {
			return false
		}
		body = body[end:]
	}
	return len(body) == 0
}

// readScanHeader accepts a scan of all coefficients of all components.
func (d *Decoder) readScanHeader(body []byte) bool {
	n := len(d.components)
	if n == 0 || len(body) != 4+2*n || int(body[0]) != n || string(body[1+2*n:]) != "\x00\x3f\x00" {
		return false
	}
	for i := range d.components {
		c, id, tables := &d.components[i], body[1+2*i], body[2+2*i]
		c.dc, c.ac = &d.tables[0][tables>>4&3], &d.tables[1][tables&3]
		if id != c.id || tables&^0x33 != 0 || !c.dc.defined || !c.ac.defined || !c.quant.defined {
			return false
		}
	}
	return true
}

func (d *Decoder) image() image.Image {
	bounds, luma := image.Rect(0, 0, d.width, d.height), &d.components[0]
	if len(d.components) == 1 {
		return &image.Gray{Pix: luma.samples, Stride: luma.stride, Rect: bounds}
	}
	ratios := [2][2]image.YCbCrSubsampleRatio{
		{image.YCbCrSubsampleRatio444, image.YCbCrSubsampleRatio422},
		{image.YCbCrSubsampleRatio440, image.YCbCrSubsampleRatio420},
	}
	return &image.YCbCr{
		Y: luma.samples, Cb: d.components[1].samples, Cr: d.components[2].samples,
		YStride: luma.stride, CStride: d.components[1].stride,
		SubsampleRatio: ratios[luma.down-1][luma.across-1], Rect: bounds,
	}
}
