package jsonl

import (
	"context"
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/jsonvalue"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/parallel"
)

// sampleChunks is how many chunks the first guess of the types is made from.
const sampleChunks = 2

// missingError says that the rows surveyed lack a key, which later rows may have.
type missingError struct{ error }

func (e missingError) Unwrap() error { return e.error }

// table surveys the input and returns its columns. It also fits in's chunks to them.
func (s jsonSource) table(ctx context.Context, req convert.Request, in *input) (*table, error) {
	// Parts must agree on the types, so each looks at all rows, unless none is to be guessed.
	isGiven := func(name string) bool { return s.opts.Types[name] != 0 || s.opts.DefaultType != 0 }
	allGiven := len(s.opts.Columns) > 0 && !slices.ContainsFunc(s.opts.Columns, func(name string) bool {
		return !isGiven(name)
	})
	whole := req.Restarted || req.Part.Count > 1 && req.Base == nil && !allGiven
	t, err := s.survey(ctx, req, in, whole)
	if errors.As(err, new(missingError)) && !whole {
		return s.survey(ctx, req, in, true)
	}
	return t, err
}

func (s jsonSource) survey(ctx context.Context, req convert.Request, in *input, whole bool) (*table, error) {
	shape, bytes, err := s.observe(ctx, req, in, whole)
	if err != nil {
		return nil, err
	}
	planner := jsonvalue.Planner{Types: s.opts.Types, Default: s.opts.DefaultType, Base: req.Base}
	t := &table{plan: planner.Rows(shape, s.wants)}
	t.parsed = t.plan.Schema()
	for _, name := range slices.Sorted(maps.Keys(s.opts.Types)) {
		if _, err := t.parsed.Lookup(name); err != nil && req.Base == nil && s.wants(cast.Bytes(name)) {
			return nil, missingError{option.Errorf("{Types}: %w", err)}
		}
	}
	if err := t.arrange(s.opts.Columns, req.Base); err != nil {
		return nil, err
	}
	t.options = planner.Options(t.schema, t.plan)
	for _, text := range planner.Notices {
		req.Notice(text)
	}
	// A missing key takes room in the columns and none in the input.
	const leastChunk = 4 << 10
	in.chunkBytes = max(leastChunk, chunkBytes/int(1+planner.Cells/max(1, bytes)))
	return t, nil
}

// wants reports whether a key of the rows is one of Options.Columns, or leads to one.
func (s jsonSource) wants(key []byte) bool {
	return len(s.opts.Columns) == 0 || slices.ContainsFunc(s.opts.Columns, func(name string) bool {
		n := len(key)
		if len(name) > n && (name[n] == '.' || name[n] == '_') { // A path, or a key that was renamed.
			name = name[:n]
		}
		return strings.EqualFold(name, cast.String(key))
	})
}

// observed is what some chunk is like.
type observed struct {
	*chunk
	shape jsonvalue.Shape
	bad   *convert.RecordError // the first row that is no JSON object
}

// Weight is for package parallel.
func (o *observed) Weight() int64 { return int64(len(o.data)) }

// observe returns the shape of the first rows or of all, and how many bytes they have.
func (s jsonSource) observe(
	ctx context.Context, req convert.Request, in *input, whole bool,
) (shape *jsonvalue.Shape, bytes int64, _ error) {
	look := func(o *observed, most int64) {
		var observer jsonvalue.Observer
		o.shape, o.bad = jsonvalue.Shape{}, nil
		for line, record := range o.records {
			err := o.fault
			if err == nil {
				err = observer.Row(&o.shape, record, s.wants)
			}
			if err != nil && o.bad == nil {
				o.bad = &convert.RecordError{File: o.file, Position: line, Reason: err.Error()}
			}
			if o.shape.Rows() == most {
				break
			}
		}
	}
	const aheadBytes = 64 << 20
	pool := parallel.Options{Workers: req.Workers, Bytes: aheadBytes}
	lookAtAll := func(_ context.Context, o *observed) (*observed, error) {
		look(o, -1)
		return o, nil
	}
	shape, in.unpacking = new(jsonvalue.Shape), 1
	for o, err := range parallel.Map(ctx, in.surveyed(whole), pool, lookAtAll) {
		if err != nil {
			return nil, 0, err
		}
		left := s.opts.Limit - shape.Rows()
		isLast := s.opts.Limit > 0 && o.shape.Rows() >= left
		if isLast {
			look(o, left)
		}
		if o.bad != nil && !req.SkipErrors {
			return nil, 0, o.bad
		}
		bytes, in.unpacking = bytes+int64(len(o.data)), o.unpacking
		if err := shape.AddRows(&o.shape); err != nil || isLast {
			return shape, bytes, err
		}
		o.release()
	}
	return shape, bytes, nil
}

// surveyed yields the first chunks of the input, or all.
func (in *input) surveyed(whole bool) iter.Seq2[*observed, error] {
	return func(yield func(*observed, error) bool) {
		count := 0
		for c, err := range in.chunks(convert.Span{To: math.MaxInt64}) {
			if !yield(&observed{chunk: c}, err) || err != nil {
				return
			}
			if count++; count == sampleChunks && !whole {
				return
			}
		}
	}
}
