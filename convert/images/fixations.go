package images

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/extsort"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/option"
)

// fixationTable is the whole table, on disk and grouped by image.
type fixationTable struct {
	name   string // as the user gave it
	inputs []convert.Input
	header format.Schema

	// byImage has the columns image (its number), x and y, the optional ones, the others, and the line.
	byImage *extsort.Groups
	// The positions of the optional columns there, or 0.
	subject, index, scanpath, historyOnly int
	firstOther                            int
	stored                                format.Schema // the lists that a row gets for the columns after y
	rows                                  int64

	bad     *extsort.Groups // of badSchema, in groups of badGroupRows
	badRows int
}

var badSchema = format.Schema{
	{Name: "group", Type: format.Int32}, {Name: "line", Type: format.Int64}, {Name: "reason", Type: format.String},
}

const badGroupRows = 4096

func (t *fixationTable) close() error { return errors.Join(t.byImage.Close(), t.bad.Close()) }

// rejectBadRows yields the tasks that report the lines that could not be read.
func (t *fixationTable) rejectBadRows(yield func(convert.Task, error) bool) bool {
	for group := 0; t.bad.Has(group); group++ {
		run := func(ctx context.Context, out *convert.Output) error {
			rows, err := t.bad.Read(ctx, group)
			for i := 0; err == nil && i < rows.Len(); i++ {
				err = out.Reject(t.name, rows.Columns[1].Int(i), rows.Columns[2].Text(i))
			}
			return err
		}
		if !yield(convert.Task{Run: run}, nil) {
			return false
		}
	}
	return true
}

// describe adds the columns of the fixations to a job. base is the dataset appended to, if any.
func (t *fixationTable) describe(job *convert.Job, base *format.Manifest) {
	stored := slices.DeleteFunc(slices.Clone(t.stored), func(f format.Field) bool {
		return f == imageset.Scanpath && base != nil && !imageset.Stores(base, f) // The lengths still follow it.
	})
	job.Schema = slices.Concat(job.Schema, format.Schema{imageset.NumFixations, imageset.Scanpaths, imageset.X,
		imageset.Y}, stored)
	job.Inputs = append(job.Inputs, t.inputs...)
	stored = slices.DeleteFunc(stored, func(f format.Field) bool {
		return f == imageset.Subject || f == imageset.Index || f == imageset.HistoryOnly
	})
	if len(stored) > 0 {
		names, _ := json.Marshal(stored.Names()) // They are strings.
		job.Options[imageset.OptionAttributes] = string(names)
	}
}

// point is a position on an image.
type point struct{ x, y float64 }

func (p point) inside(s shape) bool {
	return imageset.Inside(p.x, s.width) && imageset.Inside(p.y, s.height)
}

// fixation is a row of the table.
type fixation struct {
	point
	line        int64
	row         int // in viewings.rows
	path        *scanpath
	index       int32
	historyOnly bool
}

// scanpath names one viewing of an image.
type scanpath struct {
	subject, name string
	rank          int // among the image's
}

// viewings is the fixations of one image.
type viewings struct {
	rows    *format.Batch
	list    []fixation // scanpath after scanpath, each in viewing order
	repeats []convert.RecordError
}

