package tar

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/convert/internal/textfile"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/humanize/filekind"
)

// Limits on what a tar holds.
const (
	MaxSampleBytes = 512 << 20 // in the members of one sample
	MaxFields      = 1000      // different extensions in all samples
)

const chunkBytes = 1 << 20

// chunk is some whole samples of one tar.
type chunk struct {
	file    string
	data    []byte // the members' contents
	samples []sample
	skipped map[string]int64 // the members that belong to no sample, by reason
}

// sample is consecutive members that have one key.
type sample struct {
	number  int64 // in its tar, from 1
	key     string
	members []member
	fault   string // why it cannot be converted, or empty
}

type member struct {
	field    string
	from, to int // in the chunk's data
}

// chunks yields the samples of the tars that start within a span of the files' bytes.
func chunks(files []fileset.File, share convert.Span) iter.Seq2[*chunk, error] {
	return func(yield func(*chunk, error) bool) {
		var start int64
		for _, f := range files {
			mine := share.From <= start && start < share.To
			if start += f.Size; !mine {
				continue
			}
			g := grouper{chunk: &chunk{file: f.Shown}, yield: yield}
			if err := g.read(f.Path); errors.Is(err, errStopped) {
				return
			} else if err != nil {
				yield(nil, fmt.Errorf("%s: %w", f.Shown, err))
				return
			}
		}
	}
}

var errStopped = errors.New("no more chunks are wanted")

// grouper gathers the members of one tar into samples, and those into chunks.
type grouper struct {
	*chunk
	yield func(*chunk, error) bool
	count int64 // of samples
	size  int   // of the chunk, with something for each member
}

// countingReader knows how much has been read from it.
type countingReader struct {
	*bufio.Reader
	n int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.n += int64(n)
	return n, err
}

func (g *grouper) read(path string) error {
	file, err := textfile.Open(path, textfile.Options{Encoding: "utf-8"}) // That leaves the bytes as they are.
	if err != nil {
		return err
	}
	defer file.Close()
	if file.Kind != nil && file.Kind != filekind.Tar {
		return file.Kind.Mismatch("a tar archive")
	}
	const block = 512
	r := &countingReader{Reader: bufio.NewReaderSize(file, 64<<10)}
	for archive := tar.NewReader(r); err == nil; {
		end := (r.n + block - 1) / block * block
		var h *tar.Header
		switch h, err = archive.Next(); {
		case err == nil, errors.Is(err, tar.ErrInsecurePath): // Nothing is written under a member's name.
			if err = g.add(h, archive); err == nil {
				_, err = io.Copy(io.Discard, archive)
			}
		case errors.Is(err, io.EOF) && r.n < end+block:
			err = errors.New("it has no end marker")
		case errors.Is(err, io.EOF): // Another archive may have been joined to this one.
			if archive, err = tar.NewReader(r), skipZeros(r.Reader); errors.Is(err, io.EOF) {
				return g.flush()
			}
		}
	}
	if errors.Is(err, errStopped) {
		return err
	}
	return fmt.Errorf("after %s: %w; it is cut short, damaged or no tar archive, so copy or download it again",
		humanize.Count(g.count, "sample"), err)
}

func skipZeros(r *bufio.Reader) error {
	for {
		if b, err := r.ReadByte(); err != nil {
			return err
		} else if b != 0 {
			return r.UnreadByte()
		}
	}
}

// splitName cuts a member's name at the first dot of its base name, as WebDataset does.
// If the member belongs to no sample, it says why.
func splitName(h *tar.Header) (key, field, whyNot string) {
	folder, base := path.Split(h.Name)
	stem, field, hasDot := strings.Cut(base, ".")
	top, _, _ := strings.Cut(h.Name, "/")
	switch {
	case h.Typeflag != tar.TypeReg && h.Typeflag != tar.TypeGNUSparse:
		return "", "", "members skipped as links or devices"
	case len(top) >= 4 && strings.HasPrefix(top, "__") && strings.HasSuffix(top, "__"), stem == "":
		return "", "", "members skipped as hidden"
	case !hasDot || field == "":
		return "", "", "members skipped for having no extension"
	}
	return folder + stem, strings.ToLower(field), ""
}

func (g *grouper) add(h *tar.Header, content io.Reader) error {
	key, field, whyNot := splitName(h)
	if whyNot != "" {
		if g.skipped == nil {
			g.skipped = map[string]int64{}
		}
		if h.Typeflag != tar.TypeDir && h.Typeflag != tar.TypeXGlobalHeader {
			g.skipped[whyNot]++
		}
		return nil
	}
	if n := len(g.samples); n == 0 || g.samples[n-1].key != key {
		if g.size >= chunkBytes {
			if err := g.flush(); err != nil {
				return err
			}
		}
		g.count++
		g.samples, g.size = append(g.samples, sample{number: g.count, key: key}), g.size+len(key)+64
	}
	s, from := &g.samples[len(g.samples)-1], len(g.data)
	held := 0
	if len(s.members) > 0 {
		held = from - s.members[0].from
	}
	switch {
	case s.fault != "":
	case slices.ContainsFunc(s.members, func(m member) bool { return m.field == field }):
		s.fault = fmt.Sprintf("it has the extension %q twice", field)
	case len(s.members) == MaxFields:
		s.fault = fmt.Sprintf("it has more than %d members", MaxFields)
	case h.Size > int64(MaxSampleBytes-held):
		s.fault = fmt.Sprintf("with %q, of %s, it is larger than the limit of %s; store such files with "+
			"'sheaf convert raw'",
			field, humanize.Size(h.Size), humanize.Size(MaxSampleBytes))
	default:
		err := g.readContent(content, int(h.Size))
		s.members, g.size = append(s.members, member{field, from, len(g.data)}), g.size+len(g.data)-from+len(field)+64
		return err
	}
	return nil
}

// readContent appends to the chunk's data, which grows with what arrives and not with what a header claims.
func (g *grouper) readContent(content io.Reader, size int) error {
	for size > 0 {
		step := min(size, max(2*chunkBytes, 3*len(g.data)))
		g.data = slices.Grow(g.data, max(step, chunkBytes-len(g.data)))
		n, err := io.ReadFull(content, g.data[len(g.data):][:step])
		if g.data, size = g.data[:len(g.data)+n], size-n; err != nil {
			return err
		}
	}
	return nil
}

func (g *grouper) flush() error {
	full := g.chunk
	if g.chunk, g.size = (&chunk{file: full.file}), 0; !g.yield(full, nil) {
		return errStopped
	}
	return nil
}
