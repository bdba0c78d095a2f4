package midi_test

import (
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/midi"
)

// file returns a Standard MIDI File with the given tracks.
func file(division uint16, tracks ...[]byte) []byte {
	b := binary.BigEndian.AppendUint16(append([]byte("MThd\x00\x00\x00\x06\x00\x01\x00"), byte(len(tracks))), division)
	for _, track := range tracks {
		b = append(binary.BigEndian.AppendUint32(append(b, "MTrk"...), uint32(len(track))), track...)
	}
	return b
}

const on, off = 0x90, 0x80

type pieces = [][]midi.Note

var long = file(1, []byte{0, on, 60, 127, 0, on, 19, 1, 0, on, 100, 1, 40, off, 60, 0, 0, off, 19, 0, 0, off, 100, 0, 60, on, 61, 99, 1, off, 61, 0})

var songs = map[string]struct {
	file []byte
	opts midi.FileOptions
	want midi.Song
}{
	"one note-off ends every earlier note": {
		file: file(96, []byte{0, on, 60, 1, 5, on, 60, 2, 5, on, 60, 0}),
		want: midi.Song{Pieces: pieces{{{60, 1, 0, 10}, {60, 2, 5, 10}}}},
	},
	"a note of the same tick stays open if an earlier one ended": {
		file: file(96, []byte{0, on, 60, 1, 5, on, 60, 2, 0, off, 60, 0, 5, off, 60, 0}),
		want: midi.Song{Pieces: pieces{{{60, 1, 0, 5}, {60, 2, 5, 10}}}},
	},
	"and is dropped otherwise": {
		file: file(96, []byte{0, on, 60, 1, 0, off, 60, 0, 5, off, 60, 0}),
		want: midi.Song{Unclosed: 1},
	},
	"notes pair within a track and channel": {
		file: file(96, []byte{0, on, 60, 1, 5, off + 1, 60, 0}, []byte{9, off, 60, 0}),
		want: midi.Song{Unclosed: 1},
	},
	"ties go to the instrument that first ends a note, then by note-off": {
		file: file(96, []byte{0, on, 60, 1, 0, on + 9, 61, 1, 0, on + 9, 62, 1, 0, on + 9, 63, 1,
			1, off + 9, 62, 0, 1, off, 60, 0, 1, off + 9, 61, 0, 0, 0xc9, 5, 1, off + 9, 63, 0}),
		want: midi.Song{Pieces: pieces{{{62, 1, 0, 1}, {61, 1, 0, 3}, {60, 1, 0, 2}, {63, 1, 0, 4}}}},
	},
	"notes sort before their ticks are truncated": {
		file: file(960, []byte{19, on, 60, 1, 20, off, 60, 0}, []byte{11, on, 61, 1, 20, off, 61, 0}),
		want: midi.Song{Pieces: pieces{{{61, 1, 1, 3}, {60, 1, 1, 3}}}},
	},
	"running status outlives other events": {
		file: file(96, []byte{0, on, 60, 1, 0, 0xff, 1, 2, 'h', 'i', 0, 0xf0, 1, 0xf7, 0, 0xf8, 0x81, 0, 60, 0}),
		want: midi.Song{Pieces: pieces{{{60, 1, 0, 128}}}},
	},
	"a RIFF wrapper and an unknown chunk": {
		file: slices.Concat([]byte("RIFF....RMIDdata...."), slices.Insert(file(96, []byte{0, on, 60, 1, 5, 60, 0}), 14, []byte("XFIH\x00\x00\x00\x01?")...)),
		want: midi.Song{Pieces: pieces{{{60, 1, 0, 5}}}},
	},
	"split": {
		file: long,
		want: midi.Song{Pieces: pieces{{{60, 99, 0, 3072}}, {{61, 99, 384, 480}}}, OutOfRange: 2, Softened: 1, Shortened: 1},
	},
	"truncate": {
		file: long, opts: midi.FileOptions{Truncate: true},
		want: midi.Song{Pieces: pieces{{{60, 99, 0, 3072}}}, OutOfRange: 2, Truncated: 1, Softened: 1, Shortened: 1},
	},
}

func TestRules(t *testing.T) {
	for name, c := range songs {
		if got, err := midi.ParseFile(c.file, c.opts); err != nil || !reflect.DeepEqual(*got, c.want) {
			t.Errorf("%s: %+v, %v; want %+v", name, got, err, c.want)
		}
	}
}

func TestDamagedFiles(t *testing.T) {
	files := [][]byte{
		file(0), file(96, []byte{0, 60, 1}), file(96, []byte{0, on, 200, 1}), file(96, []byte{0, on, 60}),
		file(96, []byte{0x80, 0x80, 0x80, 0x80, 0, on, 60, 1}), file(96, []byte{0, 0xff, 1, 0x7f}),
	}
	for n := range len(long) {
		files = append(files, long[:n])
	}
	for _, data := range files {
		var damage *midi.FileError
		if _, err := midi.ParseFile(data, midi.FileOptions{}); !errors.As(err, &damage) || damage.Offset > len(data) {
			t.Errorf("%x: %v", data, err)
		}
	}
	if _, err := midi.ParseFile(file(0xe728), midi.FileOptions{}); !errors.Is(err, format.ErrUnsupported) {
		t.Errorf("SMPTE time: %v", err)
	}
}

func TestWrittenFileReadsBack(t *testing.T) {
	piece := []midi.Note{{60, 80, 0, 200}, {64, 1, 0, 3072}, {60, 99, 200, 201}}
	song, err := midi.ParseFile(midi.AppendFile([]byte("x"), piece)[1:], midi.FileOptions{})
	if err != nil || !reflect.DeepEqual(song.Pieces, pieces{piece}) {
		t.Errorf("%+v, %v; want %v", song, err, piece)
	}
}

func FuzzParseFile(f *testing.F) {
	for _, c := range songs {
		f.Add(c.file)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		song, err := midi.ParseFile(data, midi.FileOptions{})
		if err != nil {
			return
		}
		for _, n := range slices.Concat(song.Pieces...) {
			if !n.Valid() || n.Start > n.End || n.End > midi.SegmentTicks {
				t.Fatalf("note %+v", n)
			}
		}
	})
}
