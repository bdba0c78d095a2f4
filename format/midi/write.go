package midi

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// AppendFile appends a piece to dst as a Standard MIDI File: one track on the
// first channel, at [TicksPerQuarter] and 120 beats a minute. A note that ends
// before its start is given no length.
func AppendFile(dst []byte, piece []Note) []byte {
	// On one tick, notes end before others begin, so that a repeated key sounds
	// twice; a note of no length ends after its own beginning.
	const ending, beginning, instant = 0, 1, 2
	type event struct {
		tick, phase int16
		message     [3]byte
	}
	events := make([]event, 0, 2*len(piece))
	for _, n := range piece {
		off := event{n.End, ending, [3]byte{noteOff, byte(n.Pitch), 0}}
		if n.End <= n.Start {
			off.tick, off.phase = n.Start, instant
		}
		events = append(events, event{n.Start, beginning, [3]byte{noteOn, byte(n.Pitch), byte(n.Velocity)}}, off)
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Or(cmp.Compare(a.tick, b.tick), cmp.Compare(a.phase, b.phase)) })

	dst = append(dst, "MThd\x00\x00\x00\x06"...)
	dst = append(dst, 0, 0, 0, 1, 0, TicksPerQuarter) // format 0, one track
	dst = append(dst, "MTrk\x00\x00\x00\x00"...)
	body := len(dst)
	dst = append(dst, 0, meta, 0x51, 3, 0x07, 0xa1, 0x20) // 500,000 µs a quarter note
	var tick int16
	for _, e := range events {
		delta := e.tick - tick // MaxTick fits two bytes of seven bits.
		if delta >= 0x80 {
			dst = append(dst, 0x80|byte(delta>>7))
		}
		dst, tick = append(append(dst, byte(delta&0x7f)), e.message[:]...), e.tick
	}
	dst = append(dst, 0, meta, 0x2f, 0) // end of track
	binary.BigEndian.PutUint32(dst[body-4:], uint32(len(dst)-body))
	return dst
}
