package convert

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/convert/internal/inputfile"
	"github.com/sheaf/sheaf/internal/parallel"
)

const (
	pieceBytes = 4 << 20 // files are hashed in pieces of this size
	// sampleBytes is about how much of the inputs every part hashes. Inputs that
	// are smaller are compared in full.
	sampleBytes = 256 << 20
)

// sum is a 128-bit sum of hashes. Sums over shares of the input add up to the sum
// over the whole, so no part has to read it all.
type sum struct {
	Hi uint64 `json:"hi"`
	Lo uint64 `json:"lo"`
}

func (s *sum) add(other sum) {
	var carry uint64
	s.Lo, carry = bits.Add64(s.Lo, other.Lo, 0)
	s.Hi += other.Hi + carry
}

// inputDigest identifies the inputs of a run.
type inputDigest struct {
	// Outline covers the sizes and names of all inputs, and a sample of their content.
	Outline string `json:"outline"`
	// Content covers every byte, or for a part every byte of its share.
	Content sum `json:"content"`
	// times hashes the inputs' modification times. A part uses it to notice changes outside its share.
	times string
}

// runDigest returns the form that a manifest keeps: outline, content and settings.
func runDigest(d inputDigest, settings string) string {
	return fmt.Sprintf("%s-%016x%016x-%s", d.Outline, d.Content.Hi, d.Content.Lo, settings)
}

// piece is a stretch of an input file.
type piece struct {
	path, stamp     string
	index           uint64 // among the pieces of all inputs
	offset, size    int64
	sampled, shared bool
	hash            sum
}

// statInputs returns the inputs with their sizes and stamps, and a digest of their
// sizes and modification times.
func (r *run) statInputs() (inputs []Input, times string, err error) {
	inputs = slices.Clone(r.job.Inputs)
	h := xxh3.New()
	for i, in := range r.job.Inputs {
		if in.Stamp != "" {
			continue
		}
		info, err := inputfile.Stat(in.Path)
		if err != nil && !r.opts.SkipErrors {
			return nil, "", err
		} else if err == nil && info.Regular { // The source rejects any other file.
			inputs[i].Size, inputs[i].Stamp = info.Size, info.Stamp
			fmt.Fprintln(h, i, info.Size, info.Modified)
		}
	}
	return inputs, fmt.Sprintf("%016x", h.Sum64()), nil
}

// checkUnchanged fails if an input is no longer what was hashed before the rows were read.
func (r *run) checkUnchanged(ctx context.Context) error {
	if _, times, err := r.statInputs(); err != nil || times == r.inputs.times {
		return err
	}
	now, err := r.digestInputs(ctx, r.opts.Part)
	if err == nil && (now.Outline != r.inputs.Outline || now.Content != r.inputs.Content) {
		return fmt.Errorf("an input changed while it was converted, so %w", errBadWork)
	}
	return err
}

// digestInputs hashes the part's share of the inputs, on all workers.
func (r *run) digestInputs(ctx context.Context, part Part) (inputDigest, error) {
	inputs, times, err := r.statInputs()
	if err != nil {
		return inputDigest{}, err
	}
	outline := xxh3.New()
	var total int64
	for _, in := range inputs {
		total += in.Size
		fmt.Fprintf(outline, "%d %q\n", in.Size, in.Name)
	}

	from, to := part.Share(total)
	stride := uint64(total/sampleBytes + 1)
	pieces := func(yield func(piece, error) bool) {
		var index uint64
		var start int64
		for _, in := range inputs {
			for offset := int64(0); offset < in.Size; offset += pieceBytes {
				p := piece{
					path: in.Path, stamp: in.Stamp, index: index, offset: offset, size: min(pieceBytes, in.Size-offset),
					sampled: index%stride == 0, shared: from <= start && start < to,
				}
				if (p.sampled || p.shared) && !yield(p, nil) {
					return
				}
				index, start = index+1, start+p.size
			}
		}
	}
	var d inputDigest
	var done int64
	pool := parallel.Options{Workers: r.sizes.Workers, Items: 16 * r.sizes.Workers}
	for p, err := range parallel.Map(ctx, pieces, pool, r.hashPiece) {
		if err != nil {
			return d, err
		}
		if p.sampled {
			fmt.Fprintln(outline, p.hash.Hi, p.hash.Lo)
		}
		if p.shared {
			d.Content.add(p.hash)
			done += p.size
			r.progress(Checking, done, to-from)
		}
	}
	d.Outline, d.times = fmt.Sprintf("%016x", outline.Sum64()), times
	return d, nil
}

// hashBuffers are small enough to stay in the processor's cache.
var hashBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

func (r *run) hashPiece(_ context.Context, p piece) (piece, error) {
	if p.stamp != "" {
		p.hash = sum(xxh3.HashString128Seed(p.stamp, p.index))
		return p, nil
	}
	f, err := os.Open(p.path)
	if errors.Is(err, os.ErrPermission) && r.opts.SkipErrors {
		return p, nil
	} else if err != nil {
		return p, err
	}
	defer f.Close()
	buf := hashBuffers.Get().(*[128 << 10]byte)
	defer hashBuffers.Put(buf)
	var h xxh3.Hasher
	_, _ = h.Write(binary.LittleEndian.AppendUint64(buf[:0], p.index)) // Writing to a hash cannot fail.
	n, err := io.CopyBuffer(&h, io.NewSectionReader(f, p.offset, p.size), buf[:])
	if err == nil && n < p.size {
		err = fmt.Errorf("%s shrank while it was read; convert it when it is complete", p.path)
	}
	p.hash = sum(h.Sum128())
	return p, err
}

// release names the version of Sheaf in this program. Another release may cut
// the input into other tasks, so it cannot continue this one's work.
func release() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, module := range append(info.Deps, &info.Main) {
		if module.Path == modulePath {
			return module.Version
		}
	}
	return ""
}
