package wav_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format/wav"
)

func pack(order binary.ByteOrder, values ...any) string {
	var b []byte
	for _, v := range values {
		b, _ = binary.Append(b, order, v)
	}
	return string(b)
}

func le(values ...any) string { return pack(binary.LittleEndian, values...) }
func be(values ...any) string { return pack(binary.BigEndian, values...) }

func chunk(id, body string) string { return id + le(uint32(len(body))) + body }
func riff(chunks ...string) string { return chunk("RIFF", "WAVE"+strings.Join(chunks, "")) }

// fields returns the body of a "fmt " chunk for 100 frames a second.
func fields(code, channels, frameSize, bits uint16) string {
	return le(code, channels, uint32(100), 100*uint32(frameSize), frameSize, bits)
}

var (
	samples = strings.Repeat("\x01", 600)
	mono16  = chunk("fmt ", fields(1, 1, 2, 16))
	ima     = chunk("fmt ", fields(17, 1, 256, 4))
	data    = chunk("data", samples)
)

var valid = map[string]struct {
	file    string
	seconds float64
}{
	"plain":            {riff(mono16, data), 3},
	"stereo 24-bit":    {riff(chunk("fmt ", fields(1, 2, 6, 24)), data), 1},
	"24 bits in 32":    {riff(chunk("fmt ", fields(1, 1, 4, 24)), data), 1.5},
	"wrong frame size": {riff(chunk("fmt ", fields(1, 2, 2, 16)), data), 1.5},
	"tags around": {riff(chunk("JUNK", "odd")+"\x00", mono16, chunk("LIST", "INFO"), data,
		chunk("id3 ", "tags")), 3},
	"padding forgotten": {riff(mono16, chunk("LIST", "odd"), data), 3},
	"format last":       {riff(data, mono16), 3},
	"extensible float": {riff(chunk("fmt ",
		fields(0xfffe, 1, 4, 32)+le(uint16(22), uint16(32), uint32(4), uint16(3))), data), 1.5},
	"compressed":          {riff(ima, chunk("fact", le(uint32(1234))), data), 12.34},
	"fact is half":        {riff(chunk("fmt ", fields(17, 1, 60, 4)), chunk("fact", le(uint32(565))), data), 11.3},
	"fact is a stand-in":  {riff(ima, chunk("fact", le(uint32(0xfc7fe070))), data), 11.79}, // 505 + 505 + 169
	"behind ID3":          {"ID3\x03\x00\x00\x00\x00\x00\x02.." + riff(mono16, data), 3},
	"data size left at 0": {"RIFF\xff\xff\xff\x7fWAVE" + mono16 + chunk("data", "") + samples, 3},
	"compressed, bare":    {riff(chunk("fmt ", fields(85, 1, 1, 0)), data), 6},
	"silent":              {riff(mono16, chunk("data", ""), chunk("LIST", "INFO")), 0},
	"piped by ffmpeg":     {"RIFF\xff\xff\xff\xffWAVE" + mono16 + "data\xff\xff\xff\xff" + samples, 3},
	"piped by sox":        {"RIFF\x24\xf0\xff\x7fWAVE" + mono16 + "data\x00\xf0\xff\x7f" + samples, 3},
	"never closed":        {riff(mono16, chunk("data", "")) + samples, 3},
	"RF64": {"RF64\xff\xff\xff\xffWAVE" + chunk("ds64", le(uint64(0), uint64(400), uint64(200), uint32(0))) + mono16 +
		"data\xff\xff\xff\xff" + samples, 2},
	"RIFX": {"RIFX\x00\x00\x02\x7cWAVEfmt " + be(uint32(16), uint16(1), uint16(1), uint32(100), uint32(200), uint16(2),
		uint16(16)) +
		"data" + be(uint32(600)) + samples, 3},
}

func TestDurations(t *testing.T) {
	for name, c := range valid {
		h, err := wav.ParseHeader([]byte(c.file))
		if err != nil || h.Seconds() != c.seconds {
			t.Errorf("%s: %v seconds, %v; want %v", name, h.Seconds(), err, c.seconds)
		} else if !strings.HasPrefix(samples, c.file[h.DataOffset:][:h.DataSize]) {
			t.Errorf("%s: the samples are not at %d", name, h.DataOffset)
		}
	}
}

func TestStandInLengths(t *testing.T) {
	for size, standIn := range map[uint32]bool{
		2e9: true, 4e9: true, 1e9 - 1: true, 2e9 - 44: true, 1 << 30: true, 1<<29 - 1: true, 0x7fffffff: true,
		(1 << 32) * 200 / 88200: true, // FFmpeg's stand-in at 44.1 kHz, as SoX converts it
		601:                     false, 115_200_000: false, 691_200_000: false, 1_234_567_890: false,
		3_456_000_000: false,
	} {
		h, err := wav.ParseHeader([]byte("RIFF" + le(size+36) + "WAVE" + mono16 + "data" + le(size) + samples))
		if standIn && (err != nil || h.Seconds() != 3) || !standIn && err == nil {
			t.Errorf("a length of %d: %+v, %v", size, h, err)
		}
	}
}

func TestDamage(t *testing.T) {
	whole := riff(mono16, data)
	files := []string{riff(data), riff(chunk("fmt ", "shrt"), data), riff(chunk("fmt ", fields(1, 0, 2, 16)), data)}
	for n := range len(whole) {
		files = append(files, whole[:n])
	}
	for _, file := range files {
		var damage *wav.FileError
		if _, err := wav.ParseHeader([]byte(file)); !errors.As(err, &damage) || damage.Offset > len(file) {
			t.Fatalf("%q: %v", file, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range valid {
		f.Add([]byte(c.file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if h, err := wav.ParseHeader(file); err == nil && (h.DataOffset+h.DataSize > len(file) || !(h.Seconds() >= 0)) {
			t.Fatalf("%+v in %d bytes", h, len(file))
		}
	})
}

func ExampleParseHeader() {
	file, err := os.ReadFile("../../testdata/speech/high_two.wav")
	if err != nil {
		log.Fatal(err)
	}
	h, err := wav.ParseHeader(file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(h.SampleRate, "Hz,", h.Seconds(), "s")
	// Output: 8000 Hz, 0.125 s
}
