package midi

import "fmt"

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

// endOfTrack is the type of the meta event that ends a track. As no status byte
// has this value, it also serves as that event's status.
const endOfTrack = 0x2f

// maxNumber caps times and lengths, so that scaling them cannot overflow.
const maxNumber = 1 << 55

// cursor reads data[at:]. It remembers its first failure.
type cursor struct {
	data      []byte
	at        int
	err       error
	tolerated []FileError
}

func (c *cursor) fail(at int, reason string, args ...any) {
	if c.err == nil {
		c.err = &FileError{at, fmt.Sprintf(reason, args...)}
	}
}

// take returns the next n bytes, or nil if there are fewer.
func (c *cursor) take(n int64) []byte {
	if left := len(c.data) - c.at; n > int64(left) {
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

// number reads a variable-length quantity.
func (c *cursor) number() (n int64) {
	start := c.at
	for b := byte(0x80); b >= 0x80; {
		b = c.byte()
		n = min(n<<7|int64(b&0x7f), maxNumber)
	}
	if c.at-start > 4 {
		c.tolerate(start, longNumber)
	}
	return n
}

// trackEvent is an event of a track. Only a channel or system common message has args.
type trackEvent struct {
	delta  int64 // ticks since the event before
	status byte
	args   [2]byte
}

// events yields events up to and including an End of Track, or until the data ends or c fails.
func (c *cursor) events(yield func(trackEvent) bool) {
	var running byte
	for c.at < len(c.data) {
		if e := c.event(&running); c.err != nil || !yield(e) || e.status == endOfTrack {
			return
		}
	}
}

// event reads one event. The running status outlives meta and system events, as many files expect.
func (c *cursor) event(running *byte) trackEvent {
	e := trackEvent{delta: c.number(), status: c.byte()}
	switch {
	case c.err != nil:
		return e
	case e.status < 0x80 && *running == 0:
		c.fail(c.at-1, "the MIDI file is damaged: an event has no status byte")
	case e.status < 0x80:
		e.status = *running
		c.at--
	case e.status < sysex:
		*running = e.status
	}
	var args []byte
	switch kind := e.status & 0xf0; {
	case e.status == meta:
		if c.byte() == endOfTrack {
			e.status = endOfTrack
		}
		c.take(c.number())
	case e.status == sysex || e.status == escape:
		c.take(c.number())
	case kind == programChange || kind == pressure || e.status == timeCode || e.status == songSelect:
		args = c.take(1)
	case kind < sysex || e.status == songPosition:
		args = c.take(2)
	}
	for i, b := range args {
		if e.args[i] = min(b, 0x7f); b > 0x7f {
			c.tolerate(c.at-len(args)+i, highDataByte)
		}
	}
	return e
}
