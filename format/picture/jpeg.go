package picture

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"io"
	"iter"
	"slices"
	"sync"
)

// JPEG markers, which follow a byte 0xff.
const (
	jpegBaseline    = 0xc0
	jpegProgressive = 0xc2
	jpegHuffman     = 0xc4
	jpegRestart     = 0xd0 // the first of eight
	jpegStart       = 0xd8
	jpegEnd         = 0xd9
	jpegScan        = 0xda
	jpegApp1        = 0xe1
)

// jpegSegments yields the marker and body of each segment of a file, up to the end
// marker or a cut. It passes over the coded data of scans, and any other bytes.
func jpegSegments(data []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for rest := data[2:]; ; {
			i := bytes.IndexByte(rest, 0xff)
			if i < 0 || i+1 == len(rest) {
				return
			}
			switch rest = rest[i+1:]; {
			case rest[0] == 0, rest[0] == 0xff, rest[0] >= jpegRestart && rest[0] <= jpegStart:
				continue
			case rest[0] == jpegEnd:
				yield(jpegEnd, nil)
				return
			case len(rest) < 3:
				return
			}
			end := 1 + int(binary.BigEndian.Uint16(rest[1:]))
			if end < 3 || end > len(rest) || !yield(rest[0], rest[3:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// decodeJPEG supplies what browsers do without, the Huffman tables and the end
// marker, and then calls this build's decoder.
func decodeJPEG(dst planes, data []byte) error {
	if lacksHuffmanTable(data) { // The file's own tables come later, and so win.
		data = slices.Concat(data[:2], standardHuffmanTables(), data[2:])
	}
	if !lacksOnlyEnd(data) {
		return decodeWholeJPEG(dst, data)
	}
	data = bytes.TrimSuffix(data, []byte{0xff}) // half of the marker
	endAt := func(n int) error { return decodeWholeJPEG(dst, slices.Concat(data[:n], []byte{0xff, jpegEnd})) }
	// Zeros that pad a cut file would pass for coded data. So final zeros count
	// only if the image needs exactly those, or a 0xff is stuffed with one.
	n := len(bytes.TrimRight(data, "\x00"))
	if n < len(data) && data[n-1] == 0xff {
		n++
	}
	err := endAt(n)
	if err != nil && n < len(data) && endAt(len(data)-1) != nil {
		err = endAt(len(data))
	}
	if err != nil && !is[unsupported](err) && !is[jpeg.UnsupportedError](err) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// jpegScanHeader is the body of a scan's segment: a count, an ID and two table
// numbers for each component, the band of coefficients, and their bits.
type jpegScanHeader []byte

func (h jpegScanHeader) valid() bool             { return len(h) > 0 && len(h) == 4+2*int(h[0]) }
func (h jpegScanHeader) components() []byte      { return h[1 : len(h)-3] }
func (h jpegScanHeader) band() (first, last int) { return int(h[len(h)-3]), int(h[len(h)-2]) }
func (h jpegScanHeader) hasLowestBit() bool      { return h[len(h)-1]&15 == 0 }

// lacksHuffmanTable reports whether the first scan uses a table that the file
// does not define, as in the frames of motion JPEG.
func lacksHuffmanTable(data []byte) bool {
	const ac = 0x10 // added to the number of a table
	var defined [256]bool
	for marker, body := range jpegSegments(data) {
		for marker == jpegHuffman && len(body) >= 17 {
			size := 17
			for _, codes := range body[1:17] {
				size += int(codes)
			}
			defined[body[0]], body = true, body[min(size, len(body)):]
		}
		if scan := jpegScanHeader(body); marker == jpegScan && scan.valid() {
			_, last := scan.band()
			for c := scan.components(); len(c) > 0; c = c[2:] {
				if !defined[c[1]>>4] || last > 0 && !defined[ac+c[1]&15] {
					return true
				}
			}
			break
		}
	}
	return false
}

// standardHuffmanTables returns a segment with the tables of the JPEG standard's
// Annex K. They are the ones that image/jpeg writes.
var standardHuffmanTables = sync.OnceValue(func() []byte {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // A buffer takes any write.
	var tables []byte
	for marker, body := range jpegSegments(file.Bytes()) {
		if marker == jpegHuffman {
			tables = append(tables, body...)
		}
	}
	return append(binary.BigEndian.AppendUint16([]byte{0xff, jpegHuffman}, uint16(2+len(tables))), tables...)
})

// lacksOnlyEnd reports whether a Huffman-coded file has no end marker, but scans
// for every bit of every coefficient. A decoder will notice if the last is cut.
func lacksOnlyEnd(data []byte) bool {
	if bytes.HasSuffix(data, []byte{0xff, jpegEnd}) {
		return false
	}
	var frame byte
	var missing [256]uint64 // for each component's ID, the coefficients that lack bits
	for marker, body := range jpegSegments(data) {
		switch scan := jpegScanHeader(body); {
		case marker == jpegEnd:
			return false
		case marker >= jpegBaseline && marker <= jpegProgressive:
			frame = marker
			for i := 6; i < len(body); i += 3 {
				missing[body[i]] = 1<<64 - 1
			}
		case marker == jpegScan && scan.valid() && (frame != jpegProgressive || scan.hasLowestBit()):
			first, last := scan.band()
			if frame != jpegProgressive {
				first, last = 0, 63
			}
			for c := scan.components(); len(c) > 0; c = c[2:] {
				missing[c[0]] &^= 2<<last - 1<<first
			}
		}
	}
	return frame != 0 && missing == [256]uint64{}
}
