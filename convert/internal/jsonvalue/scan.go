// Package jsonvalue turns JSON values into columns, for the sources that hold JSON.
//
// A [Shape] gathers what some values are like, a [Planner] makes types of that, and a
// [Parser] appends values to columns of those types. The scanner is our own because
// it writes straight into the columns, and because Python's NaN and Infinity are
// ordinary in such files. The tests hold it to encoding/json.
package jsonvalue

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	simd "github.com/segmentio/asm/utf8"

	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/option"
)

// MaxNesting is how deep arrays and objects may lie within each other.
const MaxNesting = 1000

// scanner reads one JSON value. After an error it is at the end of the data, so
// loops end by themselves and the caller checks err once.
type scanner struct {
	data []byte
	at   int
	err  error
	key  []byte // the memory for a key that has escapes
}

// start begins on a value, which must be UTF-8.
func (s *scanner) start(data []byte) {
	if s.data, s.at, s.err = data, 0, nil; simd.Valid(data) {
		return
	}
	for r, size := utf8.DecodeRune(data); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRune(data[s.at:]) {
		s.at += size
	}
	s.fail(option.Errorf("byte %d is not text in the file's encoding; name the right one with {Encoding}", s.at+1))
}

// finish checks that nothing follows the value.
func (s *scanner) finish() error {
	if s.peek(); s.at < len(s.data) {
		s.expected("the end of the value")
	}
	return s.err
}

func (s *scanner) fail(err error) {
	if s.at = len(s.data); s.err == nil {
		s.err = err
	}
}

func (s *scanner) expected(what string) {
	if s.at >= len(s.data) {
		s.fail(fmt.Errorf("the JSON ends where %s should be, so it may be cut short", what))
		return
	}
	s.fail(fmt.Errorf("not JSON: byte %d should be %s, but is %.20q", s.at+1, what,
		s.data[s.at:min(s.at+80, len(s.data))]))
}

// peek passes over white space, and returns the next byte or 0.
func (s *scanner) peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if b := s.data[s.at]; b > ' ' || b != ' ' && b != '\n' && b != '\r' && b != '\t' {
			return b
		}
	}
	return 0
}

// word passes over a literal, if it comes next.
func (s *scanner) word(literal string) bool {
	found := len(s.data)-s.at >= len(literal) && string(s.data[s.at:s.at+len(literal)]) == literal
	if found {
		s.at += len(literal)
	}
	return found
}

// open passes over the bracket of an array or an object, and reports whether that has
// members. If not, it passes over the closing bracket too.
func (s *scanner) open(closing byte) bool {
	if s.at++; s.peek() == closing {
		s.at++
		return false
	}
	return true
}

// more passes over what follows a member, and reports whether that is a comma.
func (s *scanner) more(closing byte) bool {
	b := s.peek()
	if b != ',' && b != closing {
		s.expected(fmt.Sprintf("a comma or %c", closing))
		return false
	}
	s.at++
	return b == ','
}

// member reads a key and its colon. The key is valid until the next.
func (s *scanner) member() (key []byte) {
	if s.peek() != '"' {
		s.expected("a key in double quotes")
		return nil
	}
	if end := plainEnd(s.data, s.at+1); end < len(s.data) && s.data[end] == '"' {
		key, s.at = s.data[s.at+1:end], end+1
	} else {
		s.key = s.appendString(s.key[:0])
		key = s.key
	}
	if s.peek() != ':' {
		s.expected("a colon")
		return nil
	}
	s.at++
	return key
}

