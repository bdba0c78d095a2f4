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

	// The notes that were kept but changed.
	Softened  int // their velocity was above 99
	Shortened int // they ended after their segment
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
// channels, ignores tempo, scales time to [TicksPerQuarter] and cuts the song
// into segments by the start of each note, each counted from tick 0.
//
// The error is a [*FileError], or wraps [format.ErrUnsupported] if the file
// counts time in video frames.
func ParseFile(data []byte, opts FileOptions) (*Song, error) {
	if !IsFile(data) {
		return nil, &FileError{0, `not a MIDI file: it does not start with "MThd"`}
	}
	file := cursor{data: data, at: wrapperSize(data)}
	_, header := file.chunk()
	fields := header.take(6)
	if err := cmp.Or(file.err, header.err); err != nil {
		return nil, err
	}
	tracks, division := int(binary.BigEndian.Uint16(fields[2:])), int64(binary.BigEndian.Uint16(fields[4:]))
	if division == 0 {
		return nil, &FileError{header.at - 2, "the header gives 0 ticks a quarter note"}
	}
	if division >= 0x8000 {
		return nil, fmt.Errorf("time in SMPTE frames is %w; save the file with ticks a quarter note", format.ErrUnsupported)
	}

	var p pairer
	for tracks > 0 {
		id, track := file.chunk()
		if file.err != nil {
			return nil, file.err
		}
		if id != "MTrk" { // The standard has readers skip chunks that they do not know.
			continue
		}
		if p.readTrack(&track); track.err != nil {
			return nil, track.err
		}
		tracks--
	}
	return p.song(division, opts), nil
}

// played is a note in the file's own ticks.
type played struct {
	start, end      int64
	instrument      int
	pitch, velocity byte
}

// pairer pairs note-on with note-off events.
type pairer struct {
	notes       []played // in the order in which they end, track after track
	begun       int
	instruments int
}

// Status bytes. Those below sysex hold a channel in their low half.
const (
	noteOff       = 0x80
	noteOn        = 0x90
	programChange = 0xc0
	pressure      = 0xd0
	sysex         = 0xf0
	timeCode      = 0xf1
	songPosition  = 0xf2
	songSelect    = 0xf3
	escape        = 0xf7
	meta          = 0xff
)

func (p *pairer) readTrack(c *cursor) {
	var (
		tick        int64
		running     byte
		programs    [16]byte
		open        = map[[2]byte][]played{} // by channel and pitch, in order of start
		instruments = map[[2]byte]int{}      // by channel and program
	)
	for c.at < len(c.data) && c.err == nil {
		tick += int64(c.number())
		status, args := c.event(&running)
		kind, channel := status&0xf0, status&0x0f
		switch {
		case c.err != nil:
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
			}
			open[key] = slices.Delete(notes, 0, ended)
		}
	}
}

func (p *pairer) song(division int64, opts FileOptions) *Song {
	slices.SortStableFunc(p.notes, func(a, b played) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.instrument, b.instrument))
	})
	// Dividing first keeps the ticks of any file from overflowing.
	scale := func(tick int64) int64 { return tick/division*TicksPerQuarter + tick%division*TicksPerQuarter/division }
	s := &Song{Unclosed: p.begun - len(p.notes)}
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

// cursor reads data[at:]. It remembers its first failure.
type cursor struct {
	data []byte
	at   int
	err  error
}

func (c *cursor) fail(at int, reason string, args ...any) {
	if c.err == nil {
		c.err = &FileError{at, fmt.Sprintf(reason, args...)}
	}
}

// take returns the next n bytes, or nil if there are fewer.
func (c *cursor) take(n uint32) []byte {
	if left := len(c.data) - c.at; int64(n) > int64(left) {
		c.fail(c.at, "the MIDI file is cut short or damaged: it needs %d more bytes here and has %d", n, left)
	}
	if c.err != nil {
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at]
}

func (c *cursor) byte() byte {
	if b := c.take(1); b != nil {
		return b[0]
	}
	return 0
}

// chunk returns the name of the next chunk and a cursor over its body.
func (c *cursor) chunk() (string, cursor) {
	head := c.take(8)
	if head == nil {
		return "", cursor{}
	}
	start := c.at
	c.take(binary.BigEndian.Uint32(head[4:]))
	return string(head[:4]), cursor{data: c.data[:c.at], at: start}
}

// number reads a variable-length quantity.
func (c *cursor) number() (n uint32) {
	for range 4 {
		b := c.byte()
		if n = n<<7 | uint32(b&0x7f); b < 0x80 {
			return n
		}
	}
	c.fail(c.at-4, "the MIDI file is damaged: a number runs past four bytes")
	return 0
}

// event reads the status and the data bytes of one event. The running status
// outlives meta and system events, as many files expect.
func (c *cursor) event(running *byte) (status byte, args []byte) {
	switch status = c.byte(); {
	case status < 0x80 && *running == 0:
		c.fail(c.at-1, "the MIDI file is damaged: an event has no status byte")
	case status < 0x80:
		status = *running
		c.at--
	case status < sysex:
		*running = status
	}
	switch kind := status & 0xf0; {
	case status == meta:
		c.byte()
		fallthrough
	case status == sysex || status == escape:
		return status, c.take(c.number())
	case kind == programChange || kind == pressure || status == timeCode || status == songSelect:
		args = c.take(1)
	case kind < sysex || status == songPosition:
		args = c.take(2)
	}
	if i := slices.IndexFunc(args, func(b byte) bool { return b >= 0x80 }); i >= 0 {
		c.fail(c.at-len(args)+i, "the MIDI file is damaged: a data byte is %d, above 127", args[i])
	}
	return status, args
}
