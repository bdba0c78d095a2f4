package audio

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/memory"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/sound"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/internal/tensor"
	"github.com/sheaf/sheaf/reader/sample"
)

// Options says where the sounds are. The zero value works for most datasets.
type Options struct {
	// AudioColumn names the column of files: binary, or a struct with a field bytes.
	// The default is the only one that can be meant.
	AudioColumn string
}

// Batch is N clips of one sample rate and number of channels. It is valid until the
// plan yields the next one, and until then the caller may change it.
type Batch struct {
	sample.Step
	SampleRate, Channels int
	Width                int       // the frames of the longest clip
	Samples              []float32 // [N, Width, Channels], as libsndfile gives them, and padded with 0
	Lengths              []int32   // [N], in frames
	// Other holds the chosen columns beside the files, such as a transcript.
	Other format.Batch

	files format.Batch
	clips []sound.Clip
}

// Len returns the number of clips.
func (b *Batch) Len() int { return len(b.Rows) }

// Bytes returns about how much memory the batch holds.
func (b *Batch) Bytes() int {
	return 4*len(b.Samples) + b.files.Size(0, b.files.Len()) + b.Other.Size(0, b.Other.Len())
}

const rateName, channelsName = "sample_rate", "channels"

// view fills the batches of a plan.
type view struct{ files, other []*reader.Dataset }

// New returns a plan with one item for each clip.
//
// MaxTokens counts the samples of all channels, padding included, unless the plan names a
// Length. BucketBy may name sample_rate and channels, though no column holds them. For
// either, the plan first reads all files, to see their headers.
func New(
	ctx context.Context, datasets []*reader.Dataset, plan sample.Options, opts Options,
) (*sample.Plan[Batch], error) {
	if err := kinds.Match(datasets); err != nil {
		return nil, err
	}
	found, err := kinds.Sounds.Find(datasets[0].Location(), datasets[0].Manifest().Schema, opts.AudioColumn)
	if err != nil {
		return nil, err
	}
	v, of := new(view), sample.View[Batch]{Name: "audio", Columns: columns()}
	if v.files, err = kinds.SelectEach(datasets, found.Paths...); err != nil {
		return nil, err
	}
	own := kinds.Reserved{Names: []string{found.Column}}
	for _, c := range of.Columns {
		own.Names = append(own.Names, c.Name)
	}
	if v.other, err = kinds.Others(datasets, own); err != nil {
		return nil, err
	} else if v.other != nil {
		of.Columns = append(of.Columns, tensor.Stored(v.other[0].Schema(),
			func(b *Batch) *format.Batch { return &b.Other })...)
	}
	stored := slices.DeleteFunc(slices.Clone(plan.BucketBy), func(name string) bool {
		return strings.EqualFold(name, rateName) || strings.EqualFold(name, channelsName)
	})
	byKind, bySamples := len(stored) < len(plan.BucketBy), plan.MaxTokens > 0 && plan.Length == ""
	if byKind || bySamples {
		shapes, lengths, err := v.measure(ctx)
		if err != nil {
			return nil, err
		}
		if byKind {
			of.Shapes, plan.BucketBy = shapes, stored
		}
		if bySamples {
			of.Lengths = lengths
		}
	}
	of.Settings, of.Fill = fmt.Sprintf("column=%s by-kind=%t", found.Paths[0], byKind), v.fill
	return sample.NewView(ctx, datasets, plan, of)
}

func columns() []sample.Column[Batch] {
	return []sample.Column[Batch]{
		tensor.Lists("samples", format.Float32, func(b *Batch) []float32 { return b.Samples }),
		tensor.Values("length", format.Int32, func(b *Batch, i int) int32 { return b.Lengths[i] }),
		tensor.Values(rateName, format.Int32, func(b *Batch, _ int) int32 { return int32(b.SampleRate) }),
		tensor.Values(channelsName, format.Int32, func(b *Batch, _ int) int32 { return int32(b.Channels) }),
	}
}

func open(files *format.Batch, i int) (sound.Clip, error) {
	file, _, err := kinds.MediaAt(files, i)
	if err != nil {
		return sound.Clip{}, err
	}
	return sound.Open(file)
}

// measure numbers the pairs of rate and channels, and counts the samples of each clip.
func (v *view) measure(ctx context.Context) (shapes [][]uint32, lengths [][]int64, _ error) {
	shapes, lengths = make([][]uint32, len(v.files)), make([][]int64, len(v.files))
	numbers := map[[2]int]uint32{}
	for d, ds := range v.files {
		for b, err := range ds.Scan(ctx) {
			if err != nil {
				return nil, nil, err
			}
			for i := range b.Len() {
				clip, _ := open(b, i) // A bad file is reported only if it is loaded.
				kind := [2]int{clip.SampleRate, clip.Channels}
				if _, ok := numbers[kind]; !ok {
					numbers[kind] = uint32(len(numbers))
				}
				shapes[d], lengths[d] = append(shapes[d], numbers[kind]),
					append(lengths[d], clip.Frames*int64(clip.Channels))
			}
		}
	}
	return shapes, lengths, nil
}

// locate says which clip an error is about.
func (v *view) locate(b *Batch, i int, err error) error {
	if _, name, _ := kinds.MediaAt(&b.files, i); name != "" {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return kinds.AtRow(v.files[b.Datasets[i]], b.Rows[i], err)
}

// maxSamples is as many as an Arrow list column has room for.
const maxSamples = 1<<31 - 1

func (v *view) fill(ctx context.Context, b *Batch) error {
	if err := b.Take(ctx, v.files, &b.files); err != nil {
		return err
	}
	b.clips, b.Lengths, b.Width = b.clips[:0], b.Lengths[:0], 0
	for i := range b.Len() {
		clip, err := open(&b.files, i)
		if i == 0 {
			b.SampleRate, b.Channels = clip.SampleRate, clip.Channels
		}
		switch samples := clip.Frames * int64(clip.Channels); {
		case err != nil:
		case clip.SampleRate != b.SampleRate || clip.Channels != b.Channels:
			err = option.Errorf("it has %d Hz and %d channels, and row %d of the same batch %d Hz and %d; "+
				"keep them apart with "+
				"{BucketBy sample_rate,channels}, or resample the files", clip.SampleRate, clip.Channels, b.Rows[0],
				b.SampleRate, b.Channels)
		case samples > maxSamples/int64(b.Len()) || memory.Afford(4*samples*int64(b.Len())) != nil:
			err = option.Errorf("it has %d samples, too many for a batch of %d; batch by length with {MaxTokens}",
				samples, b.Len())
		}
		if err != nil {
			return v.locate(b, i, err)
		}
		b.clips, b.Lengths, b.Width = append(b.clips, clip), append(b.Lengths, int32(clip.Frames)),
			max(b.Width, int(clip.Frames))
	}
	b.Samples = tensor.Resize(b.Samples, b.Len()*b.Width*b.Channels)
	for i, clip := range b.clips {
		row, n := tensor.Row(b.Samples, i, b.Width*b.Channels), int(clip.Frames)*b.Channels
		if err := clip.Decode(row[:n]); err != nil {
			return v.locate(b, i, err)
		}
		clear(row[n:])
	}
	if v.other == nil {
		return nil
	}
	return b.Take(ctx, v.other, &b.Other)
}