// plainEnd returns the first quote, backslash or control character from at on, or the end of data.
func plainEnd(data []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(data); at += 8 {
		// Subtracting sets the high bit of a byte that is below the subtrahend. Flipping one
		// bit makes the quote the character just after the controls.
		w := binary.LittleEndian.Uint64(data[at:])
		if found := ((w ^ 2*ones - 0x21*ones) | (w ^ '\\'*ones - ones)) &^ w & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(data) && data[at] >= ' ' && data[at] != '"' && data[at] != '\\' {
		at++
	}
	return at
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// appendString reads a string, and appends its text to dst.
func (s *scanner) appendString(dst []byte) []byte {
	for s.at++; s.err == nil; {
		end := plainEnd(s.data, s.at)
		dst, s.at = append(dst, s.data[s.at:end]...), end
		switch rest := s.data[end:]; {
		case len(rest) > 0 && rest[0] == '"':
			s.at++
			return dst
		case len(rest) < 2 || rest[0] != '\\':
			s.expected("text or its closing quote")
		case unescaped[rest[1]] != 0:
			dst, s.at = append(dst, unescaped[rest[1]]), end+2
		default:
			dst = utf8.AppendRune(dst, s.character())
		}
	}
	return dst
}

// character reads a \u escape, or two that make one character.
func (s *scanner) character() rune {
	unit := func() rune {
		if len(s.data)-s.at < 6 || !s.word(`\u`) {
			return -1
		}
		v, err := strconv.ParseUint(cast.String(s.data[s.at:s.at+4]), 16, 16)
		if s.at += 4; err != nil {
			return -1
		}
		return rune(v)
	}
	start := s.at
	r := unit()
	if r < 0 {
		s.at = start
		s.expected(`an escape such as \n or \u00e9`)
	} else if utf16.IsSurrogate(r) {
		if r = utf16.DecodeRune(r, unit()); r == utf8.RuneError {
			s.fail(fmt.Errorf("the escape %s at byte %d is half of a character, which UTF-8 cannot hold; remove it",
				s.data[start:start+6], start+1))
		}
	}
	return r
}

// number is a number as it is written.
type number struct {
	text     []byte
	negative bool
	whole    bool   // it has no point and no exponent, and is finite
	digits   int    // in the mantissa
	mantissa uint64 // if digits is at most 19
	exponent int    // of ten
}

func isDigit(b byte) bool { return b-'0' <= 9 }

// number reads a number, or one of Python's NaN, Infinity and -Infinity.
func (s *scanner) number(n *number) {
	start := s.at
	*n = number{negative: s.word("-"), whole: true}
	if s.at < len(s.data) && !isDigit(s.data[s.at]) && (s.word("Infinity") || !n.negative && s.word("NaN")) {
		n.text, n.whole, n.digits = s.data[start:s.at], false, math.MaxInt
		return
	}
	if s.word("0") {
		n.digits = 1
	} else {
		s.digits(n, "a value")
	}
	if s.word(".") {
		n.whole, n.exponent = false, -s.digits(n, "a digit")
	}
	if s.at < len(s.data) && s.data[s.at]|0x20 == 'e' {
		s.at++
		e := number{negative: !s.word("+") && s.word("-")}
		if n.whole = false; s.digits(&e, "a digit") > 4 {
			n.digits = math.MaxInt
		}
		n.exponent += int(e.signed())
	}
	n.text = s.data[start:s.at]
}

// digits adds one or more digits to the mantissa, and returns how many.
func (s *scanner) digits(n *number, what string) int {
	start, at, mantissa := s.at, s.at, n.mantissa
	for ; at < len(s.data) && isDigit(s.data[at]); at++ {
		mantissa = 10*mantissa + uint64(s.data[at]-'0')
	}
	if s.at, n.mantissa, n.digits = at, mantissa, n.digits+at-start; at == start {
		s.expected(what)
	}
	return at - start
}

func (n *number) signed() int64 {
	if n.negative {
		return -int64(n.mantissa)
	}
	return int64(n.mantissa)
}

// isInt64 reports whether signed is the number.
func (n *number) isInt64() bool {
	return n.whole && n.digits <= 19 && (n.mantissa <= math.MaxInt64 || n.negative && n.mantissa == 1<<63)
}

// exactFloats is how far from zero a float64 holds every integer.
const exactFloats = 1 << 53

// float returns the nearest float64. It reports false for an integer that may lose
// digits as one, and for a number that is past their range.
func (n *number) float() (float64, bool) {
	const exactPowers = 22
	if n.digits > 19 || n.mantissa > exactFloats || max(n.exponent, -n.exponent) > exactPowers {
		v, err := strconv.ParseFloat(cast.String(n.text), 64)
		return v, err == nil && !n.whole
	}
	v := float64(n.mantissa) // Both operands are exact, so the one rounding is right.
	if n.exponent < 0 {
		v /= math.Pow10(-n.exponent)
	} else {
		v *= math.Pow10(n.exponent)
	}
	if n.negative {
		v = -v
	}
	return v, true
}

// skip reads any value that lies within depth others, and returns its text.
func (s *scanner) skip(depth int) []byte {
	first := s.peek()
	start := s.at
	switch {
	case first == '"':
		s.key = s.appendString(s.key[:0])
	case (first == '{' || first == '[') && depth >= MaxNesting:
		s.fail(fmt.Errorf("its arrays and objects are nested more than %d deep", MaxNesting))
	case first == '{':
		for more := s.open('}'); more; more = s.more('}') {
			s.member()
			s.skip(depth + 1)
		}
	case first == '[':
		for more := s.open(']'); more; more = s.more(']') {
			s.skip(depth + 1)
		}
	case !s.word("null") && !s.word("true") && !s.word("false"):
		s.number(new(number))
	}
	return s.data[start:s.at]
}

// check reports what is wrong with a value, if anything. If nothing is, s starts on it.
func (s *scanner) check(data []byte) error {
	s.start(data)
	s.skip(0)
	err := s.finish()
	s.at = 0
	return err
}

// describe names the value that comes next, for a message.
func (s *scanner) describe() string {
	s.peek()
	ahead := scanner{data: s.data, at: s.at}
	text := ahead.skip(0)
	const most = 40
	if len(text) > most {
		return string(bytes.ToValidUTF8(text[:most], nil)) + "..."
	}
	return string(text)
}
