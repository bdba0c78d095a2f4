package picture_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

// reference is what Pillow makes of the files in testdata; see make.py there.
type reference struct {
	Files map[string]struct {
		picture.Header
		Pixels []byte
	}
	Turned [][]byte // rgb.bmp under each orientation
}

// onlyLibJPEG is a valid file whose subsampling Go's decoder refuses.
const onlyLibJPEG = "only-libjpeg.jpg"

func read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func pillow(t testing.TB) (ref reference) {
	t.Helper()
	if err := json.Unmarshal(read(t, "pillow.json"), &ref); err != nil {
		t.Fatal(err)
	}
	if !picture.LibJPEG {
		delete(ref.Files, onlyLibJPEG)
	}
	return ref
}

func decode(data []byte) (picture.Header, []byte, error) {
	h, err := picture.ParseHeader(data)
	if err != nil {
		return h, nil, err
	}
	if h.Height > 1<<16/h.Width {
		return h, nil, format.ErrUnsupported
	}
	pixels := bytes.Repeat([]byte{0xa5}, 3*h.Height*h.Width)
	return h, pixels, picture.Decode(pixels, data)
}

func TestDecodeEqualsPillow(t *testing.T) {
	for name, want := range pillow(t).Files {
		h, got, err := decode(read(t, name))
		if err != nil || h != want.Header {
			t.Errorf("%s: got %+v, %v; want %+v", name, h, err, want.Header)
			continue
		}
		tolerance := 0
		if !picture.LibJPEG && slices.Contains([]string{"411.jpg", "cmyk.jpg", "rgb.jpg"}, name) {
			tolerance = 3 // These go to image/jpeg, whose cosine transform rounds differently.
		}
		for i := range got {
			if d := int(got[i]) - int(want.Pixels[i]); max(d, -d) > tolerance {
				t.Errorf("%s: byte %d is %d, and %d in Pillow", name, i, got[i], want.Pixels[i])
				break
			}
		}
	}
}

func TestOrientationEqualsPillow(t *testing.T) {
	ref := pillow(t)
	src := ref.Files["rgb.bmp"]
	for i, want := range ref.Turned {
		o, got := picture.Orientation(i+1), make([]byte, len(want))
		if o.Apply(got, src.Pixels, src.Height, src.Width); !bytes.Equal(got, want) {
			t.Errorf("Apply differs under orientation %d", o)
		}
		clear(got)
		if err := o.Decode(got, read(t, "rgb.bmp")); err != nil || !bytes.Equal(got, want) {
			t.Errorf("Decode differs under orientation %d: %v", o, err)
		}
	}
}

func TestTurningAWideImageAndBackChangesNothing(t *testing.T) {
	const height, width = 70, 150
	src, turned, back := make([]byte, height*width), make([]byte, height*width), make([]byte, height*width)
	for i := range src {
		src[i] = byte(i % 251)
	}
	picture.Orientation(6).Apply(turned, src, height, width)
	picture.Orientation(8).Apply(back, turned, width, height)
	if !bytes.Equal(back, src) || bytes.Equal(turned, src) {
		t.Error("a quarter turn each way did not give the image back")
	}
}

func TestSixteenBitsAreScaled(t *testing.T) {
	img := image.NewGray16(image.Rect(0, 0, 3, 1))
	for x, v := range []uint16{300, 0x8080, 0xffff} {
		img.SetGray16(x, 0, color.Gray16{Y: v})
	}
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		t.Fatal(err)
	}
	if _, got, err := decode(file.Bytes()); err != nil || !bytes.Equal(got, bytes.Repeat([]byte{1, 128, 255}, 3)) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestCutFilesGiveAnErrorOrTheRightPixels(t *testing.T) {
	for name, data := range samples(t, "") {
		_, want, _ := decode(data)
		for n := 0; n < len(data); n += 1 + n/40 {
			if _, got, err := decode(data[:n]); err == nil && !bytes.Equal(got, want) {
				t.Errorf("%s cut to %d of %d bytes gave other pixels", name, n, len(data))
			}
		}
	}
}

