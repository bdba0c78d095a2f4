package delimited

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/sheaf/sheaf/convert/internal/inputfile"
	"github.com/sheaf/sheaf/internal/option"
)

// Span is a run of whole rows, by its offsets in all the files laid end to end.
type Span struct{ From, To, Total int64 }

// share returns the segments for the byte range that pick chooses, or for all bytes if
// it is nil. Both ends move forward to the start of a row, so adjacent ranges stay adjacent.
func (r *Reader) share(pick func(total int64) (from, to int64)) ([]*segment, error) {
	var total int64
	for i := range r.files {
		total += r.files[i].size
	}
	from, to := int64(0), total
	if pick != nil {
		from, to = pick(total)
	}
	r.span = Span{Total: total}
	var segments []*segment
	for i := range r.files {
		f := &r.files[i]
		start, startErr := f.boundary(from, r.rowBytes)
		end, endErr := f.boundary(to, r.rowBytes)
		if err := errors.Join(startErr, endErr); err != nil {
			return nil, f.wrap(err)
		}
		if start < end {
			segments = append(segments, f.segment(start, end))
		}
		r.span.From, r.span.To = r.span.From+start, r.span.To+end
		from, to = from-f.size, to-f.size
	}
	return segments, nil
}

// boundary returns the start of a row at or after the offset, or an end of the
// file. A greater offset never gives a smaller result.
//
// It does not read the file from its start. The first line after the offset
// either starts a row or lies within a quoted field. Both cases are followed until
// one is ruled out or they reach the start of the same row, which is then certain.
func (f *file) boundary(offset int64, rowBytes int) (int64, error) {
	switch {
	case offset <= 0:
		return 0, nil
	case offset >= f.size || !f.seekable:
		return f.size, nil
	case offset <= f.start:
		return f.start, nil
	}
	disk, err := inputfile.Open(f.Path)
	if err != nil {
		return 0, err
	}
	defer disk.Close()
	from := func(offset int64) io.Reader { return io.NewSectionReader(disk, offset, f.size-offset) }

	line, err := lineLength(bufio.NewReader(from(offset)), f.escapes)
	if offset += line; err != nil || !f.quotes {
		return offset, err
	}
	skip, found, err := findLoneQuote(from(offset), rowBytes, f.escapes)
	if err != nil || !found {
		return offset, err
	}
	var (
		r     = from(offset + skip)
		text  []byte
		atEOF bool
	)
	for size := 4 << 10; size <= 4*max(rowBytes, 4<<10); size *= 2 {
		if text, atEOF, err = fill(r, text, size); err != nil {
			return 0, err
		}
		lines := text
		if !atEOF { // A separator of several bytes must not be cut.
			lines = text[:afterLastLine(text)]
		}
		if at, known := f.meet(lines, atEOF); known && at == 0 {
			return offset, nil
		} else if known {
			return offset + skip + int64(at), nil
		}
	}
	return 0, option.Errorf("its quotes leave open where the rows start; convert it without {Part}")
}

// lineLength reads one line, with its line end, and returns its length. Under
// allEscapes it reads on to a line end that surely has no backslash before it.
func lineLength(r *bufio.Reader, e escapes) (n int64, err error) {
	for last := byte('\\'); ; {
		b, err := r.ReadByte()
		if errors.Is(err, io.EOF) {
			return n, nil
		} else if err != nil {
			return n, err
		}
		n++
		next, _ := r.Peek(1)
		switch {
		case b == '\n' && (e != allEscapes || last != '\\'), b == '\r' && e != allEscapes && string(next) != "\n":
			return n, nil
		case b != '\r':
			last = b
		}
	}
}

// findLoneQuote returns the start of the first line that has a quote which is
// not doubled. Only such a quote can open or close a field of several lines, and
// a field that is open must close within limit bytes.
func findLoneQuote(r io.Reader, limit int, e escapes) (line int64, found bool, err error) {
	var (
		buf   []byte
		atEOF bool
		odd   bool // an odd number of quotes directly precedes text
	)
	for offset := 0; offset <= limit && !atEOF; offset += len(buf) {
		if buf, atEOF, err = fill(r, buf[:0], 64<<10); err != nil {
			return 0, false, err
		}
		for at := 0; at < len(buf); at++ {
			gap := bytes.IndexByte(buf[at:], '"')
			if gap != 0 && odd {
				return line, true, nil
			}
			if gap < 0 {
				gap = len(buf) - at
			}
			if n := afterLastLine(buf[at : at+gap]); n > 0 {
				line = int64(offset + at + n)
			}
			at += gap
			if odd = at < len(buf) && !odd; odd && e != noEscapes {
				return line, true, nil // No quote is doubled.
			}
		}
	}
	return line, odd, nil
}
