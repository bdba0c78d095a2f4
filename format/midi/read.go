package midi

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
)

// The notes of a file that MIDI text keeps.
const (
	minPitch    = 20
	maxPitch    = 99
	maxVelocity = 99
)

// FileOptions says how [ParseFile] treats a song longer than [SegmentTicks].
type FileOptions struct {
	// Truncate drops the notes that start later. By default they make further pieces.
	Truncate bool
}

// Song is the content of a Standard MIDI File.
type Song struct {
	Pieces [][]Note // one for each segment in which a note starts

	// The notes that were dropped.
	Unclosed   int // no note-off ended them on a later tick
	OutOfRange int // their pitch is not from 20 to 99
	Truncated  int // they start after the first segment
	ZeroLength int // of the Unclosed ones, those that a note-off ended on the tick they began

	// The notes that were kept but changed.
	Softened  int // their velocity was above 99
	Shortened int // they ended after their segment

	// Sequential says that the file has format 2 and several tracks, which were played in turn.
	Sequential bool
	// Tolerated holds the faults that were read past, as players do: the first of each kind.
	Tolerated []FileError
}

// FileError reports damage in a Standard MIDI File.
type FileError struct {
	Offset int // from the start of the file, in bytes
	Reason string
}

func (e *FileError) Error() string { return fmt.Sprintf("byte %d: %s", e.Offset, e.Reason) }

// IsFile reports whether data starts as a Standard MIDI File does, bare or in
// a RIFF wrapper.
func IsFile(data []byte) bool { return bytes.HasPrefix(data[wrapperSize(data):], []byte("MThd")) }

func wrapperSize(data []byte) int {
	if len(data) >= 20 && string(data[:4]) == "RIFF" && string(data[8:16]) == "RMIDdata" {
		return 20
	}
	return 0
}

// ParseFile reads a Standard MIDI File of any format. It merges all tracks and
// channels, except that the tracks of format 2 play in turn. It ignores tempo,
// scales time to [TicksPerQuarter] and cuts the song into segments by the start
// of each note, each counted from tick 0.
//
// The error is a [*FileError], or wraps [format.ErrUnsupported] if the file
// counts time in video frames.
func ParseFile(data []byte, opts FileOptions) (*Song, error) {
	if !IsFile(data) {
		return nil, &FileError{0, `not a MIDI file: it does not start with "MThd"`}
	}
	at := wrapperSize(data)
	file := cursor{data: data, at: at}
	file.take(chunkHeaderSize)
	fields := file.take(file.chunkEnd(at) - int64(file.at))
	if len(fields) < 6 {
		file.fail(at+chunkHeaderSize, "the MIDI file is damaged: its header has %d bytes and needs 6", len(fields))
		return nil, file.err
	}
	tracks, division := int(binary.BigEndian.Uint16(fields[2:])), int64(binary.BigEndian.Uint16(fields[4:]))
	if division == 0 {
		return nil, &FileError{at + chunkHeaderSize + 4, "the header gives 0 ticks a quarter note"}
	}
	if division >= 0x8000 {
		return nil, fmt.Errorf("time in SMPTE frames is %w; save the file with ticks a quarter note",
			format.ErrUnsupported)
	}

	p := pairer{sequential: binary.BigEndian.Uint16(fields) == 2 && tracks > 1}
	for range tracks {
		if file.track(func() { p.readTrack(&file) }); file.err != nil {
			return nil, file.err
		}
	}
	if at := file.nextTrackName(file.at); at < len(data) {
		file.tolerate(at, extraTracks)
	}
	song := p.song(division, opts)
	song.Tolerated = file.tolerated
	return song, nil
}

// played is a note in the file's own ticks.
type played struct {
	start, end      int64
	instrument      int
	pitch, velocity byte
}

// pairer pairs note-on with note-off events.
type pairer struct {
	sequential bool  // each track starts where the one before ended
	origin     int64 // the tick at which the next track starts

	notes             []played // in the order in which they end, track after track
	begun, zeroLength int
	instruments       int
}

func (p *pairer) readTrack(c *cursor) {
	var (
		tick        = p.origin
		programs    [16]byte
		open        = map[[2]byte][]played{} // by channel and pitch, in order of start
		instruments = map[[2]byte]int{}      // by channel and program
	)
	for e := range c.events {
		tick = min(tick+e.delta, maxNumber)
		switch kind, channel, args := e.status&0xf0, e.status&0x0f, e.args; {
		case kind == programChange:
			programs[channel] = args[0]
		case kind == noteOn && args[1] > 0:
			key := [2]byte{channel, args[0]}
			open[key] = append(open[key], played{start: tick, pitch: args[0], velocity: args[1]})
			p.begun++
		case kind == noteOn || kind == noteOff:
			key, voice := [2]byte{channel, args[0]}, [2]byte{channel, programs[channel]}
			notes, ended := open[key], 0
			for ; ended < len(notes) && notes[ended].start < tick; ended++ {
				if instruments[voice] == 0 {
					p.instruments++
					instruments[voice] = p.instruments
				}
				notes[ended].end, notes[ended].instrument = tick, instruments[voice]
			}
			p.notes = append(p.notes, notes[:ended]...)
			if ended == 0 { // The note-off was meant for the notes of this tick, which have no length.
				ended = len(notes)
				p.zeroLength += ended
			}
			open[key] = slices.Delete(notes, 0, ended)
		}
	}
	if p.sequential {
		p.origin = tick
	}
}

func (p *pairer) song(division int64, opts FileOptions) *Song {
	slices.SortStableFunc(p.notes, func(a, b played) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.instrument, b.instrument))
	})
	// Dividing first keeps the ticks of any file from overflowing.
	scale := func(tick int64) int64 { return tick/division*TicksPerQuarter + tick%division*TicksPerQuarter/division }
	s := &Song{Unclosed: p.begun - len(p.notes), ZeroLength: p.zeroLength, Sequential: p.sequential}
	origin := int64(-SegmentTicks)
	for _, n := range p.notes {
		start, end := scale(n.start), scale(n.end)
		if n.pitch < minPitch || n.pitch > maxPitch {
			s.OutOfRange++
			continue
		}
		if opts.Truncate && start >= SegmentTicks {
			s.Truncated++
			continue
		}
		if start >= origin+SegmentTicks {
			origin = start - start%SegmentTicks
			s.Pieces = append(s.Pieces, nil)
		}
		if n.velocity > maxVelocity {
			n.velocity = maxVelocity
			s.Softened++
		}
		if end > origin+SegmentTicks {
			end = origin + SegmentTicks
			s.Shortened++
		}
		piece := &s.Pieces[len(s.Pieces)-1]
		*piece = append(*piece, Note{int16(n.pitch), int16(n.velocity), int16(start - origin), int16(end - origin)})
	}
	return s
}
