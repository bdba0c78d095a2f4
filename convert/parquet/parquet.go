// Package parquet repacks Parquet and Arrow files into a dataset whose layout
// suits random reads.
//
// The inputs may be files or folders that other tools wrote, or Sheaf's own
// datasets, to give them another format, profile, order or shard size.
package parquet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/reader"
)

// Options configures a conversion. The zero value takes all columns.
type Options struct {
	// Columns names the columns or paths to keep, in order. It is needed if the inputs
	// have a column that Sheaf cannot hold, such as a union.
	Columns []string
	// Where keeps the rows that pass an expression, which is as for sample.Options.Where.
	Where string
	// With names datasets whose columns are added to those of the one input; see [reader.Options.With].
	With []string `json:"-"` // A run's digest covers their files.
	// Like names the dataset that the inputs were made from by another tool, which
	// dropped rows or added columns. The result gets its kind, its settings and its side tables.
	Like string
	// Subset names one split of the inputs that are Hugging Face folders, as "train" or,
	// where they have several configurations, "CONFIG/SPLIT". "all" takes every split.
	Subset string `json:"-"` // It only chooses among the input files, which a run's digest covers.
}

// New returns a source of the rows in files and folders, in the order
// given. Columns are matched by name, and the keys of key=value folders become
// columns. Whole datasets of one kind keep their kind and their side tables.
func New(inputs []string, opts Options) convert.Source { return parquetSource{inputs, opts} }

type parquetSource struct {
	paths []string
	opts  Options
}

func (s parquetSource) Open(ctx context.Context, req convert.Request) (*convert.Job, error) {
	if len(s.paths) == 0 {
		return nil, errors.New("no input: name Parquet or Arrow files, or folders of them")
	}
	var inputs []input
	main := new(table)
	for _, path := range s.paths {
		in, err := findInput(ctx, req, path, s.opts.Subset)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", humanize.Location(path), err)
		}
		inputs, main.files = append(inputs, in), append(main.files, in.Files...)
	}
	if err := main.survey(ctx, req); err != nil {
		return nil, err
	}
	job := &convert.Job{Kind: "table", Settings: s.opts}
	err := s.openWith(ctx, req, job, main)
	if err == nil {
		err = s.describe(ctx, req, job, inputs, main)
	}
	if err != nil && main.with != nil {
		return nil, errors.Join(err, main.with.Close())
	} else if err != nil {
		return nil, err
	}
	return job, nil
}

// openWith lays the columns of Options.With beside those of main.
func (s parquetSource) openWith(ctx context.Context, req convert.Request, job *convert.Job, main *table) (err error) {
	if len(s.opts.With) == 0 {
		return nil
	}
	if len(s.paths) > 1 {
		return option.Errorf("{With} needs one input, not %d; put them in one folder", len(s.paths))
	}
	for _, path := range s.opts.With {
		in, err := findInput(ctx, req, path, "")
		if err != nil {
			return option.Errorf("{With %s}: %w", humanize.Location(path), err)
		}
		for _, e := range in.Files {
			file, err := identify(ctx, e)
			if err != nil {
				return err
			}
			job.Inputs = append(job.Inputs, file)
		}
	}
	main.with, err = reader.Open(ctx, s.paths[0], reader.Options{With: s.opts.With, Subset: s.opts.Subset,
		SkipUnsupported: true})
	if err == nil {
		main.layout.Schema, main.layout.Features = main.with.Schema(), main.with.Manifest().Features
	}
	return err
}

// describe completes the job.
func (s parquetSource) describe(
	ctx context.Context, req convert.Request, job *convert.Job, inputs []input, main *table,
) error {
	if err := main.choose(s.opts.Columns); err != nil {
		return fmt.Errorf("%s: %w", inputs[0].shown, err)
	}
	noticeColumns(main.layout, main.chosen(), req.Notice)
	originals, err := s.originals(ctx, req, inputs, main)
	if err != nil {
		return err
	}
	if job.Schema = distinctNames(main.chosen(), req.Notice); req.Base != nil {
		main.fit(job, req.Base.Schema)
	}
	if s.opts.Where != "" {
		if err := main.setFilter(s.opts.Where); err != nil {
			return err
		}
	}
	if m := inputs[0].Manifest; len(inputs) == 1 && m != nil {
		job.SortKey = m.SortKey
	}
	sides, err := keepKind(ctx, req, job, originals)
	if err != nil {
		return err
	}
	if req.Base != nil && kinds.IsPlain(req.Base.Kind) && kinds.IsPlain(job.Kind) {
		job.Kind = req.Base.Kind
	}
	job.Features = map[string]json.RawMessage{}
	for i, c := range main.columns {
		if feature, ok := main.layout.Features[c.Name]; ok {
			job.Features[job.Schema[i].Name] = feature
		}
	}
	if err := addTasks(ctx, req, job, append([]*table{main}, sides...)); err != nil {
		return err
	}
	return s.recordUnits(job, main.chosen(), main.layout.Units, inputs)
}

// noticeColumns tells of the chosen columns that lose something in the conversion.
func noticeColumns(layout *foreign.Layout, chosen format.Schema, notice func(string)) {
	for _, text := range layout.Notices(chosen) {
		notice(text)
	}
	for _, name := range chosen.Names() {
		for _, path := range layout.AsText {
			if strings.HasPrefix(path+".", name+".") {
				notice(fmt.Sprintf("column %q is kept as text, because its timestamps have digits past microseconds",
					path))
			}
		}
	}
}

// recordUnits puts the units of durations among the job's options. Other tools'
// files give their own, and the manifest gives those of a repacked input.
func (s parquetSource) recordUnits(
	job *convert.Job, schema format.Schema, units map[string]string, inputs []input,
) error {
	options := map[string]string{}
	maps.Copy(options, job.Options)
	for i, f := range schema {
		unit := units[f.Name]
		for j, in := range inputs {
			if in.Manifest == nil {
				continue
			}
			own := in.Manifest.Options[foreign.UnitOption(f.Name)]
			if unit = cmp.Or(unit, own); own != "" && own != unit {
				return option.Errorf("%s: column %q is in %s, but in %s in another input; "+
					"write them in one unit, or leave it out with {Columns}",
					humanize.Location(s.paths[j]), f.Name, own, unit)
			}
		}
		if unit != "" {
			options[foreign.UnitOption(job.Schema[i].Name)] = unit
		}
	}
	job.Options = options
	return nil
}

// distinctNames renames the columns that differ from an earlier one only in
// letter case, which Spark ignores.
func distinctNames(schema format.Schema, notice func(string)) format.Schema {
	schema = slices.Clone(schema)
	taken, seen := map[string]bool{}, map[string]bool{}
	for _, f := range schema {
		taken[strings.ToLower(f.Name)] = true
	}
	for i, f := range schema {
		if !seen[strings.ToLower(f.Name)] {
			seen[strings.ToLower(f.Name)] = true
			continue
		}
		for n := 2; taken[strings.ToLower(schema[i].Name)]; n++ {
			schema[i].Name = fmt.Sprintf("%s_%d", f.Name, n)
		}
		taken[strings.ToLower(schema[i].Name)] = true
		notice(fmt.Sprintf("column %q is named %q, because another has its name in other letter case",
			f.Name, schema[i].Name))
	}
	return schema
}
