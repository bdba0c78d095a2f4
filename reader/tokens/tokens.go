// Package tokens makes padded batches with labels and attention masks from
// datasets that have a list of token ids in the column input_ids.
//
// With MaxTokens in the plan's options, rows of like length share a batch and
// little of it is padding. Their Length defaults to the number of tokens.
package tokens

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/internal/tensor"
	"github.com/sheaf/sheaf/reader/sample"
)

// The values that pad a row.
const (
	PadID    = 0
	PadLabel = -100 // which loss functions ignore by convention
)

// Options describes the batches. The zero value works.
type Options struct {
	// MaxLength, if positive, cuts each row to its first tokens.
	MaxLength int
}

// Validate reports what is wrong with the options, alone or beside those of the
// plan, whatever the datasets hold. Making a plan calls it.
func (o Options) Validate(sample.Options) error {
	if o.MaxLength < 0 {
		return option.Errorf("{MaxLength} cannot be %d", o.MaxLength)
	}
	return nil
}

// Batch is some rows, padded on the right to the longest of them.
type Batch struct {
	sample.Step
	// Each of these holds Len rows of Width values. Labels is InputIDs with other
	// padding, and AttentionMask is 1 on a token and 0 on padding.
	InputIDs, Labels, AttentionMask []int32
	Width                           int
	// Other holds the rest of the columns that were chosen when the datasets were
	// opened, such as a target.
	Other format.Batch

	ids format.Batch
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.Rows) }

// Bytes returns about how much memory the batch holds.
func (b *Batch) Bytes() int { return 4*4*len(b.InputIDs) + b.Other.Size(0, b.Other.Len()) }

// New returns a plan of padded batches. The column input_ids need not be among
// the chosen ones. A null list counts as empty.
func New(
	ctx context.Context, datasets []*reader.Dataset, plan sample.Options, opts Options,
) (*sample.Plan[Batch], error) {
	if err := opts.Validate(plan); err != nil {
		return nil, err
	}
	v := view{limit: opts.MaxLength}
	if v.limit == 0 {
		v.limit = math.MaxInt
	}
	for _, ds := range datasets {
		if err := v.add(ds); err != nil {
			return nil, err
		}
	}
	if err := kinds.Match(v.ids); err != nil {
		return nil, err
	}
	if plan.MaxTokens > 0 && plan.Length == "" {
		plan.Length = kinds.InputIDs.Name
		if _, err := datasets[0].Select(kinds.NumTokens.Name); err == nil {
			plan.Length = kinds.NumTokens.Name // It is much less to read.
		}
	}
	return sample.NewView(ctx, datasets, plan, sample.View[Batch]{
		Name: "tokens", Settings: fmt.Sprintf("max length %d", opts.MaxLength), MaxLength: opts.MaxLength,
		Fill: v.fill, Columns: v.columns(),
	})
}

type view struct {
	limit      int
	ids, other []*reader.Dataset
}

func (v *view) add(ds *reader.Dataset) error {
	ids, err := ds.Select(kinds.InputIDs.Name)
	if err != nil {
		return fmt.Errorf("%w; 'sheaf convert csv --tokenize COL --tokenizer M.model' adds it", err)
	}
	if t := ids.Schema()[0].Type; !t.IsList() || !t.Elem().IsInt() {
		return fmt.Errorf("%s: column %q has type %s, not a list of integers", ds.Location(), kinds.InputIDs.Name, t)
	}
	v.ids = append(v.ids, ids)
	names := slices.DeleteFunc(ds.Schema().Names(), func(name string) bool { return name == ids.Schema()[0].Name })
	if len(names) > 0 {
		other, err := ds.Select(names...)
		if err != nil {
			return err
		}
		v.other = append(v.other, other)
	}
	return nil
}

// columns returns the three padded columns, and then the other chosen ones.
func (v *view) columns() []sample.Column[Batch] {
	columns := []sample.Column[Batch]{
		tensor.Lists("input_ids", format.Int32, func(b *Batch) []int32 { return b.InputIDs }),
		tensor.Lists("labels", format.Int32, func(b *Batch) []int32 { return b.Labels }),
		tensor.Lists("attention_mask", format.Int32, func(b *Batch) []int32 { return b.AttentionMask }),
	}
	for i := range columns {
		columns[i].Required = true
	}
	if v.other == nil {
		return columns
	}
	for i, f := range v.other[0].Schema() {
		if !strings.EqualFold(f.Name, "labels") && !strings.EqualFold(f.Name, "attention_mask") {
			columns = append(columns, sample.Column[Batch]{Field: f, Append: func(c *format.Column, b *Batch) {
				c.AppendRange(&b.Other.Columns[i], 0, b.Len())
			}})
		}
	}
	return columns
}

func (v *view) fill(ctx context.Context, b *Batch) error {
	if err := b.Take(ctx, v.ids, &b.ids); err != nil {
		return err
	}
	lists := &b.ids.Columns[0]
	b.Width = 0
	for i := range b.Len() {
		b.Width = max(b.Width, min(lists.Offsets[i+1]-lists.Offsets[i], v.limit))
	}
	n := b.Len() * b.Width
	b.InputIDs, b.Labels = filled(b.InputIDs, n, PadID), filled(b.Labels, n, PadLabel)
	b.AttentionMask = filled(b.AttentionMask, n, 0)
	for i := range b.Len() {
		for j := range min(lists.Offsets[i+1]-lists.Offsets[i], b.Width) {
			from, to := lists.Offsets[i]+j, i*b.Width+j
			id := lists.Elems.Int(from)
			if id != int64(int32(id)) || lists.Elems.IsNull(from) {
				return kinds.AtRow(v.ids[b.Datasets[i]], b.Rows[i],
					fmt.Errorf("token %d is null or does not fit 32 bits", j))
			}
			b.InputIDs[to], b.Labels[to], b.AttentionMask[to] = int32(id), int32(id), 1
		}
	}
	if v.other == nil {
		b.Other.Reset(nil)
		return nil
	}
	return b.Take(ctx, v.other, &b.Other)
}

// filled returns n copies of value, in the memory of s.
func filled(s []int32, n int, value int32) []int32 {
	s = tensor.Resize(s, n)
	for i := range s {
		s[i] = value
	}
	return s
}
