package midi

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// The faults that [ParseFile] reads past.
const (
	highDataByte = "a data byte is above 127, and was read as 127"
	longNumber   = "a time or length is written in more than four bytes"
	afterEnd     = "a track goes on after its End of Track, and the rest was left out"
	wrongLength  = "a track's length is wrong, so it was read up to its last event"
	strayBytes   = "stray bytes before a track were skipped"
	extraTracks  = "there are more tracks than the header declares, and the rest were left out"
)

const chunkHeaderSize = 8

var (
	trackName       = []byte("MTrk")
	endOfTrackEvent = []byte{meta, endOfTrack, 0}
)

// tolerate notes a fault, unless one of its kind has been noted.
func (c *cursor) tolerate(at int, fault string) {
	if !slices.ContainsFunc(c.tolerated, func(e FileError) bool { return e.Reason == fault }) {
		c.tolerated = append(c.tolerated, FileError{at, fault})
	}
}

// chunkEnd returns where the chunk at the given byte says that it ends, which may be past the end of the file.
func (c *cursor) chunkEnd(at int) int64 {
	if at+chunkHeaderSize > len(c.data) {
		return int64(at + chunkHeaderSize)
	}
	return int64(at+chunkHeaderSize) + int64(binary.BigEndian.Uint32(c.data[at+4:]))
}

// nextTrackName returns where "MTrk" next stands, or the size of the file.
func (c *cursor) nextTrackName(from int) int {
	if i := bytes.Index(c.data[from:], trackName); i >= 0 {
		return from + i
	}
	return len(c.data)
}

// seekTrack moves to the header of the next track.
func (c *cursor) seekTrack() {
	for c.err == nil && !bytes.HasPrefix(c.data[c.at:], trackName) {
		// The standard has readers skip chunks that they do not know.
		if end := c.chunkEnd(c.at); end <= int64(len(c.data)) && isChunkName(c.data[c.at:][:4]) {
			c.at = int(end)
		} else if next := c.nextTrackName(c.at); next < len(c.data) {
			c.tolerate(c.at, strayBytes)
			c.at = next
		} else {
			c.fail(c.at, "the MIDI file is cut short or damaged: it has fewer tracks than its header declares")
		}
	}
}

func isChunkName(name []byte) bool {
	return !slices.ContainsFunc(name, func(b byte) bool { return b < ' ' || b > '~' })
}

// track calls read with c limited to the events of the next track, and then
// moves to the end of that track. read stops after an End of Track.
func (c *cursor) track(read func()) {
	c.seekTrack()
	header, declared := c.at, c.chunkEnd(c.at)
	if c.take(chunkHeaderSize); c.err != nil {
		return
	}
	file, limit := c.data, c.trackLimit(declared)
	if limit > int64(len(file)) {
		c.take(limit - int64(c.at)) // This fails.
		return
	}
	c.data = file[:limit]
	read()
	c.data = file
	if int64(c.at) == declared {
		return
	}
	end := min(declared, int64(c.nextTrackName(c.at)))
	if end < declared || int64(c.at) > declared {
		c.tolerate(header+len(trackName), wrongLength)
	}
	if int64(c.at) < end {
		c.tolerate(c.at, afterEnd)
		c.at = int(end)
	}
}

// trackLimit returns how far the events that start here may run. That is the
// declared end, unless it is doubtful and the events show another.
func (c *cursor) trackLimit(declared int64) int64 {
	if declared <= int64(len(c.data)) &&
		(bytes.HasSuffix(c.data[c.at:declared], endOfTrackEvent) || bytes.HasPrefix(c.data[declared:], trackName)) {
		return declared
	}
	trial := cursor{data: c.data[:c.nextTrackName(c.at)], at: c.at}
	var last byte
	for e := range trial.events {
		last = e.status
	}
	// Without an End of Track, only a next track shows that nothing was cut off.
	if trial.err == nil && (last == endOfTrack || len(trial.data) < len(c.data) && declared > int64(trial.at)) {
		return int64(trial.at)
	}
	return declared
}
