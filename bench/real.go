package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/sheaf/sheaf/reader"
)

// This file measures real text, one line a row.

func init() { suites["text"] = realText }

// textFlags make the command read the files of textCSV.
var textFlags = []string{"--delimiter=pipe", "--quotes=none", "--types=string", "--keep-spaces",
	"--keep-repeated-headers"}

// textCSV returns a table of one column with the lines that read gives, and their
// number. It leaves out those that are blank or would need quotes.
func (s *session) textCSV(name string, read func() ([]byte, error)) (path string, lines [][]byte, err error) {
	path, err = s.cached(name+".csv", func(path string) error {
		text, err := read()
		if err != nil {
			return err
		}
		table := []byte("text\n")
		for line := range bytes.Lines(bytes.ToValidUTF8(text, nil)) {
			line = bytes.TrimRight(line, "\r\n")
			if len(bytes.TrimSpace(line)) > 0 && !bytes.ContainsAny(line, "|\r\x00\x1a\ufeff") {
				table = append(append(table, line...), '\n')
			}
		}
		return os.WriteFile(path, table, 0o666)
	})
	if err != nil {
		return "", nil, err
	}
	table, err := os.ReadFile(path)
	return path, slices.Collect(bytes.Lines(bytes.TrimPrefix(table, []byte("text\n")))), err
}

// goSource returns the Go files of the standard library, end to end.
func (s *session) goSource() (text []byte, err error) {
	root, err := s.output("go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	err = eachFile(filepath.Join(strings.TrimSpace(string(root)), "src"), func(f *os.File) error {
		if !strings.HasSuffix(f.Name(), ".go") || strings.Contains(f.Name(), "testdata") {
			return nil
		}
		file, err := os.ReadFile(f.Name())
		text = append(text, file...)
		return err
	})
	return text, err
}

var laterColumns = regexp.MustCompile(`\|.*`)

func realText(s *session) error {
	realData := os.Getenv("SHEAF_REAL_DATA")
	for _, c := range []struct{ title, name, file string }{
		{"Lines of Go's source", "go-source", ""},
		{"Chemical names", "names", "iupac/names.txt"},
		{"Lines of Moby-Dick", "prose", "text/moby-dick.txt"},
	} {
		read := s.goSource
		if c.file != "" && realData == "" {
			report(c.title, "needs SHEAF_REAL_DATA", "", "")
			continue
		} else if c.file != "" {
			read = func() ([]byte, error) {
				text, err := os.ReadFile(filepath.Join(realData, c.file))
				return laterColumns.ReplaceAll(text, nil), err
			}
		}
		csv, lines, err := s.textCSV(c.name, read)
		if err == nil {
			err = s.compareText(c.title, csv, len(lines))
		}
		if err == nil {
			err = s.compareCompact(c.title, csv, lines)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.title, err)
		}
	}
	return nil
}

// compareText reports the speed and size of a table beside the last release and the
// current Lance. Lance 0.38 aborts while it writes the lines of Go's source.
func (s *session) compareText(title, csv string, rows int) error {
	dir := filepath.Join(s.scratch, filepath.Base(csv)+".sheaf")
	if _, err := s.convertTable(csv, dir, textFlags...); err != nil {
		return err
	}
	old, err := s.releasedDataset(csv, textFlags...)
	if err != nil {
		return err
	}
	t := newTakes(100_000, rows, batchRows)
	r, err := s.race(append([]side{s.sheafTakes(t, dir, reader.Options{}, 1), s.releasedTakes(t, old)},
		s.peersTakes(t, old, 1, currentLances)...)...)
	if err != nil {
		return err
	}
	reportSpeed(title+", shuffled batches", r[0], r[1])
	reportSpeed(title+", shuffled batches", r[0], slices.MinFunc(r[2:], bySeconds))
	if err := reportSizes(title+", size", dir, r[1].Name, old); err != nil {
		return err
	}
	return s.reportSmallest(title+", size", dir, old, currentLances)
}

// compareCompact reports the size under `compact` beside that which the fastest
// level of klauspost/compress gives the same values, in pages of a megabyte.
func (s *session) compareCompact(title, csv string, lines [][]byte) error {
	dir := filepath.Join(s.scratch, "compact-text")
	ours, err := s.convertTable(csv, dir, append([]string{string(compact)}, textFlags...)...)
	if err != nil {
		return err
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return err
	}
	var plain, packed []byte
	for _, line := range lines {
		plain = append(binary.LittleEndian.AppendUint32(plain, uint32(len(line)-1)), line[:len(line)-1]...)
	}
	for page := range slices.Chunk(plain, 1<<20) {
		packed = encoder.EncodeAll(page, packed)
	}
	reportSize(title+", size under `compact`", ours.DiskBytes, "klauspost's fastest", int64(len(packed)))
	return encoder.Close()
}
