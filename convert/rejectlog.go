package convert

import (
	"encoding/binary"
	"iter"
)

// rejectLog holds the rejects of one task. A megabyte of input can have half a million,
// so each is stored as what it changes in the text of the one before.
type rejectLog struct {
	data       []byte
	last, text []byte // the file's name and then the reason
}

// add notes a reject, and the number of rows that its task made before it.
func (l *rejectLog) add(e RecordError, row int) {
	last, text := l.last, append(append(l.text[:0], e.File...), e.Reason...)
	head, tail, most := 0, 0, min(len(last), len(text))
	for head < most && last[head] == text[head] {
		head++
	}
	for tail < most-head && last[len(last)-1-tail] == text[len(text)-1-tail] {
		tail++
	}
	for _, n := range []int64{int64(row), e.Position, int64(len(e.File)), int64(head), int64(tail),
		int64(len(text) - head - tail)} {
		l.data = binary.AppendVarint(l.data, n)
	}
	l.data, l.last, l.text = append(l.data, text[head:len(text)-tail]...), text, last
}

func (l *rejectLog) reset() { l.data, l.last = l.data[:0], l.last[:0] }

// all yields the rejects, each after the number of rows before it.
func (l *rejectLog) all() iter.Seq2[int, RecordError] {
	return func(yield func(int, RecordError) bool) {
		data, text := l.data, ""
		next := func() int64 {
			n, size := binary.Varint(data)
			data = data[size:]
			return n
		}
		for len(data) > 0 {
			row, position, file, head, tail, fresh := next(), next(), next(), next(), next(), next()
			if head != int64(len(text)) || fresh > 0 || tail > 0 {
				text, data = text[:head]+string(data[:fresh])+text[len(text)-int(tail):], data[fresh:]
			}
			if !yield(int(row), RecordError{text[:file], position, text[file:]}) {
				return
			}
		}
	}
}
