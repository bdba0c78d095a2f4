package tokens

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/internal/tensor"
	"github.com/sheaf/sheaf/reader/sample"
)

// Pack is a way of filling sequences with documents.
type Pack string

// The ways of packing.
const (
	Split Pack = "split" // cuts a document where a sequence ends, and pads only an epoch's last sequence
	Fit   Pack = "fit"   // cuts only the documents that are longer than a sequence, and pads what is left over
)

// DefaultContext is the default of [PackedOptions.Context].
const DefaultContext = 2048

// PackedOptions describes packed batches. The zero value works.
type PackedOptions struct {
	Options
	// Context is the number of tokens in each sequence.
	Context int
	// Pack is [Split] by default.
	Pack Pack
}

// Validate reports what is wrong with the options, alone or beside those of the
// plan, whatever the datasets hold. Making a plan calls it.
func (o PackedOptions) Validate(plan sample.Options) error {
	const longest, mostTokens = 1 << 24, 1 << 28
	switch tokens := int64(cmp.Or(o.Context, DefaultContext)) * int64(cmp.Or(plan.BatchSize,
		sample.DefaultBatchSize)); {
	case o.Context < 0 || o.Context > longest:
		return option.Errorf("{Context} is %d; it is a number of tokens, up to %d", o.Context, longest)
	case tokens > mostTokens:
		return option.Errorf("{BatchSize} times {Context} is %d tokens and the limit is %d", tokens, mostTokens)
	case o.Pack != "" && o.Pack != Split && o.Pack != Fit:
		return option.Errorf("{Pack} is %q; use split or fit", o.Pack)
	case plan.MaxTokens > 0 || len(plan.BucketBy) > 0:
		return option.Errorf("packed sequences have one length, so leave out {MaxTokens} and {BucketBy}")
	}
	return o.Options.Validate(plan)
}

// PackedBatch is some sequences, each filled with the documents that [sample.Step.Pieces] lists.
type PackedBatch struct {
	sample.Step
	// Each of these holds Len rows of Width values. Positions restart at each piece, and are 0
	// on padding. Labels is [PadLabel] where the position is 0, and elsewhere as in a [Batch].
	InputIDs, PositionIDs, Labels []int32
	Width                         int

	lists
	counting []int32 // 0, 1, 2 and so on
}

// Len returns the number of sequences.
func (b *PackedBatch) Len() int { return len(b.Rows) }

// Bytes returns about how much memory the batch holds.
func (b *PackedBatch) Bytes() int { return 3*4*len(b.InputIDs) + b.size() }

// NewPacked returns a plan of sequences that are filled with the rows of datasets. It
// plans from their lengths alone, in four bytes a row. In an epoch, Weights and EpochSize
// count rows; in an endless plan, Weights count sequences, and so tokens.
func NewPacked(
	ctx context.Context, datasets []*reader.Dataset, plan sample.Options, opts PackedOptions,
) (*sample.Plan[PackedBatch], error) {
	if err := opts.Validate(plan); err != nil {
		return nil, err
	}
	v, err := newView(datasets, opts.Options)
	if err != nil {
		return nil, err
	}
	packing := &sample.Packing{Context: cmp.Or(opts.Context, DefaultContext), Fit: opts.Pack == Fit,
		Length: kinds.NumTokens.Name}
	for _, ds := range datasets { // Another tool's num_tokens may count something else.
		if _, err := ds.Select(packing.Length); err != nil || ds.Manifest().Options[kinds.TokenizeOption] == "" {
			packing.Length = kinds.InputIDs.Name
		}
	}
	column := func(name string, values func(*PackedBatch) []int32) sample.Column[PackedBatch] {
		return tensor.Lists(name, format.Int32, values)
	}
	return sample.NewView(ctx, datasets, plan, sample.View[PackedBatch]{
		Name: "packed", MaxLength: opts.MaxLength, Packing: packing,
		Settings: fmt.Sprintf("%s, context %d, max length %d", cmp.Or(opts.Pack, Split), packing.Context,
			opts.MaxLength),
		Fill: func(ctx context.Context, b *PackedBatch) error {
			b.Width = packing.Context
			return v.fillPacked(ctx, b)
		},
		Columns: []sample.Column[PackedBatch]{
			column(kinds.InputIDs.Name, func(b *PackedBatch) []int32 { return b.InputIDs }),
			column("position_ids", func(b *PackedBatch) []int32 { return b.PositionIDs }),
			column(labelsName, func(b *PackedBatch) []int32 { return b.Labels }),
		},
	})
}

func (v *view) fillPacked(ctx context.Context, b *PackedBatch) error {
	err := b.read(ctx, v.sets, len(b.Pieces), func(i int) (int, int64) { return b.Pieces[i].Dataset, b.Pieces[i].Row })
	if err != nil {
		return err
	}
	n := b.Len() * b.Width
	b.InputIDs, b.PositionIDs, b.Labels = tensor.Resize(b.InputIDs, n), tensor.Resize(b.PositionIDs, n),
		tensor.Resize(b.Labels, n)
	for len(b.counting) < b.Width {
		b.counting = append(b.counting, int32(len(b.counting)))
	}
	at := 0
	padTo := func(end int) {
		for ; at < end; at++ {
			b.InputIDs[at], b.PositionIDs[at], b.Labels[at] = v.padID, 0, PadLabel
		}
	}
	for i, p := range b.Pieces {
		padTo(p.Item * b.Width)
		columns, place, end := b.stored[p.Dataset].Columns, b.places[i], at+p.To-p.From
		if tokens := listLen(&columns[0], place); min(tokens, v.limit) != p.Length {
			err = fmt.Errorf("it has %d ids, but num_tokens says %d; convert it again", tokens, p.Length)
		} else {
			err = v.sets[p.Dataset].copyTokens(b.InputIDs[at:end], b.Labels[at:end], b.PositionIDs[at:end], columns,
				place, p.From)
		}
		if err != nil {
			return kinds.AtRow(v.ids[p.Dataset], p.Row, err)
		}
		copy(b.PositionIDs[at:end], b.counting) // It held the mask, which is of no more use.
		b.Labels[at], at = PadLabel, end
	}
	padTo(n)
	return nil
}
