package images

import (
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/option"
)

// fixation is a row of the fixation table.
type fixation struct {
	x, y    float64
	line    int64
	subject int32 // a position in fixationTable.subjects
	index   int32
}

func (f fixation) inside(s shape) bool {
	return imageset.Inside(f.x, s.width) && imageset.Inside(f.y, s.height)
}

// fixationTable is the whole table, held in memory and grouped by image.
type fixationTable struct {
	name                 string // as the user gave it
	inputs               []convert.Input
	hasSubject, hasIndex bool

	byImage  [][]fixation // scanpath after scanpath, each in viewing order
	subjects []string
	badRows  []convert.RecordError
}

// The columns of a fixation table. The first three are required.
var tableColumns = format.Schema{
	{Name: "image", Type: format.String},
	{Name: "x", Type: format.Float64},
	{Name: "y", Type: format.Float64},
	{Name: "subject", Type: format.String},
	{Name: "index", Type: format.Float64}, // pandas writes 3.0 if it has ever seen a NaN
}

func (t *fixationTable) empty() bool {
	return !slices.ContainsFunc(t.byImage, func(list []fixation) bool { return len(list) > 0 })
}

func (t *fixationTable) reportBadRows(out *convert.Output) error {
	for _, bad := range t.badRows {
		if err := out.Reject(bad.File, bad.Position, bad.Reason); err != nil {
			return err
		}
	}
	return nil
}

func (t *fixationTable) schema() format.Schema {
	schema := format.Schema{imageset.NumFixations, imageset.Scanpaths, imageset.X, imageset.Y}
	if t.hasSubject {
		schema = append(schema, imageset.Subject)
	}
	if t.hasIndex {
		schema = append(schema, imageset.Index)
	}
	return schema
}

// appendRow adds the fixations of image i to the columns of t.schema.
func (t *fixationTable) appendRow(out *convert.Output, i int, img *imageFile) error {
	row := out.Rows
	xs, ys := row.Column(imageset.X.Name), row.Column(imageset.Y.Name)
	subjects, indexes := row.Column(imageset.Subject.Name), row.Column(imageset.Index.Name)
	var (
		lengths        []int32
		count, subject int32
	)
	for _, f := range t.byImage[i] {
		if !f.inside(img.shape) {
			if err := out.Reject(t.name, f.line, outside(f, img)); err != nil {
				return err
			}
			out.Count("fixations left out for lying outside their image", 1)
			continue
		}
		if count == 0 || f.subject != subject {
			lengths, subject = append(lengths, 0), f.subject
		}
		lengths[len(lengths)-1]++
		count++
		format.Append(xs.Elems, f.x)
		format.Append(ys.Elems, f.y)
		if subjects != nil {
			subjects.Elems.AppendText(t.subjects[f.subject])
		}
		if indexes != nil {
			format.Append(indexes.Elems, f.index)
		}
	}
	for _, list := range []*format.Column{xs, ys, subjects, indexes} {
		if list != nil {
			list.EndRow()
		}
	}
	format.Append(row.Column(imageset.NumFixations.Name), count)
	format.AppendList(row.Column(imageset.Scanpaths.Name), lengths)
	return nil
}

func outside(f fixation, img *imageFile) string {
	hint := "x is the column and y the row, in pixels from 0"
	if img.unturned() {
		hint = option.Spell("the image has an EXIF rotation, which {Orient} applies")
	}
	return fmt.Sprintf("the fixation at x %v, y %v is outside %s, which is %v; %s",
		f.x, f.y, img.name, img.shape, hint)
}
