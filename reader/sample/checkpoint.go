package sample

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/internal/option"
)

// ErrCheckpoint means that a checkpoint is damaged, or does not fit the plan.
var ErrCheckpoint = errors.New("cannot resume from this checkpoint")

// Checkpoint is a place in a plan. Store it as JSON beside the model, and give it
// to [Options.Resume] on any number of ranks.
type Checkpoint struct {
	Epoch int `json:"epoch"`
	// Batch is the number of rank 0's next batch, which between rounds is how many
	// batches all ranks together have consumed.
	Batch int64 `json:"batch"`
	// World is the number of ranks if they are in the middle of a round, and else 0.
	World int `json:"world,omitempty"`
	// Data is a digest of the datasets' contents.
	Data string `json:"data"`
	// Options lists the options that decide the batches.
	Options string `json:"options"`
	// Mixture, for an endless plan, says how much of each dataset had been taken when
	// their weights last changed, and what those are.
	Mixture string `json:"mixture,omitempty"`
}

// UnmarshalJSON reads a checkpoint, and refuses other JSON with [ErrCheckpoint]:
// a missing number must not pass for the start of an epoch.
func (c *Checkpoint) UnmarshalJSON(data []byte) error {
	type plain Checkpoint
	read := plain{Epoch: -1, Batch: -1}
	if err := json.Unmarshal(data, &read); err != nil {
		return fmt.Errorf("%w: %w", ErrCheckpoint, err)
	}
	if err := Checkpoint(read).validate(); err != nil {
		return err
	}
	*c = Checkpoint(read)
	return nil
}

func (c Checkpoint) validate() error {
	if c.Epoch < 0 || c.Batch < 0 || c.World < 0 || c.Data == "" || c.Options == "" {
		return fmt.Errorf(`%w: it needs "epoch" and "batch", from 0 up, and "data" and "options" as Sheaf wrote them`,
			ErrCheckpoint)
	}
	return nil
}

// startingPoint returns the epoch and batch at which the plan starts.
func (s *population) startingPoint() (epoch int, batch int64, err error) {
	c := s.opts.Resume
	if c == nil {
		return s.opts.Epoch, s.opts.Start, nil
	}
	if err := c.validate(); err != nil {
		return 0, 0, err
	}
	switch {
	case c.Data != s.dataID && !s.opts.Endless && c.Mixture == "":
		err = option.Errorf("it was made on another dataset, or before this one changed; " +
			"to go on anyway, use {Epoch} and {Start}")
	case c.Options != s.optionsID:
		err = fmt.Errorf("it was made with other options: %s, where this run has %s",
			settingsOnlyIn(c.Options, s.optionsID), settingsOnlyIn(s.optionsID, c.Options))
	case c.Batch%s.round != 0 && c.World != s.opts.World:
		err = option.Errorf("its ranks are in the middle of a round; finish that with {World %d}, "+
			"or start it over with {Epoch %d} {Start %d}", c.World, c.Epoch, c.Batch-c.Batch%s.round)
	default:
		return c.Epoch, c.Batch, nil
	}
	return 0, 0, fmt.Errorf("%w: %w", ErrCheckpoint, err)
}

const settingsSeparator = "; "

// identify sets the fingerprints that checkpoints carry. An option is listed only
// when it is in use, so that later options leave old checkpoints valid.
func (s *population) identify(view, viewSettings string) {
	digest := sha256.New()
	for _, ds := range s.datasets {
		fmt.Fprintln(digest, ds.ID())
	}
	s.dataID = fmt.Sprintf("%x", digest.Sum(nil)[:16])

	o := &s.opts
	if o.Endless { // The mixture names the datasets.
		s.dataID = "endless"
	}
	settings := map[string]string{"as": strings.TrimSpace(view + " " + viewSettings), "seed": fmt.Sprint(o.Seed)}
	add := func(inUse bool, name string, value any) {
		if inUse {
			settings[name] = fmt.Sprint(value)
		}
	}
	add(o.BatchSize > 0, "batch-size", o.BatchSize)
	add(o.DropShort, "drop-short", true)
	add(o.NoShuffle, "no-shuffle", true)
	add(o.Replace, "replace", true)
	add(o.ShardWindow > 0, "shard-window", o.ShardWindow)
	add(o.MergeBy != "", "merge-by", o.MergeBy)
	add(o.Reverse, "reverse", true)
	add(s.filter != nil, "where", s.filter)
	add(o.Split != "", "split", o.Split)
	add(o.Split != "", "val-fraction", o.ValFraction)
	add(s.splitSeed() != o.Seed, "split-seed", s.splitSeed())
	add(o.Endless, "endless", true)
	add(len(o.Weights) > 0 && !o.Endless, "weights", o.Weights)
	add(o.EpochSize > 0, "epoch-size", o.EpochSize)
	add(o.Ratio < 1, "ratio", o.Ratio)
	add(len(o.BucketBy) > 0, "bucket-by", strings.Join(o.BucketBy, ","))
	add(o.MaxTokens > 0, "max-tokens", o.MaxTokens)
	add(o.MaxTokens > 0, "length", o.Length)
	add(o.LengthUnit != 1, "length-unit", o.LengthUnit)
	add(s.round > 1, "round", s.round)

	var list []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		list = append(list, name+"="+settings[name])
	}
	// JSON would replace bytes that are not UTF-8.
	s.optionsID = strings.ToValidUTF8(strings.Join(list, settingsSeparator), "?")
}

// settingsOnlyIn returns the settings of list a that list b lacks.
func settingsOnlyIn(a, b string) string {
	others := strings.Split(b, settingsSeparator)
	only := strings.Split(a, settingsSeparator)
	only = slices.DeleteFunc(only, func(s string) bool { return slices.Contains(others, s) })
	if len(only) == 0 {
		return "the defaults"
	}
	return strings.Join(only, " and ")
}
