package images

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/delimited"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
)

// tableReader fills a fixationTable.
type tableReader struct {
	*fixationTable
	files      []fileset.Entry
	names      *nameIndex
	skipErrors bool

	subjectIDs map[string]int32
	images     map[string]int // by the text of the cells seen so far
}

func readFixations(ctx context.Context, c *conversion) (*fixationTable, error) {
	local, err := c.request.Local(c.Fixations)
	if err != nil {
		return nil, err
	}
	file, err := delimited.Open([]delimited.Input{{Name: c.Fixations, Path: local}}, delimited.Dialect(c.Dialect), c.request.Notice)
	if err != nil {
		return nil, err
	}
	file.NoticeSeparators()
	r := &tableReader{
		fixationTable: &fixationTable{name: c.Fixations, local: local, byImage: make([][]fixation, len(c.files))},
		files:         c.files, names: newNameIndex(c.files), skipErrors: c.request.SkipErrors,
		subjectIDs: map[string]int32{}, images: map[string]int{},
	}
	opts, err := r.chooseColumns(file.Header(), c.request.Notice)
	if err != nil {
		return nil, err
	}
	opts.Workers = c.request.Workers
	rows, err := file.Reader(ctx, opts)
	if err != nil {
		return nil, err
	}
	for chunk, err := range rows.All() {
		if err != nil {
			return nil, err
		}
		for _, bad := range chunk.Bad {
			reason, _, _ := strings.Cut(bad.Reason, "; keep it as text") // Coordinates cannot be.
			r.badRows = append(r.badRows, badRow{bad.Line, reason})
		}
		r.addRows(chunk.Batch, chunk.Lines)
		if !r.skipErrors && len(r.badRows) > 0 {
			break
		}
	}
	r.order()
	slices.SortStableFunc(r.badRows, func(a, b badRow) int { return cmp.Compare(a.line, b.line) })
	if !r.skipErrors && len(r.badRows) > 0 {
		return nil, &convert.RecordError{File: r.name, Position: r.badRows[0].line, Reason: r.badRows[0].reason}
	}
	if r.empty() {
		c.request.Notice(r.name + ": the table has no fixations for these images")
	}
	return r.fixationTable, nil
}

func (r *tableReader) chooseColumns(header format.Schema, notice func(string)) (delimited.Options, error) {
	opts := delimited.Options{Types: map[string]format.Type{}}
	for _, f := range tableColumns {
		i, err := header.Find(f.Name)
		switch optional := f.Name == "subject" || f.Name == "index"; {
		case err != nil && optional:
			continue
		case err != nil:
			return opts, fmt.Errorf("%s: %w; a fixation table needs image, x and y, and may have subject and index", r.name, err)
		}
		r.hasSubject, r.hasIndex = r.hasSubject || f.Name == "subject", f.Name == "index"
		opts.Columns, opts.Types[header[i].Name] = append(opts.Columns, header[i].Name), f.Type
	}
	if unused := slices.DeleteFunc(header.Names(), func(name string) bool { return slices.Contains(opts.Columns, name) }); len(unused) > 0 {
		notice(fmt.Sprintf("%s: only image, x, y, subject and index are stored, not %s", r.name, strings.Join(unused, ", ")))
	}
	return opts, nil
}

func (r *tableReader) addRows(b *format.Batch, lines []int64) {
	names, xs, ys, subjects, indexes := b.Column("image"), b.Column("x"), b.Column("y"), b.Column("subject"), b.Column("index")
	for i, line := range lines {
		image, reason := r.findImage(names.Bytes(i))
		reason = cmp.Or(reason, checkNumber(xs, i), checkNumber(ys, i))
		f := fixation{x: xs.Float(i), y: ys.Float(i), line: line}
		if indexes != nil {
			v := indexes.Float(i)
			if reason = cmp.Or(reason, checkNumber(indexes, i)); reason == "" && (v != math.Trunc(v) || math.Abs(v) > math.MaxInt32) {
				reason = fmt.Sprintf("column %q: %v is no place in a scanpath; count the fixations in whole numbers", indexes.Name, v)
			}
			f.index = int32(v)
		}
		if reason != "" {
			r.badRows = append(r.badRows, badRow{line, reason})
			continue
		}
		if subjects != nil {
			f.subject = r.subjectID(subjects.Bytes(i))
		}
		r.byImage[image] = append(r.byImage[image], f)
	}
}