func TestErrorsTellTheirKind(t *testing.T) {
	jpeg := read(t, "444.jpg")
	animated := read(t, "lossless.webp")
	animated[20] |= 2
	tests := map[string]struct {
		data []byte
		want error
		text string
	}{
		"text":     {[]byte("BMW dealers, page 1 of 2"), picture.ErrNotImage, "not a JPEG"},
		"cut":      {jpeg[:len(jpeg)-3], format.ErrCorrupt, "JPEG file is cut short"},
		"cut scan": {append(jpeg[:len(jpeg)-40:len(jpeg)-40], 0xff, 0xd9), format.ErrCorrupt, "JPEG file"},
		"animated": {animated, format.ErrUnsupported, "animated"},
	}
	for name, tt := range tests {
		if _, _, err := decode(tt.data); !errors.Is(err, tt.want) || !strings.Contains(err.Error(), tt.text) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if err := picture.Decode(make([]byte, 3), jpeg); err == nil {
		t.Error("Decode took a buffer of the wrong size")
	}
}

func TestJPEGThatGoRefusesIsNamedFromItsHeader(t *testing.T) {
	_, err := picture.ParseHeader(read(t, onlyLibJPEG))
	named := errors.Is(err, format.ErrUnsupported) && strings.Contains(err.Error(), "-tags libjpeg")
	if picture.LibJPEG && err != nil || !picture.LibJPEG && !named {
		t.Errorf("got %v", err)
	}
}

func TestHeaderOfAHugeImageNeedsNoMemory(t *testing.T) {
	data := read(t, "rgb.bmp")
	binary.LittleEndian.PutUint32(data[18:], 900_000)
	binary.LittleEndian.PutUint32(data[22:], 800_000)
	if h, err := picture.ParseHeader(data); err != nil || h.Width != 900_000 || h.Height != 800_000 {
		t.Errorf("got %+v, %v", h, err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range samples(f, "") {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		h, got, err := decode(data)
		if err != nil {
			if !errors.Is(err, picture.ErrNotImage) &&
				!errors.Is(err, format.ErrCorrupt) && !errors.Is(err, format.ErrUnsupported) {
				t.Fatalf("an error of no kind: %v", err)
			}
			return
		}
		sniffed := picture.Sniff(data[:min(len(data), picture.SniffLen)])
		if h.Orientation < 1 || h.Orientation > 8 || h.Format != sniffed {
			t.Fatalf("header %+v", h)
		}
		again := make([]byte, len(got))
		if err := picture.Decode(again, data); err != nil || !bytes.Equal(again, got) {
			t.Fatalf("the pixels depend on what the buffer held: %v", err)
		}
	})
}

// BenchmarkDecodeJPEG decodes 20 photographs of 800 by 600 pixels.
func BenchmarkDecodeJPEG(b *testing.B) {
	paths, err := filepath.Glob(filepath.Join(testenv.RealData(b, "saliency/stimuli"), "*.jpg"))
	if err != nil {
		b.Fatal(err)
	}
	files := make([][]byte, len(paths))
	for i, path := range paths {
		if files[i], err = os.ReadFile(path); err != nil {
			b.Fatal(err)
		}
	}
	pixels := make([]byte, 3*600*800)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if err := picture.Decode(pixels, files[i%len(files)]); err != nil {
			b.Fatal(err)
		}
	}
}

func Example() {
	data, err := os.ReadFile("testdata/palette.png")
	if err != nil {
		panic(err)
	}
	h, err := picture.ParseHeader(data)
	if err != nil {
		panic(err)
	}
	pixels := make([]byte, 3*h.Height*h.Width)
	if err := picture.Decode(pixels, data); err != nil {
		panic(err)
	}
	fmt.Println(h.Format, picture.Image(pixels, h.Height, h.Width).Bounds())
	// Output: png (0,0)-(19,11)
}
