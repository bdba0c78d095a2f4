// Package tokens makes padded batches with labels and attention masks from
// datasets that have a list of token ids in the column input_ids, or packs
// such rows into sequences of one length.
//
// A dataset's own labels and attention_mask, as lists of integers or bools with one
// value for each token, are cut and padded with the ids, so prompt masking is kept.
//
// With MaxTokens in the plan's options, rows of like length share a batch and
// little of it is padding. Their Length defaults to the number of tokens.
package tokens

import (
	"context"
	"fmt"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
)

// The values that pad a row.
const (
	PadID    = 0    // the default of [Options.PadID]
	PadLabel = -100 // which loss functions ignore by convention
)

// Options describes the batches. The zero value works.
type Options struct {
	// MaxLength, if positive, cuts each row to its first tokens.
	MaxLength int
	// PadID is the id that fills a row.
	PadID int32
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
	// Each of these holds Len rows of Width values. Unless the dataset stores its own,
	// AttentionMask is 1 on a token, and Labels is the token's id where the mask is not 0.
	InputIDs, Labels, AttentionMask []int32
	Width                           int
	// Other holds the rest of the columns that were chosen when the datasets were
	// opened, such as a target.
	Other format.Batch

	lists
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.Rows) }

// Bytes returns about how much memory the batch holds.
func (b *Batch) Bytes() int {
	return 3*4*len(b.InputIDs) + b.Other.Size(0, b.Other.Len()) + b.size()
}

// New returns a plan of padded batches. The columns input_ids, labels and
// attention_mask need not be among the chosen ones. A null list counts as empty.
//
// Stored labels of another type, such as one class for each row, are not padded. The
// plan's table has them as they are, and so does [Batch.Other] if they were chosen.
func New(
	ctx context.Context, datasets []*reader.Dataset, plan sample.Options, opts Options,
) (*sample.Plan[Batch], error) {
	if err := opts.Validate(plan); err != nil {
		return nil, err
	}
	v, err := newView(datasets, opts)
	if err == nil {
		err = v.matchClasses()
	}
	if err != nil {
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