// of reads an image's fixations. It sorts them by scanpath, then by index or else by
// line, so that it does not matter how the table interleaves its scanpaths.
func (t *fixationTable) of(ctx context.Context, image int) (*viewings, error) {
	rows, err := t.byImage.Read(ctx, image)
	if err != nil {
		return nil, err
	}
	cell := func(column, row int) []byte {
		if column == 0 {
			return nil
		}
		return rows.Columns[column].Bytes(row)
	}
	var (
		list   = make([]fixation, rows.Len())
		byName = map[[2]string]*scanpath{}
		paths  []*scanpath
		path   *scanpath
	)
	for i := range list {
		if subject, name := cell(t.subject, i), cell(t.scanpath, i); path == nil ||
			string(subject) != path.subject || string(name) != path.name {
			key := [2]string{tidy(string(subject)), tidy(string(name))}
			if path = byName[key]; path == nil {
				path = &scanpath{subject: key[0], name: key[1]}
				byName[key], paths = path, append(paths, path)
			}
		}
		f := fixation{point: point{rows.Columns[1].Float(i), rows.Columns[2].Float(i)}, row: i, path: path}
		if f.line = rows.Columns[len(rows.Columns)-1].Int(i); t.index > 0 {
			f.index = int32(rows.Columns[t.index].Float(i))
		}
		f.historyOnly, _ = parseMark(cell(t.historyOnly, i)) // It has been checked.
		list[i] = f
	}
	slices.SortFunc(paths, func(a, b *scanpath) int {
		return cmp.Or(compareNames(a.subject, b.subject), compareNames(a.name, b.name))
	})
	for rank, path := range paths {
		path.rank = rank
	}
	slices.SortFunc(list, func(a, b fixation) int {
		return cmp.Or(a.path.rank-b.path.rank, cmp.Compare(a.index, b.index), a.row-b.row)
	})
	v := &viewings{rows: rows, list: list[:0]}
	for _, f := range list {
		if n := len(v.list) - 1; t.index > 0 && n >= 0 && v.list[n].path == f.path && v.list[n].index == f.index {
			reason := fmt.Sprintf("index %d is also on line %d, for the same image and subject; "+
				"give each viewing of an image its own value in a column scanpath", f.index, v.list[n].line)
			v.repeats = append(v.repeats, convert.RecordError{File: t.name, Position: f.line, Reason: reason})
			continue
		}
		v.list = append(v.list, f)
	}
	return v, nil
}

// compareNames puts numbers first, by value, and then other names bytewise.
func compareNames(a, b string) int {
	number := func(s string) uint64 {
		if n, err := strconv.ParseUint(s, 10, 64); err == nil {
			return n
		}
		return math.MaxUint64
	}
	return cmp.Or(cmp.Compare(number(a), number(b)), cmp.Compare(a, b))
}

// appendRow adds the fixations of an image to the columns that describe adds.
func (t *fixationTable) appendRow(out *convert.Output, v *viewings, img *imageFile) error {
	for _, r := range v.repeats {
		if err := out.Reject(r.File, r.Position, r.Reason); err != nil {
			return err
		}
	}
	var (
		kept    = v.list[:0]
		lengths []int32
		picks   []int
		items   int32
	)
	for _, f := range v.list {
		if !f.historyOnly && !f.inside(img.shape) {
			if err := out.Reject(t.name, f.line, outside(f, img)); err != nil {
				return err
			}
			out.Count("fixations left out for lying outside their image", 1)
			continue
		}
		if len(kept) == 0 || f.path != kept[len(kept)-1].path {
			lengths = append(lengths, 0)
		}
		if lengths[len(lengths)-1]++; !f.historyOnly {
			items++
		}
		kept, picks = append(kept, f), append(picks, f.row)
	}
	format.Append(out.Rows.Column(imageset.NumFixations.Name), items)
	format.AppendList(out.Rows.Column(imageset.Scanpaths.Name), lengths)
	for i, field := range slices.Concat(format.Schema{imageset.X, imageset.Y}, t.stored) {
		list := out.Rows.Column(field.Name)
		if from := i + 1; from <= 2 || from >= t.firstOther {
			list.Elems.AppendRows(&v.rows.Columns[from], picks)
		} else if list != nil { // An append may lack it.
			t.appendOptional(list.Elems, from, kept)
		} else {
			continue
		}
		list.EndRow()
	}
	return nil
}

// appendOptional appends the tidied values of one of the optional columns.
func (t *fixationTable) appendOptional(dst *format.Column, column int, list []fixation) {
	for _, f := range list {
		switch column {
		case t.subject:
			dst.AppendText(f.path.subject)
		case t.scanpath:
			dst.AppendText(f.path.name)
		case t.index:
			format.Append(dst, f.index)
		case t.historyOnly:
			format.Append(dst, f.historyOnly)
		}
	}
}

func outside(f fixation, img *imageFile) string {
	hint := "x is the column and y the row, in pixels from 0"
	if img.unturned() {
		hint = option.Spell("the image has an EXIF rotation, which {Orient} applies")
	}
	return fmt.Sprintf("the fixation at x %v, y %v is outside %s, which is %v; %s",
		f.x, f.y, img.name, img.shape, hint)
}