func checkNumber(c *format.Column, i int) (reason string) {
	if v := c.Float(i); c.IsNull(i) || math.IsNaN(v) || math.IsInf(v, 0) {
		return fmt.Sprintf("column %q has no finite number; fill it in or remove the row", c.Name)
	}
	return ""
}

func (r *tableReader) findImage(cell []byte) (image int, reason string) {
	if image, ok := r.images[string(cell)]; ok {
		return image, ""
	}
	name := string(cell)
	m, ok := r.names.find(name)
	if !ok {
		m, ok = r.names.find(tidy(name))
	}
	switch {
	case !ok:
		return noImage, fmt.Sprintf("no image is named %q%s; the column takes a file's name or stem, such as %q, and never an index",
			name, r.hint(name), r.files[0].Name)
	case m.other != noImage:
		return noImage, fmt.Sprintf("%q could be %s or %s; write the whole name", name, r.files[m.image].Name, r.files[m.other].Name)
	}
	r.images[name] = m.image
	return m.image, ""
}

// tidy drops the spaces around a name, and the ".0" that a whole number gains
// by passing through a column of floats.
func tidy(name string) string {
	name = strings.TrimSpace(name)
	if digits, ok := strings.CutSuffix(name, ".0"); ok && digits != "" && strings.Trim(digits, "0123456789") == "" {
		return digits
	}
	return name
}

// hint compares a name with all images, so only the error that ends a conversion gets one.
func (r *tableReader) hint(name string) string {
	if r.skipErrors || len(r.badRows) > 0 || len(name) > 256 {
		return ""
	}
	var names []string
	for _, f := range r.files {
		names = append(names, f.Name, imageset.Stem(f.Name))
	}
	return humanize.Hint(name, names)
}

func (r *tableReader) subjectID(cell []byte) int32 {
	id, ok := r.subjectIDs[string(cell)]
	if ok {
		return id
	}
	name := tidy(string(cell))
	if id, ok = r.subjectIDs[name]; !ok {
		id, r.subjects = int32(len(r.subjects)), append(r.subjects, name)
	}
	r.subjectIDs[name], r.subjectIDs[string(cell)] = id, id
	return id
}

// order sorts each image's fixations by subject, then by index or else by line,
// so that it does not matter how the table interleaves its scanpaths.
func (r *tableReader) order() {
	sorted := slices.SortedFunc(slices.Values(r.subjects), compareSubjects)
	rank := make([]int32, max(len(sorted), 1))
	for i, name := range sorted {
		rank[r.subjectIDs[name]] = int32(i)
	}
	for i, list := range r.byImage {
		slices.SortFunc(list, func(a, b fixation) int {
			return cmp.Or(cmp.Compare(rank[a.subject], rank[b.subject]), cmp.Compare(a.index, b.index), cmp.Compare(a.line, b.line))
		})
		if r.hasIndex {
			r.byImage[i] = r.dropRepeats(list)
		}
	}
}

// compareSubjects puts numbers first, by value, and then other names bytewise.
func compareSubjects(a, b string) int {
	number := func(s string) uint64 {
		if n, err := strconv.ParseUint(s, 10, 64); err == nil {
			return n
		}
		return math.MaxUint64
	}
	return cmp.Or(cmp.Compare(number(a), number(b)), cmp.Compare(a, b))
}

// dropRepeats rejects fixations that claim another's place in a scanpath.
func (r *tableReader) dropRepeats(list []fixation) []fixation {
	kept := list[:0]
	for _, f := range list {
		if n := len(kept) - 1; n >= 0 && kept[n].subject == f.subject && kept[n].index == f.index {
			r.badRows = append(r.badRows, badRow{f.line, fmt.Sprintf("index %d is also on line %d, for the same image and subject; "+
				"give each viewing of an image its own value in the column subject", f.index, kept[n].line)})
			continue
		}
		kept = append(kept, f)
	}
	return kept
}
