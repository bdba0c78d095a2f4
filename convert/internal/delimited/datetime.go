package delimited

import (
	"bytes"
	"time"
)

// dateTime is a date, perhaps with a time of day. If the order of day and month
// is unknown, they are held as if the day came first.
type dateTime struct {
	year, month, day int
	micros           int64 // since midnight, in UTC if there was a zone
}

// days returns the days since 1970.
func (m dateTime) days() int64 {
	return time.Date(m.year, time.Month(m.month), m.day, 0, 0, 0, 0, time.UTC).Unix() / (24 * 60 * 60)
}

func (m dateTime) unixMicro() int64 { return m.days()*24*60*60*1e6 + m.micros }

func (m dateTime) swapped() dateTime {
	m.day, m.month = m.month, m.day
	return m
}

func (m dateTime) valid() bool {
	return m.month >= 1 && m.month <= 12 && m.day >= 1 &&
		(m.day <= 28 || m.day <= time.Date(m.year, time.Month(m.month)+1, 0, 0, 0, 0, 0, time.UTC).Day())
}

// cursor reads a cell from left to right. Once a step fails, failed stays set.
type cursor struct {
	rest   []byte
	failed bool
}

// number reads an integer of between least and most digits.
func (c *cursor) number(least, most int) int {
	v, n := digits(c.rest[:min(most, len(c.rest))], 0, 0)
	c.rest, c.failed = c.rest[n:], c.failed || n < least
	return int(v)
}

// accept takes the next byte if it is one of set, and returns it or 0.
func (c *cursor) accept(set string) byte {
	for i := range len(set) {
		if len(c.rest) > 0 && c.rest[0] == set[i] {
			c.rest = c.rest[1:]
			return set[i]
		}
	}
	return 0
}

func (c *cursor) expect(set string) byte {
	b := c.accept(set)
	c.failed = c.failed || b == 0
	return b
}

// word takes word, in any letter case, if it comes next.
func (c *cursor) word(word string) bool {
	ok := len(c.rest) >= len(word) && equalFold(c.rest[:len(word)], word)
	if ok {
		c.rest = c.rest[len(word):]
	}
	return ok
}

// monthName takes an English month, whole or in three letters.
func (c *cursor) monthName() int {
	for m := time.January; m <= time.December; m++ {
		if name := m.String(); len(c.rest) > 0 && c.rest[0]&^0x20 == name[0] && (c.word(name) || c.word(name[:3])) {
			return int(m)
		}
	}
	c.failed = true
	return 0
}

// parseDateTime reads a date or a timestamp. The forms of anything else are text.
func parseDateTime(cell []byte) (dateTime, form) {
	c := cursor{rest: cell}
	m, forms := c.date()
	if c.failed {
		return m, text
	}
	if len(c.rest) == 0 {
		return m, forms | noClock
	}
	c.expect("T ")
	micros, clockForms := c.clock()
	if c.failed || len(c.rest) > 0 {
		return m, text
	}
	m.micros = micros
	return m, forms | clockForms
}

func (c *cursor) date() (m dateTime, forms form) {
	forms = plainDate
	switch _, lead := digits(c.rest, 0, 0); lead {
	case 4: // 2024-01-31, 2024/1/31
		m.year = c.number(4, 4)
		sep, least := c.expect("-/."), 2
		if sep == '/' {
			least = 1
		}
		m.month = c.number(least, 2)
		c.failed = c.expect("-/.") != sep || c.failed
		m.day = c.number(least, 2)
	case 0: // Jan 31, 2024
		m.month = c.monthName()
		c.expect(" ")
		m.day = c.number(1, 2)
		c.accept(",")
		c.expect(" ")
		m.year = c.number(4, 4)
	default: // 31.01.2024, 1/31/2024, 31 Jan 2024
		m.day = c.number(1, 2)
		sep := c.expect("-/. ")
		if sep != ' ' && len(c.rest) > 0 && isDigit(c.rest[0]) {
			m.month, forms = c.number(1, 2), eitherFirst
		} else {
			m.month = c.monthName()
		}
		c.failed = c.expect("-/. ") != sep || c.failed
		m.year = c.number(4, 4)
	}
	if forms == eitherFirst && m.month > 12 {
		m, forms = m.swapped(), monthFirst
	} else if forms == eitherFirst && m.day > 12 {
		forms = dayFirst
	}
	c.failed = c.failed || !m.valid()
	return m, forms
}

func (c *cursor) clock() (micros int64, forms form) {
	hour := c.number(1, 2)
	c.expect(":")
	minute, second := c.number(2, 2), 0
	if c.accept(":") != 0 {
		second = c.number(2, 2)
		if c.accept(".,") != 0 {
			micros, forms = c.fraction()
		}
	}
	c.accept(" ")
	if pm := c.word("pm"); pm || c.word("am") {
		c.failed = c.failed || hour < 1 || hour > 12
		if hour %= 12; pm {
			hour += 12
		}
		c.accept(" ")
	}
	c.failed = c.failed || hour > 23 || minute > 59 || second > 59
	if len(c.rest) == 0 {
		forms |= clock
	} else {
		forms |= zone
		minute -= c.zone()
	}
	return micros + int64((hour*60+minute)*60+second)*1e6, forms
}

// fraction takes the digits of a second.
func (c *cursor) fraction() (micros int64, forms form) {
	_, n := digits(c.rest, 0, 0)
	v, _ := digits(c.rest[:min(n, 6)], 0, 0)
	for range 6 - n {
		v *= 10
	}
	if n > 6 && len(bytes.TrimLeft(c.rest[6:n], "0")) > 0 {
		forms = nanoseconds
	}
	c.rest, c.failed = c.rest[n:], c.failed || n == 0
	return int64(v), forms
}

// zone takes an offset from UTC and returns it in minutes.
func (c *cursor) zone() int {
	if c.word("z") || c.word("utc") {
		return 0
	}
	sign := c.expect("+-")
	hours, minutes := c.number(2, 2), 0
	if c.accept(":") != 0 || len(c.rest) > 0 {
		minutes = c.number(2, 2)
	}
	c.failed = c.failed || hours > 23 || minutes > 59
	if sign == '-' {
		return -hours*60 - minutes
	}
	return hours*60 + minutes
}
