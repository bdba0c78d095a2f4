package picture_test

import (
	"bytes"
	"compress/zlib"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
)

// variants returns the SHA-256 of Pillow's pixels for each file of testdata/variants; see make.py there.
func variants(t testing.TB) map[string]string {
	t.Helper()
	var digests map[string]string
	if err := json.Unmarshal(read(t, "variants/pillow.json"), &digests); err != nil {
		t.Fatal(err)
	}
	return digests
}

// samples returns the files of testdata, by name, that this build reads and whose names end in suffix.
func samples(t testing.TB, suffix string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	add := func(name string) {
		if strings.HasSuffix(name, suffix) {
			files[name] = read(t, name)
		}
	}
	for name := range pillow(t).Files {
		add(name)
	}
	for name := range variants(t) {
		add(filepath.Join("variants", name))
	}
	return files
}

// wantSame checks that an untidy file has the pixels of the file that it was made from.
func wantSame(t *testing.T, name string, untidy, original []byte) {
	t.Helper()
	_, want, wantErr := decode(original)
	if _, got, err := decode(untidy); err != nil || wantErr != nil || !bytes.Equal(got, want) {
		t.Errorf("%s: the pixels differ: %v, %v", name, err, wantErr)
	}
}

func wantCorrupt(t *testing.T, name string, data []byte) {
	t.Helper()
	if _, _, err := decode(data); !errors.Is(err, format.ErrCorrupt) {
		t.Errorf("%s: got %v, want an error for damage", name, err)
	}
}

func TestVariantsEqualPillow(t *testing.T) {
	for name, want := range variants(t) {
		_, got, err := decode(read(t, "variants/"+name))
		if err != nil || fmt.Sprintf("%x", sha256.Sum256(got)) != want {
			t.Errorf("%s: the pixels differ: %v", name, err)
		}
	}
}

// Pillow refuses or misreads these, so the values are worked out by hand.
func TestBMPBeyondPillow(t *testing.T) {
	tests := map[string]struct {
		depth, compression uint32
		table              []uint32 // masks or colours
		pixels             string
		want               []byte // of 3 pixels
	}{
		"4 bits a colour": {16, 3, []uint32{0xf00, 0xf0, 0xf}, "\x23\x01\xff\xff\x00\x00",
			[]byte{17, 255, 0, 34, 255, 0, 51, 255, 0}},
		"10 bits a colour": {32, 6, []uint32{0x3ff00000, 0xffc00, 0x3ff, 0xc0000000},
			"\x0c\x20\x40\x00\xff\xff\xff\xff\x00\x00\x00\xc0", []byte{1, 255, 0, 2, 255, 0, 3, 255, 0}},
		"no blue": {16, 3, []uint32{0xff00, 0xff, 0}, "\x01\x02\x03\x04\x05\x06", []byte{2, 4, 6, 1, 3, 5, 0, 0, 0}},
		"an odd number of plain indexes": {4, 2, []uint32{0x010203, 0x040506}, "\x00\x03\x10\x10\x00\x01",
			[]byte{4, 1, 4, 5, 2, 5, 6, 3, 6}},
	}
	for name, tt := range tests {
		start := uint32(54 + 4*len(tt.table))
		fields := []uint32{0, 0, start, 40, 3, 1, tt.depth<<16 | 1, tt.compression, 0, 0, 0, 0, 0}
		file, err := binary.Append([]byte("BM"), binary.LittleEndian, append(fields, tt.table...))
		if err != nil {
			t.Fatal(err)
		}
		if _, got, err := decode(append(file, tt.pixels...)); err != nil || !bytes.Equal(got, tt.want) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, tt.want)
		}
	}
}

func TestRunLengthBMPThatEndsEarlyIsAnError(t *testing.T) {
	data := read(t, "variants/rle8.bmp")
	wantCorrupt(t, "no last row", append(data[:len(data)-4], 0, 1))
}

func chunk(kind string, body []byte) []byte {
	typed := append([]byte(kind), body...)
	c := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), typed...)
	return binary.BigEndian.AppendUint32(c, crc32.ChecksumIEEE(typed))
}

