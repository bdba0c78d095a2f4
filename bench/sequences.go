package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sheaf/sheaf/bench/workload"
	"github.com/sheaf/sheaf/format/sentencepiece"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/blocks"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/reader/windows"
)

func init() {
	suites["tokenize"] = tokenizeSuite
	suites["blocks"] = blocksSuite
	suites["windows"] = windowsSuite
	suites["sequence-memory"] = sequenceMemorySuite
}

func (s *session) sequencesPeer(name string, args ...string) side {
	return side{name, func() (result, error) { return s.python(toolsEnv, "sequences.py", args...) }}
}

func tokenizeSuite(s *session) error {
	table, err := s.tableCSV(50_000)
	if err != nil {
		return err
	}
	path, err := s.cached("names.model", func(path string) error {
		_, err := s.sequencesPeer("", "train", table, path).run()
		return err
	})
	if err != nil {
		return err
	}
	text, textErr := os.ReadFile(table)
	file, fileErr := os.ReadFile(path)
	model, err := sentencepiece.Parse(file)
	if err := errors.Join(textErr, fileErr, err); err != nil {
		return err
	}
	var names []string
	for line := range strings.Lines(string(text)) {
		names = append(names, strings.Split(line, "|")[1])
	}
	ours := side{"Sheaf", func() (result, error) {
		var ids []int32
		start := time.Now()
		for _, name := range names[1:] {
			ids = model.Encode(ids, name)
		}
		return result{Seconds: each(start, len(names)-1), Digest: fmt.Sprintf("%08x", crc32.ChecksumIEEE(cast.Slice[byte](ids)))}, nil
	}}
	return s.compare("Tokenize a name, one thread", ours, s.sequencesPeer("sentencepiece", "tokenize", table, path))
}

// convertKind runs the command into a new folder, and returns that and the peak memory.
func (s *session) convertKind(args ...string) (dir string, peak int64, err error) {
	dir = filepath.Join(s.scratch, "sequences")
	if err := os.RemoveAll(dir); err != nil {
		return "", 0, err
	}
	_, peak, err = capturePeak(s.command(s.sheaf, append(append([]string{"convert"}, args...), "-o", dir)...))
	return dir, peak, err
}

// loading is a comparison of a view with a Python loader that gets the same draws.
type loading[B any] struct {
	work string
	plan func(ds []*reader.Dataset, workers int) (*sample.Plan[B], error)
	// record gives the draws of a batch, and adds its values to the digest.
	record func(b *B, digest func([]byte)) []any
	peers  func(draws string) []side
}

// run reports the time of an item with one worker and with all cores.
func (l loading[B]) run(s *session, dir string) error {
	if err := warm(dir); err != nil {
		return err
	}
	ds, err := reader.Open(s.ctx, dir, reader.Options{Workers: 1})
	if err != nil {
		return err
	}
	defer ds.Close()
	draws := filepath.Join(s.scratch, "draws.json")
	one, oneErr := l.prepare(s, ds, 1, draws)
	all, allErr := l.prepare(s, ds, 0, draws)
	if err := errors.Join(oneErr, allErr); err != nil {
		return err
	}
	results, err := s.race(append([]side{{"one worker", one}, {"all cores", all}}, l.peers(draws)...)...)
	for i := 0; err == nil && i < 2; i++ {
		reportSpeed(l.work+", "+results[i].Name, results[i], slices.MinFunc(results[2:], bySeconds))
	}
	return err
}

// prepare loads an epoch for its digest, writes its draws to a file, and returns
// the timing of another pass. So Sheaf is warm, as the peers are after their start.
func (l loading[B]) prepare(s *session, ds *reader.Dataset, workers int, drawsFile string) (func() (result, error), error) {
	plan, err := l.plan([]*reader.Dataset{ds}, workers)
	if err != nil {
		return nil, err
	}
	var draws []any
	digest := crc32.NewIEEE()
	for b, err := range plan.Load(s.ctx) {
		if err != nil {
			return nil, err
		}
		draws = append(draws, l.record(b, func(values []byte) { _, _ = digest.Write(values) })...)
	}
	data, err := json.Marshal(draws)
	return func() (result, error) {
		start := time.Now()
		for _, err := range plan.Load(s.ctx) {
			if err != nil {
				return result{}, err
			}
		}
		return result{Seconds: each(start, len(draws)), Digest: fmt.Sprintf("%08x", digest.Sum32())}, nil
	}, errors.Join(err, os.WriteFile(drawsFile, data, 0o666))
}

