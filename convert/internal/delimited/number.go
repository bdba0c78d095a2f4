package delimited

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
)

// maxExact is the limit up to which a float64 holds every integer.
const maxExact = 1 << 53

func isDigit(b byte) bool { return b-'0' <= 9 }

// digits adds the digits from cell[at] on to v, and returns where they end.
func digits(cell []byte, at int, v uint64) (uint64, int) {
	for ; at < len(cell) && isDigit(cell[at]); at++ {
		v = v*10 + uint64(cell[at]-'0')
	}
	return v, at
}

// quickInt is the fast path for integers: digits with no leading zero, and perhaps a minus sign.
func quickInt(cell []byte) (int64, bool) {
	start := 0
	if len(cell) > 0 && cell[0] == '-' {
		start = 1
	}
	v, end := digits(cell, start, 0)
	n := end - start
	if end < len(cell) || n == 0 || n > 19 || v > math.MaxInt64 || n > 1 && cell[start] == '0' {
		return 0, false
	}
	if start > 0 {
		return -int64(v), true
	}
	return int64(v), true
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// quickFloat is the fast path for floats: a plain integer of up to 15 digits,
// then perhaps a fraction, then perhaps a short exponent with its sign.
func quickFloat(cell []byte, mark byte) (float64, bool) {
	start := 0
	if len(cell) > 0 && cell[0] == '-' {
		start = 1
	}
	v, end := digits(cell, start, 0)
	whole, fraction := end-start, 0
	if whole == 0 || whole > 15 || whole > 1 && cell[start] == '0' {
		return 0, false
	}
	if end+1 < len(cell) && cell[end] == mark {
		v, end = digits(cell, end+1, v)
		fraction = end - start - whole - 1
	}
	if end == len(cell) && whole+fraction <= 15 {
		// Both numbers are exact, so the one rounding of the division is the right one.
		f := float64(int64(v)) / powersOfTen[fraction]
		return math.Float64frombits(math.Float64bits(f) | uint64(start)<<63), true
	}
	rest := cell[end:]
	if mark != '.' || fraction > 100 ||
		len(rest) > 0 && (len(rest) < 3 || len(rest) > 4 || rest[0]|0x20 != 'e' || isDigit(rest[1])) {
		return 0, false
	}
	f, err := strconv.ParseFloat(cast.String(cell), 64)
	return f, err == nil
}

// number is a cell read with one decimal mark.
type number struct {
	plain      []byte // as strconv reads it: with a point, and without groups or a plus sign
	whole      int    // digits before the mark
	sign       byte   // '+', '-' or 0
	group      byte   // what stands between the thousands: '.', ',', ' ' or 0
	fraction   bool
	exponent   form // exponent, bareExponent or 0
	zeroPadded bool
}

// readNumber reads a finite number, using buf for its plain form.
func readNumber(buf, cell []byte, mark byte) (n number, ok bool) {
	if rest, ok := bytes.CutPrefix(cell, []byte("\u2212")); ok {
		n.sign, cell = '-', rest
	} else if len(cell) > 0 && (cell[0] == '-' || cell[0] == '+') {
		n.sign, cell = cell[0], cell[1:]
	}
	if n.sign == '-' {
		buf = append(buf, '-')
	}
	take := func() int {
		_, end := digits(cell, 0, 0)
		buf, cell = append(buf, cell[:end]...), cell[end:]
		return end
	}
	zero := len(cell) > 0 && cell[0] == '0'
	n.whole = take()
	n.zeroPadded = zero && n.whole > 1
	for mayGroup := !zero && n.whole >= 1 && n.whole <= 3; mayGroup; n.whole += 3 {
		group, size := groupMark(cell)
		if size == 0 || group == mark {
			break
		}
		if cell = cell[size:]; take() != 3 || n.group != 0 && group != n.group {
			return n, false
		}
		n.group = group
	}
	count := n.whole
	if len(cell) > 0 && cell[0] == mark {
		buf, cell, n.fraction = append(buf, '.'), cell[1:], true
		if count += take(); mark == ',' && (n.whole == 0 || count == n.whole) {
			return n, false
		}
	}
	if len(cell) > 1 && cell[0]|0x20 == 'e' && n.group == 0 {
		buf, cell, n.exponent = append(buf, 'e'), cell[1:], bareExponent
		if cell[0] == '-' || cell[0] == '+' {
			buf, cell, n.exponent = append(buf, cell[0]), cell[1:], exponent
		}
		if take() == 0 {
			return n, false
		}
	}
	n.plain = buf
	return n, count > 0 && len(cell) == 0
}

// groupMark returns the mark between thousands that cell starts with, and its length.
func groupMark(cell []byte) (mark byte, size int) {
	if len(cell) > 0 && (cell[0] == '.' || cell[0] == ',' || cell[0] == ' ') {
		return cell[0], 1
	}
	for _, space := range []string{"\u00a0", "\u202f"} {
		if bytes.HasPrefix(cell, []byte(space)) {
			return ' ', len(space)
		}
	}
	return 0, 0
}

// readNonFinite reads NaN and the infinities.
func readNonFinite(cell []byte) (float64, bool) {
	word, sign := cell, 1
	if len(cell) > 0 && (cell[0] == '-' || cell[0] == '+') {
		if word = cell[1:]; cell[0] == '-' {
			sign = -1
		}
	}
	if equalFold(word, "nan") {
		return math.NaN(), true
	}
	return math.Inf(sign), equalFold(word, "inf") || equalFold(word, "infinity")
}

// classifyNumber returns the forms of a number, or text.
func classifyNumber(cell []byte) form {
	var pointBuf, commaBuf [64]byte
	p, pointOK := readNumber(pointBuf[:0], cell, '.')
	if pointOK && !p.fraction && p.group == 0 {
		return p.forms(0)
	}
	c, commaOK := readNumber(commaBuf[:0], cell, ',')
	switch {
	case pointOK && commaOK && p.fraction:
		return p.forms(pointOrGroup)
	case pointOK && commaOK && c.fraction:
		return c.forms(commaOrGroup)
	case pointOK && p.fraction:
		return p.forms(point)
	case commaOK && c.fraction:
		return c.forms(comma)
	case pointOK && commaOK:
		return p.forms(otherGroups)
	case pointOK:
		return p.forms(commaGroups)
	case commaOK:
		return c.forms(pointGroups)
	}
	if _, ok := readNonFinite(cell); ok {
		return nonFinite
	}
	return text
}

// forms returns the given form of the number's marks, with those of its sign, exponent and size.
func (n *number) forms(forms form) form {
	switch {
	case n.fraction && n.group != 0:
		forms |= otherGroups
	case n.fraction:
	case n.exponent != 0:
		forms |= n.exponent
	case n.sign == '+':
		forms |= plusSign
	case n.sign == '-':
		forms |= negative
	default:
		forms |= integer
	}
	if n.zeroPadded {
		forms |= leadingZero
	}
	switch plain := cast.String(n.plain); {
	case n.exponent != 0 || n.fraction && (n.whole > 15 || len(plain) > 300):
		if !fitsFloat(n) {
			forms |= inexact
		}
	case n.whole > 15:
		if v, err := strconv.ParseInt(plain, 10, 64); err != nil {
			forms |= inexact
		} else if v > maxExact || v < -maxExact {
			forms |= wide
		}
	}
	return forms
}

// fitsFloat reports whether a float64 has the range for n and keeps the digits
// before its mark. Rounding of a fraction is what floats are for.
func fitsFloat(n *number) bool {
	f, err := strconv.ParseFloat(cast.String(n.plain), 64)
	mantissa, _, _ := bytes.Cut(n.plain, []byte("e"))
	if err != nil || f == 0 && bytes.ContainsAny(mantissa, "123456789") {
		return false
	}
	if n.exponent != 0 || math.Abs(f) < maxExact {
		return true
	}
	whole, _, _ := bytes.Cut(n.plain, []byte("."))
	return string(whole) == strconv.FormatFloat(f, 'f', -1, 64) || string(whole) == strconv.FormatFloat(f, 'f', 0, 64)
}

// scaled returns n times ten to the power of scale, if that is an integer of at
// most precision digits.
func (n *number) scaled(precision, scale int) (v format.Int128, ok bool) {
	mantissa, power, _ := bytes.Cut(bytes.TrimPrefix(n.plain, []byte("-")), []byte("e"))
	if n.exponent != 0 {
		e, err := strconv.ParseInt(cast.String(power), 10, 16)
		if err != nil {
			return v, false
		}
		scale += int(e)
	}
	var hi, lo uint64
	count := 0
	// Digits from keep on fall after the point, and zeros make up for missing ones.
	for i, keep := 0, n.whole+scale; len(mantissa) > 0 || i < keep && count > 0; i++ {
		digit := uint64(0)
		if mantissa = bytes.TrimPrefix(mantissa, []byte(".")); len(mantissa) > 0 {
			digit, mantissa = uint64(mantissa[0]-'0'), mantissa[1:]
		}
		if digit == 0 && (count == 0 || i >= keep) {
			continue
		}
		if count++; i >= keep || count > precision {
			return v, false
		}
		over, tens := bits.Mul64(lo, 10)
		sum, carry := bits.Add64(tens, digit, 0)
		hi, lo = hi*10+over+carry, sum
	}
	if n.sign == '-' {
		var borrow uint64
		lo, borrow = bits.Sub64(0, lo, 0)
		hi = -hi - borrow
	}
	return format.Int128{Lo: lo, Hi: int64(hi)}, true
}