func deflate(t *testing.T, parts ...[]byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	if _, err := w.Write(slices.Concat(parts...)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// flipped returns data with a bit of its n-th last byte changed.
func flipped(data []byte, n int) []byte {
	data = slices.Clone(data)
	data[len(data)-n] ^= 1
	return data
}

func TestPNGMindsOnlyFlawsInItsPixels(t *testing.T) {
	files := samples(t, ".png")
	// The seven passes of 3 by 3 grey pixels of 16 bits, of which two are empty.
	files["interlaced"] = slices.Concat([]byte("\x89PNG\r\n\x1a\n"),
		chunk("IHDR", []byte{0, 0, 0, 3, 0, 0, 0, 3, 16, 0, 0, 0, 1}),
		chunk("IDAT", deflate(t, []byte("\x00aa\x00bb\x00ccdd\x00ee\x00ff\x00gghhii"))), chunk("IEND", nil))
	for name, data := range files {
		at := bytes.Index(data, []byte("IDAT")) - 4
		head, stream := data[:at], data[at+8:][:binary.BigEndian.Uint32(data[at:])]
		r, err := zlib.NewReader(bytes.NewReader(stream))
		if err != nil {
			t.Fatal(err)
		}
		rows, err := io.ReadAll(r)
		if err != nil {
			t.Fatal(err)
		}
		idat, end, badText := chunk("IDAT", stream), chunk("IEND", nil), flipped(chunk("tEXt", []byte("a\x00b")), 1)
		surplus := deflate(t, rows, rows)
		for flaw, tail := range map[string][][]byte{
			"bad CRC before the pixels": {badText, idat, end},
			"bad CRC after the pixels":  {idat, badText, end},
			"bad CRC on IEND":           {idat, flipped(end, 1)},
			"no IEND":                   {idat},
			"cut in a comment":          {idat, badText[:13]},
			"surplus rows":              {chunk("IDAT", surplus[:5]), chunk("IDAT", surplus[5:]), end},
			"surplus rows and no IEND":  {chunk("IDAT", surplus)},
			"bytes after the stream":    {chunk("IDAT", slices.Concat(stream, make([]byte, 5000))), end},
		} {
			wantSame(t, name+", "+flaw, slices.Concat(head, slices.Concat(tail...)), data)
		}
		for flaw, pixels := range map[string][]byte{
			"bad CRC":                  flipped(idat, 1),
			"bad CRC and surplus":      flipped(chunk("IDAT", surplus), 1),
			"bad checksum":             chunk("IDAT", flipped(stream, 1)),
			"bad checksum and surplus": chunk("IDAT", flipped(surplus, 1)),
			"a byte too few":           chunk("IDAT", deflate(t, rows[:len(rows)-1])),
			"no pixels":                nil,
		} {
			wantCorrupt(t, name+", "+flaw, slices.Concat(head, pixels, end))
		}
		wantCorrupt(t, name+", bad CRC on IHDR", slices.Concat(flipped(data[:33], 1), data[33:]))
	}
}

// withoutHuffman drops the first n segments of Huffman tables.
func withoutHuffman(data []byte, n int) []byte {
	out := slices.Clone(data[:2])
	for data = data[2:]; data[1] != 0xda; {
		size := 2 + int(binary.BigEndian.Uint16(data[2:]))
		if data[1] == 0xc4 && n > 0 {
			n--
		} else {
			out = append(out, data[:size]...)
		}
		data = data[size:]
	}
	return append(out, data...)
}

func TestJPEGWithoutHuffmanTablesUsesTheStandardOnes(t *testing.T) {
	for _, name := range []string{"420.jpg", "411.jpg", "grey.jpg", "cmyk.jpg", "variants/baseline-restarts.jpg"} {
		data := read(t, name)
		for _, n := range []int{1, 4} {
			bare := withoutHuffman(data, n)
			if len(bare) == len(data) {
				t.Fatalf("%s has no tables", name)
			}
			wantSame(t, name, bare, data)
			wantSame(t, name+" with no end", bare[:len(bare)-2], data)
		}
	}
}

func TestJPEGNeedsAllItsScansButNoEndMarker(t *testing.T) {
	for name, data := range samples(t, ".jpg") {
		bare, zeros := data[:len(data)-2], make([]byte, 4000)
		wantSame(t, name, bare, data)
		wantSame(t, name+" with half a marker", data[:len(data)-1], data)
		if bare[len(bare)-1] != 0 {
			wantSame(t, name+" padded", slices.Concat(bare, zeros), data)
		}
		wantCorrupt(t, name+" less a byte", bare[:len(bare)-1])
		wantCorrupt(t, name+" cut and padded", slices.Concat(bare[:len(bare)-3], zeros))
		for end := len(data); end > 2; {
			end = max(bytes.LastIndex(data[:end], []byte{0xff, 0xda}), 2)
			if end > 2 {
				wantCorrupt(t, name+" cut before a scan", data[:end])
			}
		}
	}
}

func TestJPEGWithNoEndMarkerMayEndInZeros(t *testing.T) {
	var file bytes.Buffer
	if err := jpeg.Encode(&file, image.NewGray(image.Rect(0, 0, 64, 64)), nil); err != nil {
		t.Fatal(err)
	}
	// With these tables, two bits of 0 are a block of mid grey.
	table := func(class byte) []byte { return append([]byte{0xff, 0xc4, 0, 20, class, 1}, make([]byte, 16)...) }
	at := bytes.Index(file.Bytes(), []byte{0xff, 0xda})
	data := slices.Concat(file.Bytes()[:at], table(0), table(0x10), file.Bytes()[at:at+10], make([]byte, 16))
	if _, got, err := decode(data); err != nil || !bytes.Equal(got, bytes.Repeat([]byte{128}, 3*64*64)) {
		t.Errorf("the pixels differ: %v", err)
	}
	wantCorrupt(t, "less a byte", data[:len(data)-1])
}

func TestParsingAJPEGHeaderAllocatesNothing(t *testing.T) {
	if picture.LibJPEG {
		t.Skip("a call of C allocates its result")
	}
	for _, name := range []string{"420.jpg", "progressive.jpg"} { // with EXIF, and without
		data := read(t, name)
		if n := testing.AllocsPerRun(10, func() { _, _ = picture.ParseHeader(data) }); n > 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}
