// Package sound finds the duration of WAV, FLAC, MP3 and Ogg files without
// decoding them. It goes by what a file holds, and not only by its header, which
// may lack a length or give a false one. It also decodes WAV and FLAC; see [Open].
package sound

import (
	"bytes"
	"errors"
	"fmt"
)

// Duration is the length of a sound.
type Duration struct {
	Seconds float64
	// Note, if not empty, says what is odd about the file and how it was measured.
	// It is one of a few fixed texts, and reads on from the file's name.
	Note string
}

// ErrUnknown means that a file is not in a format whose duration is known.
var ErrUnknown = errors.New("not a WAV, FLAC, MP3 or Ogg file of a known duration")

// DamageError reports a file that is cut short or damaged.
type DamageError struct {
	Offset int // from the start of the file, in bytes
	Reason string
}

func (e *DamageError) Error() string { return fmt.Sprintf("byte %d: %s", e.Offset, e.Reason) }

// HeadBytes is how much of a file [MayBe] needs.
const HeadBytes = 12

// MayBe reports whether a file that starts with head is worth passing to [Measure].
func MayBe(head []byte) bool {
	_, isMPEG := parseMPEGHeader(head)
	return isMPEG || IsWAV(head) || hasPrefix(head, "ID3", "fLaC", "OggS")
}

// Measure returns the duration of a whole file, whose format it tells by the
// content. If namedMP3 is set, other bytes may come before the first MP3 frame.
// The error is [ErrUnknown] or a [*DamageError].
func Measure(file []byte, namedMP3 bool) (Duration, error) {
	at := skipID3(file)
	switch {
	case at > len(file):
		return Duration{}, &DamageError{len(file), "the file is cut short: it ends inside its ID3 tag"}
	case IsWAV(file):
		return measureWAV(file)
	case hasPrefix(file[at:], "fLaC"):
		return measureFLAC(file, at)
	case hasPrefix(file[at:], "OggS"):
		return measureOgg(file, at)
	}
	return measureMPEG(file, at, namedMP3 || at > 0)
}

// skipID3 returns where a file goes on after any ID3v2 tags at its start, which
// taggers put before every format. That is past the end if a tag is cut short.
func skipID3(file []byte) (at int) {
	const headerSize, hasFooter = 10, 0x10
	for at+headerSize <= len(file) && hasPrefix(file[at:], "ID3") {
		h := file[at:][:headerSize]
		if h[3] < 2 || h[3] > 4 || h[6]|h[7]|h[8]|h[9] >= 0x80 {
			break
		}
		at += headerSize + (int(h[6])<<21 | int(h[7])<<14 | int(h[8])<<7 | int(h[9]))
		if h[5]&hasFooter != 0 {
			at += headerSize
		}
		for at < len(file) && file[at] == 0 { // padding that the tag's size leaves out
			at++
		}
	}
	return at
}

func hasPrefix(data []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if bytes.HasPrefix(data, []byte(prefix)) {
			return true
		}
	}
	return false
}

func damagef(offset int, reason string, args ...any) error {
	return &DamageError{offset, fmt.Sprintf(reason, args...)}
}
