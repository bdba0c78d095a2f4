package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/reader"
)

func init() {
	suites["convert"] = conversions
	suites["scale"] = scale
	suites["sort"] = sorting
}

var profiles = []layout{compact, fast, balanced}

func (l layout) String() string { return "`" + string(l[strings.Index(string(l), "=")+1:]) + "`" }

// conversions gives the peers zstd's level 1 for speed, and compares sizes with
// whichever of levels 1 and 3 gives the smaller median.
func conversions(s *session) error {
	csv, err := s.tableCSV(s.rows)
	if err != nil {
		return err
	}
	var sides, levelThree []side
	for _, l := range profiles {
		sides = append(sides, side{"Sheaf", func() (result, error) { return s.convertTable(csv, s.tableDir(l), string(l)) }})
	}
	tools := []string{"polars", "DuckDB", "pyarrow"}
	for _, tool := range tools {
		sides, levelThree = append(sides, s.peerConversion(tool, "1", csv)), append(levelThree, s.peerConversion(tool, "3", csv))
	}
	results, err := s.race(append(sides, levelThree...)...)
	if err != nil {
		return err
	}
	if err := s.checkConversions(tools); err != nil {
		return err
	}

	ours, peers := results[:len(profiles)], results[len(profiles):]
	leanest := slices.MinFunc(peers, func(a, b result) int { return int(a.PeakBytes - b.PeakBytes) })
	for i, l := range profiles {
		reportSpeed("CSV to "+l.String(), ours[i], slices.MinFunc(peers, bySeconds))
	}
	reportSize("Size, `compact`", ours[0].DiskBytes, "their median", min(medianSize(peers[:len(tools)]), medianSize(peers[len(tools):])))
	for i, l := range profiles {
		reportMemory("Peak memory, CSV to "+l.String(), ours[i].PeakBytes, leanest.Name, leanest.PeakBytes)
	}
	return nil
}

func (s *session) peerFile(tool string) string { return filepath.Join(s.scratch, tool+".parquet") }

// peerConversion leaves out the time to start Python. Unlike Sheaf, the peers
// neither sync their files nor hash their input.
func (s *session) peerConversion(tool, level, csv string) side {
	return side{tool, func() (r result, err error) {
		out := s.peerFile(tool)
		if err := os.RemoveAll(out); err != nil {
			return r, err
		}
		if err := warm(csv); err != nil {
			return r, err
		}
		if r, err = s.python(toolsEnv, "tables.py", "convert", tool, level, csv, out); err == nil {
			r.DiskBytes, err = diskSize(out)
		}
		return r, err
	}}
}

// checkConversions checks that all sides wrote the same values.
func (s *session) checkConversions(tools []string) error {
	var sides []side
	for _, l := range profiles {
		sides = append(sides, side{l.String(), func() (result, error) { return s.withDataset(s.tableDir(l), reader.Options{}, s.timeScan) }})
	}
	for _, tool := range tools {
		sides = append(sides, side{tool, func() (result, error) { return s.python(toolsEnv, "tables.py", "scan", s.peerFile(tool)) }})
	}
	once := *s
	once.runs = 1
	_, err := once.race(sides...)
	return err
}

func medianSize(results []result) int64 {
	var sizes []int64
	for _, r := range results {
		sizes = append(sizes, r.DiskBytes)
	}
	slices.Sort(sizes)
	return sizes[len(sizes)/2]
}

func reportMemory(work string, ours int64, peer string, theirs int64) {
	report(work, fmt.Sprint(ours>>20, " MiB"), fmt.Sprint(peer, " ", theirs>>20, " MiB"), ratio(float64(ours)/float64(theirs))+" the memory")
}

// scale converts ten times the rows, once for each profile.
func scale(s *session) error {
	dir := filepath.Join(s.scratch, "scale")
	defer os.RemoveAll(dir)
	for _, l := range profiles {
		var r [2]result
		for i, rows := range []int{s.rows, 10 * s.rows} {
			csv, err := s.tableCSV(rows)
			if err != nil {
				return err
			}
			if r[i], err = s.convertTable(csv, dir, string(l)); err != nil {
				return err
			}
		}
		work := "Ten times the rows to " + l.String()
		report(work, duration(r[1].Seconds), "one time "+duration(r[0].Seconds), ratio(r[1].Seconds/r[0].Seconds)+" the time")
		reportMemory(work+", peak memory", r[1].PeakBytes, "one time", r[0].PeakBytes)
	}
	return nil
}

// sorting compares a sorted conversion in little memory with a plain one.
func sorting(s *session) error {
	csv, err := s.tableCSV(s.rows)
	if err != nil {
		return err
	}
	dir := filepath.Join(s.scratch, "sorted")
	defer os.RemoveAll(dir)
	r, err := s.race(
		side{"Sheaf", func() (result, error) { return s.convertTable(csv, dir, "--sort-by=name", "--memory=128M") }},
		side{"unsorted", func() (result, error) { return s.convertTable(csv, dir) }})
	if err == nil {
		const work = "CSV to `balanced`, `--sort-by name --memory 128M`"
		reportSpeed(work, r[0], r[1])
		reportMemory(work+", peak memory", r[0].PeakBytes, r[1].Name, r[1].PeakBytes)
	}
	return err
}
