package sound

import "encoding/binary"

// oggPage is a page of an Ogg file (RFC 3533).
type oggPage struct {
	first, last bool   // in its stream
	serial      uint32 // names the stream
	granule     int64  // the sample at which the page's last whole packet ends, or -1
	segments    []byte // the sizes of the pieces of body; one below 255 ends a packet
	body        []byte
}

const oggHeaderSize = 27

func (p oggPage) size() int { return oggHeaderSize + len(p.segments) + len(p.body) }

func parseOggPage(b []byte) (p oggPage, ok bool) {
	if len(b) < oggHeaderSize || !hasPrefix(b, "OggS\x00") || len(b) < oggHeaderSize+int(b[26]) {
		return p, false
	}
	p = oggPage{
		first: b[5]&2 != 0, last: b[5]&4 != 0, serial: binary.LittleEndian.Uint32(b[14:]),
		granule: int64(binary.LittleEndian.Uint64(b[6:])), segments: b[oggHeaderSize:][:b[26]],
	}
	size := 0
	for _, n := range p.segments {
		size += int(n)
	}
	if b = b[p.size():]; size > len(b) {
		return p, false
	}
	p.body = b[:size]
	return p, true
}

// oggStream follows one stream of sound through its pages.
type oggStream struct {
	oggCodec
	serial uint32
	ended  bool

	// A recording of a broadcast does not start at sample 0. Only the lengths of
	// the first packets tell where it does, so they are kept until one has ended.
	packet     []byte
	samples    int64
	start, end int64
}

func (s *oggStream) add(p oggPage) {
	s.ended = p.last
	if s.samples == 0 {
		for _, n := range p.segments {
			if s.packet, p.body = append(s.packet, p.body[:n]...), p.body[n:]; n < 255 && len(s.packet) > 0 {
				s.samples += s.packetSamples(s.packet)
				s.packet = s.packet[:0]
			}
		}
		s.start = max(p.granule, s.samples) - s.samples
	}
	if p.granule >= 0 {
		s.end = p.granule
	}
}

func (s *oggStream) seconds() float64 {
	length := max(s.end-s.start-s.skip, 0)
	return float64(length-length%s.step) / float64(s.rate)
}

// measureOgg adds up the streams that follow one another in a file. Of those
// that run side by side, it takes the first one of sound.
func measureOgg(file []byte, at int) (Duration, error) {
	var (
		d       Duration
		s       *oggStream
		opening bool // the last page was the first of a stream
	)
	for at < len(file) {
		p, ok := parseOggPage(file[at:])
		if !ok && s != nil && (!s.ended || hasPrefix(file[at:], "OggS")) {
			return Duration{}, &DamageError{at, "the Ogg file is cut short or damaged: the page here is not whole"}
		} else if !ok {
			break // A tag may follow the last stream.
		}
		if p.first && !opening && s != nil {
			d.Seconds, s = d.Seconds+s.seconds(), nil
		}
		switch opening = p.first; {
		case s == nil && !p.first:
			return Duration{}, ErrUnknown
		case s == nil:
			if codec := parseOggCodec(p.body); codec.rate > 0 {
				s = &oggStream{oggCodec: codec, serial: p.serial}
			}
		case p.serial == s.serial:
			s.add(p)
		}
		at += p.size()
	}
	if s == nil {
		return Duration{}, ErrUnknown
	}
	if !s.ended && s.samples == 0 {
		return Duration{}, &DamageError{at, "the Ogg file is cut short: it ends before its sound starts"}
	}
	if !s.ended {
		d.Note = "lacks the page that ends an Ogg stream, so it may be cut short; its pages give its duration"
	}
	d.Seconds += s.seconds()
	return d, nil
}