func blocksSuite(s *session) error {
	const rows, size, rounds = 100, 5000, 2000
	text, err := s.tableCSV(s.rows / 5)
	if err != nil {
		return err
	}
	dir, _, err := s.convertKind("raw", text, "--profile=fast")
	for _, slice := range []int{size, 200} {
		if err != nil {
			break
		}
		var round [rows][]byte
		err = loading[blocks.Batch]{
			work: fmt.Sprintf("A random block of 5,000 bytes in slices of %d, `fast`", slice),
			plan: func(ds []*reader.Dataset, workers int) (*sample.Plan[blocks.Batch], error) {
				return blocks.New(s.ctx, ds, sample.Options{BatchSize: rows, Workers: workers}, blocks.Options{BlockSize: size, SliceSize: slice, Rounds: rounds})
			},
			record: func(b *blocks.Batch, digest func([]byte)) (offsets []any) {
				for i := range round {
					if round[i] = append(round[i], b.Row(i)...); len(round[i]) == size {
						digest(round[i])
						round[i], offsets = round[i][:0], append(offsets, b.Items[i])
					}
				}
				return offsets
			},
			peers: func(offsets string) []side {
				return []side{
					s.sequencesPeer("Python seek and read", "blocks", text, offsets, "-1"),
					s.sequencesPeer("Python seek and read, unbuffered", "blocks", text, offsets, "0"),
				}
			},
		}.run(s, dir)
	}
	return err
}

func (s *session) midiText(pieces int) (string, error) {
	return s.cached(fmt.Sprintf("midi-%d.txt", pieces), func(path string) error {
		f, err := os.Create(path)
		if err != nil {
			return err
		}
		return errors.Join(workload.MIDIText(f, pieces, 1), f.Close())
	})
}

func windowsSuite(s *session) error {
	const count = 4096
	text, err := s.midiText(2000)
	if err != nil {
		return err
	}
	dir, _, err := s.convertKind("midi", text)
	if err != nil {
		return err
	}
	return loading[windows.Batch]{
		work: "A MIDI window of 2,048 tokens, half of them shifted, `balanced`",
		plan: func(ds []*reader.Dataset, workers int) (*sample.Plan[windows.Batch], error) {
			return windows.New(s.ctx, ds, sample.Options{Workers: workers}, windows.Options{Context: 2048, Windows: count, TimeShift: 0.5})
		},
		record: func(b *windows.Batch, digest func([]byte)) (draws []any) {
			for i, shift := range b.Shifts {
				x, y := b.Row(i)
				digest(cast.Slice[byte](x))
				digest(cast.Slice[byte](y))
				draws = append(draws, [2]int64{b.Rows[i], int64(shift)})
			}
			return draws
		},
		peers: func(draws string) []side { return []side{s.sequencesPeer("Python list", "windows", text, draws)} },
	}.run(s, dir)
}

// sequenceMemorySuite gives each converter about 100 MB, and five times that.
func sequenceMemorySuite(s *session) error {
	inputs := []struct {
		kind string
		args func(times int) ([]string, error)
	}{
		{"raw", func(times int) ([]string, error) {
			text, err := s.tableCSV(s.rows / 5 * times)
			return []string{text}, err
		}},
		{"midi", func(times int) ([]string, error) {
			text, err := s.midiText(s.rows / 150 * times)
			return []string{text}, err
		}},
		{"files", func(times int) ([]string, error) {
			clip, err := s.midiText(30)
			list := filepath.Join(s.scratch, "list.csv")
			return []string{"--list", list}, errors.Join(err, os.WriteFile(list, []byte("path\n"+strings.Repeat(clip+"\n", s.rows/5000*times)), 0o666))
		}},
	}
	for _, input := range inputs {
		var peaks [2]int64
		for i, times := range []int{1, 5} {
			args, err := input.args(times)
			if err == nil {
				_, peaks[i], err = s.convertKind(append([]string{input.kind}, args...)...)
			}
			if err != nil {
				return err
			}
		}
		reportMemory("`convert "+input.kind+"` of five times the input, peak memory", peaks[1], "one time", peaks[0])
	}
	return nil
}
