package sound

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// decoded holds the samples that FFmpeg decodes from each file of testdata, over their rate.
var decoded = map[string]float64{
	"tone.flac":    12000. / 16000,
	"24k.flac":     6000. / 24000,
	"piped.flac":   8000. / 16000, // no length in its header
	"trimmed.flac": 5760. / 16000, // frames copied out of tone.flac, under its header
	"tone.mp3":     32000. / 16000,
	"vbr-bare.mp3": 9216. / 16000, // no Xing tag
	"layer2.mp2":   8064. / 16000,
	"tone.ogg":     20000. / 16000,
	"tone.opus":    72000. / 48000,
	"late.ogg":     8000. / 16000, // These two start at 1,000 s.
	"late.opus":    24000. / 48000,
	"flac.oga":     2000. / 16000,

	"id3.wav":                   800. / 8000,
	"stand-in.wav":              2400. / 24000,
	"sox-piped-adpcm.wav":       8080. / 16000,
	"sox-piped-gsm.wav":         8000. / 16000,
	"ffmpeg-piped-adpcm.wav":    8164. / 16000,
	"ffmpeg-piped-ms-adpcm.wav": 8144. / 16000,
	"ffmpeg-piped-mp3.wav":      9216. / 16000,
}

func read(t testing.TB, name string) []byte {
	t.Helper()
	file, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func wantSeconds(t *testing.T, what string, file []byte, want float64) Duration {
	t.Helper()
	d, err := Measure(file, false)
	if err != nil || d.Seconds != want || !MayBe(file[:HeadBytes]) {
		t.Errorf("%s: %v s, %v; want %v s", what, d.Seconds, err, want)
	}
	return d
}

func TestDurations(t *testing.T) {
	before := []byte("ID3\x04\x00\x10\x00\x00\x00\x02\xff\xfb3DI.......\x00\x00") // with a footer and padding
	after := append([]byte("TAG"), bytes.Repeat([]byte{'x'}, 125)...)
	for name, want := range decoded {
		file := read(t, name)
		if d := wantSeconds(t, name, file, want); (d.Note != "") != (name == "trimmed.flac" || name == "stand-in.wav") {
			t.Errorf("%s has the note %q", name, d.Note)
		}
		wantSeconds(t, name+" after a tag", slices.Concat(before, file), want)
		if filepath.Ext(name) != ".wav" {
			wantSeconds(t, name+" before a tag", slices.Concat(file, after), want)
		}
	}
}

func TestJoinedStreamsAddUp(t *testing.T) {
	wantSeconds(t, "Ogg", slices.Concat(read(t, "tone.ogg"), read(t, "late.opus"), read(t, "tone.ogg")), 3)
	wantSeconds(t, "MP3", slices.Concat(read(t, "tone.mp3"), []byte("\xff junk"), read(t, "tone.mp3")), 4)
}

// A file that is cut anywhere is an error, or at least gets a note. The formats that
// are left out here state no length, so a cut between two frames leaves a sound file.
func TestCutFilesAreNeverSilent(t *testing.T) {
	for _, name := range []string{"24k.flac", "tone.mp3", "tone.ogg", "late.opus", "id3.wav"} {
		file := read(t, name)
		for n := range len(file) {
			d, err := Measure(file[:n], strings.HasSuffix(name, ".mp3"))
			if damage, ok := errors.AsType[*DamageError](err); ok && damage.Offset > n || err == nil && d.Note == "" {
				t.Errorf("%s, cut to %d bytes: %+v, %v", name, n, d, err)
			}
		}
	}
}

func TestOtherFilesAreUnknown(t *testing.T) {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, file := range []string{"", "ID3 tags", "fLaC is a format", "OggS", "\xff\xfeU\x00T\x00F\x00",
		string(noise)} {
		if d, err := Measure([]byte(file), true); !errors.Is(err, ErrUnknown) {
			t.Errorf("%.20q: %+v, %v", file, d, err)
		}
	}
}

func FuzzMeasure(f *testing.F) {
	for name := range decoded {
		f.Add(read(f, name), false)
	}
	f.Fuzz(func(t *testing.T, file []byte, namedMP3 bool) {
		d, err := Measure(file, namedMP3)
		damage, damaged := errors.AsType[*DamageError](err)
		if !(d.Seconds >= 0) || damaged && damage.Offset > len(file) || err != nil && !damaged &&
			!errors.Is(err, ErrUnknown) {
			t.Fatalf("%+v, %v", d, err)
		}
	})
}
