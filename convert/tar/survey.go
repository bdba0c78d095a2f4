package tar

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/convert/internal/jsonvalue"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
)

// sampleChunks is how many chunks the first guess of the columns is made from.
const sampleChunks = 16

var errUnseen = errors.New("no sample has it")

// extension is what the members that have one extension are like.
type extension struct {
	name  string
	shape jsonvalue.Shape // of JSON
	words bool            // Some labels are not integers.
}

// kind returns the last part of an extension, which says what its members hold.
func (e *extension) kind() string { return e.name[strings.LastIndexByte(e.name, '.')+1:] }

// observe returns the extensions of the first samples or of all, in the order in which they appear.
func (s tarSource) observe(ctx context.Context, files []fileset.File, whole bool) (found []*extension, _ error) {
	var (
		observer    jsonvalue.Observer
		byName      = map[string]*extension{}
		count, rows int64
	)
	for c, err := range chunks(files, everything) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		for _, sample := range c.samples {
			if sample.check() != nil {
				continue
			}
			for _, m := range sample.members {
				if !s.opts.wants(m.field) {
					continue
				}
				e, data := byName[m.field], c.data[m.from:m.to]
				if e == nil {
					e = &extension{name: m.field}
					byName[m.field], found = e, append(found, e)
				}
				if e.kind() == "json" {
					_ = observer.Value(&e.shape, withoutMark(data)) // The conversion reports it.
				} else if e.kind() == "cls" {
					_, isInteger := parseLabel(data)
					e.words = e.words || !isInteger
				}
			}
			if len(found) > MaxFields {
				return nil, option.Errorf("%s: the samples have more than %d different extensions, such as "+
					"%q; a name is cut "+
					"at its first dot, so rename the members, or choose some with {Columns}", c.file, MaxFields,
					found[MaxFields].name)
			}
			if rows++; rows == s.opts.Limit {
				return found, nil
			}
		}
		for _, e := range found {
			if err := e.shape.CheckSize(); err != nil {
				return nil, fmt.Errorf("%s: %w", c.file, err)
			}
		}
		if count++; count == sampleChunks && !whole {
			break
		}
	}
	return found, nil
}

// survey looks at the samples and returns their columns.
func (s tarSource) survey(ctx context.Context, req convert.Request, files []fileset.File, whole bool) (*table, error) {
	found, err := s.observe(ctx, files, whole)
	if err == nil {
		found, err = s.arrange(found, req.Base)
	}
	if err != nil {
		return nil, err
	}
	planner := jsonvalue.Planner{Types: s.opts.Types, Base: req.Base}
	t := &table{Options: s.opts, byName: map[string]int{}}
	t.schema, t.plans, t.guessed = format.Schema{keyColumn}, []*jsonvalue.Plan{nil}, []bool{false}
	for _, e := range found {
		f := format.Field{Name: columnName(e.name)}
		var plan *jsonvalue.Plan
		given := planner.Given(f.Name)
		switch f.Type = given; {
		case given == format.Binary, given == format.String && (e.kind() != "json" || s.opts.Types[f.Name] != 0):
		case given == format.Int64 && e.kind() != "json":
		case given != 0 || e.kind() == "json":
			plan = planner.Column(f.Name, &e.shape)
			f = plan.Field
		case e.kind() == "cls" && !e.words:
			f.Type = format.Int64
		case e.kind() == "cls":
			req.Notice(fmt.Sprintf("not all %s members are integers, so the column is text", e.name))
			fallthrough
		case e.kind() == "txt":
			f.Type = format.String
		default:
			f.Type = format.Binary
		}
		t.byName[f.Name] = len(t.schema)
		t.schema, t.plans, t.guessed = append(t.schema, f), append(t.plans, plan), append(t.guessed, given == 0)
	}
	for _, name := range slices.Sorted(maps.Keys(s.opts.Types)) {
		if _, err := t.schema.Lookup(name); err != nil {
			return nil, option.Errorf("{Types}: %w: %w", errUnseen, err)
		}
	}
	for _, text := range planner.Notices {
		req.Notice(text)
	}
	t.options = planner.Options(t.schema, t.plans...)
	return t, nil
}

// arrange puts the extensions in the order of Options.Columns, or of the dataset being appended to.
func (s tarSource) arrange(found []*extension, base *format.Manifest) (arranged []*extension, _ error) {
	names := s.opts.Columns
	if base != nil {
		names = base.Schema.Names()
	} else if len(names) == 0 {
		return found, nil
	}
	for _, name := range names {
		i := slices.IndexFunc(found, func(e *extension) bool { return strings.EqualFold(columnName(e.name), name) })
		switch {
		case i >= 0:
			arranged, found = append(arranged, found[i]), slices.Delete(found, i, i+1)
		case strings.EqualFold(name, keyColumn.Name):
		case base == nil:
			return nil, option.Errorf("{Columns} names the extension %q, but %w", name, errUnseen)
		default:
			arranged = append(arranged, &extension{name: name})
		}
	}
	if len(found) > 0 {
		return nil, option.Errorf("the samples have the extension %q, and {Append} cannot add columns; "+
			"leave it out with {Columns}, or convert all the inputs with {Overwrite}", found[0].name)
	}
	return arranged, nil
}
