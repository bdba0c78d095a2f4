package midi_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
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

var long = file(1, []byte{0, on, 60, 127, 0, on, 19, 1, 0, on, 100, 1, 40, off, 60, 0, 0, off, 19, 0, 0, off, 100, 0,
	60, on, 61, 99, 1, off, 61, 0})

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
		want: midi.Song{Unclosed: 1, ZeroLength: 1},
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
		file: slices.Concat([]byte("RIFF....RMIDdata...."),
			slices.Insert(file(96, []byte{0, on, 60, 1, 5, 60, 0}), 14, []byte("XFIH\x00\x00\x00\x01?")...)),
		want: midi.Song{Pieces: pieces{{{60, 1, 0, 5}}}},
	},
	"a track with no end, and junk after the last": {
		file: append(file(96, []byte{0, on, 60, 1, 5, 60, 0}), 0x1a, 0x1a, 0x1a, 0x1a, 0x1a, 0x1a),
		want: midi.Song{Pieces: pieces{{{60, 1, 0, 5}}}},
	},
	"a text that holds the name of a track": {
		file: file(96, []byte{0, on, 60, 1, 0, 0xff, 1, 4, 'M', 'T', 'r', 'k', 5, 60, 0}),
		want: midi.Song{Pieces: pieces{{{60, 1, 0, 5}}}},
	},
	"split": {
		file: long,
		want: midi.Song{Pieces: pieces{{{60, 99, 0, 3072}}, {{61, 99, 384, 480}}}, OutOfRange: 2, Softened: 1,
			Shortened: 1},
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

var (
	end    = []byte{0, 0xff, 0x2f, 0}
	notes  = []byte{0, on, 60, 80, 96, off, 60, 0, 0, on, 64, 80, 96, off, 64, 0}
	first  = slices.Concat(notes, end)
	second = slices.Concat([]byte{0, on, 50, 60, 96, off, 50, 0}, end)
)

// Offsets in file(96, first, second).
const formatAt, countAt, firstLengthAt, secondAt, secondLengthAt = 9, 11, 21, 42, 49

func with(file []byte, at int, b byte) []byte { return slices.Replace(slices.Clone(file), at, at+1, b) }

// withFirst returns a file of two tracks, of which the first is made of the parts.
func withFirst(parts ...[]byte) []byte { return file(96, slices.Concat(parts...), second) }

// Each of these files holds the notes of first and second, and the fault that the notice names.
var faulty = map[string]struct {
	file  []byte
	fault string
}{
	"controller 255":         {withFirst([]byte{0, 0xb0, 7, 255}, first), "above 127"},
	"program 200":            {withFirst([]byte{0, 0xc0, 200}, first), "above 127"},
	"long last delta":        {withFirst(notes, []byte{0x8f, 0xff, 0xff, 0xff, 0x7f}, end[1:]), "four bytes"},
	"padded first delta":     {withFirst(bytes.Repeat([]byte{0x80}, 11), first), "four bytes"},
	"zeros after the end":    {withFirst(first, make([]byte, 4)), "End of Track"},
	"notes after the end":    {withFirst(first, notes), "End of Track"},
	"a second end":           {withFirst(first, first), "End of Track"},
	"two stray bytes":        {slices.Insert(withFirst(first), secondAt, 0, 0), "stray"},
	"a stray line":           {slices.Insert(withFirst(first), secondAt, []byte("made by hand\r\n")...), "stray"},
	"stray after the header": {slices.Insert(withFirst(first), 14, 0), "stray"},
	"too long, with no end":  {with(withFirst(notes), firstLengthAt, 19), "length"},
	"an uncounted track":     {with(file(96, first, second, second), countAt, 2), "more tracks"},
}

func wantTolerated(t *testing.T, name string, data []byte, fault string) {
	t.Helper()
	want := pieces{{{60, 80, 0, 96}, {50, 60, 0, 96}, {64, 80, 96, 192}}}
	song, err := midi.ParseFile(data, midi.FileOptions{})
	if err != nil || !reflect.DeepEqual(song.Pieces, want) || len(song.Tolerated) != 1 ||
		!strings.Contains(song.Tolerated[0].Reason, fault) {
		t.Errorf("%s: %+v, %v; want %v and %q", name, song, err, want, fault)
	}
}

func TestToleratedFaults(t *testing.T) {
	for name, c := range faulty {
		wantTolerated(t, name, c.file, c.fault)
	}
}

func TestEveryWrongTrackLength(t *testing.T) {
	good := withFirst(first)
	for _, at := range []int{firstLengthAt, secondLengthAt} {
		for length := range 256 {
			if byte(length) != good[at] {
				wantTolerated(t, fmt.Sprintf("%d at byte %d", length, at), with(good, at, byte(length)), "length")
			}
		}
	}
}

func TestHighVelocityIsCapped(t *testing.T) {
	song, err := midi.ParseFile(file(96, with(first, 3, 255)), midi.FileOptions{})
	if want := (pieces{{{60, 99, 0, 96}, {64, 80, 96, 192}}}); err != nil || !reflect.DeepEqual(song.Pieces, want) {
		t.Errorf("%+v, %v; want %v", song, err, want)
	}
}

func TestFormat2PlaysInTurn(t *testing.T) {
	rest := slices.Concat(notes, with(end, 0, 8)) // The track ends 8 ticks after its last note.
	song, err := midi.ParseFile(with(file(96, rest, second, second), formatAt, 2), midi.FileOptions{})
	want := midi.Song{
		Pieces:     pieces{{{60, 80, 0, 96}, {64, 80, 96, 192}, {50, 60, 200, 296}, {50, 60, 296, 392}}},
		Sequential: true,
	}
	if err != nil || !reflect.DeepEqual(*song, want) {
		t.Errorf("%+v, %v; want %+v", song, err, want)
	}
}

func TestDamagedFiles(t *testing.T) {
	files := [][]byte{
		file(0), file(96, []byte{0, 60, 1}), file(96, []byte{0, on, 60}),
		file(96, []byte{0x80, 0x80, 0x80, 0x80, 0x80}), file(96, []byte{0, 0xff, 1, 0x7f}),
	}
	for _, whole := range [][]byte{long, file(96, first, second)} {
		for n := range len(whole) {
			files = append(files, whole[:n])
		}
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
	for _, c := range faulty {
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
