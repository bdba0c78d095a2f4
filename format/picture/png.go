package picture

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"iter"
	"slices"
)

// image/png refuses a file for any flaw, while Pillow and browsers mind only
// those that touch the pixels. So it is given just the chunks that hold them.

const pngSignature = "\x89PNG\r\n\x1a\n"

// pngChunk is a whole chunk: length, type, body and CRC.
type pngChunk []byte

const pngChunkOverhead = 12

func newPNGChunk(kind string, body []byte) pngChunk {
	c := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(body))), []byte(kind), body)
	return binary.BigEndian.AppendUint32(c, crc32.ChecksumIEEE(c[4:]))
}

func (c pngChunk) is(kind string) bool { return string(c[4:8]) == kind }
func (c pngChunk) body() []byte        { return c[8 : len(c)-4] }

func (c pngChunk) intact() bool {
	return crc32.ChecksumIEEE(c[4:len(c)-4]) == binary.BigEndian.Uint32(c[len(c)-4:])
}

// pngChunks yields the chunks of a file, up to one that is cut short.
func pngChunks(data []byte) iter.Seq[pngChunk] {
	return func(yield func(pngChunk) bool) {
		for rest := cursor(data[len(pngSignature):]); len(rest) >= pngChunkOverhead; {
			c := pngChunk(rest.next(pngChunkOverhead + int(binary.BigEndian.Uint32(rest))))
			if len(c) < pngChunkOverhead || !yield(c) {
				return
			}
		}
	}
}

// pngImage is the chunks of a file that the colours depend on.
type pngImage struct {
	header []pngChunk // IHDR and PLTE
	pixels []pngChunk // IDAT
	ended  bool       // whether the file has an IEND chunk
}

func splitPNG(data []byte) (p pngImage) {
	for c := range pngChunks(data) {
		switch {
		case c.is("IDAT"):
			p.pixels = append(p.pixels, c)
		case c.is("IEND"):
			p.ended = true
			return p
		case len(p.pixels) == 0 && len(p.header) < 2 && (c.is("IHDR") || c.is("PLTE")):
			p.header = append(p.header, c)
		}
	}
	return p
}

// file returns a PNG file of p's header and the given IDAT chunks.
func (p pngImage) file(pixels ...pngChunk) io.Reader {
	parts := []io.Reader{bytes.NewReader([]byte(pngSignature))}
	for _, c := range slices.Concat(p.header, pixels, []pngChunk{newPNGChunk("IEND", nil)}) {
		parts = append(parts, bytes.NewReader(c))
	}
	return io.MultiReader(parts...)
}

// blame reports a failure as a cut if the file has no end.
func (p pngImage) blame(err error) error {
	if !p.ended && is[png.FormatError](err) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func pngConfig(data []byte) (image.Config, error) {
	p := splitPNG(data)
	config, err := png.DecodeConfig(p.file(newPNGChunk("IDAT", nil)))
	return config, p.blame(err)
}

func decodePNG(dst planes, data []byte) error {
	p := splitPNG(data)
	img, err := png.Decode(p.file(p.pixels...))
	if is[png.FormatError](err) {
		if trimmed := p.withoutSurplus(dst.height, dst.width); trimmed != nil {
			img, err = png.Decode(p.file(trimmed))
		}
	}
	if err != nil {
		return p.blame(err)
	}
	return dst.fill(img)
}

// withoutSurplus returns an IDAT chunk of exactly the image's rows. It returns
// nil if there are too few, or a checksum of the image data is wrong.
func (p pngImage) withoutSurplus(height, width int) pngChunk {
	var bodies []io.Reader
	for _, c := range p.pixels {
		if !c.intact() {
			return nil
		}
		bodies = append(bodies, bytes.NewReader(c.body()))
	}
	rows, err := zlib.NewReader(io.MultiReader(bodies...))
	if err != nil {
		return nil
	}
	var trimmed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&trimmed, zlib.NoCompression) // Only a bad level fails.
	if _, err := io.CopyN(w, rows, p.inflatedSize(height, width)); err != nil {
		return nil
	}
	if _, err := io.Copy(io.Discard, rows); err != nil || w.Close() != nil { // The checksum follows the surplus.
		return nil
	}
	return newPNGChunk("IDAT", trimmed.Bytes())
}

// inflatedSize returns the bytes in the image's rows, each with its filter byte.
// pngConfig must have accepted the header.
func (p pngImage) inflatedSize(height, width int) (size int64) {
	ihdr := p.header[0].body()
	depth, colorType, interlaced := ihdr[8], ihdr[9], ihdr[12] != 0
	pixelBits := int64(depth) * [...]int64{0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[colorType]
	type pass struct{ left, top, across, down int }
	passes := []pass{{0, 0, 1, 1}}
	if interlaced {
		passes = []pass{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2},
			{0, 1, 1, 2}}
	}
	for _, s := range passes {
		if columns := int64((width - s.left + s.across - 1) / s.across); columns > 0 {
			size += int64((height-s.top+s.down-1)/s.down) * (1 + (columns*pixelBits+7)/8)
		}
	}
	return size
}
